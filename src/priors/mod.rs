//! Prior probabilities of edges.

mod matched;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::expression::DataError;
use crate::names::Numbering;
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
        let mut builder = PriorsBuilder::default();
        for (regulator, target, probability) in edges {
            builder.add(regulator.as_ref(), Some(target.as_ref()), probability)?;
        }
        Ok(builder.finish())
    }

    /// Takes one probability per regulator, which holds for each of its edges.
    pub fn from_regulators(
        regulators: impl IntoIterator<Item = (impl AsRef<str>, f64)>,
    ) -> Result<Self, DataError> {
        let mut builder = PriorsBuilder::default();
        for (regulator, probability) in regulators {
            builder.add(regulator.as_ref(), None, probability)?;
        }
        Ok(builder.finish())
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

/// Checks priors one at a time, so that a reader can say on which line one fails.
#[derive(Default)]
pub(crate) struct PriorsBuilder {
    genes: Numbering,
    seen: FxHashMap<(u32, Option<u32>), f64>,
    priors: Priors,
}

impl PriorsBuilder {
    pub(crate) fn add(
        &mut self,
        regulator: &str,
        target: Option<&str>,
        value: f64,
    ) -> Result<(), DataError> {
        let name = || target.map_or(regulator.into(), |target| format!("{regulator} → {target}"));
        if !(0.0..=1.0).contains(&value) {
            return Err(DataError::PriorRange { name: name(), value });
        }
        let key =
            (self.genes.get_or_add(regulator), target.map(|target| self.genes.get_or_add(target)));
        match (self.seen.insert(key, value), key) {
            (Some(first), _) if first != value => {
                return Err(DataError::ConflictingPriors { name: name(), first, second: value });
            }
            (Some(_), _) => {}
            (None, (from, Some(to))) => self.priors.edges.push((from, to, value)),
            (None, (from, None)) => self.priors.regulators.push((from, value)),
        }
        Ok(())
    }

    pub(crate) fn finish(self) -> Priors {
        Priors { genes: self.genes.into_names(), ..self.priors }
    }
}
