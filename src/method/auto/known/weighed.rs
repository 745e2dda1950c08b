//! What the examples teach: the weights, the trust in the list, and how well its edges are found again.

use std::f64::consts::LN_2;

use bma_core::internal::log_sum_exp;
use bma_core::{maximize, probability};
use serde::{Deserialize, Serialize};

use super::Example;
use super::fits::Fits;
use super::listing::{Listing, MRNA};
use super::pairs::{Pair, squash};

/// The log-odds that a list has anything to do with the data, before they are seen.
const GOOD_FAITH: f64 = 2.0;
/// The groups of genes in the cross-validation.
const FOLDS: u32 = 4;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Weighed {
    pub(super) listing: Listing,
    /// The probability that the data bear on which pairs are listed.
    pub(super) trust: f64,
    /// The share of an annotated gene's regulators that the list has.
    thoroughness: f64,
    /// The share of the listed edges that the data bear out, and how fast that rises with their grade.
    pub(super) supported: f64,
    slope: f64,
    /// The average precision with which held-out known edges are found: by this model, by the
    /// regulators' numbers of targets, and without known edges.
    pub(super) precisions: [f64; 3],
}

/// The average precision of scored examples. Tied scores share one threshold.
fn average_precision(mut scored: Vec<(f64, &Example)>) -> f64 {
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut found, mut seen, mut sum) = (0.0, 0.0, 0.0);
    for tie in scored.chunk_by(|a, b| a.0 == b.0) {
        let hits = tie.iter().filter(|it| it.1.is_listed()).count() as f64;
        seen += tie.iter().map(|it| f64::from(it.1.weight)).sum::<f64>();
        found += hits;
        sum += hits * found / seen;
    }
    sum / found.max(1.0)
}

impl Weighed {
    pub(in crate::method::auto) fn new(examples: &[Example]) -> Self {
        let fits = Fits::usual().refit(examples.iter());
        let trust = probability(fits.agreement + GOOD_FAITH);
        let mut weighed = Self {
            listing: fits.listing(),
            trust: if trust > 0.02 { trust } else { 0.0 },
            thoroughness: fits.thoroughness(),
            supported: 0.5,
            slope: 0.0,
            precisions: [0.0; 3],
        };
        weighed.learn_grades(examples);
        weighed.precisions = weighed.validate(&fits, examples);
        weighed
    }

    /// The grades of all listed edges are spread evenly. Those of the true ones lean to the high end by
    /// `slope / supported`, and so those of the others to the low end.
    fn learn_grades(&mut self, examples: &[Example]) {
        let of_one = |it: &Example| {
            let grade = f64::from(it.pair.grade?) - 0.5;
            Some((
                grade,
                probability(self.as_edge(&it.pair) + self.listing.boost(it.pair.rate.into())),
            ))
        };
        let listed = Vec::from_iter(examples.iter().filter_map(of_one));
        let mean = (listed.iter().map(|it| it.1).sum::<f64>() + 0.5) / (listed.len() + 1) as f64;
        let steepest = 1.9 * mean.min(1.0 - mean);
        let merit = |share: f64| {
            let lean = share * steepest / (mean * (1.0 - mean));
            let likelihoods = listed.iter().map(|(grade, p)| (lean * grade * (p - mean)).ln_1p());
            likelihoods.sum::<f64>() - 4.0 * (share - 0.5).powi(2)
        };
        (self.supported, self.slope) = (mean, steepest * maximize(merit, 0.0..=1.0, 1e-3).at);
    }

    /// Cross-validates over genes, so that neither a gene's evidence nor the weights use its own
    /// edges.
    fn validate(&self, start: &Fits, examples: &[Example]) -> [f64; 3] {
        let without = |fold: u32| {
            let others = examples.iter().filter(|it| it.gene % FOLDS != fold);
            Self { listing: start.refit(others).listing(), ..self.clone() }
        };
        let folds = Vec::from_iter((0..FOLDS).map(without));
        let as_new = |it: &Example| {
            folds[(it.gene % FOLDS) as usize]
                .log_odds(&Pair { grade: None, is_annotated: false, ..it.pair }, it.fallback.into())
        };
        let scores: [&dyn Fn(&Example) -> f64; 3] =
            [&as_new, &|it| it.pair.rate.into(), &|it| it.plain.into()];
        let judged = examples.iter().filter(|it| it.is_judged);
        scores.map(|score| average_precision(judged.clone().map(|it| (score(it), it)).collect()))
    }

    /// A pair's log-odds of being an edge, damped above 0. The model explains sure pairs that are
    /// not listed as gaps in the list, so the more gaps, the less it can tell sure from very sure.
    fn as_edge(&self, pair: &Pair) -> f64 {
        let log_odds = self.listing.log_odds(&pair.evidence);
        log_odds.min(0.0)
            + squash(log_odds.max(0.0), 0.35 / (1.0 - 0.95 * self.listing.coverage).powf(1.5))
    }

    /// A pair's final log-odds. They tend to `fallback` as far as the list is not trusted.
    pub(super) fn log_odds(&self, pair: &Pair, fallback: f64) -> f64 {
        let (as_edge, rate) = (self.as_edge(pair), f64::from(pair.rate));
        let trusting = match pair.grade {
            Some(grade) => {
                let lean = self.slope * (f64::from(grade) - 0.5);
                let by_grade =
                    (lean / self.supported).ln_1p() - (-lean / (1.0 - self.supported)).ln_1p();
                as_edge + self.listing.boost(rate) + by_grade
            }
            // Some listed edges that the data do not show are true but inactive, and so are some
            // unlisted pairs. Not being listed halves the odds, and counts for more in an annotated
            // gene.
            None => {
                let idle = (0.25 * self.listing.unexplained * rate).ln();
                let sought = if pair.is_annotated { 0.75 * self.thoroughness } else { 0.0 };
                let own = log_sum_exp(&[as_edge, idle]) + (-sought).ln_1p() - LN_2;
                // A list that is mostly gaps cannot argue with what the data alone are sure of.
                let standing =
                    self.listing.weights[MRNA].min(1.0) * (1.0 - self.listing.coverage).powi(4);
                if fallback > own.max(0.0) {
                    own + standing * (fallback - own.max(0.0))
                } else {
                    own
                }
            }
        };
        self.trust * trusting + (1.0 - self.trust) * fallback
    }
}
