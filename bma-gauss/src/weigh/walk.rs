//! The walk over parent sets.
//!
//! Each set weighs all that have one more parent in one loop, so the sets of the largest size, which
//! are nearly all, leave nothing behind. Effects are summed by subtree: a set's coefficients follow from
//! the last one by back-substitution, which is linear, so it can be applied to the subtree's sums, once.
//! A target's variances are in units of the least that it can have.

use std::ops::Range;

use bma_core::internal::vectorized_as;
use pulp::Simd;

use super::entry::{Entry, Lanes, place};
use super::{Share, Sums};
use crate::block::Block;

/// A parent set.
#[derive(Clone, Copy)]
struct Set<S: Simd> {
    /// The target's residual variance, and its product with the direction that the last parent added.
    variance: Lanes<S>,
    along: Lanes<S>,
    /// The prior odds times `det^(−1/2)`.
    factor: Lanes<S>,
    /// The number of forced parents that it lacks.
    missing: Lanes<S>,
}

/// By candidate, given a set. Only the entries after its last parent are current.
struct Level<S: Simd, T> {
    /// The product with the last parent's direction, the residual variance, and its inverse root.
    row: Vec<T>,
    variances: Vec<T>,
    roots: Vec<T>,
    /// The residual product with the target.
    covariances: Vec<Lanes<S>>,
    /// The weighted coefficients in sets with at least two more parents.
    effects: Vec<Lanes<S>>,
}

pub(super) struct Walk<'a, S: Simd, T> {
    simd: S,
    block: &'a Block<'a>,
    column: usize,
    find_least: bool,
    parents: Vec<usize>,
    /// The data as they are, and then one for each size of set.
    levels: Vec<Level<S, T>>,
    /// By candidate.
    odds: Vec<Lanes<S>>,
    inclusion: Vec<Lanes<S>>,
    least: Lanes<S>,
    sums: &'a mut Sums,
}

/// `base^(twice/2)` for a `twice` of at least 2, by repeated squaring and at most one square root.
#[inline(always)]
fn power<S: Simd>(base: Lanes<S>, twice: u32) -> Lanes<S> {
    let mut power = base;
    for bit in (1..twice.ilog2()).rev() {
        power = power * power;
        if twice >> bit & 1 == 1 {
            power = power * base;
        }
    }
    if twice & 1 == 1 { power * base.sqrt() } else { power }
}

impl<'a, S: Simd, T: Entry<S>> Walk<'a, S, T> {
    /// Adds one column of a block's lanes to the sums.
    #[inline(always)]
    pub(super) fn run(simd: S, share: &Share<'a>, column: usize, sums: &'a mut Sums) {
        let (block, find_least, size) = (share.block, share.find_least, share.block.size);
        let (zero, unit) = (Lanes::splat(simd, 0.0), Lanes::load(simd, &block.least, column));
        let level = |_| Level {
            row: vec![T::splat(simd, 0.0); size],
            variances: vec![T::splat(simd, block.diagonal()); size],
            roots: vec![T::splat(simd, 0.0); size],
            covariances: vec![zero; size],
            effects: vec![zero; size],
        };
        let mut levels = Vec::from_iter((0..=block.fan_in).map(level));
        let lanes = &block.lanes[column * Lanes::<S>::WIDTH..];
        let odds = |candidate| Lanes::load(simd, &block.odds, place::<S>(candidate, column));
        let (root, odds) = (unit.sqrt(), (0..size).map(odds).collect());
        for candidate in share.first.start..size {
            let own =
                |lane: usize| lanes.get(lane).map_or(0.0, |it| it.products.response()[candidate]);
            levels[0].covariances[candidate] = Lanes::from_fn(simd, own) / root;
        }
        let variance = Lanes::splat(simd, block.diagonal()) / unit;
        let (parents, inclusion) = (Vec::new(), vec![zero; size]);
        let mut walk = Self {
            simd,
            block,
            column,
            find_least,
            parents,
            levels,
            odds,
            inclusion,
            least: variance,
            sums,
        };
        let missing = Lanes::load(simd, &block.forced_counts, column);
        let empty = Set { variance, along: zero, factor: Lanes::splat(simd, 1.0), missing };
        let [total, _] = walk.extend(empty, share.first.clone());

        total.store(&mut walk.sums.totals, column);
        (walk.least * unit).store(&mut walk.sums.least, column);
        for candidate in share.first.start..size {
            let at = place::<S>(candidate, column);
            walk.inclusion[candidate].store(&mut walk.sums.inclusion, at);
            (walk.levels[0].effects[candidate] * root).store(&mut walk.sums.effects, at);
        }
    }

