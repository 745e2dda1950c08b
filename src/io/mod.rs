//! Reading and writing files.
//!
//! Every reader takes a path (`read`; `-` is standard input) or a [`BufRead`](std::io::BufRead)
//! (`from_reader`), and accepts the same tables: separated by tabs, commas, semicolons or spaces,
//! plain or gzipped, or as xlsx with the `xlsx` feature. Every writer takes a
//! [`Write`](std::io::Write), which an [`OutputFile`] provides for a path.
//!
//! | input | reader |
//! |---|---|
//! | expression | [`Expression::read`](crate::Expression::read), or [`ExpressionReader`] for options |
//! | regulators, targets | [`GeneList`] |
//! | priors | [`Priors::read`](crate::Priors::read) |
//! | edges | [`Network::read`](crate::Network::read); [`Scores::read`](crate::Scores::read) for any scale; [`EdgeList`] to keep the lines |
//! | known edges | [`Reference::read`](crate::Reference::read) |
//! | a regression's data | [`RegressionTable`] |

mod annotations;
mod edges;
mod error;
mod gene_list;
mod grid;
#[cfg(feature = "h5ad")]
mod h5ad;
mod layout;
mod long;
mod output;
mod overwrite;
mod pairs;
mod priors;
mod raw;
mod reader;
mod reference;
mod regression;
mod report;
mod sample_sheet;
mod source;
mod table;
mod tenx;
mod wide;
mod words;
mod write;
mod write_network;

pub use edges::EdgeList;
pub use error::{Fault, ReadError};
pub use gene_list::GeneList;
pub use output::{OutputFile, WriteError};
pub use overwrite::check_outputs;
pub use reader::{ExpressionReader, Missing, Orientation};
pub use regression::{RegressionTable, write_estimates, write_predictions};
pub use report::{Found, Note, ReadReport};
pub use write_network::{Format, UnknownFormat};

fn is_standard_stream(path: &std::path::Path) -> bool {
    path.as_os_str() == "-"
}

/// The file's extension in lower case, looking past a final `.gz`.
fn extension(path: &std::path::Path) -> Option<String> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    Some(name.trim_end_matches(".gz").rsplit_once('.')?.1.to_owned())
}
