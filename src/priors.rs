//! Prior probabilities of edges.

/// Prior probabilities of edges, by gene name. Each is in [0, 1], and no edge is listed twice.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Priors {
    genes: Vec<String>,
    edges: Vec<(u32, u32, f64)>,
}

impl Priors {
    /// The names that the priors mention.
    pub fn genes(&self) -> &[String] {
        &self.genes
    }

    /// Regulator, target and probability, the genes as indices into [`Self::genes`].
    pub(crate) fn indexed(&self) -> &[(u32, u32, f64)] {
        &self.edges
    }
}
