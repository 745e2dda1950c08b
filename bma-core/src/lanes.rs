//! Several SIMD vectors that act as one.
//!
//! Each operation is issued for all vectors before the next begins. A long formula written on one
//! vector at a time waits on its own latency.

use std::ops::{Add, AddAssign, Div, Mul, Sub};

use pulp::Simd;
use pulp::bytemuck::{cast_slice, cast_slice_mut};

use crate::elementary;

macro_rules! lanes {
    ($visibility:vis $name:ident, $float:ty, $vector:ident, $splat:ident, $mul_add:ident, $mul_sub:ident,
     $split:ident, $split_mut:ident,
     $($method:ident: $call:ident),*; $($operator:ident $function:ident: $operation:ident),*) => {
        #[doc = concat!("`N` vectors of `", stringify!($float), "` that act as one, with the arithmetic operators.")]
        #[derive(Clone, Copy, Debug)]
        $visibility struct $name<S: Simd, const N: usize> {
            simd: S,
            vectors: [S::$vector; N],
        }

        impl<S: Simd, const N: usize> $name<S, N> {
            /// The number of lanes.
            $visibility const WIDTH: usize = N * size_of::<S::$vector>() / size_of::<$float>();

            /// One value in every lane.
            #[inline(always)]
            $visibility fn splat(simd: S, value: $float) -> Self {
                Self { simd, vectors: [simd.$splat(value); N] }
            }

            /// The `index`-th run of [`Self::WIDTH`] values.
            #[inline(always)]
            $visibility fn load(simd: S, values: &[$float], index: usize) -> Self {
                Self { simd, vectors: S::$split(values).0.as_chunks().0[index] }
            }

            /// The reverse of [`Self::load`].
            #[inline(always)]
            $visibility fn store(self, values: &mut [$float], index: usize) {
                S::$split_mut(values).0.as_chunks_mut().0[index] = self.vectors;
            }

            /// `self · factor + term`, fused where the machine can.
            #[inline(always)]
            #[must_use]
            $visibility fn mul_add(mut self, factor: Self, term: Self) -> Self {
                for i in 0..N {
                    self.vectors[i] = self.simd.$mul_add(self.vectors[i], factor.vectors[i], term.vectors[i]);
                }
                self
            }

            /// `self − left · right`, fused where the machine can.
            #[inline(always)]
            #[must_use]
            $visibility fn less_product(mut self, left: Self, right: Self) -> Self {
                for i in 0..N {
                    self.vectors[i] = self.simd.$mul_sub(left.vectors[i], right.vectors[i], self.vectors[i]);
                }
                self
            }

            $(
                #[doc = concat!("Lane by lane, `", stringify!($method), "` of the two.")]
                #[inline(always)]
                #[must_use]
                $visibility fn $method(mut self, other: Self) -> Self {
                    for i in 0..N {
                        self.vectors[i] = self.simd.$call(self.vectors[i], other.vectors[i]);
                    }
                    self
                }
            )*
        }

        $(
            impl<S: Simd, const N: usize> $operator for $name<S, N> {
                type Output = Self;

                #[inline(always)]
                fn $function(mut self, other: Self) -> Self {
                    for i in 0..N {
                        self.vectors[i] = self.simd.$operation(self.vectors[i], other.vectors[i]);
                    }
                    self
                }
            }
        )*
    };
}

lanes!(pub Doubles, f64, f64s, splat_f64s, mul_add_e_f64s, negate_mul_add_e_f64s,
    as_simd_f64s, as_mut_simd_f64s, min: min_f64s, max: max_f64s;
    Add add: add_f64s, Sub sub: sub_f64s, Mul mul: mul_f64s, Div div: div_f64s);
lanes!(pub(crate) Singles, f32, f32s, splat_f32s, mul_add_e_f32s, negate_mul_add_e_f32s,
    as_simd_f32s, as_mut_simd_f32s, min: min_f32s, max: max_f32s, bit_and: and_f32s, bit_or: or_f32s, bit_xor: xor_f32s;
    Add add: add_f32s, Sub sub: sub_f32s, Mul mul: mul_f32s, Div div: div_f32s);

impl<S: Simd, const N: usize> Doubles<S, N> {
    /// The lanes.
    #[inline(always)]
    pub fn as_mut_slice(&mut self) -> &mut [f64] {
        cast_slice_mut(&mut self.vectors)
    }

