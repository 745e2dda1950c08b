//! Settings and data, made ready to run.

use std::path::PathBuf;
use std::sync::OnceLock;

use bma_core::Control;

use super::fingerprint::settings_hash;
use super::{Inference, memory};
use crate::design::{Design, FEWEST_SAMPLES, Frame, GROUP, InferError, Layout, Variables};
use crate::expression::{DataError, ExpressionView};
use crate::method::{Job, JobSize, Profile, Report, Solver};
use crate::names::Found;
use crate::priors::{MatchedPriors, Weighing};

/// An [`Inference`] prepared for one data set.
///
/// The work comes in rounds, of which the last gives the edges, and each round in independent
/// units of up to 16 targets. Plans with equal [fingerprints](Self::fingerprint) give the same
/// [`Outcome`](super::Outcome) for a unit on any machine.
#[derive(Debug)]
pub struct Plan<'a> {
    pub(super) profile: Profile,
    pub(super) solver: Box<dyn Solver>,
    pub(super) layout: Layout<'a>,
    pub(super) design: Design<'a>,
    pub(super) priors: MatchedPriors,
    /// The genes that vary, and those of them that were asked for as targets, ascending.
    pub(super) varying: Vec<usize>,
    pub(super) targets: Vec<usize>,
    pub(super) top_candidates: Option<usize>,
    pub(super) self_edges: bool,
    pub(super) min_probability: f64,
    pub(super) checkpoint: Option<PathBuf>,
    pub(super) settings_hash: u128,
    pub(super) data_hash: OnceLock<u128>,
    pub(super) report: Report,
}

/// The listed genes among those that vary, ascending, and how they were found.
fn select(
    what: &str,
    names: Option<&Vec<String>>,
    frame: &Frame<'_>,
) -> Result<(Vec<usize>, Found), DataError> {
    let Some(names) = names else {
        return Ok(((0..frame.genes.len()).collect(), Found::default()));
    };
    let (indices, found) = frame.expression.matcher().all(what, names)?;
    let mut genes: Vec<usize> =
        indices.into_iter().filter_map(|index| frame.number_of(index?)).collect();
    genes.sort_unstable();
    Ok((genes, found))
}

fn check_samples(frame: &Frame<'_>, profile: &Profile, usable: usize) -> Result<(), InferError> {
    let (needed, rows) = match frame.series {
        Some(_) => (profile.fewest_intervals, "pairs of successive time points within a series"),
        None => (FEWEST_SAMPLES, "samples"),
    };
    if usable < needed {
        Err(InferError::TooFewSamples { needed, rows, found: frame.rows() })
    } else {
        Ok(())
    }
}

impl<'a> Plan<'a> {
    /// Prepares the method `S`, whichever one `settings` names.
    pub(crate) fn new<S: Solver + 'static>(
        method: &S::Settings,
        settings: &Inference,
        expression: &ExpressionView<'a>,
        control: Control<'_>,
    ) -> Result<Self, InferError> {
        let (profile, residuals) = (S::profile(method), settings.residuals);
        let frame = Frame::new(
            expression.clone(),
            settings.transform.or(profile.transform),
            settings.values,
            residuals,
        )?;
        check_samples(&frame, &profile, frame.rows())?;
        let mut report = Report::new(profile.name, &frame.scaling);
        let (regulators, found) = select("regulators", settings.regulators.as_ref(), &frame)?;
        report.unmatched_regulators = report.note_loose(found);
        let (mut targets, found) = select("targets", settings.targets.as_ref(), &frame)?;
        report.unmatched_targets = report.note_loose(found);

        let weighing = Weighing {
            stated_default: settings.default_prior,
            method_default: S::default_prior(
                regulators.len(),
                settings.priors.is_some() && !settings.rank_only,
            ),
            rank_only: settings.rank_only,
        };
        let mut priors = MatchedPriors::new(regulators.clone(), weighing);
        if let Some(given) = &settings.priors {
            let found = priors.add(given, &expression.matcher(), |index| frame.number_of(index))?;
            report.unmatched_priors = report.note_loose(found);
        }
        let terms = S::terms(method, &frame, &regulators);
        let layout = Layout::new(frame, regulators, terms);

        let most = settings.top_candidates.map_or(usize::MAX, |top| top.saturating_add(1));
        let size = JobSize { targets: targets.len(), candidates: layout.terms.len().min(most) };
        let spare_bytes =
            memory::spare_bytes(settings, &layout, size, S::demand(method, &layout, size)?)?;
        let variables = Variables::new(&layout, control)?;
        check_samples(&layout.frame, &profile, variables.samples)?;
        let job = Job {
            layout: &layout,
            variables,
            priors: &priors,
            seed: settings.seed,
            spare_bytes,
            control,
        };
        let (solver, design) = S::prepare(method, job)?;
        if settings.top_candidates.is_none() {
            design.fill(control)?;
        }

        let frame = &layout.frame;
        let (varying, flat): (Vec<_>, Vec<_>) =
            (0..frame.genes.len()).partition(|&gene| design.varies(gene));
        report.constant_genes =
            frame.constant.iter().map(|&index| expression.genes()[index].clone()).collect();
        for gene in flat {
            if frame.rows_left_out(gene).is_empty() {
                report.constant_genes.push(frame.name(gene).into());
            } else if targets.binary_search(&gene).is_ok() {
                report.knocked_out.push(frame.name(gene).into());
            }
        }
        report.constant_genes.sort_unstable();
        targets.retain(|&gene| design.varies(gene));
        (report.observations, report.regulators, report.targets) =
            (design.samples, layout.regulators.len(), targets.len());
        Ok(Self {
            settings_hash: settings_hash(method, settings, &priors),
            data_hash: OnceLock::new(),
            top_candidates: settings.top_candidates,
            self_edges: settings.self_edges,
            min_probability: settings.min_probability,
            checkpoint: settings.checkpoint.clone(),
            solver: Box::new(solver),
            profile,
            layout,
            design,
            priors,
            varying,
            targets,
            report,
        })
    }

    /// The targets of the last round. One that learns has all genes, whichever were asked for.
    pub(super) fn targets_of(&self, last: bool) -> &[usize] {
        if last { &self.targets } else { &self.varying }
    }

    /// The units of a round, each with its number of targets.
    pub(super) fn units_of(&self, last: bool) -> impl Iterator<Item = (usize, usize)> {
        let units = self.targets_of(last).chunk_by(|a, b| a / GROUP == b / GROUP);
        units.map(|unit| (unit[0] / GROUP, unit.len()))
    }

    pub(super) fn targets_in(&self, unit: usize, last: bool) -> &[usize] {
        let all = self.targets_of(last);
        &all[all.partition_point(|gene| gene / GROUP < unit)
            ..all.partition_point(|gene| gene / GROUP <= unit)]
    }
}
