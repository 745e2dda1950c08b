//! Averaging every candidate's conditional probability over models.

use pulp::{Simd, WithSimd};

use crate::Odds;
use crate::scan::{group_mut, groups, groups_mut};
use crate::simd::{Aligned, PADDING};

/// Weighted sums over models, for each candidate, of its conditional probability
/// `q = odds/(1 + odds)`, of `q·c/d` and, on request, of `q·(a·(c/d)² + b/d)`, where `c/d` is the
/// coefficient that it would have.
#[derive(Debug)]
pub struct OddsSums {
    probability: Aligned<f32>,
    coefficient: Aligned<f32>,
    square: Aligned<f32>,
}

impl OddsSums {
    /// Zeros, for this many candidates.
    pub fn new(size: usize) -> Self {
        let zeros = || Aligned::filled(0.0, size.next_multiple_of(PADDING));
        Self { probability: zeros(), coefficient: zeros(), square: zeros() }
    }

    /// Adds a model, with `(a, b)` if the third sum is wanted. The sums are single precision:
    /// drain them every few hundred models.
    pub fn add(&mut self, model: &Odds<'_>, weight: f64, square: Option<(f64, f64)>) {
        model.scan.arch.dispatch(Accumulate { sums: self, model, weight: weight as f32, square });
    }

    /// Yields each candidate's three sums, and leaves zeros.
    pub fn drain(&mut self) -> impl Iterator<Item = [f64; 3]> {
        let sums = self.probability.iter_mut().zip(&mut *self.coefficient).zip(&mut *self.square);
        sums.map(|((q, mean), square)| [q, mean, square].map(|sum| std::mem::take(sum).into()))
    }
}

struct Accumulate<'a> {
    sums: &'a mut OddsSums,
    model: &'a Odds<'a>,
    weight: f32,
    square: Option<(f64, f64)>,
}

impl WithSimd for Accumulate<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Odds { scan, odds, .. } = self.model;
        let OddsSums { probability, coefficient, square } = self.sums;
        let square: &mut [f32] = square;
        let (weight, least) = (simd.splat_f32s(self.weight), simd.splat_f32s(1e-9));
        let residuals = groups::<S>(&scan.variance).iter().zip(groups::<S>(&scan.covariance));
        let sums = groups_mut::<S>(probability).iter_mut().zip(groups_mut::<S>(coefficient));
        for (group, ((odds, (variance, covariance)), (probability, coefficient))) in
            groups::<S>(odds).iter().zip(residuals).zip(sums).enumerate()
        {
            for i in 0..4 {
                // One division serves the first two sums: weight·q/d.
                let variance = simd.max_f32s(variance[i], least);
                let share = simd.div_f32s(
                    simd.mul_f32s(weight, odds[i]),
                    simd.mul_add_e_f32s(odds[i], variance, variance),
                );
                probability[i] = simd.mul_add_e_f32s(share, variance, probability[i]);
                coefficient[i] = simd.mul_add_e_f32s(share, covariance[i], coefficient[i]);
                if let Some((a, b)) = self.square {
                    let (a, b) = (simd.splat_f32s(a as f32), simd.splat_f32s(b as f32));
                    let gain = simd.div_f32s(simd.mul_f32s(covariance[i], covariance[i]), variance);
                    let sum = &mut group_mut::<S>(square, group)[i];
                    *sum = simd.mul_add_e_f32s(share, simd.mul_add_e_f32s(a, gain, b), *sum);
                }
            }
        }
    }
}