    /// The lanes.
    #[inline(always)]
    pub fn as_slice(&self) -> &[f64] {
        cast_slice(&self.vectors)
    }

    /// A function of each lane's number.
    #[inline(always)]
    pub fn from_fn(simd: S, value: impl Fn(usize) -> f64) -> Self {
        let mut all = Self::splat(simd, 0.0);
        all.as_mut_slice().iter_mut().enumerate().for_each(|(lane, it)| *it = value(lane));
        all
    }

    /// A function of each lane, which vectorises if it is inlined and has no calls.
    #[inline(always)]
    #[must_use]
    pub fn map(mut self, function: impl Fn(f64) -> f64) -> Self {
        for lane in self.as_mut_slice() {
            *lane = function(*lane);
        }
        self
    }

    /// The natural logarithms of positive lanes.
    #[inline(always)]
    #[must_use]
    pub fn ln(mut self) -> Self {
        for lane in self.as_mut_slice() {
            *lane = elementary::ln(*lane);
        }
        self
    }

    /// The exponentials, which are 0 below −600.
    #[inline(always)]
    #[must_use]
    pub fn exp(mut self) -> Self {
        for lane in self.as_mut_slice() {
            *lane = elementary::exp(*lane);
        }
        self
    }

    /// The square roots.
    #[inline(always)]
    #[must_use]
    pub fn sqrt(mut self) -> Self {
        for vector in &mut self.vectors {
            *vector = self.simd.sqrt_f64s(*vector);
        }
        self
    }
}

impl<S: Simd, const N: usize> AddAssign for Doubles<S, N> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// The unit of the scan: enough independent work to hide the latency of a multiply-add.
pub(crate) type Group<S> = Singles<S, 4>;

impl<S: Simd> Group<S> {
    /// `Σ terms[i]·selfⁱ`.
    #[inline(always)]
    pub(crate) fn polynomial<const TERMS: usize>(self, terms: [f32; TERMS]) -> Self {
        let mut sum = Self::splat(self.simd, terms[TERMS - 1]);
        for i in (0..TERMS - 1).rev() {
            sum = sum.mul_add(self, Self::splat(self.simd, terms[i]));
        }
        sum
    }

    /// `2^self` to a relative 4·10⁻⁶, for lanes up to 127. It is exactly 0 from −127 down.
    #[inline(always)]
    pub(crate) fn exp2(self) -> Self {
        /// `2ˣ` on [−½, ½], interpolated at Chebyshev nodes.
        const TERMS: [f32; 5] = [1.0, 0.693_121, 0.240_223_5, 0.055_921_976, 0.009_666_368];
        let (simd, exponent) = (self.simd, self.max(Self::splat(self.simd, -127.0)));
        // Adding 1.5·2²³ rounds to a whole number and leaves it, biased, in the low bits.
        let magic = Self::splat(simd, 12_582_912.0 + 127.0);
        let mut power = exponent + magic;
        let fraction = exponent - (power - magic);
        for vector in &mut power.vectors {
            let bits =
                simd.wrapping_dyn_shl_u32s(simd.transmute_u32s_f32s(*vector), simd.splat_u32s(23));
            *vector = simd.transmute_f32s_u32s(bits);
        }
        fraction.polynomial(TERMS) * power
    }

    #[inline(always)]
    pub(crate) fn sum(self) -> f32 {
        let (simd, [a, b, c, d]) = (self.simd, self.vectors);
        simd.reduce_sum_f32s(simd.add_f32s(simd.add_f32s(a, b), simd.add_f32s(c, d)))
    }

    /// Appends the candidates whose lane has its sign bit set, this being their `group`.
    #[inline(always)]
    pub(crate) fn push_negative(self, group: usize, found: &mut Vec<u32>) {
        let (simd, [a, b, c, d]) = (self.simd, self.vectors);
        let any = [simd.or_f32s(simd.or_f32s(a, b), simd.or_f32s(c, d))];
        if cast_slice::<_, u32>(&any).iter().fold(0, |all, lane| all | lane) >> 31 != 0 {
            let mut bits = 0u64;
            for (lane, &mark) in cast_slice::<_, u32>(&self.vectors).iter().enumerate() {
                bits |= u64::from(mark >> 31) << lane;
            }
            while bits != 0 {
                found.push((group * Self::WIDTH) as u32 + bits.trailing_zeros());
                bits &= bits - 1;
            }
        }
    }
}
