//! Enumerating one model at a time, for few variables out of many.
//!
//! The walk's table has one column per position in the model and starts as the identity, so a
//! variable's row becomes its direction in the model and the response's row minus the coefficients.
//! Sums are kept by position, and handed to a variable once per subtree, not once per model.

use bma_core::internal::Aligned;
use bma_core::{COLLINEAR, RowStack, Visitor};
use pulp::{Simd, WithSimd};

use super::{Space, Tally};
use crate::models::Scored;
use crate::sums::Moments;

pub(super) struct Walk<'a> {
    space: &'a Space<'a>,
    task: u64,
    width: usize,
    tally: Tally,
    /// By depth: the model's prior, and the weight of its subtree so far.
    log_priors: Vec<f64>,
    weights: Vec<f64>,
    /// By depth and position: the inverse's diagonal, then the subtree's sums of means and squares.
    levels: Aligned<f64>,
    stopped: bool,
}

impl WithSimd for Walk<'_> {
    type Output = Tally;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) -> Tally {
        let Space { job, variables, response, split, .. } = self.space;
        let (forced, depth) = (job.problem.forced.len(), job.problem.max_size);
        let diagonal = job.problem.least_squares.diagonal();
        let mut stack = RowStack::new(variables, diagonal, Some(response), depth, self.width);
        let task = self.task;
        for variable in (0..forced + split).filter(|&v| v < forced || task >> (v - forced) & 1 == 1)
        {
            let explained = variable >= forced && stack.variances()[variable] < COLLINEAR;
            if explained || stack.members().len() == depth {
                return self.tally;
            }
            self.admit(simd, &mut stack, variable);
            stack.push(simd, variable, self.width);
            self.extend(simd, &stack);
        }
        self.weigh(simd, &stack);
        stack.walk(simd, forced + split..variables.size(), &mut self);
        while !stack.members().is_empty() {
            self.leave(simd, &stack);
            stack.pop();
        }
        self.tally
    }
}

impl<'a> Walk<'a> {
    pub(super) fn new(space: &'a Space<'a>, task: u64, tally: Tally) -> Self {
        let depth = space.job.problem.max_size;
        let width = depth.max(1).next_multiple_of(RowStack::LANES);
        let (log_priors, weights) = (vec![0.0; depth + 1], vec![0.0; depth + 1]);
        let levels = Aligned::filled(0.0, (depth + 1) * 3 * width);
        Self { space, task, width, tally, log_priors, weights, levels, stopped: false }
    }

    /// Brings the prior and the inverse's diagonal up to the last push.
    #[inline(always)]
    fn extend<S: Simd>(&mut self, simd: S, stack: &RowStack<'_>) {
        let (parent, width) = (stack.members().len() - 1, self.width);
        let variable = stack.members()[parent];
        let own = self.space.log_odds[variable];
        let step = if own.is_finite() { own + self.space.growth[parent] } else { 0.0 };
        self.log_priors[parent + 1] = self.log_priors[parent] + step;

        let precision = simd.splat_f64s(stack.factor_row(parent)[variable].powi(2));
        let direction =
            S::as_simd_f64s(&stack.table(parent)[variable * width..][..in_use::<S>(parent + 1)]).0;
        let (before, after) = self.levels[parent * 3 * width..].split_at_mut(3 * width);
        let pairs = S::as_simd_f64s(before).0.iter().zip(S::as_mut_simd_f64s(after).0);
        for (&entry, (&before, after)) in direction.iter().zip(pairs) {
            *after = simd.mul_add_e_f64s(simd.mul_f64s(entry, precision), entry, before);
        }
    }

