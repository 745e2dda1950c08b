//! The model of which pairs are listed, by which the kinds of evidence are weighed.
//!
//! A pair is an edge with probability `p = logistic(weights · evidence + intercept)`. The list has a
//! share `coverage` of the edges, and beside those, for no reason that the data show, a share
//! `unexplained` of its own entries. So a pair whose regulator lists a share `rate` of the genes is listed
//! with probability `coverage·p + (1 − coverage·p)·unexplained·rate`.

use bma_core::probability;
use faer::linalg::solvers::Solve;
use faer::{Mat, Side};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Example;
use super::pairs::EVIDENCE;

/// The indices of two kinds of evidence: the regression on mRNA, and the regulator's degree.
pub(super) const MRNA: usize = 0;
pub(super) const DEGREE: usize = 1;
const SIZE: usize = EVIDENCE + 3;
/// The weights before anything is learned.
pub(super) const USUAL_WEIGHTS: [f64; EVIDENCE] = [0.7, 1.0, 0.7, 0.5, 0.2];
/// The normal priors' standard deviations.
const SPREADS: [f64; SIZE] = [0.5, 0.2, 0.5, 0.5, 0.5, 2.0, 1.5, 1.0];
/// A low coverage raises every probability, so the data must show it clearly: it costs as much as if this
/// share of the listed edges were sure ones.
const CAUTION: f64 = 0.02;

/// The logs of the weights, which keeps them positive; the intercept; and the log-odds of
/// `coverage` and `unexplained`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Parameters([f64; SIZE]);

/// The model's parameters on their natural scales.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Listing {
    pub(super) weights: [f64; EVIDENCE],
    intercept: f64,
    pub(super) coverage: f64,
    pub(super) unexplained: f64,
}

/// The log posterior at some parameters, its gradient, and the expected information's lower triangle.
#[derive(Clone, Copy, Default)]
struct Slope {
    height: f64,
    gradient: [f64; SIZE],
    information: [[f64; SIZE]; SIZE],
}

pub(super) fn weighted(weights: &[f64; EVIDENCE], evidence: &[f32; EVIDENCE]) -> f64 {
    weights.iter().zip(evidence).map(|(weight, &value)| weight * f64::from(value)).sum()
}

impl Listing {
    pub(super) fn log_odds(&self, evidence: &[f32; EVIDENCE]) -> f64 {
        weighted(&self.weights, evidence) + self.intercept
    }

    /// The log of how much more often an edge is listed than another pair.
    pub(super) fn boost(&self, rate: f64) -> f64 {
        let by_chance = self.unexplained * rate;
        (self.coverage * (1.0 - by_chance) / by_chance).ln_1p()
    }

    fn add(&self, example: &Example, sum: &mut Slope) {
        let Self { coverage, unexplained, .. } = *self;
        let p = probability(self.log_odds(&example.pair.evidence));
        let by_chance = unexplained * f64::from(example.pair.rate);
        let listed = (coverage * p + (1.0 - coverage * p) * by_chance).clamp(1e-12, 1.0 - 1e-12);
        let as_edge = (1.0 - by_chance) * coverage * p;
        let derivatives: [f64; SIZE] = std::array::from_fn(|at| match at.checked_sub(EVIDENCE) {
            None => as_edge * (1.0 - p) * self.weights[at] * f64::from(example.pair.evidence[at]),
            Some(0) => as_edge * (1.0 - p),
            Some(1) => as_edge * (1.0 - coverage),
            Some(_) => (1.0 - coverage * p) * by_chance * (1.0 - unexplained),
        });
        let (weight, outcome) = (f64::from(example.weight), f64::from(example.is_listed()));
        sum.height += weight * if example.is_listed() { listed } else { 1.0 - listed }.ln();
        let precision = weight / (listed * (1.0 - listed));
        for (at, row) in sum.information.iter_mut().enumerate() {
            let scaled = precision * derivatives[at];
            sum.gradient[at] += scaled * (outcome - listed);
            row.iter_mut().zip(derivatives).for_each(|(sum, other)| *sum += scaled * other);
        }
    }
}

impl Parameters {
    pub(super) fn usual() -> Self {
        let of = |at: usize| {
            USUAL_WEIGHTS
                .get(at)
                .map_or([0.0, 0.0, -2.0][at.saturating_sub(EVIDENCE)], |it| it.ln())
        };
        Self(std::array::from_fn(of))
    }

