//! Edges that are known, or believed, before the data are seen.

use serde::{Deserialize, Serialize};

use crate::expression::DataError;
use crate::names::{Found, Matcher, Numbering, name_ranks};
use crate::network::{Network, Reference};

/// Which way an edge acts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sign {
    /// The target rises with the regulator's activity.
    Activates,
    /// The target falls as the regulator's activity rises.
    Represses,
    /// Nobody said, or the sources disagree.
    #[default]
    Unknown,
}

impl Sign {
    /// The sign of a number; unknown for 0.
    pub fn of(number: f64) -> Self {
        match number {
            _ if number > 0.0 => Self::Activates,
            _ if number < 0.0 => Self::Represses,
            _ => Self::Unknown,
        }
    }

    /// 1, −1 or 0.
    pub fn number(self) -> f64 {
        match self {
            Self::Activates => 1.0,
            Self::Represses => -1.0,
            Self::Unknown => 0.0,
        }
    }
}

/// A partial network from a database, from ChIP or from motifs, for
/// [`Inference::known`](crate::Inference::known) and for [activities](crate::regulons::Activities).
///
/// A pair that is listed again keeps its highest weight, and its sign unless the two disagree. A weight
/// of 0 is no edge. The order of the edges does not matter.
///
/// ```
/// use bma::{KnownEdges, Sign};
///
/// let known = KnownEdges::from_weights([("Fur", "dhbA", -1.0), ("SigB", "ctc", 0.5)])?;
/// let edge = known.edges().next().unwrap();
/// assert_eq!((edge.target, edge.weight, edge.sign), ("dhbA", 1.0, Sign::Represses));
/// # Ok::<(), bma::DataError>(())
/// ```
///
/// With serde they are `[[regulator, target, weight, sign], ..]`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "Listed", try_from = "Listed")]
pub struct KnownEdges {
    /// The names are sorted, and the edges are sorted by regulator and then by target.
    genes: Vec<String>,
    edges: Vec<Entry>,
}

/// One of some [`KnownEdges`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct KnownEdge<'a> {
    /// The gene that regulates.
    pub regulator: &'a str,
    /// The gene that is regulated.
    pub target: &'a str,
    /// Above 0, on any scale: the higher, the surer.
    pub weight: f64,
    /// Which way it acts.
    pub sign: Sign,
}

/// A known edge, its genes as numbers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Entry {
    pub(crate) regulator: u32,
    pub(crate) target: u32,
    pub(crate) weight: f64,
    pub(crate) sign: Sign,
}

/// Known edges matched to the genes of a data set.
pub(crate) struct Placed {
    /// The edges whose target is in the data and is not the regulator. The target is its place in
    /// the data, and the regulator its place in [`KnownEdges::genes`].
    pub(crate) edges: Vec<Entry>,
    /// Each regulator's place in the data, if it is measured.
    pub(crate) regulators: Vec<Option<usize>>,
    pub(crate) found: Found,
}

impl KnownEdges {
    /// Takes regulator and target.
    pub fn from_pairs(pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> Self {
        Self::merged(pairs.into_iter().map(|(from, to)| (from, to, 1.0, Sign::Unknown)))
    }

    /// Takes regulator, target and weight. If any weight is negative, the weights' signs are the edges'.
    pub fn from_weights(
        edges: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>, f64)>,
    ) -> Result<Self, DataError> {
        let edges = Vec::from_iter(edges);
        let is_signed = edges.iter().any(|edge| edge.2 < 0.0);
        let sign = |weight| if is_signed { Sign::of(weight) } else { Sign::Unknown };
        Self::from_signed(edges.into_iter().map(|(from, to, it)| (from, to, it.abs(), sign(it))))
    }

