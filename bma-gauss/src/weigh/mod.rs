//! The walk over parent sets.
//!
//! Each node weighs all its children in one loop, so the sets of the largest size, which are nearly
//! all, are never pushed. Effects are summed by subtree: a set's coefficients follow from the last
//! one by back-substitution, which is linear, so it can be applied to the subtree's sums, once.

mod best;

use std::ops::Range;

use bma_core::{Aligned, RowStack, Visitor};
use pulp::{Arch, Simd, WithSimd, bytemuck};

use crate::lanes::Block;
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

/// Two vectors, so that one's latency hides behind the other's.
type Pair<S> = [<S as Simd>::f64s; 2];

#[inline(always)]
fn pairs<S: Simd>(values: &[f64]) -> &[Pair<S>] {
    S::as_simd_f64s(values).0.as_chunks().0
}

#[inline(always)]
fn pairs_mut<S: Simd>(values: &mut [f64]) -> &mut [Pair<S>] {
    S::as_mut_simd_f64s(values).0.as_chunks_mut().0
}

/// `base^exponent`: by repeated squaring and at most one square root when `twice` the exponent is
/// whole, since those vectorise and `powf` does not.
#[inline(always)]
fn power<S: Simd>(simd: S, mut base: Pair<S>, exponent: f64, twice: Option<u32>) -> Pair<S> {
    let Some(twice) = twice else {
        let lanes: &mut [f64] = bytemuck::cast_slice_mut(&mut base);
        lanes.iter_mut().for_each(|lane| *lane = lane.powf(exponent));
        return base;
    };
    let (mut result, mut bits) = ([simd.splat_f64s(1.0); 2], twice >> 1);
    if twice & 1 == 1 {
        result = [simd.sqrt_f64s(base[0]), simd.sqrt_f64s(base[1])];
    }
    let mut whole = [simd.splat_f64s(1.0); 2];
    while bits > 1 {
        if bits & 1 == 1 {
            whole = [simd.mul_f64s(whole[0], base[0]), simd.mul_f64s(whole[1], base[1])];
        }
        base = [simd.mul_f64s(base[0], base[0]), simd.mul_f64s(base[1], base[1])];
        bits >>= 1;
    }
    for i in 0..2 {
        result[i] = simd.mul_f64s(simd.mul_f64s(result[i], whole[i]), base[i]);
    }
    result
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
    #[inline(always)]
    fn weigh_children<S: Simd>(&mut self, simd: S, stack: &RowStack<'_>, children: Range<usize>) {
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
        let exponent = block.exponent(depth + 1);
        let twice = (2.0 * exponent == f64::from((2.0 * exponent) as u32))
            .then_some((2.0 * exponent) as u32);
        let lightest = simd.splat_f64s((-600.0 / exponent).exp());
        let (zero, stride) = (simd.splat_f64s(0.0), block.width / (2 * S::F64_LANES));
        let span = children.start * block.width..children.end * block.width;

        let level = &mut self.levels[depth];
        let covariances = pairs::<S>(&stack.table(depth)[span.clone()]);
        let odds = pairs::<S>(&block.odds[span.clone()]);
        let forced = block.forced.as_ref().map(|forced| pairs::<S>(&forced[span.clone()]));
        let inclusion = pairs_mut::<S>(&mut self.sums.inclusion[span.clone()]);
        let effects = pairs_mut::<S>(&mut level.effects[span]);
        let plain = forced.is_none() && !self.find_least && block.settings.best_sets == 0;
        for column in 0..stride {
            let (variance, missing) =
                (pairs::<S>(&level.variance)[column], pairs::<S>(&level.missing)[column]);
            let (own, least) =
                (pairs::<S>(&level.factor)[column], pairs::<S>(&block.least)[column]);
            let by_size = pairs::<S>(&block.size_factors)[(depth + 1) * stride + column];
            let factor = [simd.mul_f64s(own[0], by_size[0]), simd.mul_f64s(own[1], by_size[1])];
            let mut total = [zero; 2];
            for (child, (&inverse, &root)) in inverses.iter().zip(&*roots).enumerate() {
                let at = child * stride + column;
                let (mut coefficient, mut left, mut weight) = ([zero; 2], [zero; 2], odds[at]);
                for i in 0..2 {
                    coefficient[i] = simd.mul_f64s(covariances[at][i], simd.splat_f64s(inverse));
                    let rest =
                        simd.negate_mul_add_e_f64s(coefficient[i], covariances[at][i], variance[i]);
                    left[i] = simd.max_f64s(rest, least[i]);
                    weight[i] =
                        simd.mul_f64s(simd.mul_f64s(weight[i], simd.splat_f64s(root)), factor[i]);
                }
                if !plain {
                    for i in 0..2 {
                        let supplied = forced.map_or(zero, |forced| forced[at][i]);
                        weight[i] = simd.select_f64s(
                            simd.equal_f64s(missing[i], supplied),
                            weight[i],
                            zero,
                        );
                        let lowest = &mut pairs_mut::<S>(&mut self.sums.least)[column][i];
                        let allowed = simd.greater_than_f64s(weight[i], zero);
                        *lowest =
                            simd.select_f64s(allowed, simd.min_f64s(*lowest, left[i]), *lowest);
                    }
                    if self.find_least {
                        continue;
                    }
                }
                for i in 0..2 {
                    left[i] = simd.max_f64s(simd.div_f64s(least[i], left[i]), lightest);
                }
                let likelihood = power(simd, left, exponent, twice);
                for i in 0..2 {
                    weight[i] = simd.mul_f64s(weight[i], likelihood[i]);
                    total[i] = simd.add_f64s(total[i], weight[i]);
                    inclusion[at][i] = simd.add_f64s(inclusion[at][i], weight[i]);
                    effects[at][i] = simd.mul_f64s(weight[i], coefficient[i]);
                }
                if !plain && block.settings.best_sets > 0 {
                    let lanes = bytemuck::cast_slice::<S::f64s, f64>(&weight);
                    for (best, &weight) in
                        self.sums.best[column * lanes.len()..].iter_mut().zip(lanes)
                    {
                        best.offer(weight, || {
                            [stack.members(), &[children.start + child]].concat()
                        });
                    }
                }
            }
            pairs_mut::<S>(&mut level.total)[column] = total;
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
        let inverse = 1.0 / stack.factor_row(above)[parent];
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
        let (above, stride) = (stack.members().len() - 1, self.block.width / (2 * S::F64_LANES));
        let parent = stack.members()[above];
        let [before, level] = &mut self.levels[above..=above + 1] else { return };
        let (length, later) =
            (stack.factor_row(above)[parent], &stack.factor_row(above)[parent + 1..]);
        let inverse = simd.splat_f64s(1.0 / length);
        let (own, ours) =
            pairs_mut::<S>(&mut before.effects)[parent * stride..].split_at_mut(stride);
        let theirs = &pairs::<S>(&level.effects)[(parent + 1) * stride..];
        for column in 0..stride {
            let mut carried = [simd.splat_f64s(0.0); 2];
            for (child, &entry) in later.iter().enumerate() {
                let at = child * stride + column;
                for i in 0..2 {
                    carried[i] =
                        simd.mul_add_e_f64s(simd.splat_f64s(entry), theirs[at][i], carried[i]);
                    ours[at][i] = simd.add_f64s(ours[at][i], theirs[at][i]);
                }
            }
            let (at, total) = (parent * stride + column, pairs::<S>(&level.total)[column]);
            let covariance = pairs::<S>(stack.table(above))[at];
            for i in 0..2 {
                let alone = simd.mul_f64s(total[i], simd.mul_f64s(covariance[i], inverse));
                let effect = simd.sub_f64s(alone, carried[i]);
                own[column][i] = simd.mul_add_e_f64s(effect, inverse, own[column][i]);
                let sum = &mut pairs_mut::<S>(&mut before.total)[column][i];
                *sum = simd.add_f64s(*sum, total[i]);
                let sum = &mut pairs_mut::<S>(&mut self.sums.inclusion)[at][i];
                *sum = simd.add_f64s(*sum, total[i]);
            }
        }
    }
}
