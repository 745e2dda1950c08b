//! The loop over rounds.

use std::sync::{Mutex, PoisonError};

use bma_core::{Control, probability};
use rustc_hash::FxHashMap;

use super::checkpoint::Checkpoint;
use super::gather::Gathered;
use super::method::PAPER_PRIOR;
use super::{Executor, InferError, Learned, Method, Outcome, Plan, Report, Round};
use crate::Network;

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
        let (control, total, cost) = (self.control, self.total, self.plan.cost(round.last));
        let mut waiting: FxHashMap<usize, usize> =
            self.plan.units_of(round.last).into_iter().collect();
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
        self.executor.execute(self.plan, round, &units, control, &deliver)?;
        let (waiting, _, done, _) = state.into_inner().unwrap_or_else(PoisonError::into_inner);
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
        while let Some(tuning) = plan.tuning.as_ref().filter(|_| !round.last) {
            let mut sums = vec![0u64; round.priors.len()];
            self.round(&round, |outcome| {
                let pairs = sums.iter_mut().zip(outcome.sums);
                pairs.for_each(|(sum, more)| *sum += (f64::from(more) / SUM_UNIT) as u64);
            })?;
            let sums: Vec<f64> = sums.into_iter().map(|sum| sum as f64 * SUM_UNIT).collect();
            round = tuning.next_round(&round, &sums, plan.targets_of(false).len());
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
        let (network, mut report) = gathered.finish();
        report.resumed_targets = run.resumed_targets;
        report.choices = self.tuning.as_ref().map(|tuning| tuning.choices(&self.layout, &round));
        Ok((network, report))
    }

    /// Runs only the rounds in which [`Auto`](super::Auto) learns. Given to [`Auto::learned`](super::Auto::learned),
    /// the result lets separate runs on some of the targets each give their part of the whole network.
    pub fn learn(
        &self,
        executor: &mut dyn Executor,
        control: Control<'_>,
    ) -> Result<Learned, InferError> {
        let tuning = self
            .tuning
            .as_ref()
            .ok_or(InferError::Conflict("only the auto method learns settings"))?;
        Ok(tuning.choices(&self.layout, &self.start(executor, control, false)?.learn()?).learned)
    }

    fn start<'a>(
        &'a self,
        executor: &'a mut dyn Executor,
        control: Control<'a>,
        with_edges: bool,
    ) -> Result<Run<'a>, InferError> {
        let open = |directory| Checkpoint::open(directory, self.fingerprint());
        let checkpoint = self.settings.checkpoint.as_deref().map(open).transpose()?;
        let learning = self.tuning.as_ref().map_or(0, |tuning| tuning.most_rounds() as u64);
        let total = learning * self.work(false) + u64::from(with_edges) * self.work(true);
        Ok(Run { plan: self, executor, control, checkpoint, done: 0, total, resumed_targets: 0 })
    }

    fn cost(&self, last: bool) -> u64 {
        self.tuning.as_ref().map_or(1, |tuning| tuning.steps(last))
    }

    fn work(&self, last: bool) -> u64 {
        self.targets_of(last).len() as u64 * self.cost(last)
    }

    /// The prior of an edge that has no other.
    pub(super) fn default_prior(&self) -> f64 {
        let weighs_priors = self.settings.priors.is_some() && !self.settings.rank_only;
        self.settings.default_prior.unwrap_or(match self.settings.method {
            Method::Auto(_) => super::auto::even_prior(self.layout.regulators.len()),
            Method::Bmalr(_) if !weighs_priors => 0.5,
            _ => PAPER_PRIOR,
        })
    }

    fn first_round(&self) -> Result<Round, InferError> {
        if let Some(tuning) = &self.tuning {
            return tuning.first_round(&self.layout);
        }
        let given =
            self.priors.regulators.iter().map(|given| given.filter(|_| !self.settings.rank_only));
        let priors = given.map(|given| given.map_or(self.default_prior(), probability)).collect();
        Ok(Round { index: 0, last: true, priors, effective_samples: self.design.samples as f64 })
    }
}
