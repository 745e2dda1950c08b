//! One model, with the rate at which the sampler flips each variable.
//!
//! With `q` a variable's probability given the rest and `o = q/(1 − q)`, the rate is
//! `(q + ε)/q = 1 + ε + ε/o` for a member and `(q + ε)/(1 − q) = (1 + ε)·o + ε` for the others. The
//! last ε is drawn as a uniform choice among all variables, which stays put if it picks one that
//! cannot be added. That changes how long a chain stays in a state but, as the weight is the inverse
//! of the summed rates, not what it estimates.

use bma_core::{COLLINEAR, Odds, OddsRule, Residual};

use crate::models::Scored;
use crate::search::Job;

/// ε times the number of variables. In a given time, 1 gives about half the squared error of 5.
const EXPLORATION: f64 = 1.0;

/// A flip that was scored exactly.
#[derive(Clone, Copy, Debug)]
pub(super) struct Flip {
    pub(super) variable: usize,
    pub(super) residual: Residual,
    /// The log-odds for holding the variable, and `exp(−|log-odds|)`.
    log_odds: f64,
    lesser: f64,
    rate: f64,
}

impl Flip {
    fn new(variable: usize, residual: Residual, log_odds: f64) -> Self {
        Self { variable, residual, log_odds, lesser: (-log_odds.abs()).exp(), rate: 0.0 }
    }

    /// The probabilities of holding the variable and of lacking it.
    #[inline]
    pub(super) fn probabilities(&self) -> (f64, f64) {
        let greater = 1.0 / (1.0 + self.lesser);
        let lesser = self.lesser * greater;
        if self.log_odds > 0.0 { (greater, lesser) } else { (lesser, greater) }
    }
}

#[derive(Debug)]
pub(super) struct State<'a> {
    pub(super) odds: Odds<'a>,
    pub(super) scored: Scored,
    /// One flip per member, in order, then the additions that the scan left in doubt.
    pub(super) flips: Vec<Flip>,
    /// The inverse of the summed rates.
    pub(super) weight: f64,
    /// The steps spent here that the tally has not been told of.
    pub(super) visits: u32,
    /// What the scan's odds and the uniform choice are multiplied by, and the sum of all rates.
    odds_factor: f64,
    uniform_rate: f64,
    total_rate: f64,
}

impl<'a> State<'a> {
    /// Room for a state. Call [`Self::begin`] or [`Self::flip_from`] next.
    pub(super) fn new(job: &Job<'a>) -> Self {
        Self {
            odds: Odds::new(job.problem.least_squares),
            scored: Scored::new(&job.likelihood, 0, 1.0, 0.0),
            flips: Vec::new(),
            weight: 0.0,
            visits: 0,
            odds_factor: 0.0,
            uniform_rate: 0.0,
            total_rate: 0.0,
        }
    }

    /// Becomes the model of the forced variables.
    pub(super) fn begin(&mut self, job: &Job<'a>, rule: &mut OddsRule) {
        let forced = &job.problem.forced;
        self.odds.reset(forced, rule, job.problem.growth_log_odds(forced.len()));
        self.rate_flips(job, 0.0);
    }

    pub(super) fn flip_from(
        &mut self,
        parent: &Self,
        variable: usize,
        job: &Job<'a>,
        rule: &mut OddsRule,
    ) {
        let (problem, size) = (job.problem, parent.scored.size);
        let (size, step) = if parent.odds.fit().members().contains(&variable) {
            (size - 1, -problem.log_odds[variable] - problem.growth_log_odds(size - 1))
        } else {
            (size + 1, problem.log_odds[variable] + problem.growth_log_odds(size))
        };
        self.odds.flip_from(&parent.odds, variable, rule, problem.growth_log_odds(size));
        self.rate_flips(job, parent.scored.log_prior + step);
    }

    fn rate_flips(&mut self, job: &Job<'a>, log_prior: f64) {
        let (problem, fit) = (job.problem, self.odds.fit());
        let (forced, size) = (problem.forced.len(), fit.members().len());
        let scored = Scored::new(&job.likelihood, size, fit.unexplained(), log_prior);
        self.scored = scored;
        self.flips.clear();
        for (position, &variable) in fit.members().iter().enumerate() {
            let log_odds = if position < forced {
                f64::INFINITY
            } else {
                scored.score - scored.deleting(job.scoring(), fit, position).score
            };
            self.flips.push(Flip::new(variable, fit.member_residual(position), log_odds));
        }
        for index in 0..self.odds.doubtful().len() {
            let variable = self.odds.doubtful()[index] as usize;
            let residual = self.odds.exact_residual(variable);
            if residual.variance >= COLLINEAR {
                let with = scored.adding(job.scoring(), variable, residual.gain());
                self.flips.push(Flip::new(variable, residual, with.score - scored.score));
            }
        }

        // At large n the rates overflow: divide them all by the largest.
        let (members, others) = self.flips[forced..].split_at_mut(size - forced);
        let exponents = members.iter().map(|flip| -flip.log_odds);
        let most = exponents.chain(others.iter().map(|flip| flip.log_odds)).fold(0.0, f64::max);
        let scale = if most > 500.0 { most } else { 0.0 };
        let scaled = |exponent: f64, lesser: f64| match exponent {
            _ if scale > 0.0 => (exponent - scale).exp(),
            ..=0.0 => lesser,
            _ => 1.0 / lesser,
        };
        let (unit, epsilon) = (scaled(0.0, 1.0), EXPLORATION / problem.free.max(1) as f64);
        self.odds_factor = (1.0 + epsilon) * unit;
        self.uniform_rate = epsilon * problem.size().max(1) as f64 * unit;
        self.total_rate = self.uniform_rate + self.odds_factor * self.odds.total();
        for flip in members {
            flip.rate = self.odds_factor + epsilon * scaled(-flip.log_odds, flip.lesser);
            self.total_rate += flip.rate;
        }
        for flip in others {
            flip.rate = (1.0 + epsilon) * scaled(flip.log_odds, flip.lesser);
            self.total_rate += flip.rate;
        }
        self.weight = unit / self.total_rate;
    }

    /// The variable to flip, given a uniform number in [0, 1), or `None` to stay.
    pub(super) fn pick(&self, uniform: f64) -> Option<usize> {
        let mut point = uniform * self.total_rate;
        if point < self.uniform_rate {
            let odds = self.odds.odds();
            let variable = (point / self.uniform_rate * odds.len() as f64) as usize;
            let doubtful = &self.flips[self.scored.size..];
            let allowed =
                *odds.get(variable)? > 0.0 || doubtful.iter().any(|flip| flip.variable == variable);
            return allowed.then_some(variable);
        }
        point -= self.uniform_rate;
        for flip in &self.flips {
            if point < flip.rate {
                return Some(flip.variable);
            }
            point -= flip.rate;
        }
        self.odds.pick(point / self.odds_factor)
    }
}
