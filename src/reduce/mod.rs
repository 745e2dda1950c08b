//! Transitive reduction of networks: removing the edges that a better indirect path explains.
//!
//! ```
//! let network = bma::Network::from_edges([("A", "B", 0.9), ("B", "C", 0.8), ("A", "C", 0.5)])?;
//! assert!(network.reduce().edge("A", "C").is_none());
//!
//! let reduction = bma::reduce::Reducer::new().run(&network)?;
//! let why = reduction.explanations()[0].to_string();
//! assert_eq!(why, "A -> C (0.500) is replaced by A -> B -> C (0.720)");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The [`transitive_reduction`] crate does the work, and states the rule in full.

mod rescale;

use std::fmt;

pub use rescale::Rescale;
pub use transitive_reduction::{Ties, Verdict};

use crate::names::name_ranks;
use crate::network::{Network, Predictions, Scores};

/// Why edges cannot be reduced.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what each field is")]
pub enum ReduceError {
    /// A score is outside [0, 1]. `edge` is its position in the input, from 0.
    #[error(
        "edge {regulator} -> {target} has score {score}, which is not a probability; rescale the \
         scores by `{remedy}`"
    )]
    NotProbability { edge: usize, regulator: String, target: String, score: f64, remedy: Rescale },
    /// A name is not that of a [`Rescale`].
    #[error("unknown rescaling `{0}`: use max, absolute or rank")]
    UnknownRescale(String),
    /// A setting is out of range, or there are too many edges.
    #[error(transparent)]
    Graph(#[from] transitive_reduction::Error),
}

/// How to reduce a [`Network`] or [`Scores`].
///
/// | setting | default | range | meaning |
/// |---|---|---|---|
/// | [`ties`](Self::ties) | [`Ties::Keep`] | | whether an equally good path removes an edge |
/// | [`floor`](Self::floor) | none | 0 to 1 | less probable edges stay, and no path uses them |
/// | [`protect`](Self::protect) | none | 0 to 1 | edges at least this probable stay |
/// | [`rescale`](Self::rescale) | none | | turns other scores into weights in [0, 1] first |
#[derive(Clone, Copy, Debug, PartialEq, Default, serde::Serialize)]
pub struct Reducer {
    ties: Ties,
    floor: Option<f64>,
    protect: Option<f64>,
    rescale: Option<Rescale>,
}

bma_core::internal::deserialize_checked!(
    Reducer { ties: Ties, floor: Option<f64>, protect: Option<f64>, rescale: Option<Rescale> },
    |reducer: &Reducer| reducer.run(&Scores::default()).map(drop)
);

impl Reducer {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether paths that are as good as an edge, or nearly, remove it. Tied edges go in the order
    /// of their genes' names.
    #[must_use]
    pub fn ties(self, ties: Ties) -> Self {
        Self { ties, ..self }
    }

    /// Edges under this probability, after any rescaling, are neither removed nor used in a path.
    #[must_use]
    pub fn floor(self, probability: f64) -> Self {
        Self { floor: Some(probability), ..self }
    }

    /// Edges with at least this probability, after any rescaling, are never removed.
    #[must_use]
    pub fn protect(self, probability: f64) -> Self {
        Self { protect: Some(probability), ..self }
    }

    /// Treats the scores as something other than probabilities.
    #[must_use]
    pub fn rescale(self, rescale: Rescale) -> Self {
        Self { rescale: Some(rescale), ..self }
    }

    /// Gives a verdict on each edge of a [`Network`] or [`Scores`].
    pub fn run<'a>(&self, edges: impl Into<Predictions<'a>>) -> Result<Reduction<'a>, ReduceError> {
        let edges = edges.into();
        let weights = rescale::weights(edges, self.rescale)?;
        let rank = name_ranks(edges.genes());
        let ranked = edges.iter().zip(&weights).map(|(edge, &weight)| {
            (rank[edge.pair.0 as usize] as usize, rank[edge.pair.1 as usize] as usize, weight)
        });
        let mut rule = transitive_reduction::Reducer::probabilities().ties(self.ties);
        if let Some(floor) = self.floor {
            rule = rule.floor(floor);
        }
        if let Some(level) = self.protect {
            rule = rule.protect(level);
        }
        let verdicts = rule.indexed(rank.len(), ranked)?;
        Ok(Reduction { edges, weights, verdicts })
    }
}