    /// Weighs the extensions of a set whose next parent is one of `children`, and adds their effects to
    /// the level before. Gives their total weight, and the product of those effects with the level's row.
    fn extend(&mut self, set: Set<S>, children: Range<usize>) -> [Lanes<S>; 2] {
        vectorized_as(
            self.simd,
            #[inline(always)]
            || {
                let (simd, depth, later) =
                    (self.simd, self.parents.len(), children.start..self.block.size);
                self.find_variances(later.clone());
                let [mut total, mut along] = self.weigh_children(set, children.clone());
                if depth + 1 == self.block.fan_in || self.block.control.is_cancelled() {
                    return [total, along];
                }
                let (before, level) = self.two_levels();
                for at in later.clone() {
                    let row = level.row[at].lanes(simd);
                    level.covariances[at] = before.covariances[at].less_product(row, set.along);
                }
                for parent in children.start..children.end.min(later.end - 1) {
                    total += self.add_parent(set, parent);
                }
                let (before, level) = self.two_levels();
                for at in later {
                    let effect = std::mem::replace(&mut level.effects[at], Lanes::splat(simd, 0.0));
                    along = effect.mul_add(level.row[at].lanes(simd), along);
                    before.effects[at] += effect;
                }
                [total, along]
            },
        )
    }

    /// The level of the set without its last parent, and its own.
    #[inline(always)]
    fn two_levels(&mut self) -> (&mut Level<S, T>, &mut Level<S, T>) {
        let (earlier, later) = self.levels.split_at_mut(self.parents.len() + 1);
        (&mut earlier[self.parents.len()], &mut later[0])
    }

    /// Extends the Cholesky factor by the last parent's row.
    #[inline(always)]
    fn find_variances(&mut self, later: Range<usize>) {
        let (simd, depth) = (self.simd, self.parents.len());
        let (earlier, rest) = self.levels.split_at_mut(depth + 1);
        let (before, Level { row, variances, roots, .. }) = (&earlier[depth], &mut rest[0]);
        let (row, mut root) = (&mut row[later.clone()], T::splat(simd, 0.0));
        if let Some(&parent) = self.parents.last() {
            T::read(simd, self.block, self.column, parent, row);
            for other in &earlier[2..] {
                let own = other.row[parent];
                for (entry, &other) in row.iter_mut().zip(&other.row[later.clone()]) {
                    *entry = *entry - own * other;
                }
            }
            root = before.roots[parent];
        }
        // The ridge is a floor under every residual variance, unless rounding or a matrix that is
        // not quite positive definite breaks it.
        let ridge = 1.0 / self.block.settings.effective_samples;
        let after = variances[later.clone()].iter_mut().zip(&mut roots[later.clone()]);
        for ((entry, &before), (variance, inverse)) in
            row.iter_mut().zip(&before.variances[later]).zip(after)
        {
            *entry = *entry * root;
            *variance = before - *entry * *entry;
            *inverse = variance.inverse_root(simd, ridge);
        }
    }

    /// Weighs the sets that go on from this one with `parent` and more, and gives their total.
    #[inline(always)]
    fn add_parent(&mut self, set: Set<S>, parent: usize) -> Lanes<S> {
        let (simd, depth) = (self.simd, self.parents.len());
        let root = self.levels[depth + 1].roots[parent].lanes(simd);
        let along = self.levels[depth + 1].covariances[parent] * root;
        let larger = Set {
            variance: set.variance.less_product(along, along),
            along,
            factor: set.factor * self.odds[parent] * root,
            missing: self.forced(parent).map_or(set.missing, |forced| set.missing - forced),
        };
        self.parents.push(parent);
        let [total, of_later] = self.extend(larger, parent + 1..self.block.size);
        self.parents.pop();
        self.levels[depth + 1].effects[parent] += (total * along - of_later) * root;
        self.inclusion[parent] += total;
        total
    }

