//! Prior probabilities of edges, and known edges.

mod known;
mod matched;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::expression::DataError;
use crate::names::Numbering;
pub(crate) use known::{Entry, Placed};
pub use known::{KnownEdge, KnownEdges, Sign};
pub(crate) use matched::{Baseline, MatchedPriors, TargetPriors, Weighing};

/// Prior probabilities of edges, by gene name: either one per edge, or one per regulator for all
/// of its edges. Each is in [0, 1], and no edge or regulator is listed twice.
///
/// ```
/// let priors = bma::Priors::from_edges([("GAL4", "GAL1", 0.9), ("GAL4", "GAL80", 0.5)])?;
/// assert_eq!(priors.genes(), ["GAL4", "GAL1", "GAL80"]);
/// # Ok::<(), bma::DataError>(())
/// ```
///
/// With serde they are `{"edges": [[regulator, target, probability], ..]}` or
/// `{"regulators": [[regulator, probability], ..]}`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "Listed", try_from = "Listed")]
pub struct Priors {
    genes: Vec<String>,
    edges: Vec<(u32, u32, f64)>,
    regulators: Vec<(u32, f64)>,
}

impl Priors {
    /// Takes regulator, target and probability. An edge may be repeated only with the same value.
    pub fn from_edges(
        edges: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>, f64)>,
    ) -> Result<Self, DataError> {
        Self::of_names(edges.into_iter().map(|(from, to, prior)| (from, Some(to), prior)))
    }

    /// Takes one probability per regulator, which holds for each of its edges.
    pub fn from_regulators(
        regulators: impl IntoIterator<Item = (impl AsRef<str>, f64)>,
    ) -> Result<Self, DataError> {
        Self::of_names(regulators.into_iter().map(|(name, prior)| (name, None::<&str>, prior)))
    }

    fn of_names(
        all: impl Iterator<Item = (impl AsRef<str>, Option<impl AsRef<str>>, f64)>,
    ) -> Result<Self, DataError> {
        let (mut genes, mut entries) = (Numbering::default(), Vec::new());
        for (from, to, prior) in all {
            entries.push((
                genes.get_or_add(from.as_ref()),
                to.map(|to| genes.get_or_add(to.as_ref())),
                prior,
            ));
        }
        Self::checked(genes.into_names(), entries).map_err(|(_, error)| error)
    }

    /// From regulator, any target and probability. An error comes with its entry's position.
    pub(crate) fn checked(
        genes: Vec<String>,
        entries: impl IntoIterator<Item = (u32, Option<u32>, f64)>,
    ) -> Result<Self, (usize, DataError)> {
        let (mut priors, mut seen) = (Self { genes, ..Self::default() }, FxHashMap::default());
        for (at, (from, to, value)) in entries.into_iter().enumerate() {
            let name = || {
                Vec::from_iter([from].into_iter().chain(to).map(|gene| priors.name(gene)))
                    .join(" → ")
            };
            match (seen.insert((from, to), value), to) {
                _ if !(0.0..=1.0).contains(&value) => {
                    return Err((at, DataError::PriorRange { name: name(), value }));
                }
                (Some(first), _) if first != value => {
                    return Err((
                        at,
                        DataError::ConflictingPriors { name: name(), first, second: value },
                    ));
                }
                (Some(_), _) => {}
                (None, Some(to)) => priors.edges.push((from, to, value)),
                (None, None) => priors.regulators.push((from, value)),
            }
        }
        Ok(priors)
    }

    /// The names that the priors mention.
    pub fn genes(&self) -> &[String] {
        &self.genes
    }

    /// The priors given per edge: regulator, target and probability.
    pub fn edges(&self) -> impl ExactSizeIterator<Item = (&str, &str, f64)> {
        self.edges.iter().map(|&(from, to, prior)| (self.name(from), self.name(to), prior))
    }

    /// The priors given per regulator.
    pub fn regulators(&self) -> impl ExactSizeIterator<Item = (&str, f64)> {
        self.regulators.iter().map(|&(regulator, prior)| (self.name(regulator), prior))
    }

    fn name(&self, gene: u32) -> &str {
        &self.genes[gene as usize]
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Listed {
    Edges(Vec<(String, String, f64)>),
    Regulators(Vec<(String, f64)>),
}

impl From<Priors> for Listed {
    fn from(priors: Priors) -> Self {
        if priors.regulators.is_empty() {
            Self::Edges(priors.edges().map(|(from, to, p)| (from.into(), to.into(), p)).collect())
        } else {
            Self::Regulators(priors.regulators().map(|(name, p)| (name.into(), p)).collect())
        }
    }
}

impl TryFrom<Listed> for Priors {
    type Error = DataError;

    fn try_from(listed: Listed) -> Result<Self, DataError> {
        match listed {
            Listed::Edges(edges) => Self::from_edges(edges),
            Listed::Regulators(regulators) => Self::from_regulators(regulators),
        }
    }
}
