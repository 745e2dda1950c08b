//! Gene regulatory networks by Bayesian model averaging: each edge comes with a probability.
//!
//! ```
//! use bma::{Expression, Inference};
//!
//! let expression = Expression::read("examples/data/timeseries.tsv")?;
//! let network = Inference::new().regulators(["G1", "G2", "G3"]).run(&expression)?;
//! for edge in network.edges().take(10) {
//!     println!("{} -> {} {:.2}", edge.regulator, edge.target, edge.probability);
//! }
//! # Ok::<(), bma::Error>(())
//! ```
//!
//! | to | use |
//! |---|---|
//! | hold data | [`Expression`], from slices, [`faer`] matrices, sparse parts or [files](io), or as a view of your own [`Matrix`] |
//! | infer | [`Inference`], with the methods and settings in [`infer`]; [`Control`] watches and stops it |
//! | use the result | [`Network`]: cuts, lookups, serde, [`petgraph`], [`Network::save`] |
//! | start from a partial network | [`KnownEdges`], given to [`Inference::known`] |
//! | list targets, and score regulators' activities | [`regulons`] |
//! | remove indirect edges | [`reduce`] |
//! | judge a network | [`assess`], on data from [`simulate`] if you have no reference |
//! | average any regression | [`bma_search::Regression`] |
//!
//! The features `xlsx` and `h5ad` add those readers, and `plot` the module `plot`. Work runs on the
//! caller's rayon pool, in SIMD chosen at run time.

pub mod assess;
mod design;
mod error;
mod expression;
pub mod infer;
pub mod io;
mod method;
mod names;
mod network;
#[cfg(feature = "plot")]
pub mod plot;
mod priors;
pub mod reduce;
pub mod regulons;
mod run;
pub mod simulate;
#[cfg(test)]
mod tests;

pub use bma_core::{Control, Progress};
pub use error::{Error, Result};
pub use expression::*;
pub use infer::{Inference, Method};
pub use network::*;
pub use priors::{KnownEdge, KnownEdges, Priors, Sign};
pub use {bma_core, bma_gauss, bma_search, faer, petgraph, transitive_reduction};

/// The code of the README and the tutorial runs as doctests.
#[cfg(all(doctest, feature = "plot"))]
#[doc = concat!(include_str!("../README.md"), include_str!("../docs/tutorial.md"))]
struct Manual;
