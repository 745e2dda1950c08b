//! Adding up the evidence of regressions and perturbations, over all experiments.

use bma_core::probability;

use super::experiment::Experiment;
use crate::method::{Combined, Findings};
use crate::network::Link;

/// One regulator's evidence so far.
#[derive(Clone, Copy, Default)]
struct Sum {
    /// The effect in the experiment that adds most to the edge's log-odds, and what that adds.
    effect: f64,
    surest: Option<f64>,
}

/// An edge's log-odds are its prior's, plus what each experiment adds to that.
pub(super) fn combine(experiments: &[Experiment], findings: &mut Findings<'_>) -> Combined {
    let Findings { target, roster, layouts, .. } = *findings;
    let mut views = std::mem::take(&mut findings.views);
    let can_regulate = roster.regulator(target).is_some();
    let mut edges = |it: &Experiment| {
        it.edges(&layouts[it.places.start], can_regulate, &mut views[it.places.clone()])
    };
    if let [only @ Experiment { perturbed: None, .. }] = experiments {
        return Combined { edges: edges(only), support: Vec::new() };
    }
    let (count, priors) = (roster.regulators.len(), findings.prior_log_odds());
    let (mut sums, mut own_past) = (vec![Sum::default(); count], None);
    let mut added = vec![vec![0.0; count]; experiments.len()];
    for (experiment, added) in experiments.iter().zip(&mut added) {
        let mut effects = vec![None; count];
        let mut places = roster.regulators.iter().enumerate();
        for link in edges(experiment) {
            if link.regulator == link.target {
                own_past = own_past.or(Some(link));
            } else if let Some((at, _)) = places.find(|it| *it.1 == link.regulator as usize) {
                let gained = link.log_odds - priors[at];
                added[at] = if priors[at].is_finite() { experiment.weight * gained } else { 0.0 };
                effects[at] = Some(link.effect);
            }
        }
        let gene = layouts[experiment.places.start].local(target);
        // The regression used the perturbed samples too, so discount it to avoid counting them
        // twice.
        let seen = 0.4 * experiment.clarity() * (1.0 - experiment.views[0].shaped.hidden);
        let mut last = None;
        let trials = experiment.perturbed.iter().zip(gene).flat_map(|(all, gene)| all.on(gene));
        for (evidence, ratio, shown) in trials.filter(|it| it.0.trial.gene != target) {
            let Some(at) = roster.regulator(evidence.trial.gene) else { continue };
            if last.replace(at) != Some(at) {
                added[at] *= 1.0 - seen * evidence.worked;
            }
            added[at] += ratio;
            // What a perturbation does is the better guide to the sign.
            if effects[at].is_none_or(|effect| shown != 0.0 && effect * shown <= 0.0) {
                effects[at] = Some(shown);
            }
        }
        for ((sum, effect), &added) in sums.iter_mut().zip(effects).zip(&*added) {
            if let Some(effect) = effect.filter(|_| sum.surest < Some(added)) {
                (sum.effect, sum.surest) = (effect, Some(added));
            }
        }
    }
    let mut support = vec![0.0; experiments.len()];
    let link = |(at, sum): (usize, &Sum)| {
        let log_odds = (priors[at] + added.iter().map(|it| it[at]).sum::<f64>()).min(f64::MAX);
        if log_odds > 0.0 {
            support.iter_mut().zip(&added).for_each(|(all, it)| *all += it[at].clamp(0.0, 10.0));
        }
        let (regulator, target) = (roster.regulators[at] as u32, target as u32);
        Link { regulator, target, probability: probability(log_odds), log_odds, effect: sum.effect }
    };
    let edges = sums.iter().enumerate().filter(|it| it.1.surest.is_some()).map(link);
    Combined { edges: edges.chain(own_past).collect(), support }
}
