//! Exact enumeration of all models.

mod lanes;
mod walk;

use std::cell::OnceCell;

use bma_core::CrossProducts;
use pulp::Arch;
use rayon::prelude::*;

use crate::reservoir::Reservoir;
use crate::search::{Job, Outcome};
use crate::sums::Sums;
use crate::{Diagnostics, Error};

/// Days of one core.
const MOST_MODELS: f64 = 2e12;

pub(crate) fn run(job: &Job<'_>) -> Result<Outcome, Error> {
    let (problem, count) = (job.problem, job.problem.model_count());
    if count > MOST_MODELS {
        return Err(Error::TooManyModels(count));
    }
    let free = (0..problem.size()).filter(|&variable| problem.log_odds[variable].is_finite());
    let order: Vec<usize> = problem.forced.iter().copied().chain(free).collect();
    let (least_squares, reordered) = (problem.least_squares, OnceCell::new());
    let as_given =
        least_squares.shared_variables().filter(|all| order.iter().copied().eq(0..all.size()));
    let response = least_squares.response();
    // Lanes gain nothing on a few models, and pay for all subsets and for the square of the variables.
    let in_lanes =
        problem.free >= 8 && order.len() <= 64 && 16.0 * count >= (problem.free as f64).exp2();
    let per_task = if in_lanes && job.likelihood.power_law().is_some() { 17 } else { 14 };
    let space = Space {
        in_lanes,
        job,
        variables: as_given
            .unwrap_or_else(|| reordered.get_or_init(|| least_squares.select(&order))),
        response: order.iter().map(|&variable| response[variable]).collect(),
        log_odds: order.iter().map(|&variable| problem.log_odds[variable]).collect(),
        growth: (0..problem.max_size)
            .map(
                |size| {
                    if size < problem.forced.len() { 0.0 } else { problem.growth_log_odds(size) }
                },
            )
            .collect(),
        split: (count.log2() as usize).saturating_sub(per_task).min(problem.free).min(14),
    };

    // One task per choice among the first few variables. Waves of a fixed length bound the memory,
    // and the order of the sums does not depend on the threads.
    let tasks = 1u64 << space.split;
    let mut whole = space.tally(0, None).ok_or(Error::Cancelled)?;
    let mut done = 1;
    while done < tasks {
        let wave = done..(done + if done < 64 { 8 } else { 64 }).min(tasks);
        done = wave.end;
        let tally = |task| space.tally(task, Some(&whole.models));
        let parts: Option<Vec<Tally>> = wave.into_par_iter().map(tally).collect();
        parts.ok_or(Error::Cancelled)?.into_iter().for_each(|part| whole.merge(part));
        job.control.report(done, tasks);
    }

    let mut sums = Sums::new(problem.size());
    sums.merge(&whole.sums, |variable| order[variable]);
    let mut models = whole.models.into_models(|variable| order[variable as usize] as u32);
    models.log_total = whole.reference + sums.total.ln();
    let diagnostics = Diagnostics { visited: whole.visited, ..Diagnostics::default() };
    Ok(Outcome { models, sums: Some(sums), diagnostics })
}

/// The variables that can enter, forced ones first.
struct Space<'a> {
    job: &'a Job<'a>,
    variables: &'a CrossProducts,
    response: Vec<f64>,
    log_odds: Vec<f64>,
    growth: Vec<f64>,
    /// The number of free variables that a task's number decides.
    split: usize,
    in_lanes: bool,
}

/// Sums over some of the models, with weights `exp(score − reference)`.
struct Tally {
    reference: f64,
    sums: Sums,
    models: Reservoir,
    visited: u64,
}

impl Tally {
    fn merge(&mut self, mut other: Self) {
        let reference = self.reference.max(other.reference);
        self.sums.scale((self.reference - reference).exp());
        other.sums.scale((other.reference - reference).exp());
        self.sums.merge(&other.sums, |variable| variable);
        self.models.merge(other.models);
        (self.reference, self.visited) = (reference, self.visited + other.visited);
    }
}

impl Space<'_> {
    /// `None` if cancelled.
    fn tally(&self, number: u64, earlier: Option<&Reservoir>) -> Option<Tally> {
        let mut models = Reservoir::new(self.job.sample_size, number);
        earlier.inspect(|earlier| models.raise_floors_to(earlier));
        let tally =
            Tally { reference: -1e290, sums: Sums::new(self.response.len()), models, visited: 0 };
        let tally = match self.in_lanes {
            true => Arch::new().dispatch(lanes::Task { space: self, number, tally }),
            false => Arch::new().dispatch(walk::Walk::new(self, number, tally)),
        };
        (!self.job.control.is_cancelled()).then_some(tally)
    }
}
