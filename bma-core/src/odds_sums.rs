//! Averaging every candidate's conditional probability over models.

use pulp::{Simd, WithSimd};

use crate::Odds;
use crate::lanes::Group;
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
        let (probability, coefficient, square) =
            (&mut **probability, &mut **coefficient, &mut **square);
        let (all_odds, variances, covariances) = (&**odds, &*scan.variance, &*scan.covariance);
        let (weight, least) = (Group::splat(simd, self.weight), Group::splat(simd, 1e-9));
        for group in 0..all_odds.len() / Group::<S>::WIDTH {
            let (odds, covariance) =
                (Group::load(simd, all_odds, group), Group::load(simd, covariances, group));
            let variance = Group::load(simd, variances, group).max(least);
            // One division serves the first two sums: weight·q/d.
            let share = weight * odds / odds.mul_add(variance, variance);
            share
                .mul_add(variance, Group::load(simd, probability, group))
                .store(probability, group);
            share
                .mul_add(covariance, Group::load(simd, coefficient, group))
                .store(coefficient, group);
            if let Some((a, b)) = self.square {
                let gain = covariance * covariance / variance;
                let term = gain.mul_add(Group::splat(simd, a as f32), Group::splat(simd, b as f32));
                share.mul_add(term, Group::load(simd, square, group)).store(square, group);
            }
        }
    }
}
