//! Two fits of the model of which pairs are listed: which regulator a gene has, and whether it has
//! one.
//!
//! The weights come from the judged genes alone (as a rule, those with a known regulator), as the
//! data may well show which genes have been studied. The weighted sum is then calibrated on all
//! genes, so that one with no listed regulator is not taken to have one.

use super::Example;
use super::listing::{DEGREE, Listing, Parameters, weighted};
use super::pairs::EVIDENCE;

#[derive(Clone, Copy)]
pub(super) struct Fits {
    on_judged: Parameters,
    on_all: Parameters,
    /// The log Bayes factor for the data predicting which pairs are listed, against the regulators'
    /// numbers of known targets alone doing so.
    pub(super) agreement: f64,
}

impl Fits {
    pub(super) fn usual() -> Self {
        Self { on_judged: Parameters::usual(), on_all: Parameters::usual(), agreement: 0.0 }
    }

    /// Fits the examples, starting from the present parameters.
    pub(super) fn refit<'e>(&self, examples: impl Iterator<Item = &'e Example> + Clone) -> Self {
        let mut judged = Vec::from_iter(examples.clone().filter(|it| it.is_judged).copied());
        let listed = judged.iter().filter(|it| it.is_listed()).count() as f64;
        let expected: f64 = judged.iter().map(|it| f64::from(it.weight * it.pair.rate)).sum();
        let mut by_degree = 0.0;
        for it in &mut judged {
            let rate = (f64::from(it.pair.rate) * listed / expected).clamp(1e-12, 1.0 - 1e-6);
            by_degree += f64::from(it.weight) * if it.is_listed() { rate } else { 1.0 - rate }.ln();
            it.pair.rate = rate as f32;
        }
        let (on_judged, evidence) = self.on_judged.fit(&judged);
        let (weights, mut all) = (on_judged.listing().weights, Vec::from_iter(examples.copied()));
        // The sum takes the place of the degree, whose weight is held near 1.
        for it in &mut all {
            let sum = weighted(&weights, &it.pair.evidence);
            it.pair.evidence = [0.0; EVIDENCE];
            it.pair.evidence[DEGREE] = sum as f32;
        }
        Self { on_judged, on_all: self.on_all.fit(&all).0, agreement: evidence - by_degree }
    }

    pub(super) fn listing(&self) -> Listing {
        let mut listing = self.on_all.listing();
        listing.weights = self.on_judged.listing().weights.map(|it| it * listing.weights[DEGREE]);
        listing
    }

    /// The share of a judged gene's regulators that the list has.
    pub(super) fn thoroughness(&self) -> f64 {
        self.on_judged.listing().coverage
    }
}
