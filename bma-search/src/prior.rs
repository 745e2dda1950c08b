//! Priors on coefficients and on models.

use bma_core::internal::require;
use bma_core::{Likelihood, OutOfRange};
use serde::{Deserialize, Serialize};

/// The prior on a model's coefficients. With n observations and p variables:
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CoefficientPrior {
    /// Zellner's g-prior with this g.
    G(f64),
    /// g = n: the prior holds as much information as one observation.
    #[default]
    UnitInformation,
    /// g = √n.
    SqrtN,
    /// g = p², the risk inflation criterion.
    RiskInflation,
    /// The g in [1, n] with the highest marginal likelihood, found by repeating the search.
    OptimizedG,
    /// The hyper-g prior of Liang et al. (2008), with `a` in (2, 4]. The usual choice is 3.
    HyperG(f64),
    /// The BIC approximation, with least-squares estimates.
    Bic,
}

impl CoefficientPrior {
    pub(crate) fn check(self) -> Result<(), OutOfRange> {
        match self {
            Self::G(g) => require((1e-12..=1e30).contains(&g), "g", "from 1e-12 to 1e30", g),
            Self::HyperG(a) => require(a > 2.0 && a <= 4.0, "hyper-g's a", "in (2, 4]", a),
            _ => Ok(()),
        }
    }

    /// The likelihood to start from, and its g if it has one.
    pub(crate) fn resolve(self, samples: f64, variables: usize) -> (Likelihood, Option<f64>) {
        let g = match self {
            Self::G(g) => g,
            Self::UnitInformation => samples,
            Self::SqrtN | Self::OptimizedG => samples.sqrt(),
            Self::RiskInflation => (variables.max(1) as f64).powi(2),
            Self::HyperG(a) => return (Likelihood::hyper_g(samples, a), None),
            Self::Bic => return (Likelihood::bic(samples), None),
        };
        (Likelihood::g_prior(samples, g), Some(g))
    }
}

/// The prior on which variables a model holds. The default is `BetaBinomial { a: 1, b: 1 }`, under
/// which every model size is equally likely.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ModelPrior {
    /// Each variable is in with this probability.
    Inclusion(f64),
    /// One probability per variable. 0 excludes a variable and 1 forces it.
    PerVariable(Vec<f64>),
    /// The variables that are free to enter share one probability, which has a beta prior.
    BetaBinomial {
        /// The weight for being in.
        a: f64,
        /// The weight for being out.
        b: f64,
    },
}

impl Default for ModelPrior {
    fn default() -> Self {
        Self::BetaBinomial { a: 1.0, b: 1.0 }
    }
}
