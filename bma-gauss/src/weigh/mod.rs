//! The walk over parent sets.
//!
//! Each node weighs all its children in one loop, so the sets of the largest size, which are nearly
//! all, are never pushed. Effects are summed by subtree: a set's coefficients follow from the last
//! one by back-substitution, which is linear, so it can be applied to the subtree's sums, once.

mod best;

use std::ops::Range;

use bma_core::internal::{Aligned, Doubles};
use bma_core::{RowStack, Visitor};
use pulp::{Arch, Simd, WithSimd};

use crate::block::Block;
use best::Best;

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
            totals: Aligned::filled(0.0, block.width),
            inclusion: Aligned::filled(0.0, block.odds.len()),
            effects: Aligned::filled(0.0, block.odds.len()),
            least: Aligned::filled(block.diagonal(), block.width),
            best: vec![Best::new(block.settings.best_sets); block.width],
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
    let level = || Level {
        variance: Aligned::filled(block.diagonal(), block.width),
        factor: Aligned::filled(1.0, block.width),
        missing: Aligned::filled(0.0, block.width),
        total: Aligned::filled(0.0, block.width),
        effects: Aligned::filled(0.0, block.odds.len()),
    };
    let mut levels: Vec<Level> = (0..block.fan_in).map(|_| level()).collect();
    levels[0].missing.copy_from_slice(&block.forced_counts);
    let per_child = vec![0.0; 2 * block.candidates.size()];
    Arch::new().dispatch(Walk {
        block,
        first,
        find_least,
        levels,
        per_child,
        sums: Sums::new(block),
    })
}

/// A set on the stack, per lane.
struct Level {
    /// The target's residual variance.
    variance: Aligned<f64>,
    /// The prior odds times `det^(−1/2)`.
    factor: Aligned<f64>,
    /// The number of forced parents that it lacks.
    missing: Aligned<f64>,
    /// The summed weight of its extensions, and of their coefficients per later candidate.
    total: Aligned<f64>,
    effects: Aligned<f64>,
}

struct Walk<'a> {
    block: &'a Block<'a>,
    first: Range<usize>,
    find_least: bool,
    levels: Vec<Level>,
    /// For each child of a node: `1/d`, then `(M·d)^(−1/2)`.
    per_child: Vec<f64>,
    sums: Sums,
}

/// `ratio^exponent`: by repeated squaring and at most one square root when twice the exponent is
/// whole, since those vectorise and `powf` does not.
#[inline(always)]
fn power<S: Simd, const N: usize>(
    mut ratio: Doubles<S, N>,
    exponent: f64,
    twice: Option<u32>,
) -> Doubles<S, N> {
    let Some(twice) = twice else {
        ratio.as_mut_slice().iter_mut().for_each(|lane| *lane = lane.powf(exponent));
        return ratio;
    };
    let (mut result, root) = (ratio, if twice & 1 == 1 { ratio.sqrt() } else { ratio });
    for bit in (1..twice.ilog2()).rev() {
        result = result * result;
        if twice >> bit & 1 == 1 {
            result = result * ratio;
        }
    }
    if twice & 1 == 1 { result * root } else { result }
}

impl WithSimd for Walk<'_> {
    type Output = Sums;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) -> Sums {
        let block = self.block;
        let mut stack =
            RowStack::new(block.candidates, block.diagonal(), None, block.fan_in, block.width);
        for candidate in self.first.start..block.candidates.size() {
            for (entry, lane) in stack.table_row_mut(candidate).iter_mut().zip(block.lanes) {
                *entry = lane.target.correlations[candidate];
            }
        }
        self.weigh_children(simd, &stack, self.first.clone());
        stack.walk(simd, self.first.clone(), &mut self);
        let root = self.levels.swap_remove(0);
        Sums { totals: root.total, effects: root.effects, ..self.sums }
    }
}

