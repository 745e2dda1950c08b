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
    /// One of each per view. All have the same genes and regulators.
    pub(super) layouts: Vec<Layout<'a>>,
    pub(super) designs: Vec<Design<'a>>,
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

fn check_samples(frame: &Frame<'_>, usable: usize) -> Result<(), InferError> {
    let rows = match frame.series {
        Some(_) => "pairs of successive time points within a series",
        None => "samples",
    };
    if usable < FEWEST_SAMPLES {
        Err(InferError::TooFewSamples { needed: FEWEST_SAMPLES, rows, found: frame.rows() })
    } else {
        Ok(())
    }
}

/// The rows of each view.
fn frames<'a>(
    expression: &ExpressionView<'a>,
    profile: &Profile,
    settings: &Inference,
    control: Control<'_>,
) -> Result<Vec<Frame<'a>>, InferError> {
    let Inference { transform, values, replicates, residuals, .. } = *settings;
    let frame = Frame::new(expression.clone(), transform.or(profile.transform), values)?;
    check_samples(&frame, frame.rows())?;
    let frames = match profile.weighs_time && !residuals {
        true => frame.by_time(replicates, control)?,
        false => vec![frame.as_published(replicates, residuals)?],
    };
    frames.iter().try_for_each(|frame| check_samples(frame, frame.rows()))?;
    Ok(frames)
}

impl<'a> Plan<'a> {
    /// Prepares the method `S`, whichever one `settings` names.
    pub(crate) fn new<S: Solver + 'static>(
        method: &S::Settings,
        settings: &Inference,
        expression: &ExpressionView<'a>,
        control: Control<'_>,
    ) -> Result<Self, InferError> {
        let profile = S::profile(method);
        let frames = frames(expression, &profile, settings, control)?;
        let frame = &frames[0];
        let mut report = Report::new(profile.name, frame);
        let (regulators, found) = select("regulators", settings.regulators.as_ref(), frame)?;
        report.unmatched_regulators = report.note_loose(found);
        let (mut targets, found) = select("targets", settings.targets.as_ref(), frame)?;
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
        let layout = |frame: Frame<'a>| {
            let terms = S::terms(method, &frame, &regulators);
            Layout::new(frame, regulators.clone(), terms)
        };
        let layouts = Vec::from_iter(frames.into_iter().map(layout));

        let most = settings.top_candidates.map_or(usize::MAX, |top| top.saturating_add(1));
        let candidates = layouts.iter().map(|it| it.terms.len().min(most)).max().unwrap_or(0);
        let size = JobSize { targets: targets.len(), candidates };
        let demands = layouts.iter().map(|layout| S::demand(method, layout, size));
        let demands = demands.collect::<Result<Vec<_>, _>>()?;
        let spare_bytes = memory::spare_bytes(settings, &layouts, size, &demands)?;
        let variables = layouts.iter().map(|layout| {
            let variables = Variables::new(layout, control)?;
            check_samples(&layout.frame, variables.samples).map(|()| variables)
        });
        let job = Job {
            layouts: &layouts,
            variables: variables.collect::<Result<_, _>>()?,
            priors: &priors,
            seed: settings.seed,
            spare_bytes,
            control,
        };
        let (solver, designs) = S::prepare(method, job)?;
        if settings.top_candidates.is_none() {
            designs.iter().try_for_each(|design| design.fill(control))?;
        }

        let (frame, design) = (&layouts[0].frame, &designs[0]);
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
            (design.samples, regulators.len(), targets.len());
        Ok(Self {
            settings_hash: settings_hash(method, settings, &priors),
            data_hash: OnceLock::new(),
            top_candidates: settings.top_candidates,
            self_edges: settings.self_edges,
            min_probability: settings.min_probability,
            checkpoint: settings.checkpoint.clone(),
            solver: Box::new(solver),
            profile,
            layouts,
            designs,
            priors,
            varying,
            targets,
            report,
        })
    }

    /// The first view's, for what all have in common.
    pub(super) fn layout(&self) -> &Layout<'a> {
        &self.layouts[0]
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
