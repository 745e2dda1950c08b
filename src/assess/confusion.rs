//! The confusion table and Fisher's exact test.

use serde::{Deserialize, Serialize};

use super::{Judged, Step};

/// The judged pairs, split by whether they are true and whether they are called edges.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Confusion {
    /// The lowest score that is called an edge.
    pub threshold: f64,
    /// Called, and in the reference.
    pub true_positives: u64,
    /// Called, but not in the reference.
    pub false_positives: u64,
    /// In the reference, but not called.
    pub false_negatives: u64,
    /// Neither called nor in the reference.
    pub true_negatives: u64,
}

/// Fisher's exact test of a [`Confusion`] table.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fisher {
    /// The one-sided p: the chance that as many pairs, drawn at random, hold at least as many true
    /// edges.
    pub p: f64,
    /// The base-10 logarithm of `p`, which stays finite where `p` underflows to 0.
    pub log10_p: f64,
    /// The two-sided p: the chance of a table no more likely than this one.
    pub two_sided_p: f64,
}

impl Confusion {
    /// The share of called pairs that are true, or 0 if none is called.
    pub fn precision(&self) -> f64 {
        share(self.true_positives, self.false_positives)
    }

    /// The share of true edges that are called.
    pub fn recall(&self) -> f64 {
        share(self.true_positives, self.false_negatives)
    }

    /// The share of false pairs that are called.
    pub fn false_positive_rate(&self) -> f64 {
        share(self.false_positives, self.true_negatives)
    }

    /// The harmonic mean of precision and recall.
    pub fn f_score(&self) -> f64 {
        share(2 * self.true_positives, self.false_positives + self.false_negatives)
    }

    pub(super) fn nothing_called(threshold: f64, judged: &Judged) -> Self {
        Self {
            threshold,
            true_positives: 0,
            false_positives: 0,
            false_negatives: judged.true_edges,
            true_negatives: judged.pairs - judged.true_edges,
        }
    }

    /// Lowers the threshold to take in the next group of tied pairs.
    pub(super) fn call(self, step: &Step) -> Self {
        let false_pairs = step.pairs - step.true_edges;
        Self {
            threshold: step.score,
            true_positives: self.true_positives + step.true_edges,
            false_positives: self.false_positives + false_pairs,
            false_negatives: self.false_negatives - step.true_edges,
            true_negatives: self.true_negatives - false_pairs,
        }
    }

    /// Walks the hypergeometric distribution by the ratio of neighbouring terms. Differences of
    /// log-gammas would lose six digits at the hundreds of millions of pairs in a genome.
    pub(super) fn fisher(&self) -> Fisher {
        let (fewer, more) = (
            self.true_positives.min(self.true_negatives),
            self.false_positives.min(self.false_negatives),
        );
        let [hits, misses] = [self.true_positives, self.true_negatives].map(|n| (n - fewer) as f64);
        let [alarms, lost] =
            [self.false_positives, self.false_negatives].map(|n| (n + fewer) as f64);
        let mut log_weights = vec![0.0];
        for moved in 0..fewer + more {
            let k = moved as f64;
            let ratio = (alarms - k) * (lost - k) / ((hits + k + 1.0) * (misses + k + 1.0));
            log_weights.push(log_weights[moved as usize] + libm::log(ratio));
        }
        let total = log_sum(&log_weights);
        let upper = (log_sum(&log_weights[fewer as usize..]) - total).min(0.0);
        // The slack keeps a mirror-image table that differs only by rounding.
        let observed = log_weights[fewer as usize] + 1e-7;
        log_weights.retain(|&weight| weight <= observed);
        Fisher {
            p: libm::exp(upper),
            log10_p: upper / std::f64::consts::LN_10,
            two_sided_p: libm::exp(log_sum(&log_weights) - total).min(1.0),
        }
    }
}

fn share(part: u64, rest: u64) -> f64 {
    part as f64 / (part + rest).max(1) as f64
}

fn log_sum(logs: &[f64]) -> f64 {
    let largest = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    largest + libm::log(logs.iter().map(|log| libm::exp(log - largest)).sum())
}
