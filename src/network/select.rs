//! Cutting a network down to some of its edges. Every cut keeps all the genes.

use super::{Link, Network, NetworkError};

/// Several cuts at once, for [`Network::cut`]. They apply in the order of the fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Cut {
    /// See [`Network::with_min_probability`].
    pub min_probability: Option<f64>,
    /// See [`Network::at_false_discovery_rate`].
    pub fdr: Option<f64>,
    /// See [`Network::top_per_target`].
    pub top_per_target: Option<usize>,
    /// See [`Network::top_per_regulator`].
    pub top_per_regulator: Option<usize>,
    /// See [`Network::top`].
    pub top: Option<usize>,
}

bma_core::internal::deserialize_checked!(
    Cut {
        min_probability: Option<f64>,
        fdr: Option<f64>,
        top_per_target: Option<usize>,
        top_per_regulator: Option<usize>,
        top: Option<usize>,
    },
    |cut: &Cut| Network::default().cut(cut)
);

impl Network {
    /// Applies each cut that is set.
    pub fn cut(mut self, cut: &Cut) -> Result<Self, NetworkError> {
        if let Some(level) = cut.min_probability {
            self = self.with_min_probability(level)?;
        }
        if let Some(rate) = cut.fdr {
            self = self.at_false_discovery_rate(rate)?;
        }
        let counts = [cut.top_per_target, cut.top_per_regulator, cut.top];
        for (count, keep) in
            counts.into_iter().zip([Self::top_per_target, Self::top_per_regulator, Self::top])
        {
            if let Some(count) = count {
                self = keep(&self, count);
            }
        }
        Ok(self)
    }

    /// The edges whose probability is at least `level`, which must be in [0, 1].
    pub fn with_min_probability(&self, level: f64) -> Result<Self, NetworkError> {
        check_level("minimum probability", level)?;
        Ok(self.top(self.links.probabilities.partition_point(|&probability| probability >= level)))
    }

    /// The best `count` edges. Exact ties go by name.
    pub fn top(&self, count: usize) -> Self {
        self.with_links(self.links().take(count))
    }

    /// The best `count` edges out of each gene.
    pub fn top_per_regulator(&self, count: usize) -> Self {
        self.top_per_gene(count, |link| link.regulator)
    }

    /// The best `count` edges into each gene.
    pub fn top_per_target(&self, count: usize) -> Self {
        self.top_per_gene(count, |link| link.target)
    }

    /// The most edges, best first, whose [expected false discovery rate] is at most `rate`, which
    /// must be in [0, 1]. Edges of equal probability stay or go together.
    ///
    /// [expected false discovery rate]: Self::expected_false_discovery_rate
    pub fn at_false_discovery_rate(&self, rate: f64) -> Result<Self, NetworkError> {
        check_level("false discovery rate", rate)?;
        let (mut kept, mut expected_false) = (0, 0.0);
        for tie in self.links.probabilities.chunk_by(|a, b| a == b) {
            expected_false += tie.len() as f64 * (1.0 - tie[0]);
            // The slack lets 0.95 pass at 0.05, although 1 − 0.95 rounds to a little more.
            if expected_false > rate * (1.0 + 1e-12) * (kept + tie.len()) as f64 {
                break;
            }
            kept += tie.len();
        }
        Ok(self.top(kept))
    }

    /// The mean of 1 − probability over the edges, or 0 without edges. It is the share of false
    /// edges only as far as the probabilities are calibrated.
    pub fn expected_false_discovery_rate(&self) -> f64 {
        let expected_false =
            self.links.iter().fold(0.0, |sum, link| sum + (1.0 - link.probability));
        expected_false / self.links().len().max(1) as f64
    }

    /// The edges into and out of a gene, and those among the genes at their other ends. `None` if
    /// there is no such gene.
    pub fn neighbourhood(&self, gene: &str) -> Option<Self> {
        let gene = self.gene_index(gene)?;
        let mut near = vec![false; self.genes.len()];
        for link in self.links.iter().filter(|link| link.regulator == gene || link.target == gene) {
            near[link.regulator as usize] = true;
            near[link.target as usize] = true;
        }
        Some(self.filter_links(|link| near[link.regulator as usize] && near[link.target as usize]))
    }

    /// The edges that `keep` accepts. It sees each once, best first.
    pub fn filter(&self, mut keep: impl FnMut(super::Edge<'_>) -> bool) -> Self {
        self.filter_links(|link| keep(self.named(*link)))
    }

    fn top_per_gene(&self, count: usize, end: impl Fn(&Link) -> u32) -> Self {
        let mut seen = vec![0; self.genes.len()];
        self.filter_links(|link| {
            let seen = &mut seen[end(link) as usize];
            *seen += 1;
            *seen <= count
        })
    }

    fn filter_links(&self, keep: impl FnMut(&Link) -> bool) -> Self {
        self.with_links(self.links().filter(keep))
    }

    fn with_links(&self, links: impl Iterator<Item = Link>) -> Self {
        let (genes, known) = (self.genes.clone(), self.known.clone());
        Self { genes, links: Vec::from_iter(links).into(), known, ..Self::default() }
    }
}

fn check_level(quantity: &'static str, value: f64) -> Result<(), NetworkError> {
    if (0.0..=1.0).contains(&value) { Ok(()) } else { Err(NetworkError::Level { quantity, value }) }
}
