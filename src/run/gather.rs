//! Merging the targets' edges into a network.

use super::{Outcome, Plan};
use crate::method::{Report, Round};
use crate::network::{Link, Network};
use crate::priors::Entry;

pub(super) struct Gathered<'a> {
    plan: &'a Plan<'a>,
    /// The edges so far, their genes numbered as in the roster.
    links: Vec<Link>,
    gs: Vec<f64>,
    /// Each experiment's evidence, in thousandths so that the order of arrival cannot change the
    /// sum.
    support: Vec<u64>,
    report: Report,
}

impl<'a> Gathered<'a> {
    pub(super) fn new(plan: &'a Plan<'a>) -> Self {
        Self {
            plan,
            links: Vec::new(),
            gs: Vec::new(),
            support: vec![0; plan.first_views().count()],
            report: plan.report.clone(),
        }
    }

    pub(super) fn add(&mut self, outcome: Outcome) {
        for solved in outcome.targets {
            let report = &mut self.report;
            self.links.extend(solved.edges);
            let name = || self.plan.roster.name(solved.gene).to_owned();
            let is_asked_for = self.plan.targets.binary_search(&solved.gene).is_ok();
            report.knocked_out.extend((solved.knocked_out && is_asked_for).then(name));
            report.narrowed.extend(solved.narrowed.then(name));
            report.timed_out.extend(solved.timed_out.then(name));
            report.false_skip_rate =
                report.false_skip_rate.into_iter().chain(solved.false_skip_rate).reduce(f64::max);
            self.support
                .iter_mut()
                .zip(solved.support)
                .for_each(|(sum, it)| *sum += (1e3 * it) as u64);
            self.gs.extend(solved.g);
        }
    }

    pub(super) fn finish(self, round: &Round) -> (Network, Report) {
        let Self { plan, mut links, mut gs, support, mut report } = self;
        let support = Vec::from_iter(support.into_iter().map(|sum| sum as f64));
        report.choices = plan.solver.choices((&plan.roster, &plan.layouts), round, &support);
        report.likely_edges =
            [0.5, 0.9].map(|least| links.iter().filter(|it| it.probability >= least).count());
        report.knocked_out.sort_unstable();
        report.narrowed.sort_unstable();
        report.timed_out.sort_unstable();
        gs.sort_by(f64::total_cmp);
        report.median_g = gs.get(gs.len() / 2).copied();

        // The roster numbers the genes that vary; the network has the constant ones too.
        let mut genes = plan.roster.all.clone();
        genes.sort_unstable();
        let place =
            |gene| genes.partition_point(|name| name.as_str() < plan.roster.name(gene)) as u32;
        let places: Vec<u32> = (0..plan.roster.len()).map(place).collect();
        for link in &mut links {
            (link.regulator, link.target) =
                (places[link.regulator as usize], places[link.target as usize]);
        }
        let pair = |edge: &Entry| (places[edge.regulator as usize], places[edge.target as usize]);
        let known = plan.known.as_ref().map(|edges| edges.iter().map(pair));
        (Network::from_links(genes, links).with_known(known), report)
    }
}
