//! The posterior as a mixture of Student-t distributions, for signs and predictions.

use bma_core::internal::student_t_cdf;
use bma_core::{Cholesky, Likelihood, Shrinkage, Subset};
use serde::{Deserialize, Serialize};

use crate::Problem;
use crate::models::{Entry, Models};
use crate::sums::Moments;

/// The predictive distribution of a new observation's response.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Prediction {
    /// The posterior mean.
    pub mean: f64,
    /// The standard deviation, from the noise and the doubt about model and coefficients.
    pub standard_deviation: f64,
    /// The lower end of the central interval.
    pub lower: f64,
    /// Its upper end.
    pub upper: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Component {
    pub(crate) weight: f64,
    pub(crate) variables: Vec<usize>,
    pub(crate) factor: Cholesky,
    /// The least-squares coefficients and the diagonal of the inverse cross-products.
    pub(crate) coefficients: Vec<(f64, f64)>,
    pub(crate) unexplained: f64,
    pub(crate) shrinkage: Shrinkage,
}

/// Every model of weight, and an unbiased sample of the lighter ones, in standardised units.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Mixture {
    pub(crate) components: Vec<Component>,
    pub(crate) samples: f64,
    pub(crate) total_weight: f64,
}

/// Systematic resampling that leaves alone every model heavier than its stride.
fn thin(entries: &[Entry], most: usize) -> Vec<(&Entry, f64)> {
    let stride = if entries.len() <= most { 0.0 } else { 1.0 / most as f64 };
    let mut owed = stride / 2.0;
    let weighed = entries.iter().filter(|entry| entry.weight > 0.0);
    let kept = weighed.filter_map(|entry| {
        if entry.weight >= stride {
            return Some((entry, entry.weight));
        }
        owed += entry.weight;
        (owed >= stride).then(|| {
            owed -= stride;
            (entry, stride)
        })
    });
    kept.collect()
}

impl Mixture {
    pub(crate) fn new(
        models: &Models,
        problem: &Problem<'_>,
        likelihood: &Likelihood,
        total_weight: f64,
    ) -> Self {
        let size = models.best().map_or(0, |best| best.scored.size);
        let kept = thin(&models.entries, (4_000_000 / (size * size + 1)).clamp(100, 2200));
        let total: f64 = kept.iter().map(|(_, weight)| weight).sum();
        let mut fit = Subset::new(problem.least_squares);
        let components = kept.into_iter().map(|(entry, weight)| {
            fit.set(models.variables(entry).iter().map(|&variable| variable as usize));
            let residuals = (0..entry.scored.size).map(|position| fit.member_residual(position));
            Component {
                weight: weight / total,
                variables: fit.members().to_vec(),
                factor: fit.factor().clone(),
                coefficients: residuals.map(|r| (r.coefficient(), 1.0 / r.variance)).collect(),
                unexplained: fit.unexplained(),
                shrinkage: likelihood.shrinkage(entry.scored.size, fit.unexplained()),
            }
        });
        Self { components: components.collect(), samples: problem.samples, total_weight }
    }

    /// A Student-t's scale from its variance.
    fn scale(&self, variance: f64) -> f64 {
        (variance * (self.samples - 3.0) / (self.samples - 1.0)).sqrt().max(1e-150)
    }

    /// The mean and variance of a combination of a component's coefficients, from its least-squares
    /// estimate and its quadratic form in the inverse cross-products.
    fn moments(&self, component: &Component, estimate: f64, form: f64) -> (f64, f64) {
        let Moments { shrinkage: Shrinkage { mean, mean_square }, noise } =
            Moments::of(component.shrinkage, self.samples, component.unexplained);
        (mean * estimate, noise * form + (mean_square - mean * mean).max(0.0) * estimate * estimate)
    }

    /// Per variable, the probability that its coefficient is positive if it is in the model, or
    /// `None` if it is in no component.
    pub(crate) fn positive(&self, variables: usize) -> Vec<Option<f64>> {
        let mut sums = vec![(0.0, 0.0); variables];
        for component in &self.components {
            for (&variable, &(estimate, form)) in
                component.variables.iter().zip(&component.coefficients)
            {
                let (mean, variance) = self.moments(component, estimate, form);
                let positive = student_t_cdf(mean / self.scale(variance), self.samples - 1.0);
                sums[variable].0 += component.weight * positive;
                sums[variable].1 += component.weight;
            }
        }
        sums.into_iter().map(|(positive, all)| (all > 0.0).then(|| positive / all)).collect()
    }

    /// The prediction for a standardised row, whose mean is known exactly.
    pub(crate) fn predict(&self, row: &[f64], mean: f64, level: f64) -> Prediction {
        let (mut values, mut variance) = (Vec::new(), 0.0);
        let parts = self.components.iter().map(|component| {
            values.clear();
            values.extend(component.variables.iter().map(|&variable| row[variable]));
            let estimate = values.iter().zip(&component.coefficients).map(|(x, c)| x * c.0).sum();
            component.factor.solve_lower(&mut values);
            let (centre, doubt) =
                self.moments(component, estimate, values.iter().map(|v| v * v).sum());
            let residual = 1.0 - component.shrinkage.mean * (1.0 - component.unexplained);
            let own = doubt + residual / (self.samples - 3.0) * (1.0 + 1.0 / self.total_weight);
            variance += component.weight * (own + (centre - mean).powi(2));
            (component.weight, centre, self.scale(own))
        });
        let parts: Vec<_> = parts.collect();
        let standard_deviation = variance.sqrt().max(1e-150);
        let [lower, upper] = [-1.0, 1.0].map(|side| {
            let tail = |distance: f64| {
                let beyond = parts.iter().map(|&(weight, centre, scale)| {
                    let t = (side * (centre - mean) - distance) / scale;
                    weight * student_t_cdf(t, self.samples - 1.0)
                });
                beyond.sum::<f64>()
            };
            mean + side * solve_tail(tail, (1.0 - level) / 2.0, standard_deviation)
        });
        Prediction { mean, standard_deviation, lower, upper }
    }
}

/// The distance from the mean beyond which `wanted` of the probability lies, by false position on
/// the logarithm of the tail (the Illinois method).
fn solve_tail(tail: impl Fn(f64) -> f64, wanted: f64, deviation: f64) -> f64 {
    let excess = |distance: f64| (distance, (tail(distance).max(1e-300) / wanted).ln());
    // No median is more than one deviation from the mean.
    let (mut old, mut new) = (excess(deviation), excess(2.0 * deviation));
    if old.1 < 0.0 {
        (old, new) = (excess(-deviation), old);
    }
    while new.1 > 0.0 {
        (old, new) = (new, excess(2.0 * new.0));
    }
    for _ in 0..100 {
        if new.1.abs() < 1e-9 || new.1 == old.1 {
            break;
        }
        let next = excess(new.0 - new.1 * (new.0 - old.0) / (new.1 - old.1));
        old = if next.1 * new.1 < 0.0 { new } else { (old.0, old.1 / 2.0) };
        new = next;
    }
    new.0
}
