//! The loop over rounds.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use bma_core::Control;
use rustc_hash::FxHashMap;

use super::checkpoint::Checkpoint;
use super::gather::Gathered;
use super::{Executor, Outcome, Plan, log_choice};
use crate::design::InferError;
use crate::method::{Learned, Lessons, OldLog, Report, Round};
use crate::network::Network;

/// Sums are kept in whole multiples of this, so that the order of arrival cannot change them.
const SUM_UNIT: f64 = 1.0 / (1u64 << 36) as f64;

/// One run through the rounds.
struct Run<'a> {
    plan: &'a Plan<'a>,
    executor: &'a mut dyn Executor,
    control: Control<'a>,
    checkpoint: Option<Checkpoint>,
    /// Progress, in targets times their cost.
    done: u64,
    total: u64,
    resumed_targets: usize,
}

impl Run<'_> {
    /// Has every unit of the round done, or read back, and passes each outcome to `take` once.
    fn round(&mut self, round: &Round, take: impl FnMut(Outcome) + Send) -> Result<(), InferError> {
        let (control, total, cost) = (self.control, self.total, self.plan.solver.cost(round.last));
        let mut waiting: FxHashMap<usize, usize> = self.plan.units_of(round.last).collect();
        let (mut take, mut done) = (take, self.done);
        if let Some(checkpoint) = &mut self.checkpoint {
            while let Some(outcome) = checkpoint.next_of(round.index)? {
                if let Some(targets) = waiting.remove(&outcome.unit) {
                    done += targets as u64 * cost;
                    self.resumed_targets += if round.last { targets } else { 0 };
                    take(outcome);
                }
            }
        }
        control.report(done, total);
        let mut units: Vec<usize> = waiting.keys().copied().collect();
        units.sort_unstable();
        let state = Mutex::new((waiting, take, done, &mut self.checkpoint));
        let deliver = |outcome: Outcome| {
            let (waiting, take, done, checkpoint) =
                &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
            let expected =
                (outcome.round == round.index).then(|| waiting.remove(&outcome.unit)).flatten();
            let targets = expected
                .ok_or_else(|| InferError::Executor("a unit was delivered out of turn".into()))?;
            checkpoint.iter_mut().try_for_each(|checkpoint| checkpoint.record(&outcome))?;
            take(outcome);
            *done += targets as u64 * cost;
            control.report(*done, total);
            Ok(())
        };
        let executed = self.executor.execute(self.plan, round, &units, control, &deliver);
        let (waiting, _, done, checkpoint) =
            state.into_inner().unwrap_or_else(PoisonError::into_inner);
        executed.and(checkpoint.iter_mut().try_for_each(Checkpoint::sync))?;
        self.done = done;
        waiting
            .is_empty()
            .then_some(())
            .ok_or_else(|| InferError::Executor("a unit was not delivered".into()))
    }

    /// Runs the rounds that learn, and returns the last round.
    fn learn(&mut self) -> Result<Round, InferError> {
        let plan = self.plan;
        let mut round = plan.first_round()?;
        while !round.last {
            let (mut sums, mut examples) = (vec![0u64; round.priors.len()], BTreeMap::new());
            self.round(&round, |outcome| {
                let pairs = sums.iter_mut().zip(outcome.sums);
                pairs.for_each(|(sum, more)| *sum += (f64::from(more) / SUM_UNIT) as u64);
                examples.insert(outcome.unit, outcome.examples);
            })?;
            let sums: Vec<f64> = sums.into_iter().map(|sum| sum as f64 * SUM_UNIT).collect();
            let examples = Vec::from_iter(examples.into_values().flatten());
            let lessons = Lessons { sums, examples, targets: plan.targets_of(false).len() };
            round = plan.solver.learn(&round, &lessons);
        }
        Ok(round)
    }
}

impl Plan<'_> {
    /// Runs every round on `executor`, and merges the outcomes.
    pub fn run(
        &self,
        executor: &mut dyn Executor,
        control: Control<'_>,
    ) -> Result<(Network, Report), InferError> {
        let mut run = self.start(executor, control, true)?;
        let round = run.learn()?;
        // Learning may have ended early.
        run.total = run.done + self.work(true);
        let mut gathered = Gathered::new(self);
        run.round(&round, |outcome| gathered.add(outcome))?;
        let (network, mut report) = gathered.finish(&round);
        report.resumed_targets = run.resumed_targets;
        report.old_logs = run.checkpoint.map(|checkpoint| checkpoint.old_logs).unwrap_or_default();
        Ok((network, report))
    }

    /// Runs only the rounds that learn. Given to [`Auto::learned`](crate::infer::Auto::learned), the
    /// result lets separate runs on some of the targets each give their part of the whole network.
    pub fn learn(
        &self,
        executor: &mut dyn Executor,
        control: Control<'_>,
    ) -> Result<Learned, InferError> {
        let choices = self.solver.choices(
            (&self.roster, &self.layouts),
            &self.start(executor, control, false)?.learn()?,
            &[],
        );
        Ok(choices.ok_or(InferError::Conflict("this method learns no settings"))?.learned)
    }

    /// The logs in the checkpoint's folder that cannot be resumed, if a run would have to start
    /// again. The [`Report`] has them too, but only at the end.
    pub fn old_logs(&self) -> Result<Vec<OldLog>, InferError> {
        let Some(folder) = &self.checkpoint else { return Ok(Vec::new()) };
        Ok(log_choice::choose(folder, &self.identity())?.1)
    }

    fn start<'a>(
        &'a self,
        executor: &'a mut dyn Executor,
        control: Control<'a>,
        with_edges: bool,
    ) -> Result<Run<'a>, InferError> {
        let open = |folder| Checkpoint::open(folder, &self.identity());
        let checkpoint = self.checkpoint.as_deref().map(open).transpose()?;
        let learning = self.solver.learning_rounds() as u64;
        let total = learning * self.work(false) + u64::from(with_edges) * self.work(true);
        Ok(Run { plan: self, executor, control, checkpoint, done: 0, total, resumed_targets: 0 })
    }

    fn work(&self, last: bool) -> u64 {
        self.targets_of(last).len() as u64 * self.solver.cost(last)
    }

    fn first_round(&self) -> Result<Round, InferError> {
        let plain = Round {
            last: self.solver.learning_rounds() == 0,
            priors: self.priors.per_regulator(),
            effective_samples: self.designs[0].samples as f64,
            ..Round::default()
        };
        self.solver.first_round(&self.roster, plain)
    }
}
