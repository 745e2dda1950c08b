//! The methods and their settings.

use bma_gauss::Bmalr;
use bma_search::{CoefficientPrior, Search, Window};
use serde::Serialize;

use super::Auto;

/// The prior probability of an edge in the fastBMA paper: 2.76 regulators among 6,000 yeast genes.
pub(super) const PAPER_PRIOR: f64 = 2.76 / 6000.0;

/// How to infer each target's regulators. The default is [`Auto`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub enum Method {
    /// The most accurate method, which needs no setting.
    Auto(Auto),
    /// fastBMA, as published.
    FastBma(FastBma),
    /// BMALR, as published.
    Bmalr(Bmalr),
}

impl Default for Method {
    fn default() -> Self {
        Self::Auto(Auto::new())
    }
}

impl Method {
    /// `"auto"`, `"fastbma"` or `"bmalr"`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Auto(_) => "auto",
            Self::FastBma(_) => "fastbma",
            Self::Bmalr(_) => "bmalr",
        }
    }
}

impl From<Auto> for Method {
    fn from(settings: Auto) -> Self {
        Self::Auto(settings)
    }
}

impl From<FastBma> for Method {
    fn from(settings: FastBma) -> Self {
        Self::FastBma(settings)
    }
}

impl From<Bmalr> for Method {
    fn from(settings: Bmalr) -> Self {
        Self::Bmalr(settings)
    }
}

/// fastBMA (Hung et al. 2017): Occam's window at an odds ratio of 10,000, with g optimised per
/// target and a prior of 2.76/6000 per edge.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FastBma {
    window: Window,
    prior: CoefficientPrior,
}

impl Default for FastBma {
    fn default() -> Self {
        Self { window: Window::new(), prior: CoefficientPrior::OptimizedG }
    }
}

impl FastBma {
    /// The paper's settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the window: its odds ratio, cap, filter and time limit.
    #[must_use]
    pub fn window(self, window: Window) -> Self {
        Self { window, ..self }
    }

    /// Sets g, or another prior on coefficients.
    #[must_use]
    pub fn coefficient_prior(self, prior: CoefficientPrior) -> Self {
        Self { prior, ..self }
    }

    pub(super) fn search(&self) -> Search {
        Search::new().engine(self.window.clone()).coefficient_prior(self.prior).brief()
    }
}

/// What to do to the values before the regressions. Effects are in the transformed units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub enum Transform {
    /// Nothing.
    None,
    /// The square root. A negative value is an error.
    SquareRoot,
    /// The natural logarithm, as in BMALR*. A zero counts as half of the gene's smallest positive
    /// value, and a negative value is an error.
    Log,
}
