//! Lists of genes and of edges.

mod edges;
mod gene_list;
mod known;
mod listed;
mod pairs;
mod priors;
mod reference;

pub use edges::EdgeList;
pub use gene_list::GeneList;
