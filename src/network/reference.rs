//! Known edges to judge a network against.

/// A reference network: pairs known to be edges, and perhaps pairs known not to be.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reference {
    pub(crate) genes: Vec<String>,
    /// Regulator, target and whether the edge is true, the genes as indices.
    pub(crate) pairs: Vec<(u32, u32, bool)>,
}

impl Reference {
    /// Takes the true edges, as regulator and target. An edge given twice counts once.
    pub fn from_edges(edges: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> Self {
        Self::from_pairs(edges.into_iter().map(|(regulator, target)| (regulator, target, true)))
    }

    /// Takes regulator, target and whether the pair is an edge. A pair given as both is an edge.
    ///
    /// If any pair is given as false, the pairs that are not given are unknown, and are not judged.
    pub fn from_pairs(
        pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>, bool)>,
    ) -> Self {
        let (genes, pairs) = super::number_genes(pairs);
        Self { genes, pairs }
    }

    /// The genes' names.
    pub fn genes(&self) -> &[String] {
        &self.genes
    }

    /// Regulator, target and whether the pair is an edge, as given.
    pub fn pairs(&self) -> impl ExactSizeIterator<Item = (&str, &str, bool)> + Clone {
        super::name_genes(&self.genes, &self.pairs)
    }

    /// Regulator and target of the true edges, as given.
    pub fn edges(&self) -> impl Iterator<Item = (&str, &str)> + Clone {
        self.pairs().filter_map(|(regulator, target, real)| real.then_some((regulator, target)))
    }
}
