//! Running any method: settings, a plan, its rounds and their units.

mod checkpoint;
mod executor;
mod fingerprint;
mod gather;
mod log_choice;
mod memory;
mod plan;
mod rounds;
mod settings;
mod unit;

pub use executor::{Deliver, Executor, Outcome, Threads};
pub(crate) use log_choice::log_paths;
pub(crate) use memory::SURELY_FREE;
pub use memory::machine_budget;
pub use plan::Plan;
pub use settings::Inference;
