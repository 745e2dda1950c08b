//! Merging the targets' edges into a network.

use super::{Outcome, Plan};
use crate::method::Report;
use crate::network::{Link, Network};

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
            let report = &mut self.report;
            self.links.extend(solved.edges);
            let name = || self.plan.layout().frame.name(solved.gene).to_owned();
            let is_asked_for = self.plan.targets.binary_search(&solved.gene).is_ok();
            report.knocked_out.extend((solved.knocked_out && is_asked_for).then(name));
            report.narrowed.extend(solved.narrowed.then(name));
            report.timed_out.extend(solved.timed_out.then(name));
            report.false_skip_rate =
                report.false_skip_rate.into_iter().chain(solved.false_skip_rate).reduce(f64::max);
            self.gs.extend(solved.g);
        }
    }

    pub(super) fn finish(self) -> (Network, Report) {
        let Self { plan, mut links, mut gs, mut report } = self;
        report.likely_edges =
            [0.5, 0.9].map(|least| links.iter().filter(|it| it.probability >= least).count());
        report.knocked_out.sort_unstable();
        report.narrowed.sort_unstable();
        report.timed_out.sort_unstable();
        gs.sort_by(f64::total_cmp);
        report.median_g = gs.get(gs.len() / 2).copied();

        // The frame numbers the genes that vary; the network has the constant ones too.
        let frame = &plan.layout().frame;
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
