//! Networks: named genes and scored edges.

mod reference;
mod scores;

pub use reference::Reference;
pub use scores::Scores;

/// Directed edges between named genes, each with a probability, best first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Network {
    genes: Vec<String>,
    links: Vec<Link>,
}

/// An edge as stored, its genes as indices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Link {
    pub(crate) regulator: u32,
    pub(crate) target: u32,
    pub(crate) probability: f64,
    pub(crate) log_odds: f64,
    pub(crate) effect: f64,
}

/// One edge of a [`Network`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Edge<'a> {
    /// The gene that regulates.
    pub regulator: &'a str,
    /// The gene that is regulated.
    pub target: &'a str,
    /// The posterior probability of the edge.
    pub probability: f64,
    /// `ln(p / (1 − p))`, always finite. It orders edges whose probabilities round to 1.
    pub log_odds: f64,
    /// The model-averaged regression coefficient: positive for activation.
    pub effect: f64,
}

impl Network {
    /// Sorts the links: by probability, then log-odds, then name.
    pub(crate) fn from_links(genes: Vec<String>, mut links: Vec<Link>) -> Self {
        let names = |link: &Link| (&genes[link.regulator as usize], &genes[link.target as usize]);
        links.sort_by(|a, b| {
            (b.probability.total_cmp(&a.probability))
                .then(b.log_odds.total_cmp(&a.log_odds))
                .then_with(|| names(a).cmp(&names(b)))
        });
        Self { genes, links }
    }

    /// The genes' names, those without an edge included.
    pub fn genes(&self) -> &[String] {
        &self.genes
    }

    /// The edges, best first.
    pub fn edges(&self) -> impl ExactSizeIterator<Item = Edge<'_>> + Clone {
        self.links.iter().map(|link| Edge {
            regulator: &self.genes[link.regulator as usize],
            target: &self.genes[link.target as usize],
            probability: link.probability,
            log_odds: link.log_odds,
            effect: link.effect,
        })
    }

    pub(crate) fn links(&self) -> &[Link] {
        &self.links
    }
}
