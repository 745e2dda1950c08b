//! The result of a regression, in the data's own units.

use std::fmt;

use bma_core::Scale;
use bma_core::internal::require;
use bma_core::internal::student_t_cdf;
use faer::MatRef;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::error::require_length;
use crate::mixture::Mixture;
use crate::regression::is_usable;
use crate::{Engine, Error, Posterior, Prediction, stored};

/// What the averaged regression says about one variable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The variable's name.
    pub name: String,
    /// The probability that it is in the model.
    pub inclusion_probability: f64,
    /// The Monte Carlo standard error of that probability, if it was sampled.
    pub standard_error: Option<f64>,
    /// The posterior mean of its coefficient, which is 0 in the models without it.
    pub mean: f64,
    /// The posterior standard deviation of its coefficient.
    pub standard_deviation: f64,
    /// The probability that its coefficient is positive, given that it is in the model.
    pub positive_probability: f64,
}

/// An averaged regression. It prints as a table, and predicts after a round trip through serde.
///
/// Inclusion probabilities, means and standard deviations use every model that the engine weighed.
/// Signs and predictive intervals use about 2,000 of them: all, if there are no more, and otherwise
/// each heavy model and an unbiased sample of the light ones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "stored::Fit", try_from = "stored::Fit")]
pub struct Fit {
    pub(crate) names: Vec<String>,
    pub(crate) scales: Vec<Scale>,
    pub(crate) response: Scale,
    pub(crate) posterior: Posterior,
    pub(crate) mixture: Mixture,
}

impl Fit {
    /// The variables' names.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The inclusion probabilities, best models, model sizes and diagnostics.
    pub fn posterior(&self) -> &Posterior {
        &self.posterior
    }

    /// What turns a variable's standardised coefficient into one in the data's units.
    fn unit(&self, variable: usize) -> f64 {
        let scale = &self.scales[variable];
        if scale.is_constant() { 0.0 } else { self.response.length() / scale.length() }
    }

    /// One estimate per variable, in the order of the columns.
    pub fn estimates(&self) -> Vec<Estimate> {
        let posterior = &self.posterior;
        let estimate = |(variable, positive): (usize, Option<f64>)| {
            let inclusion = posterior.inclusion_probabilities()[variable];
            let mean = posterior.means()[variable];
            let deviation = posterior.standard_deviations().map_or(0.0, |all| all[variable]);
            // A variable too rare to be in the mixture has only its moments to go by.
            let from_moments = || {
                let variance = inclusion * (deviation * deviation + mean * mean) - mean * mean;
                if variance > 0.0 { student_t_cdf(mean / variance.sqrt(), 1e3) } else { 0.5 }
            };
            Estimate {
                name: self.names[variable].clone(),
                inclusion_probability: inclusion,
                standard_error: posterior.standard_errors().map(|all| all[variable]),
                mean: mean * self.unit(variable),
                standard_deviation: deviation * self.unit(variable),
                positive_probability: positive.unwrap_or_else(from_moments),
            }
        };
        self.mixture.positive(self.names.len()).into_iter().enumerate().map(estimate).collect()
    }

    /// Each factor, with the probability that any of its indicators is in the model. Variables named
    /// `factor=label` are a factor's indicators. It comes from the models that predictions use.
    pub fn factors(&self) -> Vec<(&str, f64)> {
        let factor_of = |variable: usize| {
            self.names[variable]
                .split_once('=')
                .map(|(factor, _)| factor)
                .filter(|it| !it.is_empty())
        };
        let mut factors: Vec<(&str, f64)> = Vec::new();
        for factor in (0..self.names.len()).filter_map(factor_of) {
            if factors.iter().all(|&(other, _)| other != factor) {
                let is_own = |&variable: &usize| factor_of(variable) == Some(factor);
                let models = self
                    .mixture
                    .components
                    .iter()
                    .filter(|model| model.variables.iter().any(is_own));
                // The indicators' own probabilities come from all models, and bound it.
                let own = (0..self.names.len())
                    .filter(is_own)
                    .map(|variable| self.posterior.inclusion[variable]);
                let (least, most) =
                    own.fold((0.0, 0.0), |(least, most), own| (own.max(least), most + own));
                factors.push((
                    factor,
                    models.map(|model| model.weight).sum::<f64>().max(least).min(most).min(1.0),
                ));
            }
        }
        factors
    }