    pub(super) fn listing(&self) -> Listing {
        let [weights @ .., intercept, coverage, unexplained] = self.0;
        let [coverage, unexplained] = [coverage, unexplained].map(probability);
        Listing { weights: weights.map(f64::exp), intercept, coverage, unexplained }
    }

    fn slope(&self, examples: &[Example]) -> Slope {
        let (listing, mut total) = (self.listing(), Slope::default());
        let of_part = |part: &[Example]| {
            let mut sum = Slope::default();
            part.iter().for_each(|example| listing.add(example, &mut sum));
            sum
        };
        // Fixed parts, added in order, give the same bits on any number of threads.
        for part in examples.par_chunks(4096).map(of_part).collect::<Vec<_>>() {
            total.height += part.height;
            total.gradient.iter_mut().zip(part.gradient).for_each(|(sum, more)| *sum += more);
            let sums = total.information.as_flattened_mut().iter_mut();
            sums.zip(part.information.as_flattened()).for_each(|(sum, more)| *sum += more);
        }
        for (at, (value, usual)) in self.0.iter().zip(Self::usual().0).enumerate() {
            let (distance, precision) = (value - usual, SPREADS[at].powi(-2));
            total.height -= 0.5 * precision * distance * distance;
            total.gradient[at] -= precision * distance;
            total.information[at][at] += precision;
        }
        let sure = CAUTION * examples.iter().filter(|it| it.is_listed()).count() as f64;
        let (at, coverage) = (EVIDENCE + 1, listing.coverage);
        total.height += sure * coverage.ln();
        total.gradient[at] += sure * (1.0 - coverage);
        total.information[at][at] += sure * coverage * (1.0 - coverage);
        total
    }

    /// Climbs from here to the most probable parameters, by Fisher scoring. Gives those, and Laplace's
    /// approximation to the log of the marginal likelihood.
    pub(super) fn fit(mut self, examples: &[Example]) -> (Self, f64) {
        let (mut here, mut volume) = (self.slope(examples), 0.0);
        for _ in 0..60 {
            let information = Mat::from_fn(SIZE, SIZE, |i, j| here.information[i][j]);
            let Ok(factor) = information.llt(Side::Lower) else { break };
            volume = (0..SIZE).map(|at| -(factor.L()[(at, at)] * SPREADS[at]).ln()).sum();
            let step = factor.solve(Mat::from_fn(SIZE, 1, |at, _| here.gradient[at]));
            if (0..SIZE).map(|at| step[(at, 0)] * here.gradient[at]).sum::<f64>() < 0.01 {
                break;
            }
            let longest = step.norm_max().max(1.0);
            let tries = (0..12).map(|halvings| {
                let length = 0.5f64.powi(halvings) / longest;
                let next = Self(std::array::from_fn(|at| self.0[at] + length * step[(at, 0)]));
                (next, next.slope(examples))
            });
            let Some(next) = { tries }.find(|it| it.1.height > here.height) else { break };
            (self, here) = next;
        }
        (self, here.height + volume)
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::method::auto::known::pairs::Pair;

    #[test]
    fn the_fit_recovers_the_model_that_made_the_list() {
        let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
        let truth = Listing {
            weights: [1.5, 1.0, 0.3, 2.0, 0.4],
            intercept: -4.0,
            coverage: 0.6,
            unexplained: 0.3,
        };
        let example = |gene| {
            let evidence = [(); EVIDENCE].map(|()| random.random_range(-3.0..3.0));
            let is_edge = random.random_bool(probability(truth.log_odds(&evidence)));
            let is_listed = is_edge && random.random_bool(0.6) || random.random_bool(0.3 * 0.1);
            let pair =
                Pair { evidence, rate: 0.1, grade: is_listed.then_some(0.5), is_annotated: true };
            Example { pair, gene, weight: 1.0, plain: 0.0, fallback: 0.0, is_judged: true }
        };
        let examples = Vec::from_iter((0..30_000).map(example));
        let found = Parameters::usual().fit(&examples).0.listing();
        approx::assert_relative_eq!(found.weights[..], truth.weights[..], max_relative = 0.2);
        approx::assert_abs_diff_eq!(
            [found.coverage, found.unexplained][..],
            [0.6, 0.3][..],
            epsilon = 0.04
        );
    }
}
