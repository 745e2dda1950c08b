//! Finding the candidates that would improve a model by enough.

use pulp::Simd;

use crate::lanes::Group;
use crate::scan::{ROUNDING, Sink, Step, insert_sorted};
use crate::simd::Aligned;
use crate::{Scan, Subset};

/// The gain that each candidate must exceed: `base − slope · merit[j]`.
///
/// Under a [`PowerLaw`](crate::PowerLaw), "scores above a floor" takes this form when the merit is
/// the candidate's prior odds to the power `1/exponent`. No logarithm or division is left.
#[derive(Debug)]
pub struct Threshold {
    merit: Aligned<f32>,
    size: usize,
    least: f64,
    most: f64,
}

impl Threshold {
    /// From each candidate's non-negative merit.
    pub fn new(merit: &[f64]) -> Self {
        let least = merit.iter().copied().fold(f64::INFINITY, f64::min);
        let most = merit.iter().copied().fold(0.0, f64::max);
        Self { merit: Aligned::padded(merit, 0.0), size: merit.len(), least, most }
    }

    /// Lists, in order, every candidate whose exact gain given `fit` exceeds its threshold, and a
    /// few that come within rounding of it. Members of `fit` may be among those.
    ///
    /// `parent` is the scan from before `fit`'s last push, or of `fit` itself if that is empty.
    /// Nothing is stored, which makes this the cheap way to visit a model with no children.
    pub fn screen(
        &self,
        parent: &Scan,
        fit: &Subset<'_>,
        (base, slope): (f64, f64),
        found: &mut Vec<u32>,
    ) {
        found.clear();
        let step = Step::along(parent, fit, if fit.members().is_empty() { 0.0 } else { 1.0 });
        // If c² > t·d exactly, the rounded values satisfy c² − t·d > −margin.
        let reach = (base - slope * self.least).abs().max((base - slope * self.most).abs());
        let diagonal = fit.problem.diagonal;
        let margin = reach * step.drift.variance
            + 2.0 * step.drift.covariance * (reach * diagonal).sqrt()
            + 8.0 * ROUNDING * (base + slope * self.most) * (diagonal + step.drift.variance);
        if margin < 1e10 && slope < 1e10 {
            let (base, slope, margin) = (base as f32, slope as f32, (margin + 1e-30) as f32);
            step.run(Screen { merit: &self.merit, base, slope, margin, found });
            found.truncate(found.partition_point(|&candidate| (candidate as usize) < self.size));
            fit.problem.private.inspect(|&(private, _)| insert_sorted(found, private));
        } else {
            found.extend(0..self.size as u32);
        }
    }
}

struct Screen<'a> {
    merit: &'a [f32],
    base: f32,
    slope: f32,
    margin: f32,
    found: &'a mut Vec<u32>,
}

impl Sink for Screen<'_> {
    #[inline(always)]
    fn take<S: Simd>(&mut self, simd: S, group: usize, variance: Group<S>, covariance: Group<S>) {
        let (slope, merit) = (Group::splat(simd, self.slope), Group::load(simd, self.merit, group));
        let threshold = Group::splat(simd, self.base).less_product(slope, merit);
        let gain = Group::splat(simd, -self.margin).less_product(covariance, covariance);
        threshold.mul_add(variance, gain).push_negative(group, self.found);
    }
}
