//! Finding the candidates that would improve a model by enough.

use pulp::Simd;

use crate::lanes::Group;
use crate::scan::{ROUNDING, Sink, Step, insert_sorted};
use crate::simd::{Aligned, PADDING, peaks, vectorized};
use crate::{Scan, Subset};

/// The gain that each candidate must exceed: `base − slope · merit[j]`.
///
/// Under a [`PowerLaw`](crate::PowerLaw), "scores above a floor" takes this form when the merit is
/// the candidate's prior odds to the power `1/exponent`. No logarithm or division is left.
#[derive(Debug)]
pub struct Threshold {
    merit: Aligned<f32>,
    /// The highest in each run of [`PADDING`] candidates.
    peaks: Vec<f32>,
    size: usize,
    least: f64,
    most: f64,
}

impl Threshold {
    /// From each candidate's non-negative merit.
    pub fn new(merit: &[f64]) -> Self {
        let least = merit.iter().copied().fold(f64::INFINITY, f64::min);
        let most = merit.iter().copied().fold(0.0, f64::max);
        let (size, merit) = (merit.len(), Aligned::padded(merit, 0.0));
        Self { peaks: peaks(&merit).collect(), merit, size, least, most }
    }

    /// Lists, in order, every candidate whose exact gain given `fit` exceeds its threshold, and a
    /// few that come within rounding of it. Members of `fit` may be among those.
    ///
    /// `parent` is the scan from before `fit`'s last push, or of `fit` itself if that is empty.
    /// Nothing is stored, which makes this the cheap way to visit a model with no children.
    pub fn screen(&self, parent: &Scan, fit: &Subset<'_>, line: (f64, f64), found: &mut Vec<u32>) {
        self.screen_child((parent, &mut Extremes::default()), fit, line, found);
    }

    /// The same, and faster for one of many children of a parent.
    pub fn screen_child(
        &self,
        (parent, extremes): (&Scan, &mut Extremes),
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
            let screen = Screen { merit: &self.merit, base, slope, margin, found, bounds: &[] };
            let bounds = extremes.bounds(parent, fit, (&screen, &self.peaks));
            step.run(Screen { bounds, ..screen });
            found.truncate(found.partition_point(|&candidate| (candidate as usize) < self.size));
            fit.problem.private.inspect(|&(private, _)| insert_sorted(found, private));
        } else {
            found.extend(0..self.size as u32);
        }
    }
}

/// What a screen learns about a parent's scan, to pass over most candidates of its later children.
///
/// The last variable of a model is usually a rare one, whose row has to come from main memory. Its
/// peaks are a sixty-fourth of that, and bound how far it can move each run of candidates.
#[derive(Debug, Default)]
pub struct Extremes {
    children: usize,
    /// By run: the largest covariance and the least variance.
    covariances: Vec<f32>,
    variances: Vec<f32>,
    bounds: Vec<f32>,
}

impl Extremes {
    /// Call this whenever the parent's scan changes.
    pub fn forget(&mut self) {
        self.children = 0;
    }

    /// An upper bound on `c² + margin − threshold·d` in each run, unless finding it would not pay.
    fn bounds(
        &mut self,
        parent: &Scan,
        fit: &Subset<'_>,
        (screen, merits): (&Screen<'_>, &[f32]),
    ) -> &[f32] {
        /// The child of one parent from which on it does.
        const FIRST: usize = 3;
        self.children += 1;
        if self.children < FIRST || merits.len() < 2 || fit.members().is_empty() {
            return &[];
        }
        vectorized(
            #[inline(always)]
            || {
                if self.children == FIRST {
                    self.covariances = peaks(&parent.covariance).collect();
                    let least = |run: &[f32; PADDING]| {
                        run.iter().fold(i32::MAX, |least, it| least.min(it.to_bits().cast_signed()))
                    };
                    let runs = parent.variance.as_chunks().0.iter();
                    self.variances =
                        runs.map(|run| f32::from_bits(least(run).max(0).cast_unsigned())).collect();
                }
                self.bounds.clear();
                self.bounds.resize(merits.len(), 0.0);
                for (row, weight) in fit.rows.iter().zip(&fit.direction.weights) {
                    // A thousandth more covers all rounding.
                    let weight = 1.001 * weight.abs() as f32;
                    self.bounds
                        .iter_mut()
                        .zip(row.peaks())
                        .for_each(|(sum, peak)| *sum += weight * peak);
                }
                let response = fit.direction.response.abs() as f32;
                let runs = self.covariances.iter().zip(&self.variances).zip(merits);
                for (bound, ((covariance, variance), merit)) in self.bounds.iter_mut().zip(runs) {
                    let (along, threshold) = (*bound, screen.base - screen.slope * merit);
                    let room = threshold.max(0.0) * (variance - along * along);
                    *bound = 1.001 * (covariance + response * along).powi(2) + 2.0 * screen.margin
                        - room;
                }
            },
        );
        &self.bounds
    }
}

struct Screen<'a> {
    merit: &'a [f32],
    base: f32,
    slope: f32,
    margin: f32,
    found: &'a mut Vec<u32>,
    /// Negative for each run in which no candidate can pass. It may be empty.
    bounds: &'a [f32],
}

impl Sink for Screen<'_> {
    #[inline(always)]
    fn skips(&self, run: usize) -> bool {
        self.bounds.get(run).is_some_and(|&bound| bound < 0.0)
    }

    #[inline(always)]
    fn take<S: Simd>(&mut self, simd: S, group: usize, variance: Group<S>, covariance: Group<S>) {
        let (slope, merit) = (Group::splat(simd, self.slope), Group::load(simd, self.merit, group));
        let threshold = Group::splat(simd, self.base).less_product(slope, merit);
        let gain = Group::splat(simd, -self.margin).less_product(covariance, covariance);
        threshold.mul_add(variance, gain).push_negative(group, self.found);
    }
}
