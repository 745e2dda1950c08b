//! Enumerating many models at a time, for when their size is hardly limited.
//!
//! Each SIMD lane makes its own choice among a few variables, and all lanes walk the subsets of the
//! others in step. Adding a variable eliminates it from the cross-products of those that can still
//! follow, which on average are one. Coefficients follow from the later ones by back-substitution,
//! which is linear, so it is applied once to the summed moments of a whole subtree.
//!
//! Rows are numbered backwards: the response is row 0, and the variable that is decided first is
//! the last. What can follow a row is then the start of the same triangle.

use bma_core::COLLINEAR;
use bma_core::internal::{Doubles, vectorized_as};
use pulp::{Simd, WithSimd};

use super::{Space, Tally};
use crate::models::Scored;

type Lanes<S> = Doubles<S, 4>;

/// Where a row starts in a packed triangle.
#[inline(always)]
fn start(row: usize) -> usize {
    row * (row + 1) / 2
}

/// One model in each lane, and the sums over the models that extend it.
struct Level<S: Simd> {
    /// The cross-products that the model leaves.
    products: Vec<Lanes<S>>,
    log_prior: Lanes<S>,
    /// The weighted second moments of the coefficients, the response's being −1, and by row their
    /// first moments and the weight of the models that hold it.
    squares: Vec<Lanes<S>>,
    means: Vec<Lanes<S>>,
    weights: Vec<Lanes<S>>,
    /// The weighted variance of the noise.
    noise: Lanes<S>,
    /// The last variable's regression on the later rows, with the inverse of its variance last.
    slopes: Vec<Lanes<S>>,
}

pub(super) struct Task<'a> {
    pub(super) space: &'a Space<'a>,
    pub(super) number: u64,
    pub(super) tally: Tally,
}

struct Walk<'a, S: Simd> {
    simd: S,
    task: Task<'a>,
    /// By the number of rows that they have room for.
    levels: Vec<Level<S>>,
    /// The variables that each lane has chosen, and those that all have added since.
    chosen: Vec<Vec<usize>>,
    added: Vec<usize>,
    /// By the number added: what the size adds to the prior and to the score, and the summed weights.
    by_size: Vec<[Lanes<S>; 3]>,
    visited: Lanes<S>,
}

impl WithSimd for Task<'_> {
    type Output = Tally;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Tally {
        let (space, zero) = (self.space, Lanes::splat(simd, 0.0));
        let (problem, count) = (space.job.problem, space.response.len());
        let (forced, shared) = (problem.forced.len(), problem.forced.len() + space.split);
        let fixed = count.min(shared + Lanes::<S>::WIDTH.ilog2() as usize);
        let choices = |lane: usize| (lane as u64) << space.split | self.number;
        let holds =
            |lane, variable| variable < forced || choices(lane) >> (variable - forced) & 1 == 1;
        let chosen =
            (0..Lanes::<S>::WIDTH).map(|lane| (0..fixed).filter(|&it| holds(lane, it)).collect());
        let chosen: Vec<Vec<usize>> = chosen.collect();

        let level = |rows: usize| {
            let [products, squares, means, weights, slopes] =
                [start(rows), start(rows), rows, rows, rows + 1].map(|size| vec![zero; size]);
            Level { products, log_prior: zero, squares, means, weights, noise: zero, slopes }
        };
        let mut levels = Vec::from_iter((0..=count + 1).map(level));
        let top = &mut levels[count + 1];
        for row in 0..=count {
            for column in 0..=row {
                let product = match (row, column) {
                    (0, _) => 1.0,
                    (_, 0) => space.response[count - row],
                    _ if row == column => problem.least_squares.diagonal(),
                    _ => space.variables.row(count - row).get(count - column),
                };
                top.products[start(row) + column] = Lanes::splat(simd, product);
            }
        }
        // With few variables, some lanes have no choice to make.
        top.log_prior.as_mut_slice()[1 << (fixed - shared)..].fill(f64::NEG_INFINITY);
        let penalty = space.job.likelihood.envelope().penalty;
        let of_size = |added: usize| {
            let size = |lane: usize| chosen[lane].len() + added;
            let prior =
                |size| space.growth.get(..size).map_or(f64::NEG_INFINITY, |it| it.iter().sum());
            let log_prior = Lanes::from_fn(simd, |lane| prior(size(lane)));
            [log_prior, log_prior - Lanes::from_fn(simd, |lane| penalty * size(lane) as f64), zero]
        };
        let by_size = (0..=count - fixed).map(of_size).collect();
        let mut walk =
            Walk { simd, task: self, levels, chosen, added: Vec::new(), by_size, visited: zero };

        let share = |walk: &Walk<'_, S>, variable: usize| {
            Lanes::from_fn(simd, |lane| walk.chosen[lane].contains(&variable).into())
        };
        for variable in 0..fixed {
            walk.enter(count - variable + 1, count - variable, share(&walk, variable));
        }
        walk.visit(count - fixed + 1);
        for variable in (0..fixed).rev() {
            walk.leave(count - variable + 1, count - variable, share(&walk, variable));
        }
        walk.finish()
    }
}