    #[inline(always)]
    fn forced(&self, candidate: usize) -> Option<Lanes<S>> {
        Some(Lanes::load(
            self.simd,
            self.block.forced.as_ref()?,
            place::<S>(candidate, self.column),
        ))
    }

    #[inline(always)]
    fn weigh_children(&mut self, set: Set<S>, children: Range<usize>) -> [Lanes<S>; 2] {
        let (settings, is_forced) = (self.block.settings, self.block.forced.is_some());
        let twice = 2.0 * settings.exponent(self.parents.len() + 1);
        let is_plain =
            !is_forced && !self.find_least && settings.best_sets == 0 && twice.fract() == 0.0;
        match is_plain {
            true => self.weigh::<true>(set, children, twice),
            false => self.weigh::<false>(set, children, twice),
        }
    }

    /// As [`Self::extend`], for the sets with one more parent alone, given twice their exponent.
    /// `IS_PLAIN` leaves out what most walks do not need.
    #[inline(always)]
    fn weigh<const IS_PLAIN: bool>(
        &mut self,
        set: Set<S>,
        children: Range<usize>,
        twice: f64,
    ) -> [Lanes<S>; 2] {
        let (simd, block, column, depth) = (self.simd, self.block, self.column, self.parents.len());
        let [zero, one, most] =
            [0.0, 1.0, block.largest_bases[depth]].map(|it| Lanes::splat(simd, it));
        let factor =
            set.factor * Lanes::load(simd, &block.size_factors, place::<S>(depth + 1, column));

        let (earlier, rest) = self.levels.split_at_mut(depth + 1);
        let (before, level, span) = (&mut earlier[depth], &rest[0], || children.clone());
        let given =
            level.row[span()].iter().zip(&level.roots[span()]).zip(&before.covariances[span()]);
        let sums = before.effects[span()].iter_mut().zip(&mut self.inclusion[span()]);
        let (mut total, mut of_later) = (zero, zero);
        for ((((row, root), covariance), (effect, inclusion)), (child, &odds)) in
            given.zip(sums).zip(span().zip(&self.odds[span()]))
        {
            let (row, root) = (row.lanes(simd), root.lanes(simd));
            let along = covariance.less_product(row, set.along) * root;
            let left = set.variance.less_product(along, along).max(one);
            let mut weight = odds * root;
            if !IS_PLAIN && let Some(forced) = &block.forced {
                let missing = set.missing - Lanes::load(simd, forced, place::<S>(child, column));
                weight = weight * (one - missing).max(zero);
            }
            if !IS_PLAIN && self.find_least {
                // A set of weight 0 counts as leaving more than any other.
                self.least =
                    self.least.min(left.max(Lanes::splat(simd, 1e-200) / (weight * factor)));
                continue;
            }
            let weight = match IS_PLAIN || twice.fract() == 0.0 {
                true => weight / power(left.min(most), twice as u32),
                false => weight / left.min(most).map(|it| it.powf(twice / 2.0)),
            };
            let own = weight * (along * root);
            (total, of_later) = (total + weight, own.mul_add(row, of_later));
            (*inclusion, *effect) =
                (weight.mul_add(factor, *inclusion), own.mul_add(factor, *effect));
            if !IS_PLAIN && block.settings.best_sets > 0 {
                let bests = &mut self.sums.best[column * Lanes::<S>::WIDTH..];
                for (best, &weight) in bests.iter_mut().zip((weight * factor).as_slice()) {
                    best.offer(weight, || [&self.parents[..], &[child]].concat());
                }
            }
        }
        [total * factor, of_later * factor]
    }
}
