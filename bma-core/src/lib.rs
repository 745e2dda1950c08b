#![doc = include_str!("../README.md")]

mod brent;
mod cholesky;
mod control;
mod cross_products;
mod lanes;
mod least_squares;
mod likelihood;
mod odds;
mod odds_sums;
mod row_stack;
mod scan;
mod screen;
mod simd;
mod special;
mod standardize;
mod subset;

pub use brent::{Maximum, maximize};
pub use cholesky::{Cholesky, NotPositiveDefinite};
pub use control::{Control, Progress};
pub use cross_products::{CrossProducts, Row, RowRef, StreamedProducts, products};
pub use lanes::Doubles;
pub use least_squares::LeastSquares;
pub use likelihood::{Likelihood, PowerLaw, Shrinkage};
pub use odds::{Odds, OddsRule};
pub use odds_sums::OddsSums;
pub use row_stack::{RowStack, Visitor, subset_count};
pub use scan::Scan;
pub use screen::Threshold;
pub use simd::{Aligned, instruction_set};
pub use special::{log_odds, log_sum_exp, probability, student_t_cdf};
pub use standardize::{MAX_MAGNITUDE, Scale};
pub use subset::{COLLINEAR, Residual, Subset};
pub use {faer, pulp};
