//! Every candidate's residual given a model, in single precision and in one pass.
//!
//! A change of one variable moves all residuals along one direction. With `u` that direction's
//! weights and `z` its product with the response, the pass computes for every candidate `j`
//!
//! ```text
//! w = Σᵢ uᵢ·G[Sᵢ, j]        d ∓= w²        c ∓= z·w
//! ```
//!
//! The weights come from the exact fit, so rounding errors add up but never feed on each other, and
//! their bound is known. The callers settle in double precision whatever it leaves in doubt.

use pulp::bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Arch, Simd, WithSimd};

use crate::simd::{Aligned, flush};
use crate::{LeastSquares, Residual, Subset};

/// The relative error of one `f32` operation.
pub(crate) const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;

/// Four vectors: enough independent work to hide the latency of a multiply-add.
pub(crate) type Group<S> = [<S as Simd>::f32s; 4];

#[inline(always)]
pub(crate) fn groups<S: Simd>(row: &[f32]) -> &[Group<S>] {
    cast_slice::<f32, S::f32s>(row).as_chunks().0
}

#[inline(always)]
pub(crate) fn groups_mut<S: Simd>(row: &mut [f32]) -> &mut [Group<S>] {
    cast_slice_mut::<f32, S::f32s>(row).as_chunks_mut().0
}

/// How far the single-precision residuals can be from the exact ones.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Drift {
    /// Worst-case bounds.
    pub(crate) variance: f64,
    pub(crate) covariance: f64,
    /// The expected squared error, in units of [`ROUNDING`]².
    pub(crate) typical: f64,
}

/// The residual variance and residual covariance with the response of every candidate.
///
/// It belongs to one [`Subset`], and costs k + 2 multiply-adds per candidate to follow a change.
/// The entries of the subset's own members, and of a private variable, mean nothing.
#[derive(Debug)]
pub struct Scan {
    pub(crate) variance: Aligned<f32>,
    pub(crate) covariance: Aligned<f32>,
    pub(crate) drift: Drift,
    pub(crate) arch: Arch,
}

impl Scan {
    /// The scan of the empty model.
    pub fn new(problem: LeastSquares<'_>) -> Self {
        let covariance = Aligned::padded(problem.response, 0.0);
        let variance = Aligned::filled(problem.diagonal as f32, covariance.len());
        let error = ROUNDING * problem.diagonal;
        let drift = Drift { variance: error, covariance: error, typical: 1.0 };
        Self { variance, covariance, drift, arch: Arch::new() }
    }

    /// Uses this instruction set, not the best one, for this scan and those that follow from it.
    #[must_use]
    pub fn with_arch(self, arch: Arch) -> Self {
        Self { arch, ..self }
    }

    /// A candidate's residual, to single precision.
    pub fn residual(&self, variable: usize) -> Residual {
        Residual {
            variance: self.variance[variable].into(),
            covariance: self.covariance[variable].into(),
        }
    }

    pub(crate) fn set(&mut self, variable: usize, residual: Residual) {
        self.variance[variable] = flush(residual.variance) as f32;
        self.covariance[variable] = flush(residual.covariance) as f32;
    }

    /// Becomes the scan of `fit`, given the scan from before `fit`'s last push.
    pub fn follow(&mut self, parent: &Self, fit: &Subset<'_>) {
        let step = Step::along(parent, fit, 1.0);
        (self.drift, self.arch) = (step.drift, parent.arch);
        step.run(Store { variance: &mut self.variance, covariance: &mut self.covariance });
        // A member's residuals are 0 to within rounding, which every screen would flag.
        if let Some(&member) = fit.members().last() {
            self.variance[member] = 1e15;
        }
    }
}

/// What a pass does with each group of new residuals.
pub(crate) trait Sink {
    fn take<S: Simd>(&mut self, simd: S, group: usize, variance: Group<S>, covariance: Group<S>);
}

pub(crate) struct Store<'a> {
    pub(crate) variance: &'a mut [f32],
    pub(crate) covariance: &'a mut [f32],
}

impl Sink for Store<'_> {
    #[inline(always)]
    fn take<S: Simd>(&mut self, _: S, group: usize, variance: Group<S>, covariance: Group<S>) {
        *group_mut::<S>(self.variance, group) = variance;
        *group_mut::<S>(self.covariance, group) = covariance;
    }
}

#[inline(always)]
pub(crate) fn group_at<S: Simd>(row: &[f32], group: usize) -> Group<S> {
    let width = 4 * S::F32_LANES;
    let values = &row[group * width..][..width];
    let vectors = S::as_simd_f32s(values).0;
    [vectors[0], vectors[1], vectors[2], vectors[3]]
}

