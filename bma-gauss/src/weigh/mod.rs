//! Summing the weights of parent sets.

mod best;
mod entry;
mod walk;

use std::ops::Range;

use bma_core::internal::Aligned;
use pulp::{Arch, Simd, WithSimd};

use crate::Bmalr;
use crate::block::Block;
use best::Best;
use entry::Lanes;
use walk::Walk;

/// Sums over the non-empty sets, per lane or per candidate and lane.
#[derive(Debug)]
pub(crate) struct Sums {
    pub(crate) totals: Aligned<f64>,
    pub(crate) inclusion: Aligned<f64>,
    pub(crate) effects: Aligned<f64>,
    pub(crate) least: Aligned<f64>,
    pub(crate) best: Vec<Best>,
}

impl Sums {
    pub(crate) fn new(block: &Block<'_>) -> Self {
        Self {
            totals: Aligned::filled(0.0, Bmalr::BLOCK),
            inclusion: Aligned::filled(0.0, block.odds.len()),
            effects: Aligned::filled(0.0, block.odds.len()),
            least: Aligned::filled(block.diagonal(), Bmalr::BLOCK),
            best: vec![Best::new(block.settings.best_sets); Bmalr::BLOCK],
        }
    }

    pub(crate) fn merge(mut self, mut other: Self) -> Self {
        let ours = [&mut self.totals, &mut self.inclusion, &mut self.effects];
        for (ours, theirs) in
            ours.into_iter().zip([&other.totals, &other.inclusion, &other.effects])
        {
            ours.iter_mut().zip(&**theirs).for_each(|(sum, more)| *sum += more);
        }
        self.least
            .iter_mut()
            .zip(&*other.least)
            .for_each(|(ours, theirs)| *ours = ours.min(*theirs));
        for (ours, theirs) in self.best.iter_mut().zip(&mut other.best) {
            theirs.take_sorted().into_iter().for_each(|(weight, set)| ours.offer(weight, || set));
        }
        self
    }
}

/// Weighs the sets whose first parent is in `first`, or only finds their least residual variance.
pub(crate) fn walk(block: &Block<'_>, first: Range<usize>, find_least: bool) -> Sums {
    Arch::new().dispatch(Share { block, first, find_least })
}

struct Share<'a> {
    block: &'a Block<'a>,
    first: Range<usize>,
    find_least: bool,
}

impl WithSimd for Share<'_> {
    type Output = Sums;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Sums {
        let mut sums = Sums::new(self.block);
        for column in 0..self.block.lanes.len().div_ceil(Lanes::<S>::WIDTH) {
            match self.block.is_shared {
                true => Walk::<S, f64>::run(simd, &self, column, &mut sums),
                false => Walk::<S, Lanes<S>>::run(simd, &self, column, &mut sums),
            }
        }
        sums
    }
}
