//! Gene regulatory networks by Bayesian model averaging.

pub mod assess;
mod design;
mod error;
mod expression;
pub mod infer;
pub mod io;
mod network;
#[cfg(feature = "plot")]
pub mod plot;
mod priors;
pub mod reduce;
pub mod simulate;

pub use bma_core::{Control, Progress};
pub use error::{Error, Result};
pub use expression::*;
pub use infer::{Inference, Method};
pub use network::*;
pub use priors::*;
pub use {bma_core, bma_gauss, bma_search, faer, petgraph, transitive_reduction};
