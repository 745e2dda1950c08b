//! Whether edges are true as often as their probabilities say.

use serde::{Deserialize, Serialize};

use super::Step;

/// Nearly all pairs are close to 0, so they get a bin of their own and do not swamp the next.
const BOUNDS: [f64; 12] = [0.0, 0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0];

/// Stated probabilities against the observed share of true edges.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Calibration {
    /// The bins that hold a pair, by rising probability. They break at 0.01 and at every tenth.
    pub bins: Vec<CalibrationBin>,
    /// The mean squared difference between probability and truth, over all judged pairs.
    pub brier_score: f64,
}

/// The judged pairs within a range of probabilities.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CalibrationBin {
    /// The lower bound, which belongs to the bin.
    pub from: f64,
    /// The upper bound, which belongs to the bin only if it is 1.
    pub to: f64,
    /// The number of pairs.
    pub pairs: u64,
    /// How many of them are reference edges.
    pub true_edges: u64,
    /// The mean probability of the bin's pairs.
    pub mean_probability: f64,
}

impl CalibrationBin {
    /// The share of the bin's pairs that are reference edges.
    pub fn true_share(&self) -> f64 {
        self.true_edges as f64 / self.pairs as f64
    }
}

impl Calibration {
    pub(super) fn new(steps: &[Step]) -> Option<Self> {
        if !steps.iter().all(|step| (0.0..=1.0).contains(&step.score)) {
            return None;
        }
        let bin_of =
            |step: &Step| BOUNDS[1..BOUNDS.len() - 1].partition_point(|&b| b <= step.score);
        let bin = |steps: &[Step]| {
            let pairs = steps.iter().map(|step| step.pairs).sum();
            let expected: f64 = steps.iter().map(|step| step.score * step.pairs as f64).sum();
            CalibrationBin {
                from: BOUNDS[bin_of(&steps[0])],
                to: BOUNDS[bin_of(&steps[0]) + 1],
                pairs,
                true_edges: steps.iter().map(|step| step.true_edges).sum(),
                mean_probability: expected / pairs as f64,
            }
        };
        let bins: Vec<_> = steps.chunk_by(|a, b| bin_of(a) == bin_of(b)).rev().map(bin).collect();
        let squared_error = |&Step { score, true_edges, pairs }: &Step| {
            true_edges as f64 * (1.0 - score) * (1.0 - score)
                + (pairs - true_edges) as f64 * score * score
        };
        let pairs: u64 = bins.iter().map(|bin| bin.pairs).sum();
        Some(Self {
            bins,
            brier_score: steps.iter().map(squared_error).sum::<f64>() / pairs as f64,
        })
    }
}
