//! One chain of the sampler, in continuous time.
//!
//! A variable enters at a rate equal to its odds, and leaves when it has been a member for one unit
//! of time. Any distribution of lifetimes with mean 1 would give the same posterior. A fixed one
//! gives the least noise, as each member is then put to the test once in each unit.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::state::{Rules, State};
use super::tally::Tally;
use crate::Error;
use crate::models::word;
use crate::search::Job;

/// A chain and its recent states.
///
/// Many steps undo a recent one. Such a step finds its state still here, rates and all, and costs
/// next to nothing; the time in a state is tallied when it makes room.
#[derive(Debug)]
pub(super) struct Chain<'a> {
    job: &'a Job<'a>,
    rules: Rules<'a>,
    random: Xoshiro256PlusPlus,
    states: Vec<State<'a>>,
    capacity: usize,
    /// Each state's hash, unless it is out of date, and the step at which it was last visited.
    visits: Vec<(Option<u64>, u64)>,
    current: usize,
    hash: u64,
    /// By variable, what is left of a member's life.
    lives: Vec<f64>,
    pub(super) steps: u64,
    pub(super) tally: Tally,
}

impl<'a> Chain<'a> {
    /// Starts at the forced variables and takes at least `burn_in` steps that do not count.
    pub(super) fn start(
        job: &'a Job<'a>,
        stream: u64,
        burn_in: u64,
        with_errors: bool,
    ) -> Result<Self, Error> {
        let problem = job.problem;
        let explores = job.detailed && problem.free > 0;
        let mut rules = Rules::new(problem, job.likelihood, f64::from(explores));
        let mut first = State::new(problem);
        first.begin(&problem.forced, &mut rules);
        let mut chain = Self {
            job,
            rules,
            random: Xoshiro256PlusPlus::seed_from_u64(stream),
            states: vec![first],
            // A short run does not pay for more room. Three rows a state should fit the second-level cache.
            capacity: if job.detailed { (20_000 / problem.size().max(1)).clamp(4, 12) } else { 2 },
            visits: vec![(Some(0), 0)],
            current: 0,
            hash: 0,
            lives: vec![1.0; problem.size()],
            steps: 0,
            tally: Tally::new(job, stream, with_errors),
        };
        // The strong variables enter at once. Their ages are drawn anew, or they would leave together.
        chain.run_for(0.2, false)?;
        for &member in chain.states[chain.current].members() {
            chain.lives[member] = chain.random.random();
        }
        chain.run_for(1.0, false)?;
        while chain.steps < burn_in {
            chain.run_for(1.0, false)?;
        }
        chain.steps = 0;
        Ok(chain)
    }

    /// Runs for whole units of time, until it has taken this many steps in all.
    pub(super) fn run_batch(&mut self, steps: u64) -> Result<(), Error> {
        // Shorter batches would depend on each other.
        for _ in 0..1 + usize::from(self.tally.has_batches()) {
            self.run_for(1.0, true)?;
        }
        while self.steps < steps {
            self.run_for(1.0, true)?;
        }
        self.tally_states();
        self.tally.end_batch();
        Ok(())
    }

    pub(super) fn finish(mut self) -> Tally {
        self.tally.note_model(self.job, &self.states[self.current]);
        self.tally
    }

    fn tally_states(&mut self) {
        for state in &mut self.states {
            self.tally.add(self.job, &self.rules.likelihood, state);
        }
    }

    fn run_for(&mut self, mut time: f64, counts: bool) -> Result<(), Error> {
        self.job.check_cancelled()?;
        while time > 0.0 {
            time -= self.step(time, counts);
        }
        self.redraw_g();
        Ok(())
    }

    /// Goes on until a variable enters or leaves, or for at most this time. Returns the time taken.
    fn step(&mut self, most: f64, counts: bool) -> f64 {
        self.steps += 1;
        let state = &mut self.states[self.current];
        let members = &state.odds.fit().members()[self.rules.problem.forced.len()..];
        let speed = |position: usize| state.speeds.get(position).copied().unwrap_or(1.0);
        let (mut time, mut flip) = (most, None);
        for (position, &member) in members.iter().enumerate() {
            if self.lives[member] < time * speed(position) {
                (time, flip) = (self.lives[member].max(0.0) / speed(position), Some(member));
            }
        }
        // The chance that a variable enters before then. The stay counts with its expected length.
        let hazard = state.total_rate * time;
        let chance = match hazard / state.unit {
            _ if hazard == 0.0 => 0.0,
            40.0.. => 1.0,
            ..1e-6 => hazard / state.unit,
            hazard => 1.0 - (-hazard).exp(),
        };
        if counts {
            state.exposure += chance / state.total_rate;
        }
        let uniform: f64 = self.random.random();
        if uniform < chance {
            time = time.min(-(1.0 - uniform).ln() * state.unit / state.total_rate);
            flip = state.pick(self.random.random(), self.rules.exploration);
        }
        for (position, &member) in members.iter().enumerate() {
            self.lives[member] -= time * speed(position);
        }
        if let Some(variable) = flip {
            self.lives[variable] = 1.0;
            self.hash ^= word(variable as u64);
            self.move_on(flip);
        }
        time
    }

    /// Under hyper-g, g is sampled too, and all else is done as for a fixed g.
    fn redraw_g(&mut self) {
        let fit = self.states[self.current].odds.fit();
        let model = (fit.members().len(), fit.unexplained());
        let uniform = || 1.0 - self.random.random::<f64>();
        if let Some(drawn) = self.job.likelihood.draw_g(&self.rules.likelihood, model, uniform) {
            self.tally_states();
            self.rules.set_likelihood(drawn);
            self.visits.iter_mut().for_each(|visit| visit.0 = None);
            self.move_on(None);
        }
    }

    fn move_on(&mut self, flip: Option<usize>) {
        let known = self.visits.iter().position(|visit| visit.0 == Some(self.hash));
        self.current = known.unwrap_or_else(|| self.make_state(flip));
        self.visits[self.current] = (Some(self.hash), self.steps);
    }

    fn make_state(&mut self, flip: Option<usize>) -> usize {
        let slot = if self.states.len() < self.capacity {
            self.states.push(State::new(self.job.problem));
            self.visits.push((None, 0));
            self.states.len() - 1
        } else {
            let others = (0..self.capacity).filter(|&slot| slot != self.current);
            others.min_by_key(|&slot| self.visits[slot].1).unwrap_or(0)
        };
        let [parent, state] = (self.states.get_disjoint_mut([self.current, slot]))
            .expect("there is room for more than the current state");
        self.tally.add(self.job, &self.rules.likelihood, state);
        state.flip_from(parent, flip, &mut self.rules);
        slot
    }
}
