//! From expression data to one regression per target.
//!
//! A [`Frame`] has the rows and the genes, a [`Layout`] adds the terms, [`Variables`] holds their
//! standardised values, and a [`Design`] their products, from which it gives each [`Regression`].

pub(crate) mod algebra;
mod blocks;
mod candidates;
mod columns;
mod course;
mod error;
mod frame;
mod layout;
mod left_out;
mod products;
mod recipe;
mod regression;
mod roster;
mod scaling;
mod series;
mod sparse_tile;
mod term;
mod variables;

pub(crate) use blocks::Factor;
pub(crate) use columns::Columns;
pub(crate) use course::Course;
pub use error::InferError;
pub(crate) use error::check_cancelled;
pub(crate) use frame::Frame;
pub(crate) use layout::Layout;
#[cfg(test)]
pub(crate) use layout::MOST_HELD;
pub(crate) use products::{Design, GROUP};
pub(crate) use regression::Regression;
pub(crate) use roster::Roster;
pub(crate) use scaling::Scaling;
pub use scaling::Transform;
pub(crate) use term::Term;
pub(crate) use variables::Variables;

/// A model needs three more samples than it has terms.
pub(crate) const FEWEST_SAMPLES: usize = 4;