    /// Starts the sums of a subtree with the model on the stack.
    #[inline(always)]
    fn weigh<S: Simd>(&mut self, simd: S, stack: &RowStack<'_>) {
        let (job, size, width) = (self.space.job, stack.members().len(), self.width);
        let response = self.space.response.len();
        let scored =
            Scored::new(&job.likelihood, size, stack.variances()[response], self.log_priors[size]);
        if scored.score > self.tally.reference + 100.0 {
            self.rescale(scored.score);
        }
        let relative = scored.score - self.tally.reference;
        let weight = if relative > -600.0 { relative.exp() } else { 0.0 };
        self.weights[size] = weight;
        self.tally.sums.add_model(size, weight);
        self.tally.models.offer(scored, scored.score, stack.members());
        self.tally.visited += 1;
        if self.tally.visited.is_multiple_of(1 << 14) {
            self.stopped = job.control.is_cancelled();
        }

        let Moments { shrinkage, noise } =
            Moments::new(&job.likelihood, job.problem.samples, size, scored.unexplained);
        let to_mean = simd.splat_f64s(-weight * shrinkage.mean);
        let to_square = simd.splat_f64s(weight * shrinkage.mean_square);
        let noise = simd.splat_f64s(weight * noise);
        let negated = S::as_simd_f64s(&stack.table_row(response)[..in_use::<S>(size)]).0;
        let level = S::as_mut_simd_f64s(&mut self.levels[size * 3 * width..][..3 * width]).0;
        let (inverse, sums) = level.split_at_mut(width / S::F64_LANES);
        let (means, squares) = sums.split_at_mut(width / S::F64_LANES);
        for ((&negated, &inverse), (mean, square)) in
            negated.iter().zip(&*inverse).zip(means.iter_mut().zip(squares))
        {
            *mean = simd.mul_f64s(to_mean, negated);
            let spread = simd.mul_f64s(noise, inverse);
            *square = simd.mul_add_e_f64s(simd.mul_f64s(to_square, negated), negated, spread);
        }
    }

    #[cold]
    fn rescale(&mut self, reference: f64) {
        let factor = (self.tally.reference - reference).exp();
        self.tally.reference = reference;
        self.tally.sums.scale(factor);
        let levels = self.levels.chunks_mut(3 * self.width);
        let sums = levels.flat_map(|level| &mut level[self.width..]).chain(&mut self.weights);
        sums.for_each(|sum| *sum *= factor);
    }
}

impl Visitor for Walk<'_> {
    #[inline(always)]
    fn admit<S: Simd>(&mut self, _: S, stack: &mut RowStack<'_>, variable: usize) -> bool {
        let position = stack.members().len();
        stack.table_row_mut(variable)[position] = 1.0;
        !self.stopped
    }

    /// The members' positions, and the next one, which must be cleared of an earlier model's 1.
    #[inline(always)]
    fn columns(&self, depth: usize) -> usize {
        depth + 2
    }

    #[inline(always)]
    fn enter<S: Simd>(&mut self, simd: S, stack: &RowStack<'_>) {
        self.extend(simd, stack);
        self.weigh(simd, stack);
    }

    #[inline(always)]
    fn leave<S: Simd>(&mut self, simd: S, stack: &RowStack<'_>) {
        let (parent, width) = (stack.members().len() - 1, self.width);
        let (variable, weight) = (stack.members()[parent], self.weights[parent + 1]);
        let (above, own) = self.levels[parent * 3 * width + width..].split_at_mut(3 * width);
        let own = &own[..2 * width];
        self.weights[parent] += weight;
        self.tally.sums.inclusion[variable] += weight;
        self.tally.sums.mean[variable] += own[parent];
        self.tally.sums.square[variable] += own[width + parent];
        let (means, squares) = S::as_mut_simd_f64s(above).0.split_at_mut(width / S::F64_LANES);
        let (own_means, own_squares) = S::as_simd_f64s(own).0.split_at(width / S::F64_LANES);
        for i in 0..(in_use::<S>(parent) / S::F64_LANES).min(means.len()) {
            means[i] = simd.add_f64s(means[i], own_means[i]);
            squares[i] = simd.add_f64s(squares[i], own_squares[i]);
        }
    }
}

/// The positions of a model of this size, in whole vectors.
#[inline(always)]
fn in_use<S: Simd>(size: usize) -> usize {
    size.next_multiple_of(S::F64_LANES)
}
