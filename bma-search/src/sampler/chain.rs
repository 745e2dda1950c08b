//! One chain of the sampler.

use bma_core::OddsRule;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::state::State;
use super::tally::Tally;
use crate::Error;
use crate::models::word;
use crate::search::Job;

/// A chain and its recent states.
///
/// About half of all steps undo a recent one. Such a step finds its state still here, rates and
/// all, and costs next to nothing; a state's visits are tallied together when it makes room.
#[derive(Debug)]
pub(super) struct Chain<'a> {
    job: &'a Job<'a>,
    rule: OddsRule,
    random: Xoshiro256PlusPlus,
    states: Vec<State<'a>>,
    capacity: usize,
    hashes: Vec<u64>,
    /// The step at which each state was last visited.
    last_visits: Vec<u64>,
    current: usize,
    clock: u64,
    pub(super) tally: Tally,
}

impl<'a> Chain<'a> {
    /// Starts at the forced variables and takes at least `burn_in` steps that do not count.
    pub(super) fn start(
        job: &'a Job<'a>,
        seed: u64,
        number: u64,
        burn_in: u64,
        with_errors: bool,
    ) -> Result<Self, Error> {
        let (problem, stream) = (job.problem, word(seed).wrapping_add(number));
        let law = job.likelihood.power_law();
        let mut rule = OddsRule::new(problem.least_squares, law, problem.log_odds);
        let mut first = State::new(job);
        first.begin(job, &mut rule);
        let mut chain = Self {
            job,
            rule,
            random: Xoshiro256PlusPlus::seed_from_u64(stream),
            states: vec![first],
            // Three rows a state, and all of them in the second-level cache if they fit.
            capacity: (20_000 / problem.size().max(1)).clamp(6, 12),
            hashes: vec![0],
            last_visits: vec![0],
            current: 0,
            clock: 0,
            tally: Tally::new(job, stream, with_errors),
        };
        // Near a mode no rate is much above 1. On the way there, states have next to no weight.
        let settled = 1e-3 / (problem.size() + 16) as f64;
        while chain.clock < burn_in || chain.states[chain.current].weight < settled {
            chain.step()?;
        }
        Ok(chain)
    }

    pub(super) fn run_batch(&mut self, steps: u64) -> Result<(), Error> {
        for _ in 0..steps {
            let state = &mut self.states[self.current];
            state.visits += 1;
            if state.visits == u32::MAX {
                self.tally.add(self.job, state);
            }
            self.step()?;
        }
        self.states.iter_mut().for_each(|state| self.tally.add(self.job, state));
        self.tally.end_batch(self.job);
        Ok(())
    }

    fn step(&mut self) -> Result<(), Error> {
        self.job.check_cancelled()?;
        self.clock += 1;
        if let Some(variable) = self.states[self.current].pick(self.random.random()) {
            let hash = self.hashes[self.current] ^ word(variable as u64);
            self.current = match self.hashes.iter().position(|&known| known == hash) {
                Some(known) => known,
                None => self.make_state(variable, hash),
            };
            self.last_visits[self.current] = self.clock;
        }
        Ok(())
    }

    fn make_state(&mut self, flipped: usize, hash: u64) -> usize {
        let slot = if self.states.len() < self.capacity {
            self.states.push(State::new(self.job));
            self.hashes.push(0);
            self.last_visits.push(0);
            self.states.len() - 1
        } else {
            (0..self.capacity).min_by_key(|&slot| self.last_visits[slot]).unwrap_or(0)
        };
        let [parent, state] = (self.states.get_disjoint_mut([self.current, slot]))
            .expect("the current state is the one visited last");
        self.tally.add(self.job, state);
        state.flip_from(parent, flipped, self.job, &mut self.rule);
        self.hashes[slot] = hash;
        slot
    }
}
