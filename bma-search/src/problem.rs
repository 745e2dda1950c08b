//! One regression, reduced to cross-products and priors.

use bma_core::internal::require;
use bma_core::internal::subset_count;
use bma_core::{COLLINEAR, LeastSquares, Subset};

use crate::Error;
use crate::error::require_length;

/// A regression in standardised units, with its prior on models.
///
/// This is the level for running many regressions on one set of
/// [`CrossProducts`](bma_core::CrossProducts). For one, [`Regression`](crate::Regression) is easier.
#[derive(Clone, Debug)]
pub struct Problem<'a> {
    pub(crate) least_squares: LeastSquares<'a>,
    pub(crate) samples: f64,
    pub(crate) log_odds: &'a [f64],
    /// The forced variables, less any that the others among them explain.
    pub(crate) forced: Vec<usize>,
    pub(crate) free: usize,
    pub(crate) max_size: usize,
    beta_binomial: Option<(f64, f64)>,
}

impl<'a> Problem<'a> {
    /// From the cross-products, the sample size (which may be an effective one) and each
    /// variable's prior log-odds: −∞ excludes a variable and +∞ forces it.
    pub fn new(
        least_squares: LeastSquares<'a>,
        samples: f64,
        prior_log_odds: &'a [f64],
    ) -> Result<Self, Error> {
        require_length("prior log-odds", least_squares.size(), prior_log_odds.len())?;
        require(samples >= 4.0 && samples.is_finite(), "the sample size", "at least 4", samples)?;
        let (mut fit, mut free) = (Subset::new(least_squares), prior_log_odds.len());
        for (variable, &log_odds) in
            prior_log_odds.iter().enumerate().filter(|it| !it.1.is_finite())
        {
            require(!log_odds.is_nan(), "a prior", "a number", log_odds)?;
            free -= 1;
            if log_odds == f64::INFINITY && fit.residual(variable).variance >= COLLINEAR {
                fit.push(variable);
            }
        }
        let forced = fit.members().to_vec();
        let max_size = forced.len() + free;
        let log_odds = prior_log_odds;
        Self { least_squares, samples, log_odds, forced, free, max_size, beta_binomial: None }
            .with_max_size(samples as usize - 3)
    }

    /// Allows no model more variables than this, forced ones included.
    pub fn with_max_size(mut self, max_size: usize) -> Result<Self, Error> {
        if self.forced.len() > max_size {
            let forced =
                self.log_odds.iter().filter(|&&log_odds| log_odds == f64::INFINITY).count();
            return Err(Error::TooManyForced { forced, max_size });
        }
        self.max_size = self.max_size.min(max_size);
        Ok(self)
    }

    /// Multiplies the prior of a model with k of the p free variables by `B(a + k, b + p − k)`.
    pub fn with_beta_binomial(mut self, a: f64, b: f64) -> Result<Self, Error> {
        for value in [a, b] {
            require(value > 0.0 && value.is_finite(), "a beta-binomial weight", "positive", value)?;
        }
        self.beta_binomial = Some((a, b));
        Ok(self)
    }

    /// The same on some of the variables, ascending and with the forced ones, and with other odds.
    pub(crate) fn among<'b>(
        &self,
        variables: &[usize],
        least_squares: LeastSquares<'b>,
        log_odds: &'b [f64],
    ) -> Problem<'b> {
        let forced = self.forced.iter().map(|forced| variables.partition_point(|it| it < forced));
        let Self { samples, free, max_size, beta_binomial, .. } = *self;
        let forced = forced.collect();
        Problem { least_squares, samples, log_odds, forced, free, max_size, beta_binomial }
    }

    /// The number of models that the prior allows.
    pub fn model_count(&self) -> f64 {
        subset_count(self.free, self.max_size - self.forced.len())
    }

    pub(crate) fn size(&self) -> usize {
        self.log_odds.len()
    }

    /// What the prior on size adds to the log-odds of growing a model of this size by one.
    #[inline]
    pub(crate) fn growth_log_odds(&self, size: usize) -> f64 {
        if size >= self.max_size {
            return f64::NEG_INFINITY;
        }
        let chosen = size - self.forced.len();
        self.beta_binomial.map_or(0.0, |(a, b)| {
            ((a + chosen as f64) / (b + (self.free - chosen - 1) as f64)).ln()
        })
    }

    /// The prior log-odds of adding a free variable to a model of this size.
    #[inline]
    pub(crate) fn step_log_odds(&self, size: usize, variable: usize) -> f64 {
        self.log_odds[variable] + self.growth_log_odds(size)
    }

    /// The fit of these variables.
    pub(crate) fn fit(&self, variables: impl IntoIterator<Item = usize>) -> Subset<'a> {
        let mut fit = Subset::new(self.least_squares);
        fit.set(variables);
        fit
    }
}
