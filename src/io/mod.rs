//! Reading and writing files.
//!
//! Every reader takes a path (`read`; `-` is standard input) or a [`BufRead`](std::io::BufRead)
//! (`from_reader`), and accepts the same tables: separated by tabs, commas, semicolons or spaces,
//! plain or gzipped, or as xlsx with the `xlsx` feature. Every writer takes a
//! [`Write`](std::io::Write), which an [`OutputFile`] provides for a path.
//!
//! | input | reader |
//! |---|---|
//! | expression | [`Expression::read`](crate::Expression::read), or [`ExpressionReader`] for options and for data frames in memory |
//! | regulators, targets | [`GeneList`] |
//! | priors | [`Priors::read`](crate::Priors::read) |
//! | edges | [`Network::read`](crate::Network::read); [`Scores::read`](crate::Scores::read) for any scale; [`EdgeList`] to keep the lines |
//! | known edges, to start from | [`KnownEdges::read`](crate::KnownEdges::read) |
//! | known edges, to judge by | [`Reference::read`](crate::Reference::read) |
//! | a regression's data | [`RegressionTable`] |
//!
//! Each first finds a [`Schema`], and then reads by it. [`TableReader`] reads any of them with parts
//! of the schema set, and gives the schema back.

mod budget;
mod cells;
mod error;
mod expression;
mod inspect;
mod lists;
mod output;
mod overwrite;
mod regression;
mod schema;
mod table;
mod write;
mod write_network;
mod write_regression;
mod write_regulons;

pub use crate::names::Found;
pub use error::{Fault, ReadError};
pub use expression::{
    Annotated, Annotations, ExpressionFile, ExpressionReader, Missing, Note, ReadReport,
};
pub use inspect::Kind;
pub use lists::{EdgeList, GeneList};
pub use output::{OutputFile, WriteError};
pub use overwrite::check_outputs;
pub use regression::RegressionTable;
pub use schema::{Best, Decimal, Orientation, Part, Role, Schema, TableReader};
pub use write_network::{Format, UnknownFormat};
pub use write_regression::{write_estimates, write_named_predictions, write_predictions};

fn is_standard_stream(path: &std::path::Path) -> bool {
    path.as_os_str() == "-"
}

/// The file's extension in lower case, looking past a final `.gz`.
fn extension(path: &std::path::Path) -> Option<String> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    Some(name.trim_end_matches(".gz").rsplit_once('.')?.1.to_owned())
}
