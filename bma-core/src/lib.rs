#![doc = include_str!("../README.md")]

mod brent;
mod cholesky;
mod control;
mod cross_products;
mod dot_rows;
mod elementary;
mod lanes;
mod least_squares;
mod likelihood;
mod odds;
mod odds_sums;
mod row;
mod row_stack;
mod scan;
mod screen;
mod settings;
mod simd;
mod special;
mod standardize;
mod subset;

pub use brent::{Maximum, maximize};
pub use cholesky::{Cholesky, NotPositiveDefinite};
pub use control::{Control, Progress};
pub use cross_products::{CrossProducts, StreamedProducts, products};
pub use least_squares::LeastSquares;
pub use likelihood::{Likelihood, PowerLaw, Shrinkage};
pub use odds::{Odds, OddsRule};
pub use row::{Row, RowRef};
pub use row_stack::{RowStack, Visitor};
pub use scan::Scan;
pub use screen::{Extremes, Threshold};
pub use settings::OutOfRange;
pub use special::{log_odds, probability};
pub use standardize::{MAX_MAGNITUDE, Scale};
pub use subset::{COLLINEAR, Residual, Subset};
pub use {faer, pulp};

/// Shared with the other crates of this workspace. It is no part of the API.
#[doc(hidden)]
pub mod internal {
    pub use crate::cross_products::columns_of;
    pub use crate::deserialize_checked;
    pub use crate::elementary::{exp, ln};
    pub use crate::lanes::Doubles;
    pub use crate::odds_sums::OddsSums;
    pub use crate::row_stack::subset_count;
    pub use crate::settings::{require, require_within};
    pub use crate::simd::{Aligned, instruction_set, vectorized, vectorized_as};
    pub use crate::special::{log_sum_exp, student_t_cdf};
}