    /// Takes regulator, target, weight and sign.
    pub fn from_signed(
        edges: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>, f64, Sign)>,
    ) -> Result<Self, DataError> {
        let edges = Vec::from_iter(edges);
        match edges.iter().find(|edge| !(0.0..=f64::MAX).contains(&edge.2)) {
            Some((from, to, value, _)) => {
                let name = format!("{} → {}", from.as_ref(), to.as_ref());
                Err(DataError::Weight { name, value: *value })
            }
            None => Ok(Self::merged(edges)),
        }
    }

    pub(crate) fn merged(
        all: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>, f64, Sign)>,
    ) -> Self {
        let (mut numbers, mut listed) = (Numbering::default(), Vec::new());
        for (from, to, weight, sign) in all.into_iter().filter(|edge| edge.2 > 0.0) {
            let [regulator, target] = [from.as_ref(), to.as_ref()].map(|it| numbers.get_or_add(it));
            listed.push(Entry { regulator, target, weight, sign });
        }
        let mut genes = numbers.into_names();
        let ranks = name_ranks(&genes);
        genes.sort_unstable();
        for edge in &mut listed {
            [edge.regulator, edge.target] =
                [edge.regulator, edge.target].map(|it| ranks[it as usize]);
        }
        let pair = |edge: &Entry| (edge.regulator, edge.target);
        listed.sort_unstable_by_key(pair);
        let merge = |same: &[Entry]| {
            let has = |sign| f64::from(same.iter().any(|edge| edge.sign == sign));
            let weight = same.iter().map(|edge| edge.weight).fold(0.0, f64::max);
            Entry { weight, sign: Sign::of(has(Sign::Activates) - has(Sign::Represses)), ..same[0] }
        };
        Self { genes, edges: listed.chunk_by(|a, b| pair(a) == pair(b)).map(merge).collect() }
    }

    /// The names that the edges mention, in order.
    pub fn genes(&self) -> &[String] {
        &self.genes
    }

    /// The edges, in the order of their regulators' and targets' names.
    pub fn edges(&self) -> impl ExactSizeIterator<Item = KnownEdge<'_>> + Clone {
        self.edges.iter().map(|&Entry { regulator, target, weight, sign }| {
            let [regulator, target] = [regulator, target].map(|gene| &*self.genes[gene as usize]);
            KnownEdge { regulator, target, weight, sign }
        })
    }

    /// Finds the edges' genes among the data's. `what` names the edges' genes in messages, and
    /// `can_be_target` says which of the data's genes may be targets.
    pub(crate) fn place(
        &self,
        what: &str,
        genes: &Matcher<'_>,
        can_be_target: impl Fn(usize) -> bool,
    ) -> Result<Placed, DataError> {
        let pairs = self.edges.iter().map(|edge| (edge.regulator, Some(edge.target)));
        let ([mut regulators, targets], found) = genes.pairs(what, &self.genes, pairs);
        // YEASTRACT writes Gal4p for the protein, and SCENIC writes Gal4(+).
        for (place, name) in regulators.iter_mut().zip(&self.genes).filter(|it| it.0.is_none()) {
            *place = ["p", "(+)", "(-)"].iter().find_map(|end| genes.find(name.strip_suffix(end)?));
        }
        genes.require(&found)?;
        let place = |edge: &Entry| {
            let target = targets[edge.target as usize].filter(|&it| can_be_target(it))?;
            let is_own = regulators[edge.regulator as usize] == Some(target);
            (!is_own).then_some(Entry { target: target as u32, ..*edge })
        };
        let edges = Vec::from_iter(self.edges.iter().filter_map(place));
        if edges.is_empty() {
            return Err(DataError::Empty { what: "edges whose target is in the data and varies" });
        }
        Ok(Placed { edges, regulators, found })
    }
}

/// The weights are the probabilities, and the signs those of the effects.
impl From<&Network> for KnownEdges {
    fn from(network: &Network) -> Self {
        let edges = network.edges();
        Self::merged(edges.map(|it| (it.regulator, it.target, it.probability, Sign::of(it.effect))))
    }
}

impl From<&Reference> for KnownEdges {
    fn from(reference: &Reference) -> Self {
        Self::from_pairs(reference.edges())
    }
}

type Listed = Vec<(String, String, f64, Sign)>;

impl From<KnownEdges> for Listed {
    fn from(known: KnownEdges) -> Self {
        known
            .edges()
            .map(|it| (it.regulator.into(), it.target.into(), it.weight, it.sign))
            .collect()
    }
}

impl TryFrom<Listed> for KnownEdges {
    type Error = DataError;

    fn try_from(listed: Listed) -> Result<Self, DataError> {
        Self::from_signed(listed)
    }
}
