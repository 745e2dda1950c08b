//! One model, with the rates at which the chain leaves it.
//!
//! With `o` a variable's odds given the rest of the model, it enters at the rate `o + ε`, and a
//! member ages at the speed `(o + ε)/o`. The ε is drawn as a uniform choice among all variables,
//! which does nothing if it picks one that cannot be added.

use bma_core::{COLLINEAR, Likelihood, Odds, OddsRule, Residual};

use crate::Problem;

/// The highest log-odds at which rates need no scaling.
const UNSCALED: f64 = 500.0;

fn squeezed(log_odds: f64) -> f64 {
    let excess = (log_odds - 200.0).max(0.0);
    (log_odds - excess + 20.0 * (excess / 20.0).ln_1p()).min(UNSCALED)
}

/// What a chain scores its models by.
#[derive(Debug)]
pub(super) struct Rules<'a> {
    pub(super) problem: &'a Problem<'a>,
    /// It has a fixed g, or none.
    pub(super) likelihood: Likelihood,
    scan: OddsRule,
    /// ε times the number of variables.
    pub(super) exploration: f64,
    /// Whether overwhelming odds are squeezed, in their order, to where they need no scaling.
    pub(super) squeezes: bool,
}

impl<'a> Rules<'a> {
    pub(super) fn new(problem: &'a Problem<'a>, likelihood: Likelihood, exploration: f64) -> Self {
        let likelihood = likelihood.with_fixed_g(problem.forced.len(), 1.0);
        let scan = OddsRule::new(problem.least_squares, likelihood.power_law(), problem.log_odds);
        Self { problem, likelihood, scan, exploration, squeezes: false }
    }

    pub(super) fn set_likelihood(&mut self, likelihood: Likelihood) {
        self.likelihood = likelihood;
        self.scan.set_law(likelihood.envelope());
    }
}

/// An addition that was scored exactly.
#[derive(Clone, Copy, Debug)]
pub(super) struct Addition {
    pub(super) variable: usize,
    pub(super) residual: Residual,
    /// Its odds, times the state's `unit`.
    pub(super) rate: f64,
}

#[derive(Debug)]
pub(super) struct State<'a> {
    pub(super) odds: Odds<'a>,
    pub(super) log_prior: f64,
    /// Those that the scan left in doubt.
    pub(super) additions: Vec<Addition>,
    /// How fast each member that is not forced ages. It is empty if all do at speed 1.
    pub(super) speeds: Vec<f64>,
    /// What all rates are multiplied by. It is 1 unless they would overflow.
    pub(super) unit: f64,
    /// The sum of the rates of entry.
    pub(super) total_rate: f64,
    /// The time spent here that the tally has not been told of, divided by `unit`.
    pub(super) exposure: f64,
}

impl<'a> State<'a> {
    /// Room for a state. Call [`Self::begin`] or [`Self::flip_from`] next.
    pub(super) fn new(problem: &Problem<'a>) -> Self {
        Self {
            odds: Odds::new(problem.least_squares),
            log_prior: 0.0,
            additions: Vec::new(),
            speeds: Vec::new(),
            unit: 1.0,
            total_rate: 0.0,
            exposure: 0.0,
        }
    }

    pub(super) fn members(&self) -> &[usize] {
        self.odds.fit().members()
    }

    /// Becomes the model with these members, of which the forced ones come first.
    pub(super) fn begin(&mut self, members: &[usize], rules: &mut Rules<'a>) {
        let problem = rules.problem;
        self.odds.reset(members, &mut rules.scan, problem.growth_log_odds(members.len()));
        let steps = members.iter().enumerate().skip(problem.forced.len());
        self.log_prior = steps.map(|(size, &member)| problem.step_log_odds(size, member)).sum();
        self.find_rates(rules);
    }

    /// Becomes `parent` with one variable added or deleted, or with none after a change of the law.
    pub(super) fn flip_from(&mut self, parent: &Self, flip: Option<usize>, rules: &mut Rules<'a>) {
        let (problem, size) = (rules.problem, parent.members().len());
        let (size, step) = match flip {
            Some(member) if parent.members().contains(&member) => {
                (size - 1, -problem.step_log_odds(size - 1, member))
            }
            Some(variable) => (size + 1, problem.step_log_odds(size, variable)),
            None => (size, 0.0),
        };
        let growth = problem.growth_log_odds(size);
        match flip {
            Some(variable) => self.odds.flip_from(&parent.odds, variable, &mut rules.scan, growth),
            None => self.odds.rescore(&parent.odds, &mut rules.scan, growth),
        }
        self.log_prior = parent.log_prior + step;
        self.find_rates(rules);
    }

    fn find_rates(&mut self, rules: &Rules<'a>) {
        let (problem, law, exploration) =
            (rules.problem, rules.likelihood.envelope(), rules.exploration);
        let (size, unexplained) = (self.members().len(), self.odds.fit().unexplained());
        let mut most = 0.0;
        self.additions.clear();
        for index in 0..self.odds.doubtful().len() {
            let variable = self.odds.doubtful()[index] as usize;
            let residual = self.odds.exact_residual(variable);
            if residual.variance >= COLLINEAR {
                let rate = problem.step_log_odds(size, variable)
                    + law.log_bayes_factor(unexplained, unexplained - residual.gain());
                let rate = if rules.squeezes { squeezed(rate) } else { rate };
                most = rate.max(most);
                self.additions.push(Addition { variable, residual, rate });
            }
        }
        let scale = if most > UNSCALED { most } else { 0.0 };
        self.unit = if scale > 0.0 { (-scale).exp() } else { 1.0 };
        self.total_rate = (self.unit * (exploration + self.odds.total())).max(1e-100);
        for addition in &mut self.additions {
            addition.rate = (addition.rate - scale).exp();
            self.total_rate += addition.rate;
        }

        self.speeds.clear();
        if exploration > 0.0 {
            let (fit, epsilon) = (self.odds.fit(), exploration / problem.size() as f64);
            self.speeds.extend((problem.forced.len()..size).map(|position| {
                let without = unexplained + fit.member_residual(position).gain();
                let log_odds = problem.step_log_odds(size - 1, fit.members()[position])
                    + law.log_bayes_factor(without, unexplained);
                1.0 + epsilon * (-log_odds).min(500.0).exp()
            }));
        }
    }

    /// The variable that enters, given a uniform number in [0, 1), if one does.
    pub(super) fn pick(&self, uniform: f64, exploration: f64) -> Option<usize> {
        let mut point = uniform * self.total_rate;
        for addition in &self.additions {
            if point < addition.rate {
                return Some(addition.variable);
            }
            point -= addition.rate;
        }
        point /= self.unit;
        if point >= exploration {
            return self.odds.pick(point - exploration);
        }
        let odds = self.odds.odds();
        let variable = (point / exploration * odds.len() as f64) as usize;
        let is_exact = self.additions.iter().any(|addition| addition.variable == variable);
        (*odds.get(variable)? > 0.0 || is_exact).then_some(variable)
    }
}