impl Walk<'_> {
    /// Works on up to four vectors at a time, as many as a row has.
    #[inline(always)]
    fn weigh_children<S: Simd>(&mut self, simd: S, stack: &RowStack<'_>, children: Range<usize>) {
        if self.block.width >= 4 * S::F64_LANES {
            self.weigh_children_by::<S, 4>(simd, stack, children);
        } else {
            self.weigh_children_by::<S, 2>(simd, stack, children);
        }
    }

    #[inline(always)]
    fn weigh_children_by<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        stack: &RowStack<'_>,
        children: Range<usize>,
    ) {
        let (block, depth) = (self.block, stack.members().len());
        let (inverses, roots) = self.per_child.split_at_mut(block.candidates.size());
        let (inverses, roots) = (&mut inverses[children.clone()], &mut roots[children.clone()]);
        // The ridge is a floor under every residual variance, unless rounding or a matrix that is
        // not quite positive definite breaks it.
        let ridge = 1.0 / block.settings.effective_samples;
        let variances = &stack.variances()[children.clone()];
        for ((inverse, root), variance) in inverses.iter_mut().zip(&mut *roots).zip(variances) {
            *inverse = 1.0 / variance.max(ridge);
            *root = (*inverse * ridge).sqrt();
        }
        let exponent = block.settings.exponent(depth + 1);
        let twice = (2.0 * exponent == f64::from((2.0 * exponent) as u32))
            .then_some((2.0 * exponent) as u32);
        let largest = Doubles::<S, N>::splat(simd, block.largest_bases[depth]);
        let stride = block.width / Doubles::<S, N>::WIDTH;
        let span = children.start * block.width..children.end * block.width;

        let level = &mut self.levels[depth];
        let (covariances, odds) = (&stack.table(depth)[span.clone()], &block.odds[span.clone()]);
        let forced = block.forced.as_ref().map(|forced| &forced[span.clone()]);
        let (inclusion, effects) =
            (&mut self.sums.inclusion[span.clone()], &mut level.effects[span]);
        for column in 0..stride {
            let variance = Doubles::<S, N>::load(simd, &level.variance, column);
            let least = Doubles::load(simd, &block.least, column);
            let most = least * largest;
            let by_size = Doubles::load(simd, &block.size_factors, (depth + 1) * stride + column);
            let factor = Doubles::load(simd, &level.factor, column) * by_size;
            let mut total = Doubles::splat(simd, 0.0);
            for (child, (&inverse, &root)) in inverses.iter().zip(&*roots).enumerate() {
                let at = child * stride + column;
                let covariance = Doubles::load(simd, covariances, at);
                let coefficient = covariance * Doubles::splat(simd, inverse);
                let left = variance.less_product(coefficient, covariance).max(least);
                let mut weight =
                    Doubles::load(simd, odds, at) * Doubles::splat(simd, root) * factor;
                if let Some(forced) = forced {
                    let missing = Doubles::load(simd, &level.missing, column)
                        - Doubles::load(simd, forced, at);
                    weight = weight
                        * (Doubles::splat(simd, 1.0) - missing).max(Doubles::splat(simd, 0.0));
                }
                if self.find_least {
                    // A set of weight 0 counts as leaving more than any other.
                    let barred = Doubles::splat(simd, 1e-200) / weight;
                    let lowest =
                        Doubles::load(simd, &self.sums.least, column).min(left.max(barred));
                    lowest.store(&mut self.sums.least, column);
                    continue;
                }
                let weight = weight * power(least / left.min(most), exponent, twice);
                total = total + weight;
                (Doubles::load(simd, inclusion, at) + weight).store(inclusion, at);
                (weight * coefficient).store(effects, at);
                if block.settings.best_sets > 0 {
                    let (mut weights, bests) =
                        (weight, &mut self.sums.best[column * Doubles::<S, N>::WIDTH..]);
                    for (best, &mut weight) in bests.iter_mut().zip(weights.as_mut_slice()) {
                        best.offer(weight, || {
                            [stack.members(), &[children.start + child]].concat()
                        });
                    }
                }
            }
            total.store(&mut level.total, column);
        }
    }
}

impl Visitor for Walk<'_> {
    #[inline(always)]
    fn admit<S: Simd>(&mut self, _: S, stack: &mut RowStack<'_>, parent: usize) -> bool {
        let block = self.block;
        stack.members().len() + 1 < block.fan_in
            && parent + 1 < block.candidates.size()
            && !block.control.is_cancelled()
    }

    #[inline(always)]
    fn enter<S: Simd>(&mut self, simd: S, stack: &RowStack<'_>) {
        let (block, above) = (self.block, stack.members().len() - 1);
        let (parent, width) = (stack.members()[above], block.width);
        let inverse = stack.factor_row(above)[parent];
        let root = inverse / block.settings.effective_samples.sqrt();
        let [before, level] = &mut self.levels[above..=above + 1] else { return };
        let covariances = &stack.table(above)[parent * width..][..width];
        for ((after, before), covariance) in
            level.variance.iter_mut().zip(&*before.variance).zip(covariances)
        {
            *after = before - (covariance * inverse).powi(2);
        }
        let odds = &block.odds[parent * width..];
        for ((after, before), odds) in level.factor.iter_mut().zip(&*before.factor).zip(odds) {
            *after = before * odds * root;
        }
        if let Some(forced) = &block.forced {
            let forced = &forced[parent * width..];
            for ((after, before), forced) in
                level.missing.iter_mut().zip(&*before.missing).zip(forced)
            {
                *after = before - forced;
            }
        }
        self.weigh_children(simd, stack, parent + 1..block.candidates.size());
    }

    #[inline(always)]
    fn leave<S: Simd>(&mut self, simd: S, stack: &RowStack<'_>) {
        if self.find_least {
            return;
        }
        let (above, stride) =
            (stack.members().len() - 1, self.block.width / Doubles::<S, 2>::WIDTH);
        let parent = stack.members()[above];
        let [before, level] = &mut self.levels[above..=above + 1] else { return };
        let (factor, ours, theirs) =
            (stack.factor_row(above), &mut *before.effects, &*level.effects);
        let inverse = Doubles::<S, 2>::splat(simd, factor[parent]);
        for column in 0..stride {
            let (at, total) = (parent * stride + column, Doubles::load(simd, &level.total, column));
            let mut effect = total * Doubles::load(simd, stack.table(above), at) * inverse;
            for (child, &entry) in factor.iter().enumerate().skip(parent + 1) {
                let sum = Doubles::load(simd, theirs, child * stride + column);
                effect = effect.less_product(Doubles::splat(simd, entry), sum);
                (Doubles::load(simd, ours, child * stride + column) + sum)
                    .store(ours, child * stride + column);
            }
            effect.mul_add(inverse, Doubles::load(simd, ours, at)).store(ours, at);
            (Doubles::load(simd, &before.total, column) + total).store(&mut before.total, column);
            (Doubles::load(simd, &self.sums.inclusion, at) + total)
                .store(&mut self.sums.inclusion, at);
        }
    }
}
