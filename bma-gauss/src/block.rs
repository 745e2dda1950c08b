//! Laying a block of targets out in SIMD lanes, and reading their sums back.
//!
//! With `x = M·d` the target's residual variance under `I + M·R`, a set P of l parents weighs
//! `prior · det(I + M·R_P)^(−1/2) · x^(−(l+1+M)/2)`. As x is at least 1 the power cannot overflow,
//! but for large M it underflows, so it is taken of `least/x`, where `least` is the smallest x of any
//! allowed set, found by a first walk.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bma_core::internal::{Aligned, subset_count};
use bma_core::{Control, LeastSquares};
use rayon::prelude::*;

use crate::density::log_constant;
use crate::weigh::{Sums, walk};
use crate::{Bmalr, Error, ParentSet, Parents, Score};

/// Up to this M the power is at least 10⁻¹⁸⁰ or so, and needs no first walk.
const UNSCALED: f64 = 150.0;

/// A target, perhaps with one more candidate excluded.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lane<'a> {
    pub(crate) products: LeastSquares<'a>,
    pub(crate) prior_log_odds: &'a [f64],
    pub(crate) without: Option<usize>,
}

/// The inputs of a walk. Tables have a row per candidate and a column per lane.
#[derive(Debug)]
pub(crate) struct Block<'a> {
    pub(crate) settings: &'a Bmalr,
    pub(crate) size: usize,
    /// Whether all lanes have the same cross-products. If not, their rows, if those are needed again.
    pub(crate) is_shared: bool,
    rows: Vec<OnceLock<Arc<Aligned<f64>>>>,
    pub(crate) control: Control<'a>,
    pub(crate) lanes: &'a [Lane<'a>],
    pub(crate) fan_in: usize,
    pub(crate) odds: Aligned<f64>,
    /// 1 where a candidate is forced, if any is, and how many each lane has.
    pub(crate) forced: Option<Aligned<f64>>,
    pub(crate) forced_counts: Vec<f64>,
    /// Per lane, the `d` that corresponds to `least`.
    pub(crate) least: Aligned<f64>,
    /// By the size of a set, the part of its weight that depends on nothing else but the lane.
    pub(crate) size_factors: Aligned<f64>,
    /// By that size less one, the largest `x/least` whose power is far from subnormal.
    pub(crate) largest_bases: Vec<f64>,
}

