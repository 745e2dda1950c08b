//! A regression on data in their own units.

use bma_core::internal::{deserialize_checked, require};
use bma_core::{Control, CrossProducts, LeastSquares, MAX_MAGNITUDE, Scale, log_odds, products};
use faer::{Mat, MatRef};
use rayon::prelude::*;

use crate::error::require_length;
use crate::mixture::Mixture;
use crate::{CoefficientPrior, Engine, Error, Fit, ModelPrior, Problem, Search};

/// Past this, rows of the cross-products are computed when they are needed.
const CROSS_PRODUCT_BYTES: usize = 1 << 30;

/// Bayesian model averaging of a linear regression with an intercept.
///
/// | setting | default | range |
/// |---|---|---|
/// | [`engine`](Self::engine) | enumerate when cheap, else sample | |
/// | [`coefficient_prior`](Self::coefficient_prior) | g = n | |
/// | [`model_prior`](Self::model_prior) | beta-binomial(1, 1) | probabilities in [0, 1] |
/// | [`max_size`](Self::max_size) | n − 3 | at least the number forced |
/// | [`force`](Self::force) | none | indices of variables |
/// | [`weights`](Self::weights) | all 1 | non-negative |
/// | [`names`](Self::names) | `x1`, `x2`, … | one per variable |
///
/// A constant variable is left out. A variable that a model already explains cannot join it, so
/// copies of a variable share its probability.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct Regression {
    engine: Engine,
    coefficient_prior: CoefficientPrior,
    model_prior: ModelPrior,
    max_size: Option<usize>,
    forced: Vec<usize>,
    weights: Option<Vec<f64>>,
    names: Option<Vec<String>>,
}

deserialize_checked!(
    Regression {
        engine: Engine,
        coefficient_prior: CoefficientPrior,
        model_prior: ModelPrior,
        max_size: Option<usize>,
        forced: Vec<usize>,
        weights: Option<Vec<f64>>,
        names: Option<Vec<String>>,
    },
    |settings: &Regression| settings.search().check()
);

impl Regression {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets how to go through the models.
    #[must_use]
    pub fn engine(self, engine: impl Into<Engine>) -> Self {
        Self { engine: engine.into(), ..self }
    }

    /// Sets the prior on coefficients.
    #[must_use]
    pub fn coefficient_prior(self, prior: CoefficientPrior) -> Self {
        Self { coefficient_prior: prior, ..self }
    }

    /// Sets the prior on models.
    #[must_use]
    pub fn model_prior(self, model_prior: ModelPrior) -> Self {
        Self { model_prior, ..self }
    }

    /// Allows no model more variables than this, forced ones included.
    #[must_use]
    pub fn max_size(self, max_size: usize) -> Self {
        Self { max_size: Some(max_size), ..self }
    }

    /// Keeps the variables with these indices in every model.
    #[must_use]
    pub fn force(self, variables: impl IntoIterator<Item = usize>) -> Self {
        Self { forced: variables.into_iter().collect(), ..self }
    }

    /// Weighs each observation: its error variance is σ² over its weight, and weight 0 drops it.
    /// Predictions are for observations of weight 1.
    #[must_use]
    pub fn weights(self, weights: impl Into<Vec<f64>>) -> Self {
        Self { weights: Some(weights.into()), ..self }
    }