/// A verdict on every edge. `Display` prints the counts.
#[derive(Clone, Debug)]
pub struct Reduction<'a> {
    edges: Predictions<'a>,
    weights: Vec<f64>,
    verdicts: transitive_reduction::Reduction,
}

/// Why an edge went. `Display` prints it as a line.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Explanation<'a> {
    /// The edge's position in the input, from 0.
    pub edge: usize,
    /// The gene that regulates.
    pub regulator: &'a str,
    /// The gene that is regulated.
    pub target: &'a str,
    /// The edge's probability, after any rescaling.
    pub probability: f64,
    /// The genes on the best path of kept edges, from the regulator to the target.
    pub path: Vec<&'a str>,
    /// The product of the probabilities along that path.
    pub path_probability: f64,
}

impl<'a> Reduction<'a> {
    /// The verdicts, in the order of the input's edges.
    pub fn verdicts(&self) -> &[Verdict] {
        self.verdicts.verdicts()
    }

    /// An explanation for each redundant edge, in the order of the input's edges. Finding them
    /// takes several times as long as reducing.
    pub fn explanations(&self) -> Vec<Explanation<'a>> {
        let pairs: Vec<_> = self.edges.iter().map(|edge| edge.pair).collect();
        let name = |gene: u32| self.edges.genes()[gene as usize].as_str();
        let explain = |detour: transitive_reduction::Detour| {
            let (regulator, target) = pairs[detour.edge];
            let steps = detour.path.iter().map(|&step| pairs[step].1);
            Explanation {
                edge: detour.edge,
                regulator: name(regulator),
                target: name(target),
                probability: self.weights[detour.edge],
                path: std::iter::once(regulator).chain(steps).map(name).collect(),
                path_probability: detour.path.iter().map(|&step| self.weights[step]).product(),
            }
        };
        self.verdicts.detours().into_iter().map(explain).collect()
    }

    /// The edges that stay, with their original scores and order.
    pub fn kept(&self) -> Scores {
        let kept = self.edges.iter().zip(self.verdicts()).filter(|(_, verdict)| verdict.is_kept());
        let edges = kept.map(|(edge, _)| (edge.pair.0, edge.pair.1, edge.score)).collect();
        Scores { genes: self.edges.genes().to_vec(), edges }
    }
}

impl Network {
    /// The network without the edges that a strictly more probable path explains.
    ///
    /// # Panics
    /// If it has 2³² − 1 edges or more.
    #[must_use]
    pub fn reduce(&self) -> Self {
        self.reduce_with(&Reducer::new()).expect("the network has too many edges")
    }

    /// [`Self::reduce`] with other settings.
    pub fn reduce_with(&self, reducer: &Reducer) -> Result<Self, ReduceError> {
        let reduction = reducer.run(self)?;
        let mut verdicts = reduction.verdicts().iter();
        Ok(self.filter(|_| verdicts.next().is_some_and(|verdict| verdict.is_kept())))
    }
}

impl Scores {
    /// The edges that no strictly more probable path explains. The scores must be probabilities;
    /// [`Reducer`] rescales others, and gives verdicts and explanations.
    pub fn reduce(&self) -> Result<Self, ReduceError> {
        Ok(Reducer::new().run(self)?.kept())
    }
}

impl fmt::Display for Reduction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kept, all) = (self.verdicts.kept().count(), self.weights.len());
        write!(f, "kept {kept} of {all} edges; removed {}", all - kept)
    }
}

impl fmt::Display for Explanation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { regulator, target, probability, path, path_probability, .. } = self;
        write!(f, "{regulator} -> {target} ({probability:.3}) is replaced by ")?;
        write!(f, "{} ({path_probability:.3})", path.join(" -> "))
    }
}