impl<'a> Block<'a> {
    fn new(
        settings: &'a Bmalr,
        (lanes, is_shared): (&'a [Lane<'a>], bool),
        control: Control<'a>,
    ) -> Self {
        let (size, width) = (lanes[0].products.size(), Bmalr::BLOCK);
        let fan_in = settings.max_fan_in.min(size);
        let (mut odds, mut forced) =
            (Aligned::filled(0.0, size * width), Aligned::filled(0.0, size * width));
        let mut forced_counts = vec![0.0; width];
        // A set's prior odds stay within 10^±100, which the sums can hold.
        let reach = 230.0 / fan_in.max(1) as f64;
        for (lane, Lane { prior_log_odds, without, .. }) in lanes.iter().enumerate() {
            for (candidate, &log_odds) in prior_log_odds.iter().enumerate() {
                let at = candidate * width + lane;
                if log_odds == f64::INFINITY {
                    (odds[at], forced[at]) = (1.0, 1.0);
                    forced_counts[lane] += 1.0;
                } else if log_odds.is_finite() && *without != Some(candidate) {
                    odds[at] = log_odds.clamp(-reach, reach).exp();
                }
            }
        }
        let forced = forced_counts.iter().any(|&count| count > 0.0).then_some(forced);
        let least = Aligned::filled(1.0 / settings.effective_samples, width);
        let size_factors = Aligned::filled(1.0, (fan_in + 1) * width);
        Self {
            settings,
            size,
            is_shared,
            rows: vec![OnceLock::new(); if is_shared || fan_in <= 2 { 0 } else { size }],
            control,
            lanes,
            fan_in,
            odds,
            forced,
            forced_counts,
            least,
            size_factors,
            largest_bases: (1..=fan_in)
                .map(|size| (600.0 / settings.exponent(size)).exp())
                .collect(),
        }
    }

    /// The residual variance of a target with no parents.
    pub(crate) fn diagonal(&self) -> f64 {
        1.0 + 1.0 / self.settings.effective_samples
    }

    /// Each lane's products of a candidate with the later ones.
    pub(crate) fn own_products(&self, candidate: usize) -> Arc<Aligned<f64>> {
        let gather = || {
            let mut table = Aligned::filled(0.0, (self.size - candidate - 1) * Bmalr::BLOCK);
            for (lane, Lane { products, .. }) in self.lanes.iter().enumerate() {
                let rows = table.as_chunks_mut::<{ Bmalr::BLOCK }>().0;
                products.read_row(candidate, candidate + 1, |later, product| {
                    rows[later][lane] = product
                });
            }
            Arc::new(table)
        };
        self.rows.get(candidate).map_or_else(gather, |row| row.get_or_init(gather).clone())
    }

    fn set_size_factors(&mut self) {
        let samples = self.settings.effective_samples;
        let constant = |size: usize| match self.settings.score {
            Score::Simplified => 0.0,
            Score::Full => {
                log_constant(size + 1, size as f64 + 1.0, samples)
                    - log_constant(size, size as f64, samples)
            }
        };
        for (size, factors) in self.size_factors.chunks_mut(Bmalr::BLOCK).enumerate() {
            for (factor, least) in factors.iter_mut().zip(&*self.least) {
                let log_least = (samples * samples * least).ln();
                *factor = (constant(size) - constant(0) - size as f64 / 2.0 * log_least).exp();
            }
        }
    }

    /// Ranges of first parents with about equal numbers of sets.
    fn shares(&self) -> Vec<Range<usize>> {
        let size = self.size;
        let all = subset_count(size, self.fan_in);
        let parts = (all / 20_000.0).clamp(1.0, 16.0).floor();
        let share_of =
            |first: usize| (parts * (1.0 - subset_count(size - first, self.fan_in) / all)) as usize;
        let mut starts: Vec<usize> = (0..size).collect();
        starts.dedup_by_key(|first| share_of(*first));
        starts.push(size);
        starts.windows(2).map(|pair| pair[0]..pair[1]).collect()
    }

    fn walk_all(&self, find_least: bool) -> Result<Sums, Error> {
        let parts: Vec<Sums> =
            self.shares().into_par_iter().map(|first| walk(self, first, find_least)).collect();
        if self.control.is_cancelled() {
            return Err(Error::Cancelled);
        }
        Ok(parts.into_iter().fold(Sums::new(self), Sums::merge))
    }
}

/// Each lane's posterior, after the logarithm of its total weight.
pub(crate) fn weigh_lanes(
    settings: &Bmalr,
    (lanes, is_shared): (&[Lane<'_>], bool),
    control: Control<'_>,
) -> Result<Vec<(f64, Parents)>, Error> {
    let mut block = Block::new(settings, (lanes, is_shared), control);
    if settings.effective_samples > UNSCALED {
        block.least = block.walk_all(true)?.least;
    }
    block.set_size_factors();
    let mut sums = block.walk_all(false)?;
    let read = |lane: usize| {
        let least = block.least[lane];
        let empty = if block.forced_counts[lane] > 0.0 {
            0.0
        } else {
            (least / block.diagonal()).powf(block.settings.exponent(0))
        };
        let total = sums.totals[lane] + empty;
        let column = |table: &[f64]| -> Vec<f64> {
            table.iter().skip(lane).step_by(Bmalr::BLOCK).map(|sum| sum / total).collect()
        };
        let (mut probabilities, mut log_odds) = (column(&sums.inclusion), Vec::new());
        for (probability, &prior) in probabilities.iter_mut().zip(lanes[lane].prior_log_odds) {
            *probability = if prior == f64::INFINITY { 1.0 } else { probability.min(1.0) };
            log_odds.push(bma_core::log_odds(*probability).clamp(f64::MIN, f64::MAX));
        }
        let best = &mut sums.best[lane];
        best.offer(empty, Vec::new);
        let best_sets = (best.take_sorted().into_iter())
            .map(|(weight, parents)| ParentSet { parents, probability: (weight / total).min(1.0) })
            .collect();
        let log_total = total.ln() - block.settings.exponent(0) * least.ln();
        (log_total, Parents { probabilities, log_odds, effects: column(&sums.effects), best_sets })
    };
    Ok((0..lanes.len()).map(read).collect())
}
