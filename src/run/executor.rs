//! The interface between the loop over rounds and whatever runs the work.

use bma_core::Control;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Plan;
use crate::design::InferError;
use crate::method::{Example, Round};
use crate::network::Link;

/// The result of one unit of one round. Send it back with serde, in a format that keeps every bit
/// of a float.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub(super) round: usize,
    pub(super) unit: usize,
    /// In the last round: each target's edges.
    pub(super) targets: Vec<Solved>,
    /// In a round that learns priors: each regulator's probabilities, summed over the unit's
    /// targets.
    pub(super) sums: Vec<f32>,
    /// In the round that learns to weigh known edges: the pairs to learn from.
    pub(super) examples: Vec<Example>,
}

/// One target's edges, their genes numbered as in the roster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Solved {
    pub(super) gene: usize,
    pub(super) edges: Vec<Link>,
    /// The evidence that each experiment gave the likely edges. It may be empty.
    pub(super) support: Vec<f32>,
    pub(super) g: Option<f64>,
    pub(super) narrowed: bool,
    pub(super) timed_out: bool,
    pub(super) false_skip_rate: Option<f64>,
    /// Whether its knock-outs left too little to explain.
    pub(super) knocked_out: bool,
}

/// Takes an [`Outcome`], from any thread and in any order.
pub type Deliver<'a> = &'a (dyn Fn(Outcome) -> Result<(), InferError> + Sync);

/// Something that runs the units of a round: threads, MPI ranks, a job queue.
pub trait Executor {
    /// Has [`Plan::run_unit`] called for each of `units`, here or on an equal plan elsewhere, and
    /// delivers each outcome. Returns when all are delivered, or with the first error.
    fn execute(
        &mut self,
        plan: &Plan<'_>,
        round: &Round,
        units: &[usize],
        control: Control<'_>,
        deliver: Deliver<'_>,
    ) -> Result<(), InferError>;
}

/// Runs units on the current rayon pool.
#[derive(Clone, Copy, Debug, Default)]
pub struct Threads;

impl Executor for Threads {
    fn execute(
        &mut self,
        plan: &Plan<'_>,
        round: &Round,
        units: &[usize],
        control: Control<'_>,
        deliver: Deliver<'_>,
    ) -> Result<(), InferError> {
        // Of several failures the first in order is reported, as it would be on one thread.
        let run = |&unit: &usize| plan.run_unit(round, unit, control).and_then(deliver).err();
        units.par_iter().with_max_len(1).find_map_first(run).map_or(Ok(()), Err)
    }
}
