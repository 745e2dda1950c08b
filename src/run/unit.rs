//! Running the regressions of one unit.

use bma_core::Control;
use rayon::prelude::*;

use super::executor::Solved;
use super::{Outcome, Plan};
use crate::design::{GROUP, InferError, Regression, check_cancelled};
use crate::method::{Combined, Estimates, Findings, Round, Target};
use crate::network::Link;
use crate::priors::Baseline;

impl Plan<'_> {
    /// Runs one unit of a round, its targets in parallel on the current rayon pool.
    pub fn run_unit(
        &self,
        round: &Round,
        unit: usize,
        control: Control<'_>,
    ) -> Result<Outcome, InferError> {
        check_cancelled(control)?;
        if round.priors.len() != self.roster.regulators.len() {
            return Err(InferError::Executor("the round belongs to another plan".into()));
        }
        let mut outcome = Outcome { round: round.index, unit, ..Outcome::default() };
        let baseline = self.solver.baseline(round);
        if round.last || round.gives_examples {
            let mut all = Vec::new();
            for view in 0..self.layouts.len() {
                all.extend(self.solve((round, &baseline), (unit, view), control, Self::edges)?);
            }
            all.sort_by_key(|(_, solved)| solved.gene);
            let targets = all.par_chunk_by_mut(|a, b| a.1.gene == b.1.gene);
            if round.last {
                outcome.targets = targets.map(|it| self.combine(it, (round, &baseline))).collect();
            } else {
                let of_target =
                    |views| self.solver.examples(self.findings(views, (round, &baseline)));
                outcome.examples = targets.flat_map_iter(of_target).collect();
            }
        } else {
            let (view, mut sums) = (self.solver.main_view(), vec![0.0; round.priors.len()]);
            for chosen in self.solve(
                (round, &baseline),
                (unit, view),
                control,
                Self::regulator_probabilities,
            )? {
                sums.iter_mut().zip(chosen).for_each(|(sum, probability)| *sum += probability);
            }
            outcome.sums = sums.into_iter().map(|sum| sum as f32).collect();
        }
        Ok(outcome)
    }

    /// Takes the edges that each view found for one target.
    fn findings<'p>(
        &'p self,
        found: &mut [(usize, Solved)],
        (round, baseline): (&'p Round, &'p Baseline),
    ) -> Findings<'p> {
        let (target, mut views) = (found[0].1.gene, vec![Vec::new(); self.layouts.len()]);
        found.iter_mut().for_each(|(view, it)| views[*view] = std::mem::take(&mut it.edges));
        let Self { roster, layouts, priors, .. } = self;
        Findings { target, roster, layouts, priors, round, baseline, views }
    }

    /// One target's edges that are worth keeping.
    fn combine(&self, found: &mut [(usize, Solved)], round: (&Round, &Baseline)) -> Solved {
        let Combined { mut edges, support } = self.solver.combine(self.findings(found, round));
        let knocked_out = found.iter().all(|it| it.1.knocked_out);
        edges.retain(|edge| {
            !knocked_out && edge.probability > 0.0 && edge.probability >= self.min_probability
        });
        edges.shrink_to_fit();
        let support = support.into_iter().map(|it| it as f32).collect();
        Solved { edges, support, knocked_out, ..found[0].1.clone() }
    }

    /// What `summarize` makes of each target's estimates in one view, in an order that the plan fixes.
    fn solve<T: Send>(
        &self,
        (round, baseline): (&Round, &Baseline),
        (unit, view): (usize, usize),
        control: Control<'_>,
        summarize: impl Fn(&Self, &Target<'_>, Estimates) -> T + Sync,
    ) -> Result<Vec<T>, InferError> {
        let control = control.silent();
        let design = &self.designs[view];
        let targets = self.targets_in(unit, round.last).iter();
        let mut targets =
            Vec::from_iter(targets.filter_map(|&gene| self.layouts[view].local(gene)));
        targets.sort_unstable();
        let regressions =
            targets.chunk_by(|a, b| a / GROUP == b / GROUP).flat_map(|it| design.regressions(it));
        let (shared, apart): (Vec<_>, Vec<_>) =
            regressions.partition(|it| self.is_shared(view, it));

        let shared: Vec<_> =
            shared.into_par_iter().map(|it| self.target(view, it, baseline)).collect();
        let estimates = self.solver.solve_together(&shared, round, control)?;
        let shared =
            shared.par_iter().zip(estimates).map(|(target, found)| summarize(self, target, found));
        // These have cross-products of their own, so each is made only when its turn comes.
        let apart =
            apart.into_par_iter().chunks(self.profile.at_once).with_max_len(1).map(|some| {
                let targets = some.into_par_iter().map(|it| self.target(view, it, baseline));
                let (varying, constant): (Vec<_>, Vec<_>) =
                    targets.partition(|it| it.regression.varies());
                let found = self.solver.solve_together(&varying, round, control)?;
                let found = found.into_iter().chain(std::iter::repeat_with(Estimates::default));
                let all = varying.iter().chain(&constant).zip(found);
                Ok(Vec::from_iter(all.map(|(target, found)| summarize(self, target, found))))
            });
        let (shared, apart): (Vec<_>, Vec<Result<_, InferError>>) =
            rayon::join(|| shared.collect(), || apart.collect());
        apart.into_iter().try_fold(shared, |all, more| Ok(all.into_iter().chain(more?).collect()))
    }

    fn is_shared(&self, view: usize, regression: &Regression) -> bool {
        self.top_candidates.is_none()
            && regression.varies()
            && self.designs[view].is_shared_by(regression.target)
    }

    fn target(&self, view: usize, mut regression: Regression, baseline: &Baseline) -> Target<'_> {
        let (layout, is_shared) = (&self.layouts[view], self.is_shared(view, &regression));
        self.designs[view].leave_rows_out(&mut regression);
        let gene = layout.numbers[regression.target];
        let priors = self.priors.log_odds(gene, baseline);
        let mut log_odds = layout.by_term(&regression, &priors);
        if let Some(count) = self.top_candidates {
            let ranking = self.priors.ranking(gene);
            let kept = layout.top_terms(&regression, &log_odds, &ranking, count);
            log_odds = kept.iter().map(|&term| log_odds[term]).collect();
            regression.keep(kept);
        }
        Target { view, layout, regression, is_shared, log_odds }
    }

    /// Each other regulator's probability, summed over its terms.
    fn regulator_probabilities(&self, target: &Target<'_>, found: Estimates) -> Vec<f64> {
        let (layout, regression) = (target.layout, &target.regression);
        let mut sums = vec![0.0; self.roster.regulators.len()];
        for (candidate, probability) in found.probabilities.into_iter().enumerate() {
            if let Some(owner) = layout.owners[regression.term(candidate)] {
                sums[owner] += probability;
            }
        }
        self.roster.regulator(layout.numbers[regression.target]).inspect(|&own| sums[own] = 0.0);
        sums
    }

    /// The edges of one view.
    fn edges(
        &self,
        Target { view, layout, regression, .. }: &Target<'_>,
        found: Estimates,
    ) -> (usize, Solved) {
        let (gene, own_past) = (regression.target, layout.own_past(regression.target));
        let link = |(candidate, &probability): (usize, &f64)| {
            let term = regression.term(candidate);
            let regulator = match Some(term) == own_past {
                true => self.self_edges.then_some(gene)?,
                false => layout.terms[term].regulator()?,
            };
            Some(Link {
                regulator: layout.numbers[regulator] as u32,
                target: layout.numbers[gene] as u32,
                probability,
                log_odds: found.log_odds[candidate],
                effect: found.effects[candidate] * regression.unit(term)?,
            })
        };
        let keeps_all = self.solver.needs_every_edge() || layout.has_shared_regulators;
        let least = if keeps_all { 0.0 } else { self.min_probability };
        let kept =
            found.probabilities.iter().enumerate().filter(|it| *it.1 > 0.0 && *it.1 >= least);
        let mut edges: Vec<Link> = kept.filter_map(link).collect();
        // The target's own past may be a separate term, which comes last and so out of order.
        edges.sort_by_key(|edge| edge.regulator);
        edges.dedup_by(|next, first| {
            (next.regulator == first.regulator).then(|| *first = either(*first, *next)).is_some()
        });
        let solved = Solved {
            gene: layout.numbers[gene],
            support: Vec::new(),
            edges,
            g: found.diagnostics.g,
            narrowed: found.diagnostics.narrowed,
            timed_out: found.diagnostics.timed_out,
            false_skip_rate: found.diagnostics.false_skip_rate,
            knocked_out: !regression.varies(),
        };
        (*view, solved)
    }
}

/// The edge of a regulator with two terms: the chance that either is in the model, were they
/// independent, and the sum of their effects.
fn either(first: Link, second: Link) -> Link {
    let log_odds = [first.log_odds, second.log_odds, first.log_odds + second.log_odds];
    Link {
        probability: (first.probability + second.probability * (1.0 - first.probability)).min(1.0),
        log_odds: bma_core::internal::log_sum_exp(&log_odds).min(f64::MAX),
        effect: first.effect + second.effect,
        ..first
    }
}
