//! Known edges to judge a network against.

/// A reference network: pairs known to be edges, and perhaps pairs known not to be.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reference {
    pub(crate) genes: Vec<String>,
    /// Regulator, target and whether the edge is true, the genes as indices.
    pub(crate) pairs: Vec<(u32, u32, bool)>,
}
