//! A network by regulator: each one's targets, and its activity in each sample.
//!
//! ```
//! use bma::regulons::{Activities, Regulons};
//!
//! let simulated = bma::simulate::Simulator::new(200).regulators(10).run()?;
//! let network = bma::Inference::new().regulators(&simulated.regulators).run(&simulated.expression)?;
//! for regulon in Regulons::new(&network).iter().take(3) {
//!     println!("{}: about {:.0} targets", regulon.regulator, regulon.expected_targets);
//! }
//! let activities = Activities::new(&simulated.expression, &(&network).into())?;
//! assert_eq!(activities.of("G1").unwrap().len(), 100);
//! # Ok::<(), bma::Error>(())
//! ```

mod activity;
mod groups;
mod sums;

use crate::network::{Cut, Edge, Network, NetworkError};
pub use activity::{Activities, Activity};
pub use groups::{Comparison, Contrast};

/// Each regulator's targets, the regulators ranked by their expected number of targets.
#[derive(Clone, Debug, PartialEq)]
pub struct Regulons {
    members: Network,
    /// Each regulator's index among the genes and its expected number of targets, the most first.
    ranked: Vec<(usize, f64)>,
}

/// One of some [`Regulons`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Regulon<'a> {
    /// The gene that regulates.
    pub regulator: &'a str,
    /// The sum of the probabilities of its edges in the whole network.
    pub expected_targets: f64,
    /// The edges to its targets, best first.
    pub edges: Vec<Edge<'a>>,
}

impl Regulons {
    /// Takes the targets that are at least as likely as not. An edge from a gene to itself does not count.
    pub fn new(network: &Network) -> Self {
        Self::of(network, network.filter(|edge| edge.probability >= 0.5))
    }

    /// Takes the targets that a cut keeps, or as [`Self::new`] does if no cut is set.
    pub fn with_cut(network: &Network, cut: &Cut) -> Result<Self, NetworkError> {
        Ok(match *cut == Cut::default() {
            true => Self::new(network),
            false => Self::of(network, network.clone().cut(cut)?),
        })
    }

    fn of(network: &Network, members: Network) -> Self {
        let mut sums = vec![None; network.genes().len()];
        for link in network.links().filter(|link| link.regulator != link.target) {
            *sums[link.regulator as usize].get_or_insert(0.0) += link.probability;
        }
        let mut ranked: Vec<(usize, f64)> =
            sums.into_iter().enumerate().filter_map(|(gene, sum)| Some((gene, sum?))).collect();
        let name = |gene: usize| &network.genes()[gene];
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1).then_with(|| name(a.0).cmp(name(b.0))));
        Self { members: members.filter(|edge| edge.regulator != edge.target), ranked }
    }

    /// Every regulator of the network, also one that is left with no target.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Regulon<'_>> {
        self.ranked.iter().map(|&(gene, expected_targets)| {
            let regulator = &*self.members.genes()[gene];
            Regulon {
                regulator,
                expected_targets,
                edges: self.members.targets_of(regulator).collect(),
            }
        })
    }

    /// The edges of all regulons.
    pub fn network(&self) -> &Network {
        &self.members
    }
}
