#![doc = include_str!("../README.md")]

mod enumerate;
mod error;
mod fit;
mod mixture;
mod models;
mod posterior;
mod prior;
mod problem;
mod regression;
mod reservoir;
mod sampler;
mod search;
mod stored;
mod sums;
mod window;

pub use bma_core::{Control, Progress};
pub use error::Error;
pub use fit::{Estimate, Fit};
pub use mixture::Prediction;
pub use models::Model;
pub use posterior::{Diagnostics, Posterior};
pub use prior::{CoefficientPrior, ModelPrior};
pub use problem::Problem;
pub use regression::Regression;
pub use sampler::Sampler;
pub use search::{Engine, Search};
pub use window::{Seen, Window};
pub use {bma_core, faer};
