//! Reading expression data. Each format gives a [`raw::Raw`]: values, and facts about the genes and
//! the samples. What the facts mean is then settled in the same way for all.

mod annotated;
mod annotations;
mod finish;
mod gct;
mod long;
mod naming;
mod orientation;
mod perturbed;
pub(super) mod raw;
mod reader;
mod report;
mod sample_sheet;
mod series;
mod times;
mod wide;

pub use annotated::{Annotated, Annotations};
pub use reader::{ExpressionFile, ExpressionReader, Missing};
pub use report::{Note, ReadReport};
