//! Summing every candidate's odds over models.

use pulp::{Simd, WithSimd};

use crate::Odds;
use crate::lanes::Group;
use crate::simd::{Aligned, PADDING};

/// Weighted sums over models, for each candidate, of its odds `o`, of `o·s·c/d` and, on request, of
/// `o·(a·(c/d)² + b/d)`, where `c/d` is the coefficient that it would have.
#[derive(Debug)]
pub struct OddsSums {
    /// The three, one after another.
    sums: Aligned<f32>,
}

impl OddsSums {
    /// Zeros, for this many candidates.
    pub fn new(size: usize) -> Self {
        Self { sums: Aligned::filled(0.0, 3 * size.next_multiple_of(PADDING)) }
    }

    /// Adds a model, with `(a, b)` if the third sum is wanted. The sums are single precision:
    /// drain them every few hundred models.
    pub fn add(&mut self, model: &Odds<'_>, weight: f64, s: f64, square: Option<(f64, f64)>) {
        let (sums, weight, shrinkage) = (&mut *self.sums, weight as f32, s as f32);
        model.scan.arch.dispatch(Accumulate { sums, model, weight, shrinkage, square });
    }

    /// The first sum.
    #[inline]
    pub fn odds(&self) -> &[f32] {
        &self.sums[..self.sums.len() / 3]
    }

    /// Adds the three sums to these, and leaves zeros.
    pub fn drain_into(&mut self, totals: [&mut [f64]; 3]) {
        let padded = (self.sums.len() / 3).max(1);
        for (totals, sums) in totals.into_iter().zip(self.sums.chunks(padded)) {
            totals.iter_mut().zip(sums).for_each(|(total, &sum)| *total += f64::from(sum));
        }
        self.sums.fill(0.0);
    }
}

struct Accumulate<'a> {
    sums: &'a mut [f32],
    model: &'a Odds<'a>,
    weight: f32,
    shrinkage: f32,
    square: Option<(f64, f64)>,
}

impl WithSimd for Accumulate<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Odds { scan, odds, .. } = self.model;
        let (all_odds, variances, covariances) = (&**odds, &*scan.variance, &*scan.covariance);
        let (sums, rest) = self.sums.split_at_mut(all_odds.len());
        let (coefficient, square) = rest.split_at_mut(all_odds.len());
        let (weight, least) = (Group::splat(simd, self.weight), Group::splat(simd, 1e-9));
        for group in 0..all_odds.len() / Group::<S>::WIDTH {
            let odds = weight * Group::load(simd, all_odds, group);
            (odds + Group::load(simd, sums, group)).store(sums, group);
            let covariance = Group::load(simd, covariances, group);
            let variance = Group::load(simd, variances, group).max(least);
            let share = odds / variance;
            share
                .mul_add(
                    covariance * Group::splat(simd, self.shrinkage),
                    Group::load(simd, coefficient, group),
                )
                .store(coefficient, group);
            if let Some((a, b)) = self.square {
                let gain = covariance * covariance / variance;
                let term = gain.mul_add(Group::splat(simd, a as f32), Group::splat(simd, b as f32));
                share.mul_add(term, Group::load(simd, square, group)).store(square, group);
            }
        }
    }
}
