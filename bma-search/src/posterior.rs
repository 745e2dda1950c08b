//! The result of a search, in standardised units.

use bma_core::Likelihood;
use bma_core::internal::{ln, vectorized};
use serde::{Deserialize, Serialize};

use crate::models::Models;
use crate::sums::{Sums, rest_of};
use crate::{Engine, Model, Problem, stored};

/// How a search went.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diagnostics {
    /// The engine that ran: never [`Engine::Auto`].
    pub engine: Engine,
    /// The g of the last search, if the prior on coefficients has one.
    pub g: Option<f64>,
    /// The number of searches: more than one when g is optimised.
    pub searches: usize,
    /// The models enumerated or expanded, or the sampler's steps, in the last search.
    pub visited: u64,
    /// The window's cap on models cut some that its odds ratio would have kept.
    pub narrowed: bool,
    /// The window's time limit ended the search.
    pub timed_out: bool,
    /// The sampler used up its steps before it reached the precision asked for.
    pub imprecise: bool,
    /// The estimated share of new models that the window's filter took for seen.
    pub false_skip_rate: Option<f64>,
}

/// Averages over models, for variables and a response of length 1. Every engine gives this.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "stored::Posterior", try_from = "stored::Posterior")]
pub struct Posterior {
    pub(crate) inclusion: Vec<f64>,
    pub(crate) log_odds: Vec<f64>,
    pub(crate) mean: Vec<f64>,
    pub(crate) standard_deviation: Option<Vec<f64>>,
    pub(crate) standard_error: Option<Vec<f64>>,
    pub(crate) sizes: Vec<f64>,
    pub(crate) models: Models,
    pub(crate) diagnostics: Diagnostics,
}

impl Posterior {
    pub(crate) fn new(
        (problem, likelihood): (&Problem<'_>, &Likelihood),
        sums: Sums,
        mut models: Models,
        diagnostics: Diagnostics,
        detailed: bool,
    ) -> Self {
        let Sums { total, mut inclusion, mut mean, square, exclusion, standard_error, sizes } =
            sums;
        let exclusion = exclusion
            .unwrap_or_else(|| inclusion.iter().map(|&with| rest_of(total, with)).collect());
        let mut log_odds = vec![0.0; inclusion.len()];
        vectorized(
            #[inline(always)]
            || {
                for ((with, log_odds), &without) in
                    inclusion.iter_mut().zip(&mut log_odds).zip(&exclusion)
                {
                    let odds = *with / without;
                    *log_odds = if odds > 0.0 { ln(odds.max(1e-307)) } else { f64::MIN };
                    *log_odds = if odds > 1e300 { f64::INFINITY } else { *log_odds };
                    *with = if odds > 0.0 { *with / (*with + without) } else { 0.0 };
                }
            },
        );
        let mut best = None;
        for (variable, (log_odds, &prior)) in log_odds.iter_mut().zip(problem.log_odds).enumerate()
        {
            if prior == f64::INFINITY {
                (inclusion[variable], *log_odds) = (1.0, f64::MAX);
            } else if *log_odds == f64::INFINITY {
                // No model without it carries weight: ask what deleting it costs the best one.
                let (entry, fit) = best.get_or_insert_with(|| {
                    let entry = models.best().expect("a search keeps at least one model");
                    (entry, problem.fit(models.variables(entry).iter().map(|&v| v as usize)))
                });
                let position = fit.members().iter().position(|&member| member == variable);
                let deleted =
                    position.map(|at| entry.scored.deleting((problem, likelihood), fit, at));
                *log_odds = deleted.map_or(0.0, |it| entry.scored.score - it.score);
            }
        }
        let share = total.recip();
        mean.iter_mut().for_each(|mean| *mean *= share);
        let deviation =
            |(square, mean): (&f64, &f64)| (square / total - mean * mean).max(0.0).sqrt();
        let standard_deviation =
            detailed.then(|| square.iter().zip(&mean).map(deviation).collect());
        if detailed {
            models.sort();
        } else {
            models = Models::default();
        }
        let sizes = sizes.iter().map(|weight| weight / total).collect();
        Self {
            inclusion,
            log_odds,
            mean,
            standard_deviation,
            standard_error,
            sizes,
            models,
            diagnostics,
        }
    }

    /// Each variable's probability of being in the model.
    pub fn inclusion_probabilities(&self) -> &[f64] {
        &self.inclusion
    }

    /// The log-odds of the inclusion probabilities, which order those that round to 1.
    ///
    /// For a variable in every model that was weighed, it is the log-odds of the best model against
    /// that model without the variable. A forced variable has `f64::MAX`, and one in no model
    /// `f64::MIN`.
    pub fn log_odds(&self) -> &[f64] {
        &self.log_odds
    }

    /// The posterior means of the standardised coefficients, an absent variable counting 0.
    pub fn means(&self) -> &[f64] {
        &self.mean
    }

    /// Their posterior standard deviations, unless the search was [brief](crate::Search::brief).
    pub fn standard_deviations(&self) -> Option<&[f64]> {
        self.standard_deviation.as_deref()
    }

    /// The Monte Carlo standard errors of the inclusion probabilities, if they were sampled and the
    /// search was not [brief](crate::Search::brief).
    pub fn standard_errors(&self) -> Option<&[f64]> {
        self.standard_error.as_deref()
    }

    /// The probability that the model holds 0, 1, 2, … variables.
    pub fn size_distribution(&self) -> &[f64] {
        &self.sizes
    }

    /// The variables that are more likely in than out.
    pub fn median_probability_model(&self) -> Vec<usize> {
        (0..self.inclusion.len()).filter(|&variable| self.inclusion[variable] > 0.5).collect()
    }

    /// Models, best first: all that the window kept, or else the best found followed by a sample of
    /// the rest. There are none if the search was [brief](crate::Search::brief).
    pub fn models(&self) -> impl ExactSizeIterator<Item = Model<'_>> {
        self.models.iter()
    }

    /// The inclusion probabilities, their log-odds and the means, without copying them.
    pub fn into_estimates(self) -> [Vec<f64>; 3] {
        [self.inclusion, self.log_odds, self.mean]
    }

    /// How the search went.
    pub fn diagnostics(&self) -> &Diagnostics {
        &self.diagnostics
    }
}