    /// Names the variables.
    #[must_use]
    pub fn names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { names: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Averages the regressions of `response` on subsets of the columns of `variables`.
    pub fn fit(&self, variables: MatRef<'_, f64>, response: &[f64]) -> Result<Fit, Error> {
        self.fit_with(variables, response, Control::new())
    }

    /// As [`Self::fit`], with progress and cancellation.
    pub fn fit_with(
        &self,
        variables: MatRef<'_, f64>,
        response: &[f64],
        control: Control<'_>,
    ) -> Result<Fit, Error> {
        let count = variables.ncols();
        let names = self.names.clone();
        let names = names.unwrap_or_else(|| (1..=count).map(|j| format!("x{j}")).collect());
        require_length("names", count, names.len())?;
        require_length("values of the response", variables.nrows(), response.len())?;
        let (rows, weights) = self.observations(response.len())?;
        let roots: Vec<f64> = weights.iter().map(|weight| weight.sqrt()).collect();
        let standardize = |name: &str, values: &mut [f64]| {
            if let Some(at) = values.iter().position(|value| !is_usable(*value)) {
                return Err(Error::Value {
                    variable: name.into(),
                    row: rows[at],
                    value: values[at],
                });
            }
            let scale = Scale::weighted(values, &weights);
            values
                .iter_mut()
                .zip(&roots)
                .for_each(|(value, root)| *value = scale.apply(*value) * root);
            Ok(scale)
        };
        let mut y = Mat::from_fn(rows.len(), 1, |i, _| response[rows[i]]);
        let response_scale = standardize("the response", y.col_as_slice_mut(0))?;
        if response_scale.is_constant() {
            return Err(Error::ConstantResponse);
        }
        let mut x = Mat::from_fn(rows.len(), count, |i, j| variables[(rows[i], j)]);
        let columns: Vec<&mut [f64]> = (x.col_iter_mut())
            .filter_map(|column| Some(column.try_as_col_major_mut()?.as_slice_mut()))
            .collect();
        let scales: Vec<Result<Scale, Error>> = columns
            .into_par_iter()
            .zip(&names)
            .map(|(values, name)| standardize(name, values))
            .collect();
        let scales: Vec<Scale> = scales.into_iter().collect::<Result<_, _>>()?;

        let prior = self.prior_log_odds(&scales)?;
        let with_response = products(x.as_ref(), y.as_ref());
        let cross_products = CrossProducts::new(x).with_memory_limit(CROSS_PRODUCT_BYTES);
        let least_squares = LeastSquares::new(&cross_products, with_response.col_as_slice(0));
        let mut problem = Problem::new(least_squares, rows.len() as f64, &prior)?
            .with_max_size(self.max_size.unwrap_or(usize::MAX))?;
        if let ModelPrior::BetaBinomial { a, b } = self.model_prior {
            problem = problem.with_beta_binomial(a, b)?;
        }
        let posterior = self.search().run(&problem, control)?;
        let prior = posterior.diagnostics().g.map_or(self.coefficient_prior, CoefficientPrior::G);
        let likelihood = prior.resolve(problem.samples, count).0;
        let mixture = Mixture::new(&posterior.models, &problem, &likelihood, weights.iter().sum());
        Ok(Fit { names, scales, response: response_scale, posterior, mixture })
    }

    fn search(&self) -> Search {
        Search::new().engine(self.engine.clone()).coefficient_prior(self.coefficient_prior)
    }

    /// The rows that count, and their weights.
    fn observations(&self, count: usize) -> Result<(Vec<usize>, Vec<f64>), Error> {
        let weights = self.weights.clone().unwrap_or_else(|| vec![1.0; count]);
        require_length("weights", count, weights.len())?;
        for &weight in &weights {
            let valid = weight == 0.0 || (1e-50..=1e50).contains(&weight);
            require(valid, "a weight", "0, or from 1e-50 to 1e50", weight)?;
        }
        let kept: (Vec<_>, Vec<_>) = weights.into_iter().enumerate().filter(|w| w.1 > 0.0).unzip();
        if kept.0.len() < 4 { Err(Error::TooFewSamples(kept.0.len())) } else { Ok(kept) }
    }

    fn prior_log_odds(&self, scales: &[Scale]) -> Result<Vec<f64>, Error> {
        let variables = scales.len();
        let mut prior = match &self.model_prior {
            ModelPrior::Inclusion(probability) => vec![*probability; variables],
            ModelPrior::PerVariable(probabilities) => probabilities.clone(),
            ModelPrior::BetaBinomial { .. } => vec![0.5; variables],
        };
        require_length("prior probabilities", variables, prior.len())?;
        for &index in &self.forced {
            *prior.get_mut(index).ok_or(Error::NoSuchVariable { index, variables })? = 1.0;
        }
        for (prior, scale) in prior.iter_mut().zip(scales) {
            require((0.0..=1.0).contains(prior), "a prior probability", "from 0 to 1", *prior)?;
            *prior = if scale.is_constant() { f64::NEG_INFINITY } else { log_odds(*prior) };
        }
        Ok(prior)
    }
}

pub(crate) fn is_usable(value: f64) -> bool {
    value.abs() <= MAX_MAGNITUDE
}
