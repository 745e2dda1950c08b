//! Edge lists from any tool.

/// Edges with finite scores on any scale, higher meaning better, in the order given.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scores {
    pub(crate) genes: Vec<String>,
    /// Regulator, target and score, the genes as indices. A pair may occur more than once.
    pub(crate) edges: Vec<(u32, u32, f64)>,
}