    /// The posterior mean of the intercept.
    pub fn intercept(&self) -> f64 {
        let means = self.posterior.means().iter().zip(&self.scales).enumerate();
        let shift: f64 = means.map(|(j, (mean, scale))| mean * self.unit(j) * scale.mean()).sum();
        self.response.mean() - shift
    }

    /// Predicts the response of each row, with a central interval that holds it with probability
    /// `level`, such as 0.9. The rows have the columns that the fit had.
    pub fn predict(&self, rows: MatRef<'_, f64>, level: f64) -> Result<Vec<Prediction>, Error> {
        require_length("columns", self.names.len(), rows.ncols())?;
        require(level > 0.0 && level < 1.0, "the level", "between 0 and 1", level)?;
        for (row, values) in rows.row_iter().enumerate() {
            if let Some((&value, name)) = values.iter().zip(&self.names).find(|v| !is_usable(*v.0))
            {
                return Err(Error::Value { variable: name.clone(), row, value });
            }
        }
        let (centre, length) = (self.response.mean(), self.response.length());
        let predict = |row| {
            let values = rows.row(row).iter().zip(&self.scales);
            let row: Vec<f64> = values.map(|(&value, scale)| scale.apply(value)).collect();
            let mean = row.iter().zip(self.posterior.means()).map(|(x, mean)| x * mean).sum();
            let standardized = self.mixture.predict(&row, mean, level);
            Prediction {
                mean: centre + length * mean,
                standard_deviation: length * standardized.standard_deviation,
                lower: centre + length * standardized.lower,
                upper: centre + length * standardized.upper,
            }
        };
        Ok((0..rows.nrows()).into_par_iter().map(predict).collect())
    }

    /// One line on the engine, and on any limit that it met.
    pub fn summary(&self) -> String {
        let diagnostics = self.posterior.diagnostics();
        let mut line = match &diagnostics.engine {
            Engine::Sampler(_) => {
                let errors = self.posterior.standard_errors().into_iter().flatten();
                let (steps, worst) = (diagnostics.visited, errors.fold(0.0, |a, &b| b.max(a)));
                format!("sampled {steps} steps; largest standard error {worst:.4}")
            }
            Engine::Window(_) => {
                format!("kept {} models in the window", self.posterior.models().len())
            }
            _ => format!("enumerated {} models", diagnostics.visited),
        };
        line.extend(diagnostics.g.map(|g| format!("; g = {}", (g * 1e3).round() / 1e3)));
        line.extend(diagnostics.narrowed.then_some("; the cap on models narrowed the window"));
        line.extend(diagnostics.timed_out.then_some("; stopped at the time limit"));
        line.extend(diagnostics.imprecise.then_some("; the precision asked for was not reached"));
        line
    }
}

/// Four significant digits.
fn short(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size @ 1e-3..1e6 => format!("{value:.*}", (3.0 - size.log10().floor()).max(0.0) as usize),
        _ => format!("{value:.3e}"),
    }
}

impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.names.iter().map(|name| name.chars().count()).fold(9, usize::max);
        writeln!(f, "{}\n", self.summary())?;
        writeln!(f, "{:width$}  inclusion        mean          sd  P(> 0 | in)", "variable")?;
        for estimate in self.estimates() {
            let Estimate { name, inclusion_probability: p, positive_probability: sign, .. } =
                &estimate;
            let (mean, deviation) = (short(estimate.mean), short(estimate.standard_deviation));
            writeln!(f, "{name:width$}  {p:9.3}  {mean:>10}  {deviation:>10}  {sign:11.3}")?;
        }
        for (name, inclusion) in self.factors() {
            writeln!(f, "{name:width$}  {inclusion:9.3}  (any label)")?;
        }
        writeln!(f, "{:width$}  {:9}  {:>10}\n", "intercept", "", short(self.intercept()))?;
        write!(f, "probability     R²  best models")?;
        for model in self.posterior.models().take(5) {
            let names: Vec<&str> =
                model.variables.iter().map(|&v| &*self.names[v as usize]).collect();
            let names =
                if names.is_empty() { "(intercept only)".into() } else { names.join(" + ") };
            write!(f, "\n{:11.4}  {:5.3}  {names}", model.probability, model.r_squared)?;
        }
        Ok(())
    }
}
