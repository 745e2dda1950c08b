//! From the true levels to what an experiment reports.

use rand::{Rng, RngExt};

use super::Simulator;
use super::kinetics::normal;

/// Standard deviations of a gene's shift in a batch, in log₂ units, and of a sample's log depth.
const BATCH_SPREAD: f64 = 0.5;
const DEPTH_SPREAD: f64 = 0.5;

impl Simulator {
    /// Each batch's shift of each gene.
    pub(super) fn draw_batches(&self, rng: &mut impl Rng) -> Vec<Vec<f64>> {
        let batch = |_| (0..self.genes).map(|_| BATCH_SPREAD * normal(rng)).collect();
        (0..if self.batches > 1 { self.batches } else { 0 }).map(batch).collect()
    }

    pub(super) fn measure(&self, levels: &mut [f64], shifts: Option<&[f64]>, rng: &mut impl Rng) {
        let depth = self.counts.map(|mean| mean * libm::exp(DEPTH_SPREAD * normal(rng)));
        for (gene, level) in levels.iter_mut().enumerate() {
            *level = libm::log2(1.0 + 1000.0 * *level) + self.noise * normal(rng);
            if self.activity > 0.0 && gene < self.regulator_count() {
                *level += self.activity * normal(rng);
            }
            *level += shifts.map_or(0.0, |shifts| shifts[gene]);
            if let Some(depth) = depth {
                // A typical gene rests at 375.
                *level = poisson(depth * libm::exp2(level.min(40.0)) / 375.0, rng);
            }
        }
    }
}

/// By multiplying uniform variates, or for a large mean by the normal approximation.
fn poisson(mean: f64, rng: &mut impl Rng) -> f64 {
    if mean > 50.0 {
        return (mean + libm::sqrt(mean) * normal(rng)).round().max(0.0);
    }
    let (bound, mut product, mut count) = (libm::exp(-mean), rng.random::<f64>(), 0.0);
    while product > bound {
        product *= rng.random::<f64>();
        count += 1.0;
    }
    count
}