#[inline(always)]
pub(crate) fn group_mut<S: Simd>(row: &mut [f32], group: usize) -> &mut Group<S> {
    let width = 4 * S::F32_LANES;
    &mut S::as_mut_simd_f32s(&mut row[group * width..][..width]).0.as_chunks_mut().0[0]
}

/// One pass from a parent's scan along a direction.
pub(crate) struct Step<'a> {
    parent: &'a Scan,
    fit: &'a Subset<'a>,
    /// 1 to add the direction, −1 to delete it, 0 to stay.
    sign: f32,
    pub(crate) drift: Drift,
}

impl<'a> Step<'a> {
    pub(crate) fn along(parent: &'a Scan, fit: &'a Subset<'a>, sign: f32) -> Self {
        let mut drift = parent.drift;
        if sign != 0.0 {
            let weights = &fit.direction.weights;
            let (sum, squares) = weights
                .iter()
                .fold((0.0, 0.0), |(sum, squares), u| (sum + u.abs(), squares + u * u));
            // Rounding the row, the weight and each partial sum; |w| is at most √diagonal.
            let error = (weights.len() + 3) as f64 * ROUNDING * sum;
            let (reach, own) = (fit.problem.diagonal, 3.0 * ROUNDING * fit.problem.diagonal);
            drift.variance += error * (2.0 * reach + error) + own;
            drift.covariance += error * fit.direction.response.abs() + own;
            drift.typical += squares;
        }
        Self { parent, fit, sign, drift }
    }

    pub(crate) fn run(self, sink: impl Sink) {
        self.parent.arch.dispatch(Pass { step: self, sink });
    }
}

struct Pass<'a, K> {
    step: Step<'a>,
    sink: K,
}

impl<K: Sink> WithSimd for Pass<'_, K> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        /// Models up to this size keep their terms on the stack.
        const INLINE: usize = 12;
        let Self { step: Step { parent, fit, sign, .. }, mut sink } = self;
        let size = if sign == 0.0 { 0 } else { fit.rows.len() };
        let (mut inline, mut spilled) = ([(0.0f32, &[][..]); INLINE], Vec::new());
        let terms = if size <= INLINE {
            &mut inline[..size]
        } else {
            spilled.resize(size, inline[0]);
            &mut spilled[..]
        };
        for ((term, row), &weight) in terms.iter_mut().zip(&fit.rows).zip(&fit.direction.weights) {
            *term = (flush(weight) as f32, groups::<S>(row.single()));
        }

        let response = simd.splat_f32s(-sign * flush(fit.direction.response) as f32);
        // Flipping the sign bit keeps the multipliers free.
        let flip = simd.splat_f32s(if sign > 0.0 { -0.0 } else { 0.0 });
        let old = groups::<S>(&parent.variance).iter().zip(groups::<S>(&parent.covariance));
        for (group, (&(mut variance), &(mut covariance))) in old.enumerate() {
            let mut along = [simd.splat_f32s(0.0); 4];
            for &(weight, row) in &*terms {
                let (weight, entries) = (simd.splat_f32s(weight), &row[group]);
                for i in 0..4 {
                    along[i] = simd.mul_add_e_f32s(weight, entries[i], along[i]);
                }
            }
            for i in 0..4 {
                let signed = simd.xor_f32s(along[i], flip);
                variance[i] = simd.mul_add_e_f32s(signed, along[i], variance[i]);
                covariance[i] = simd.mul_add_e_f32s(response, along[i], covariance[i]);
            }
            sink.take(simd, group, variance, covariance);
        }
    }
}

/// Adds a candidate to an ascending list, unless it is there.
pub(crate) fn insert_sorted(list: &mut Vec<u32>, candidate: usize) {
    if let Err(at) = list.binary_search(&(candidate as u32)) {
        list.insert(at, candidate as u32);
    }
}

/// Appends the candidates of a group whose lane in `marks` is above zero.
#[inline(always)]
pub(crate) fn push_marked<S: Simd>(simd: S, group: usize, marks: Group<S>, found: &mut Vec<u32>) {
    let most = simd.max_f32s(simd.max_f32s(marks[0], marks[1]), simd.max_f32s(marks[2], marks[3]));
    if simd.reduce_max_f32s(most) > 0.0 {
        let lanes: &[f32] = cast_slice(&marks);
        let mut bits = 0u64;
        for (lane, &mark) in lanes.iter().enumerate() {
            bits |= u64::from(mark > 0.0) << lane;
        }
        while bits != 0 {
            found.push((group * lanes.len()) as u32 + bits.trailing_zeros());
            bits &= bits - 1;
        }
    }
}
