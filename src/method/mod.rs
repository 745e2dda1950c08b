//! The methods. Each is a [`Solver`] in a folder of its own.

pub(crate) mod auto;
mod bmalr;
pub(crate) mod fastbma;
mod report;
mod solver;

use bma_gauss::Bmalr;
use serde::{Deserialize, Serialize};

use crate::design::InferError;
pub use auto::Choices;
use auto::{Auto, Tuned};
pub(crate) use auto::{Example, Learned};
use fastbma::FastBma;
pub use report::{OldLog, Report};
pub use solver::Round;
pub(crate) use solver::{
    Combined, Demand, Estimates, Findings, Job, JobSize, Lessons, Profile, Solver, Target,
};

/// How to infer each target's regulators. The default is [`Auto`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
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
            Self::Auto(settings) => Tuned::profile(settings).name,
            Self::FastBma(settings) => FastBma::profile(settings).name,
            Self::Bmalr(settings) => Bmalr::profile(settings).name,
        }
    }

    pub(crate) fn check(&self) -> Result<(), InferError> {
        match self {
            Self::Auto(settings) => settings.check(),
            Self::FastBma(settings) => Ok(settings.search().check()?),
            Self::Bmalr(settings) => Ok(settings.check(0, 0)?),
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
