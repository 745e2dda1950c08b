//! From a target's priors on regulators to its priors on terms, and to its best candidates.

use bma_core::{log_odds, probability};

use super::{Layout, Regression};
use crate::priors::TargetPriors;

/// The log-odds for each of `count` independent terms, such that the log-odds of including at least
/// one are `whole`.
fn share(whole: f64, count: usize) -> f64 {
    if count == 1 {
        whole
    } else {
        log_odds(-((-probability(whole)).ln_1p() / count as f64).exp_m1())
    }
}

impl Layout<'_> {
    /// Each term's prior log-odds: −∞ for those that are constant or are the target itself.
    pub(crate) fn by_term(&self, regression: &Regression, priors: &TargetPriors) -> Vec<f64> {
        let of_owner =
            |it: &Option<usize>| it.map_or(priors.hidden_input, |it| priors.regulators[it]);
        let mut all = Vec::from_iter(self.owners.iter().map(of_owner));
        if self.has_shared_regulators {
            let mut first = 0;
            for terms in self.owners.chunk_by(|a, b| a == b) {
                if terms[0].is_some() {
                    let each = share(all[first], terms.len());
                    all[first..][..terms.len()].fill(each);
                }
                first += terms.len();
            }
        }
        self.own_past(regression.target).into_iter().for_each(|term| all[term] = priors.own_past);
        let past = regression.past.as_ref().map(|past| (past.term, all[past.term], past.length));
        for (log_odds, &length) in all.iter_mut().zip(&*regression.term_lengths) {
            *log_odds = if length > 0.0 { *log_odds } else { f64::NEG_INFINITY };
        }
        past.filter(|past| past.2 > 0.0).inspect(|&(term, log_odds, _)| all[term] = log_odds);
        all
    }

    /// The terms of the `count` best regulators, by `ranking` and then by their largest absolute
    /// correlation. Ties at the cut stay too, as do forced terms, hidden inputs and the own past.
    pub(crate) fn top_terms(
        &self,
        regression: &Regression,
        log_odds: &[f64],
        ranking: &TargetPriors,
        count: usize,
    ) -> Vec<usize> {
        let allowed = (0..self.terms.len()).filter(|&term| log_odds[term] > f64::NEG_INFINITY);
        let own_past = self.own_past(regression.target);
        let rival = |term: usize| self.owners[term].filter(|_| Some(term) != own_past);
        let mut merits = vec![None::<(f64, f64)>; ranking.regulators.len()];
        for (term, owner) in allowed.clone().filter_map(|term| Some((term, rival(term)?))) {
            let merit = merits[owner].get_or_insert((ranking.regulators[owner], 0.0));
            merit.1 = merit.1.max(regression.correlations[term].abs());
        }
        let mut ranked: Vec<(f64, f64)> = merits.iter().flatten().copied().collect();
        let better = |a: &(f64, f64), b: &(f64, f64)| b.0.total_cmp(&a.0).then(b.1.total_cmp(&a.1));
        let cut =
            (ranked.len() > count).then(|| *ranked.select_nth_unstable_by(count - 1, better).1);
        let cut = cut.map(|(prior, correlation)| (prior, correlation - 1e-12));
        let stays = |&term: &usize| {
            log_odds[term] == f64::INFINITY || rival(term).is_none_or(|owner| merits[owner] >= cut)
        };
        allowed.filter(stays).collect()
    }
}