impl<S: Simd> Walk<'_, S> {
    /// Weighs the model at the level with this many rows, and all that extend it.
    fn visit(&mut self, rows: usize) {
        vectorized_as(
            self.simd,
            #[inline(always)]
            || {
                let (job, all) = (self.task.space.job, Lanes::splat(self.simd, 1.0));
                self.weigh(rows);
                let is_full = self.chosen[0].len() + self.added.len() >= job.problem.max_size;
                if is_full || (rows > 8 && job.control.is_cancelled()) {
                    return;
                }
                for row in 1..rows {
                    self.added.push(self.task.space.response.len() - row);
                    self.enter(rows, row, all);
                    if row == 1 {
                        self.weigh(1)
                    } else {
                        self.visit(row)
                    }
                    self.leave(rows, row, all);
                    self.added.pop();
                }
            },
        );
    }

    /// Makes the level below `row` from the one with `rows`: with that variable in the lanes where
    /// `holds` is 1, and without it where that is 0.
    #[inline(always)]
    fn enter(&mut self, rows: usize, row: usize, holds: Lanes<S>) {
        let (lower, upper) = self.levels.split_at_mut(rows);
        let (parent, child, space) = (&upper[0], &mut lower[row], self.task.space);
        let pivot = &parent.products[start(row)..][..=row];
        let log_odds = space.log_odds[space.response.len() - row];
        let (log_odds, least) =
            if log_odds.is_finite() { (log_odds, COLLINEAR) } else { (0.0, 0.0) };
        let variances = pivot[row];
        let inverse =
            holds * variances.map(|it| if it >= least { 1.0 / it.max(1e-13) } else { 0.0 });
        let step = variances.map(|it| if it >= least { log_odds } else { -1e300 });
        child.log_prior = holds.mul_add(step, parent.log_prior);
        child.slopes[row] = inverse;
        for later in 0..row {
            let (slope, span) = (pivot[later] * inverse, start(later)..start(later + 1));
            let entries = child.products[span.clone()].iter_mut().zip(&parent.products[span]);
            for ((after, before), &product) in entries.zip(pivot) {
                *after = before.less_product(slope, product);
            }
            child.slopes[later] = slope;
        }
    }

    /// Moves that level's sums up, with those of the variable itself.
    #[inline(always)]
    fn leave(&mut self, rows: usize, row: usize, holds: Lanes<S>) {
        let (lower, upper) = self.levels.split_at_mut(rows);
        let (parent, child, zero) = (&mut upper[0], &mut lower[row], Lanes::splat(self.simd, 0.0));
        let (mut mean, mut square) = (zero, child.noise * child.slopes[row]);
        for later in 0..row {
            let mut product = zero;
            for (other, &slope) in child.slopes[..row].iter().enumerate() {
                let entry = child.squares[start(later.max(other)) + later.min(other)];
                product = product.less_product(slope, entry);
            }
            square = square.less_product(child.slopes[later], product);
            mean = mean.less_product(child.slopes[later], child.means[later]);
            parent.squares[start(row) + later] += product;
        }
        parent.squares[start(row) + row] += square;
        parent.means[row] += mean;
        parent.weights[row] += holds * child.weights[0];
        for (ours, theirs) in parent.sums().into_iter().zip(child.sums()) {
            for (sum, more) in ours.iter_mut().zip(theirs) {
                *sum += std::mem::replace(more, zero);
            }
        }
    }

    #[inline(always)]
    fn weigh(&mut self, rows: usize) {
        let (simd, job, added) = (self.simd, self.task.space.job, self.added.len());
        let (level, likelihood) = (&self.levels[rows], &job.likelihood);
        let splat = |value| Lanes::splat(simd, value);
        let (left, log_prior) = (level.products[0].max(splat(0.0)), level.log_prior);
        let [size_prior, size_score, _] = self.by_size[added];
        let size = |lane: usize| self.chosen[lane].len() + added;
        let (scores, [mean, mean_square]) = if let Some(law) = likelihood.power_law() {
            let whole = ((left + splat(law.offset)) * splat((1.0 + law.offset).recip())).ln();
            let shrinkage = likelihood.shrinkage(0, 1.0);
            let scores = (log_prior + size_score).less_product(splat(law.exponent), whole);
            (scores, [splat(shrinkage.mean), splat(shrinkage.mean_square)])
        } else {
            let (mut scores, [mut mean, mut mean_square]) = (log_prior + size_prior, [left; 2]);
            for (lane, score) in
                scores.as_mut_slice().iter_mut().enumerate().filter(|it| *it.1 > -1e299)
            {
                let (size, left) = (size(lane), left.as_slice()[lane]);
                let shrinkage = likelihood.shrinkage(size, left);
                *score += likelihood.log_bayes_factor(size, left);
                mean.as_mut_slice()[lane] = shrinkage.mean;
                mean_square.as_mut_slice()[lane] = shrinkage.mean_square;
            }
            (scores, [mean, mean_square])
        };
        let (chosen, members) = (&self.chosen, &self.added);
        self.task.tally.models.offer_all(scores.as_slice(), |lane| {
            let members = [&chosen[lane][..], members].concat();
            let log_prior = log_prior.as_slice()[lane] + size_prior.as_slice()[lane];
            (Scored::new(likelihood, members.len(), left.as_slice()[lane], log_prior), members)
        });
        let ceiling = self.task.tally.reference + 100.0;
        if scores.as_slice().iter().fold(false, |any, &score| any | (score > ceiling)) {
            self.rescale(scores.as_slice().iter().copied().fold(f64::MIN, f64::max));
        }
        let weight = (scores - splat(self.task.tally.reference)).exp();
        let level = &mut self.levels[rows];
        level.weights[0] += weight;
        level.means[0] = level.means[0].less_product(weight, mean);
        level.squares[0] += weight * mean_square;
        let noise = mean_square.mul_add(left, mean - mean_square);
        level.noise += weight * noise.max(splat(0.0)) * splat((job.problem.samples - 3.0).recip());
        self.by_size[added][2] += weight;
        self.visited += scores.map(|score| f64::from(score > -1e299));
    }

    #[cold]
    fn rescale(&mut self, reference: f64) {
        let before = std::mem::replace(&mut self.task.tally.reference, reference);
        let factor = (before - reference).exp();
        let sums = self.levels.iter_mut().flat_map(Level::sums).flatten();
        let sums = sums.chain(self.by_size.iter_mut().map(|it| &mut it[2]));
        sums.flat_map(Lanes::as_mut_slice).for_each(|sum| *sum *= factor);
    }

    fn finish(self) -> Tally {
        let (mut tally, total) =
            (self.task.tally, |it: Lanes<S>| it.as_slice().iter().sum::<f64>());
        let (count, top) = (self.levels.len() - 2, &self.levels[self.levels.len() - 1]);
        for (variable, row) in (0..count).map(|variable| (variable, count - variable)) {
            tally.sums.inclusion[variable] = total(top.weights[row]);
            tally.sums.mean[variable] = total(top.means[row]);
            tally.sums.square[variable] = total(top.squares[start(row) + row]);
        }
        for (added, [prior, _, weights]) in self.by_size.iter().enumerate() {
            for (lane, chosen) in
                self.chosen.iter().enumerate().filter(|it| prior.as_slice()[it.0].is_finite())
            {
                tally.sums.add_model(chosen.len() + added, weights.as_slice()[lane]);
            }
        }
        Tally { visited: total(self.visited) as u64, ..tally }
    }
}

impl<S: Simd> Level<S> {
    #[inline(always)]
    fn sums(&mut self) -> [&mut [Lanes<S>]; 4] {
        [
            &mut self.squares,
            &mut self.means,
            &mut self.weights,
            std::slice::from_mut(&mut self.noise),
        ]
    }
}
