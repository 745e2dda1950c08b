#![doc = include_str!("../README.md")]

mod block;
mod bmalr;
mod density;
mod error;

mod weigh;

pub use bma_core::{Control, Progress};
pub use bmalr::{Bmalr, ParentSet, Parents, Score, Target};
pub use density::{GaussianWishart, Hyperparameters, simplified_log_density};
pub use error::Error;
pub use {bma_core, faer};
