//! Sampling among tens of thousands of variables, on an active set of a few hundred.
//!
//! The set has each variable whose odds matter. It also has a random few of the others, with
//! their prior odds raised to stand for the rest, so that together those compete as they should.
//! The odds come from scanning all variables at the models that a short run on the last set visited.

use bma_core::LeastSquares;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::Sampler;
use super::state::{Rules, State};
use super::tally::Tally;
use crate::models::{Models, Scored};
use crate::search::{Job, Outcome};
use crate::sums::Sums;
use crate::{Error, Problem};

const SIZE: usize = 384;
/// The fewest and the most sets that are tried before the last, and the steps on each.
const TRIALS: std::ops::RangeInclusive<usize> = 2..=8;
const TRIAL_STEPS: u64 = 32;
/// A variable that was left out with higher odds than this calls for another trial.
const MISSED_ODDS: f64 = 0.1;

/// Variables in ascending order, each with its prior log-odds there.
struct ActiveSet {
    variables: Vec<usize>,
    log_odds: Vec<f64>,
    /// The odds above which a variable was sure to be taken.
    threshold: f64,
}

/// Each variable's posterior odds.
fn odds(sums: &Sums) -> Vec<f64> {
    let pairs = sums.inclusion.iter().zip(sums.exclusion.iter().flatten());
    pairs.map(|(with, without)| with / without.max(1e-280)).collect()
}

impl ActiveSet {
    /// A priority sample (Duffield et al. 2007), with the forced variables.
    fn draw(problem: &Problem<'_>, odds: &[f64], random: &mut Xoshiro256PlusPlus) -> Self {
        let free = (0..odds.len()).filter(|&it| problem.log_odds[it].is_finite());
        let mut drawn =
            Vec::from_iter(free.map(|it| (odds[it] / (1.0 - random.random::<f64>()), it)));
        let threshold = match drawn.len() > SIZE {
            true => drawn.select_nth_unstable_by(SIZE, |a, b| b.0.total_cmp(&a.0)).1.0,
            false => 0.0,
        };
        let mut variables = Vec::from_iter(drawn.iter().take(SIZE).map(|it| it.1));
        variables.extend(&problem.forced);
        variables.sort_unstable();
        let raised = |&it: &usize| problem.log_odds[it] + (threshold / odds[it]).max(1.0).ln();
        Self { log_odds: variables.iter().map(raised).collect(), variables, threshold }
    }

    /// The outcome's models have the variables of the whole problem, and its sums those of the set.
    fn sample(&self, sampler: &Sampler, job: &Job<'_>) -> Result<Outcome, Error> {
        let whole = job.problem.least_squares;
        let products = whole.select(&self.variables);
        let response = Vec::from_iter(self.variables.iter().map(|&it| whole.response()[it]));
        let least_squares =
            LeastSquares::new(&products, &response).with_ridge(whole.diagonal() - 1.0);
        let problem = job.problem.among(&self.variables, least_squares, &self.log_odds);
        let mut outcome = sampler.run_chains(&Job { problem: &problem, ..*job })?;
        let variables = outcome.models.variables.iter_mut();
        variables.for_each(|it| *it = self.variables[*it as usize] as u32);
        Ok(outcome)
    }
}

/// The sums of a chain that spent its time in these models.
fn scan_all(job: &Job<'_>, models: &Models) -> Sums {
    let problem = job.problem;
    let _rows = problem.least_squares.fetch_rows(models.variables.iter().map(|&it| it as usize));
    let (mut tally, mut state) = (Tally::new(job, 0, false), State::new(problem));
    let mut rules = Rules::new(problem, job.likelihood, 0.0);
    rules.squeezes = true;
    for entry in models.entries.iter().filter(|entry| entry.weight > 0.0) {
        rules.set_likelihood(
            job.likelihood.with_fixed_g(entry.scored.size, entry.scored.unexplained),
        );
        let members = Vec::from_iter(models.variables(entry).iter().map(|&it| it as usize));
        state.begin(&members, &mut rules);
        state.exposure = entry.weight;
        tally.add(job, &rules.likelihood, &mut state);
    }
    Tally::pool(job, std::iter::once(tally)).0
}

pub(super) fn run(sampler: &Sampler, job: &Job<'_>) -> Result<Outcome, Error> {
    let (problem, mut random) = (job.problem, Xoshiro256PlusPlus::seed_from_u64(sampler.seed));
    let (mut start, forced) = (Models::default(), problem.forced.iter().map(|&it| it as u32));
    start.push(forced, Scored::new(&job.likelihood, problem.forced.len(), 1.0, 0.0), 1.0);
    let scanning = Job { sample_size: 0, ..*job };
    let mut sums = scan_all(&scanning, &start);
    let mut all_odds = odds(&sums);
    for trial in 1..=*TRIALS.end() {
        let set = ActiveSet::draw(problem, &all_odds, &mut random);
        let short = Sampler::new().chains(1).steps(TRIAL_STEPS).seed(random.random());
        let listing = Job { sample_size: 1 << 11, control: job.control.silent(), ..*job };
        let outcome = set.sample(&short, &listing)?;
        sums = scan_all(&scanning, &outcome.models);
        all_odds = odds(&sums);
        // A variable can be so sure that the models without it are too brief to be listed.
        for (&variable, own) in set.variables.iter().zip(outcome.sums.iter().flat_map(odds)) {
            all_odds[variable] = all_odds[variable].max(if own > 1.0 { own } else { 0.0 });
        }
        let was_missed = |(variable, &odds): (usize, &f64)| {
            odds > MISSED_ODDS && set.variables.binary_search(&variable).is_err()
        };
        if TRIALS.contains(&trial) && !all_odds.iter().enumerate().any(was_missed) {
            break;
        }
    }

    let set = ActiveSet::draw(problem, &all_odds, &mut random);
    let Outcome { models, sums: own, diagnostics } = set.sample(sampler, job)?;
    let own = own.expect("a sampler gives sums");
    sums.scale(own.total / sums.total.max(f64::MIN_POSITIVE));
    let taken = set.variables.iter().enumerate().filter(|it| all_odds[*it.1] >= set.threshold);
    for (at, &variable) in taken {
        (sums.inclusion[variable], sums.mean[variable]) = (own.inclusion[at], own.mean[at]);
        if let Some((ours, theirs)) = sums.exclusion.as_mut().zip(own.exclusion.as_ref()) {
            ours[variable] = theirs[at];
        }
    }
    Ok(Outcome {
        models,
        sums: Some(Sums { total: own.total, sizes: own.sizes, ..sums }),
        diagnostics,
    })
}
