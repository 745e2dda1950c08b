//! Edge lists from any tool.

use std::cmp::Ordering;

use rayon::iter::Either;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Network, NetworkError};
use crate::names::{Numbering, name_ranks};

/// Edges with finite scores on any scale, higher meaning better, in the order given.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scores {
    pub(crate) genes: Vec<String>,
    /// Regulator, target and score, the genes as indices. A pair may occur more than once.
    pub(crate) edges: Vec<(u32, u32, f64)>,
}

impl Scores {
    /// Takes regulator, target and score. Fails on a score that is NaN or infinite.
    pub fn from_edges(
        edges: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>, f64)>,
    ) -> Result<Self, NetworkError> {
        let (genes, edges) = super::number_genes(edges);
        let scores = Self { genes, edges };
        if let Some((regulator, target, value)) = scores.edges().find(|edge| !edge.2.is_finite()) {
            let (regulator, target) = (regulator.to_owned(), target.to_owned());
            return Err(NetworkError::NotFinite { regulator, target, quantity: "score", value });
        }
        Ok(scores)
    }

    /// The genes' names.
    pub fn genes(&self) -> &[String] {
        &self.genes
    }

    /// Regulator, target and score, in the order given.
    pub fn edges(&self) -> impl ExactSizeIterator<Item = (&str, &str, f64)> + Clone {
        super::name_genes(&self.genes, &self.edges)
    }

    /// Combines several methods' edges by their mean rank: the community prediction of Huang & Zi
    /// (2014). The result is best first, exact ties by name.
    ///
    /// Each list ranks the `N` pairs that occur in any list from 1 to `N`. Tied pairs share the
    /// mean of their ranks, the pairs that a list lacks tie for its last places, and a pair listed
    /// twice has its better score. A pair's new score is `N + 1 −` its mean rank, so it lies
    /// between 1 and `N` and is not a probability.
    ///
    /// ```
    /// use bma::Scores;
    /// let forest = Scores::from_edges([("A", "B", 31.0), ("B", "C", 12.0)])?;
    /// let lasso = Scores::from_edges([("A", "B", 0.7), ("A", "C", 0.4), ("B", "C", 0.1)])?;
    /// let community = Scores::mean_rank([&forest, &lasso]);
    /// let edges: Vec<_> = community.edges().collect();
    /// assert_eq!(edges, [("A", "B", 3.0), ("A", "C", 1.5), ("B", "C", 1.5)]);
    /// # Ok::<(), bma::NetworkError>(())
    /// ```
    pub fn mean_rank<'a>(lists: impl IntoIterator<Item = impl Into<Predictions<'a>>>) -> Self {
        let mut numbers = Numbering::default();
        let mut middles = Vec::new();
        // A list of length L gives a missing pair the rank (L + 1 + N)/2. Summing each listed
        // pair's rank less (L + 1)/2, and counting the lists that hold it, defers the unknown N.
        let mut tallies = FxHashMap::<(u32, u32), (f64, f64)>::default();
        for list in lists.into_iter().map(Into::<Predictions>::into) {
            let number: Vec<u32> = list.genes().iter().map(|g| numbers.get_or_add(g)).collect();
            let mut ranked: Vec<_> = list.iter().collect();
            best_of_each_pair(&mut ranked);
            let (middle, mut above) = ((ranked.len() + 1) as f64 / 2.0, 0);
            for tie in ranked.chunk_by(|a, b| a.better_first(b).is_eq()) {
                let rank = above as f64 + (tie.len() + 1) as f64 / 2.0;
                for Prediction { pair: (from, to), .. } in tie {
                    let pair = (number[*from as usize], number[*to as usize]);
                    let (sum, holders) = tallies.entry(pair).or_default();
                    *sum += rank - middle;
                    *holders += 1.0;
                }
                above += tie.len();
            }
            middles.push(middle);
        }
        let (pairs, lists) = (tallies.len() as f64, middles.len() as f64);
        let middles: f64 = middles.iter().sum();
        let mut edges: Vec<_> = (tallies.into_iter())
            .map(|(pair, (sum, holders))| {
                let total = sum + middles + (lists - holders) * pairs / 2.0;
                (pair.0, pair.1, pairs + 1.0 - total / lists)
            })
            .collect();
        let genes = numbers.into_names();
        let rank = name_ranks(&genes);
        let names = |edge: &(u32, u32, f64)| (rank[edge.0 as usize], rank[edge.1 as usize]);
        edges
            .par_sort_unstable_by(|a, b| b.2.total_cmp(&a.2).then_with(|| names(a).cmp(&names(b))));
        Self { genes, edges }
    }
}

/// The scores are the probabilities. Where log-odds separate edges of equal probability, as they do
/// at 1, each weaker edge is lowered by the least step of an `f64`, so the order survives.
impl From<&Network> for Scores {
    fn from(network: &Network) -> Self {
        let predictions: Vec<_> = Predictions::from(network).iter().collect();
        let mut edges = Vec::with_capacity(predictions.len());
        let mut score = f64::INFINITY;
        for tie in predictions.chunk_by(|a, b| a.better_first(b).is_eq()) {
            score = tie[0].score.min(score.next_down()).max(0.0);
            edges.extend(tie.iter().map(|edge| (edge.pair.0, edge.pair.1, score)));
        }
        Self { genes: network.genes.clone(), edges }
    }
}

/// Ranked edges: a `&Network` or a `&Scores`, either of which converts into this.
#[derive(Clone, Copy, Debug)]
pub struct Predictions<'a>(Either<&'a Network, &'a Scores>);

impl<'a> From<&'a Network> for Predictions<'a> {
    fn from(network: &'a Network) -> Self {
        Self(Either::Left(network))
    }
}

impl<'a> From<&'a Scores> for Predictions<'a> {
    fn from(scores: &'a Scores) -> Self {
        Self(Either::Right(scores))
    }
}

impl<'a> Predictions<'a> {
    pub(crate) fn genes(self) -> &'a [String] {
        self.0.either(Network::genes, Scores::genes)
    }

    pub(crate) fn iter(self) -> impl ExactSizeIterator<Item = Prediction> {
        self.0.map_either(
            |network| {
                (network.links.iter())
                    .map(|l| Prediction::new((l.regulator, l.target), l.probability, l.log_odds))
            },
            |scores| scores.edges.iter().map(|&(from, to, x)| Prediction::new((from, to), x, 0.0)),
        )
    }
}

/// One ranked edge.
#[derive(Clone, Copy)]
pub(crate) struct Prediction {
    pub(crate) pair: (u32, u32),
    pub(crate) score: f64,
    tie_break: f64,
}

impl Prediction {
    fn new(pair: (u32, u32), score: f64, tie_break: f64) -> Self {
        // Every zero, of either sign, ties with a missing edge.
        let (score, tie_break) = if score == 0.0 { (0.0, 0.0) } else { (score, tie_break + 0.0) };
        Self { pair, score, tie_break }
    }

    pub(crate) fn better_first(&self, other: &Self) -> Ordering {
        other.score.total_cmp(&self.score).then(other.tie_break.total_cmp(&self.tie_break))
    }
}

/// Keeps each pair's best prediction, and sorts them best first.
pub(crate) fn best_of_each_pair(predictions: &mut Vec<Prediction>) {
    predictions.par_sort_unstable_by(|a, b| a.pair.cmp(&b.pair).then_with(|| a.better_first(b)));
    predictions.dedup_by_key(|prediction| prediction.pair);
    predictions.par_sort_unstable_by(Prediction::better_first);
}
