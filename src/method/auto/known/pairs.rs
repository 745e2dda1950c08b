//! The evidence on each pair of a known regulator and a gene.

use bma_core::log_odds;
use serde::{Deserialize, Serialize};

use super::lists::Listed;
use super::{Known, activities, neighbours};
use crate::method::Findings;
use crate::method::auto::blend::ln_logistic;
use crate::network::Link;

/// The kinds of evidence: the regression on the regulator's mRNA, its degree (number of known
/// targets), the regression on activities, its share of the gene's neighbours, and the gene's
/// correlation with its activity.
pub(super) const EVIDENCE: usize = 5;
/// The weight of an average gene among a gene's neighbours.
const SMOOTHING: f64 = 0.2;

/// What is known of a regulator and a gene.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Pair {
    pub(super) evidence: [f32; EVIDENCE],
    /// The share of all genes that are the regulator's known targets.
    pub(super) rate: f32,
    /// The scaled rank of the edge's weight, if it is a known edge.
    pub(super) grade: Option<f32>,
    /// Whether the gene has any known regulator.
    pub(super) is_annotated: bool,
}

/// One known regulator of one target.
pub(super) struct Candidate {
    /// Its place among the known regulators.
    pub(super) at: usize,
    pub(super) pair: Pair,
    pub(super) listed: Option<Listed>,
    /// The edge as inferred without known edges, and its log-odds if the list is not trusted.
    pub(super) plain: Link,
    pub(super) fallback: f64,
}

/// Like `x` up to about `scale`, and like its logarithm beyond.
pub(super) fn squash(x: f64, scale: f64) -> f64 {
    scale * (x / scale).asinh()
}

/// Adds `shift` to log-odds far below 0, and less to those near it. No edge becomes, or ceases to be, more
/// likely than not.
pub(super) fn reordered(log_odds: f64, shift: f64) -> f64 {
    if log_odds >= 0.0 {
        return log_odds;
    }
    ln_logistic(log_odds - (-log_odds.exp_m1()).ln() + shift)
}

impl Known {
    /// Every known regulator as a candidate for one target, unless the priors exclude or force it.
    /// `plain` are the target's edges as inferred without known edges.
    pub(super) fn candidates(&self, findings: &Findings<'_>, plain: &[Link]) -> Vec<Candidate> {
        let (Self { lists, .. }, target) = (self, findings.target);
        let (inherited, total) = neighbours::inherit(lists, &self.neighbours[target]);
        let (priors, learned) = (findings.prior_log_odds(), &findings.baseline.regulators);
        let usual = self.places.iter().map(|&place| findings.round.priors[place]).sum::<f64>();
        let usual = log_odds(usual / self.places.len() as f64);
        let mut plain = plain.iter().filter(|link| link.regulator != link.target).peekable();
        let mut listed = lists.of_genes[target].iter().copied().peekable();
        let candidate = |(at, following): (usize, &activities::Following)| {
            let (regulator, place) = (lists.regulators[at] as u32, self.places[at]);
            while plain.next_if(|link| link.regulator < regulator).is_some() {}
            let (found, listed) = (
                plain.next_if(|it| it.regulator == regulator),
                listed.next_if(|it| it.other == at),
            );
            let prior = Some(priors[place]).filter(|prior| prior.is_finite())?;
            let unseen = Link {
                regulator,
                target: target as u32,
                probability: 0.0,
                log_odds: prior,
                effect: 0.0,
            };
            let plain = found.copied().unwrap_or(unseen);
            // What the user's priors say beyond the method's own is evidence too.
            let own =
                if findings.priors.stated_for(place).is_some() { usual } else { learned[place] };
            let own = if own.is_finite() { own } else { prior };
            let others = lists.targets[at].len() - usize::from(listed.is_some());
            let (degree, share) =
                ((others as f64 + 0.5) / lists.measured as f64, lists.share(others));
            let among_neighbours = (inherited[at] + SMOOTHING * share) / (total + SMOOTHING);
            let evidence = [
                squash(plain.log_odds - own, 3.0),
                degree.ln(),
                squash(following.gain.into(), 3.0),
                log_odds(among_neighbours.min(0.9999)) - log_odds(share.min(0.99)),
                squash(f64::from(following.correlation) * self.samples.sqrt(), 3.0),
            ];
            let (evidence, rate) = (evidence.map(|it| it as f32), lists.rate(at) as f32);
            let pair = Pair {
                evidence,
                rate,
                grade: listed.map(|it| it.grade as f32),
                is_annotated: !lists.of_genes[target].is_empty(),
            };
            let by_degree = (degree / self.mean_rate).ln() - (own - usual);
            let fallback =
                reordered(plain.log_odds, if by_degree.is_finite() { by_degree } else { 0.0 });
            Some(Candidate { at, pair, listed, plain, fallback })
        };
        self.activities.of_genes[target].iter().enumerate().filter_map(candidate).collect()
    }
}
