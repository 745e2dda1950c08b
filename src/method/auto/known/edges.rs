//! A target's edges, once the weights are learned.

use bma_core::probability;

use super::pairs::{Candidate, reordered};
use super::{Known, Weighed, activities};
use crate::method::Findings;
use crate::network::Link;
use crate::priors::Sign;

impl Known {
    /// One target's edges, given those that it has without known edges.
    pub(in crate::method::auto) fn edges(
        &self,
        findings: &Findings<'_>,
        mut plain: Vec<Link>,
        weighed: &Weighed,
    ) -> Vec<Link> {
        let candidates = self.candidates(findings, &plain);
        let is_weighed = |link: &Link| {
            candidates.binary_search_by_key(&link.regulator, |it| it.plain.regulator).is_ok()
        };
        plain.retain(|link| !is_weighed(link));
        // If the list is sound, a regulator that it lacks has hardly more targets than its median
        // one.
        let usual = findings.round.priors.iter().sum::<f64>() / findings.round.priors.len() as f64;
        let shift =
            weighed.trust * (self.median_rate / weighed.listing.coverage / usual).ln().min(0.0);
        for link in plain.iter_mut().filter(|link| link.log_odds < 0.0 && shift < 0.0) {
            link.log_odds = reordered(link.log_odds, shift);
            link.probability = probability(link.log_odds);
        }
        let link = |it: &Candidate| {
            let log_odds = weighed.log_odds(&it.pair, it.fallback);
            let probability = probability(log_odds);
            Link {
                log_odds,
                probability,
                effect: self.effect(it, probability, weighed.trust),
                ..it.plain
            }
        };
        plain.extend(candidates.iter().map(link));
        plain
    }

    /// An edge's effect. The probability gained over the regression on mRNA adds its share of the
    /// slope on the activity, per standard deviation of the activity. Signed known edges give the
    /// sign where they can.
    fn effect(
        &self,
        Candidate { at, listed, plain, .. }: &Candidate,
        probability: f64,
        trust: f64,
    ) -> f64 {
        let target = plain.target as usize;
        let correlation = f64::from(self.activities.of_genes[target][*at].correlation);
        let gained = (probability - plain.probability).max(0.0);
        let slope = gained * correlation * self.spreads[target];
        let majority = self.activities.majorities[*at][target % activities::FOLDS];
        let is_clear = correlation.abs() * self.samples.sqrt() > 2.0;
        let sign = match listed.map(|it| it.sign).unwrap_or_default() {
            _ if trust < 0.5 && plain.effect != 0.0 => plain.effect,
            Sign::Unknown if majority == Sign::Unknown && plain.probability > gained => {
                plain.effect
            }
            Sign::Unknown if majority == Sign::Unknown => slope,
            Sign::Unknown if is_clear || plain.effect == 0.0 => majority.number() * correlation,
            Sign::Unknown => plain.effect,
            stated => stated.number(),
        };
        // Where the data show nothing, a token size carries the sign.
        if sign == 0.0 {
            0.0
        } else {
            (plain.effect.abs() + slope.abs()).max(1e-9 * self.spreads[target]).copysign(sign)
        }
    }
}
