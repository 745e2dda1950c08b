//! Choosing an engine, and repeating it to choose g.

use bma_core::internal::log_sum_exp;
use bma_core::{Control, Likelihood, maximize};
use serde::{Deserialize, Serialize};

use crate::models::Models;
use crate::sums::Sums;
use crate::{CoefficientPrior, Diagnostics, Error, Posterior, Problem, Sampler, Window, enumerate};

/// How to go through the models.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Engine {
    /// Enumerate up to 2²² models (2¹⁸ under hyper-g), and use this sampler beyond that. The default.
    Auto(Sampler),
    /// Weigh every model: exact, in memory that does not grow with their number.
    Enumeration,
    /// Draw models at random.
    Sampler(Sampler),
    /// Keep the models that come within an odds ratio of the best.
    Window(Window),
}

impl Default for Engine {
    fn default() -> Self {
        Self::Auto(Sampler::new())
    }
}

impl From<Sampler> for Engine {
    fn from(sampler: Sampler) -> Self {
        Self::Sampler(sampler)
    }
}

impl From<Window> for Engine {
    fn from(window: Window) -> Self {
        Self::Window(window)
    }
}

/// What an engine is asked to do.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Job<'a> {
    pub(crate) problem: &'a Problem<'a>,
    pub(crate) likelihood: Likelihood,
    pub(crate) control: Control<'a>,
    /// Whether to estimate spreads and errors.
    pub(crate) detailed: bool,
    /// The size of the sample of models to keep.
    pub(crate) sample_size: usize,
}

impl Job<'_> {
    #[inline]
    pub(crate) fn scoring(&self) -> (&Problem<'_>, &Likelihood) {
        (self.problem, &self.likelihood)
    }

    pub(crate) fn check_cancelled(&self) -> Result<(), Error> {
        if self.control.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }
}

/// What an engine gives back.
#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) models: Models,
    /// `None` if `models` are all the models to average over.
    pub(crate) sums: Option<Sums>,
    pub(crate) diagnostics: Diagnostics,
}

/// An engine and a prior on coefficients, to run on any number of [`Problem`]s.
///
/// ```
/// use bma_core::{CrossProducts, LeastSquares};
/// use bma_search::{Control, Problem, Search, Window};
///
/// let variables = CrossProducts::from_fn(2, |i, j| if i == j { 1.0 } else { 0.2 });
/// let problem = Problem::new(LeastSquares::new(&variables, &[0.7, 0.15]), 50.0, &[0.0, 0.0])?;
/// let posterior = Search::new().engine(Window::new()).run(&problem, Control::new())?;
/// assert_eq!(posterior.median_probability_model(), [0]);
/// # Ok::<(), bma_search::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Search {
    engine: Engine,
    prior: CoefficientPrior,
    brief: bool,
}

impl Search {
    /// The engine chosen by cost, and g = n.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the engine.
    #[must_use]
    pub fn engine(self, engine: impl Into<Engine>) -> Self {
        Self { engine: engine.into(), ..self }
    }

    /// Sets the prior on coefficients.
    #[must_use]
    pub fn coefficient_prior(self, prior: CoefficientPrior) -> Self {
        Self { prior, ..self }
    }

    /// Saves time by leaving out the list of models, standard deviations and standard errors.
    #[must_use]
    pub fn brief(self) -> Self {
        Self { brief: true, ..self }
    }

    /// Checks that every setting is in range, as [`Self::run`] does first.
    pub fn check(&self) -> Result<(), Error> {
        match &self.engine {
            Engine::Auto(sampler) | Engine::Sampler(sampler) => sampler.check()?,
            Engine::Window(window) => window.check()?,
            Engine::Enumeration => {}
        }
        Ok(self.prior.check()?)
    }

    /// Averages over the problem's models.
    pub fn run(&self, problem: &Problem<'_>, control: Control<'_>) -> Result<Posterior, Error> {
        self.check()?;
        let (likelihood, mut g) = self.prior.resolve(problem.samples, problem.size());
        let cheap = if likelihood.power_law().is_some() { 1 << 22 } else { 1 << 18 };
        let engine = match &self.engine {
            Engine::Auto(_) if problem.model_count() <= f64::from(cheap) => Engine::Enumeration,
            Engine::Auto(sampler) => sampler.clone().into(),
            chosen => chosen.clone(),
        };
        let optimize = self.prior == CoefficientPrior::OptimizedG;
        let sample_size = if optimize { 1 << 16 } else { usize::from(!self.brief) << 11 };
        let mut job = Job { problem, likelihood, control, detailed: !self.brief, sample_size };
        // A sampler's noise never lets g settle to four digits.
        let settled = if matches!(engine, Engine::Sampler(_)) { 1e-2 } else { 1e-4 };
        let mut searches = 0;
        let Outcome { models, sums, diagnostics } = loop {
            let outcome = match &engine {
                Engine::Sampler(sampler) => sampler.run(&job)?,
                Engine::Window(window) => window.run(&job)?,
                Engine::Auto(_) | Engine::Enumeration => enumerate::run(&job)?,
            };
            searches += 1;
            let Some(old) = g.filter(|_| optimize && searches < 20) else { break outcome };
            let new = best_g(&outcome.models, problem.samples);
            if (new - old).abs() < settled * old {
                break outcome;
            }
            (g, job.likelihood) = (Some(new), Likelihood::g_prior(problem.samples, new));
        };
        let sums = sums.unwrap_or_else(|| Sums::over(&models, problem, &job.likelihood));
        let diagnostics = Diagnostics { engine, g, searches, ..diagnostics };
        Ok(Posterior::new(job.scoring(), sums, models, diagnostics, job.detailed))
    }
}

/// The g in [1, n] at which the listed models have the highest summed score.
fn best_g(models: &Models, samples: f64) -> f64 {
    // A sampled model counts for all that it stands for.
    let weighed = models.entries.iter().filter(|entry| entry.weight > 0.0);
    let terms: Vec<_> = weighed
        .map(|entry| {
            (entry.scored, entry.weight.ln() - entry.scored.score + entry.scored.log_prior)
        })
        .collect();
    let mut scores = Vec::with_capacity(terms.len());
    let evidence = |log_g: f64| {
        let likelihood = Likelihood::g_prior(samples, log_g.exp());
        scores.clear();
        scores.extend(terms.iter().map(|(model, rest)| {
            likelihood.log_bayes_factor(model.size, model.unexplained) + rest
        }));
        log_sum_exp(&scores)
    };
    let top = maximize(evidence, 0.0..=samples.ln(), 2e-5).at;
    if top == samples.ln() { samples } else { top.exp() }
}
