//! Merging the targets' edges into a network.

use rustc_hash::FxHashMap;

use super::{Outcome, Plan, Report};
use crate::Network;
use crate::network::Link;

pub(super) struct Gathered<'a> {
    plan: &'a Plan<'a>,
    /// Their genes are numbered as in the frame.
    links: Vec<Link>,
    gs: Vec<f64>,
    report: Report,
}

impl<'a> Gathered<'a> {
    pub(super) fn new(plan: &'a Plan<'a>) -> Self {
        Self { plan, links: Vec::new(), gs: Vec::new(), report: plan.report.clone() }
    }

    pub(super) fn add(&mut self, outcome: Outcome) {
        for solved in outcome.targets {
            let (target, report) = (solved.gene as u32, &mut self.report);
            self.links.extend(solved.edges.iter().map(
                |&(regulator, probability, log_odds, effect)| Link {
                    regulator,
                    target,
                    probability,
                    log_odds,
                    effect,
                },
            ));
            let name = || self.plan.layout.frame.name(solved.gene).to_owned();
            report.narrowed.extend(solved.narrowed.then(name));
            report.timed_out.extend(solved.timed_out.then(name));
            report.false_skip_rate =
                report.false_skip_rate.into_iter().chain(solved.false_skip_rate).reduce(f64::max);
            self.gs.extend(solved.g);
        }
    }

    pub(super) fn finish(self) -> (Network, Report) {
        let Self { plan, mut links, mut gs, mut report } = self;
        if let Some(tuning) = plan.tuning.as_ref().filter(|tuning| tuning.needs_all_targets(true)) {
            share_between_directions(&mut links, tuning.reverse_share);
            links.retain(|link| {
                link.probability >= plan.settings.min_probability
                    && plan.targets.contains(&(link.target as usize))
            });
        }
        report.narrowed.sort_unstable();
        report.timed_out.sort_unstable();
        gs.sort_by(f64::total_cmp);
        report.median_g = gs.get(gs.len() / 2).copied();

        // The frame numbers the genes that vary; the network has the constant ones too.
        let frame = &plan.layout.frame;
        let mut genes = frame.expression.genes().to_vec();
        genes.sort_unstable();
        let place = |gene| genes.partition_point(|name| name.as_str() < frame.name(gene)) as u32;
        let places: Vec<u32> = (0..frame.genes.len()).map(place).collect();
        for link in &mut links {
            (link.regulator, link.target) =
                (places[link.regulator as usize], places[link.target as usize]);
        }
        (Network::from_links(genes, links), report)
    }
}

/// Moves each edge's probability this share of the way to that of its reverse.
fn share_between_directions(links: &mut [Link], share: f64) {
    let before: FxHashMap<(u32, u32), f64> =
        links.iter().map(|link| ((link.regulator, link.target), link.log_odds)).collect();
    for link in links {
        let Some(&reverse) = before.get(&(link.target, link.regulator)) else { continue };
        let mix = |sign: f64| {
            (1.0 - share) * bma_core::probability(sign * link.log_odds)
                + share * bma_core::probability(sign * reverse)
        };
        let (with, without) = (mix(1.0), mix(-1.0));
        link.probability = with / (with + without);
        link.log_odds =
            Some((with / without).ln()).filter(|mixed| mixed.is_finite()).unwrap_or(link.log_odds);
    }
}
