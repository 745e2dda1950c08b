//! Settings and data, made ready to run.

use std::path::PathBuf;
use std::sync::OnceLock;

use bma_core::Control;
use rustc_hash::FxHashSet;

use super::fingerprint::{settings_hash, values_hash};
use super::{Inference, memory};
use crate::design::{Design, FEWEST_SAMPLES, Frame, GROUP, InferError, Layout, Roster, Variables};
use crate::expression::{DataError, ExpressionView};
use crate::method::{Job, JobSize, Profile, Report, Solver};
use crate::names::first_repeat;
use crate::priors::{Entry, MatchedPriors, Weighing};

/// An [`Inference`] prepared for its data.
///
/// The work comes in rounds, of which the last gives the edges, and each round in independent
/// units of up to 16 targets. Plans with equal [fingerprints](Self::fingerprint) give the same
/// [`Outcome`](super::Outcome) for a unit on any machine.
#[derive(Debug)]
pub struct Plan<'a> {
    pub(super) profile: Profile,
    pub(super) solver: Box<dyn Solver>,
    pub(super) roster: Roster,
    /// A layout and a design per view.
    pub(super) layouts: Vec<Layout<'a>>,
    pub(super) designs: Vec<Design<'a>>,
    pub(super) priors: MatchedPriors,
    pub(super) known: Option<Vec<Entry>>,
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

/// The rows of each view of one experiment.
fn frames<'a>(
    expression: &ExpressionView<'a>,
    profile: &Profile,
    settings: &Inference,
    control: Control<'_>,
) -> Result<Vec<Frame<'a>>, InferError> {
    let Inference { transform, values, replicates, residuals, .. } = *settings;
    let expression = match profile.weighs_evidence {
        true => expression.clone().without_idle_knockouts(),
        false => expression.clone(),
    };
    let frame = Frame::new(expression, transform.or(profile.transform), values)?;
    check_samples(&frame, frame.rows())?;
    let frames = match profile.weighs_evidence && !residuals {
        true => frame.by_time(replicates, control)?,
        false => vec![frame.into_published(replicates, residuals)?],
    };
    frames.iter().try_for_each(|frame| check_samples(frame, frame.rows()))?;
    Ok(frames)
}

/// The frames of all experiments, a list for each.
fn all_frames<'a>(
    experiments: &[ExpressionView<'a>],
    profile: &Profile,
    settings: &Inference,
    control: Control<'_>,
) -> Result<Vec<Vec<Frame<'a>>>, InferError> {
    match experiments {
        [] => return Err(DataError::Empty { what: "experiments" }.into()),
        [only] => return Ok(vec![frames(only, profile, settings, control)?]),
        _ if profile.weighs_evidence => {}
        _ => return Err(InferError::Conflict("several experiments need the default method")),
    }
    if let Some((first, second)) = first_repeat(experiments.iter().map(values_hash)) {
        return Err(InferError::SameExperiment { first: first + 1, second: second + 1 });
    }
    let of_one = |(at, expression)| {
        let mut all =
            frames(expression, profile, settings, control).map_err(|cause| match cause {
                InferError::Cancelled => cause,
                cause => InferError::Experiment { number: at + 1, cause: Box::new(cause) },
            })?;
        all.iter_mut().for_each(|frame| frame.experiment = at);
        Ok(all)
    };
    experiments.iter().enumerate().map(of_one).collect()
}

impl<'a> Plan<'a> {
    /// Prepares the method `S`, whichever one `settings` names.
    pub(crate) fn new<S: Solver + 'static>(
        method: &S::Settings,
        settings: &Inference,
        experiments: &[ExpressionView<'a>],
        control: Control<'_>,
    ) -> Result<Self, InferError> {
        let profile = S::profile(method);
        if settings.known.is_some() && !profile.weighs_evidence {
            return Err(InferError::Conflict("known edges need the default method"));
        }
        let frames = all_frames(experiments, &profile, settings, control)?;
        let firsts = Vec::from_iter(frames.iter().map(|all| &all[0]));
        let mut roster = Roster::new(&firsts, profile.weighs_evidence);
        let mut report = Report::new(profile.name, &firsts);
        let (known, found) =
            settings.known.as_ref().map(|it| roster.admit(it)).transpose()?.unzip();
        report.unmatched_known = found.map(|found| report.note_loose(found)).unwrap_or_default();
        let (mut regulators, found) = roster.select("regulators", settings.regulators.as_ref())?;
        report.unmatched_regulators = report.note_loose(found);
        regulators.extend(known.iter().flatten().map(|edge| edge.regulator as usize));
        regulators.sort_unstable();
        regulators.dedup();
        let (targets, found) = roster.select("targets", settings.targets.as_ref())?;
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
            let found = priors.add(given, &roster.matcher(), |place| roster.number_of(place))?;
            report.unmatched_priors = report.note_loose(found);
        }
        roster.regulators = regulators;
        let layout =
            |frame| Layout::new(frame, &roster, |frame, genes| S::terms(method, frame, genes));
        let layouts = Vec::from_iter(frames.into_iter().flatten().map(layout));

        let most = settings.top_candidates.map_or(usize::MAX, |top| top.saturating_add(1));
        let candidates = layouts.iter().map(|it| it.terms.len().min(most)).max().unwrap_or(0);
        let known_regulators =
            FxHashSet::from_iter(known.iter().flatten().map(|edge| edge.regulator)).len();
        let size = JobSize { targets: targets.len(), candidates, known_regulators };
        let demands = layouts.iter().map(|layout| S::demand(method, layout, size));
        let demands = demands.collect::<Result<Vec<_>, _>>()?;
        let spare_bytes = memory::spare_bytes(settings, &layouts, size, &demands)?;
        let variables = layouts.iter().map(|layout| {
            let variables = Variables::new(layout, control)?;
            check_samples(&layout.frame, variables.samples).map(|()| variables)
        });
        let job = Job {
            roster: &roster,
            layouts: &layouts,
            variables: variables.collect::<Result<_, _>>()?,
            priors: &priors,
            known: known.as_deref(),
            seed: settings.seed,
            spare_bytes,
            stores_own: profile.at_once == 1,
            control,
        };
        let (solver, mut designs) = S::prepare(method, job)?;
        if solver.learning_rounds() > 0 {
            designs[solver.main_view()].keep_products();
        }
        if settings.top_candidates.is_none() {
            designs.iter().try_for_each(|design| design.fill(control))?;
        }
        let mut plan = Self {
            settings_hash: settings_hash(method, settings, &priors, known.as_deref()),
            data_hash: OnceLock::new(),
            top_candidates: settings.top_candidates,
            self_edges: settings.self_edges,
            min_probability: settings.min_probability,
            checkpoint: settings.checkpoint.clone(),
            solver: Box::new(solver),
            varying: Vec::new(),
            profile,
            roster,
            layouts,
            designs,
            priors,
            known,
            targets,
            report,
        };
        plan.drop_constant_targets();
        Ok(plan)
    }

    /// The first view of each experiment.
    pub(super) fn first_views(&self) -> impl Iterator<Item = (&Layout<'a>, &Design<'a>)> + Clone {
        let experiment = |view: usize| self.layouts[view].frame.experiment;
        let firsts = (0..self.layouts.len())
            .filter(move |&it| it == 0 || experiment(it - 1) != experiment(it));
        firsts.map(|view| (&self.layouts[view], &self.designs[view]))
    }

    /// Keeps the targets that vary in some experiment, and reports the other genes.
    fn drop_constant_targets(&mut self) {
        let (roster, views) = (&self.roster, self.first_views());
        let (mut varying, mut constant, mut knocked_out) = (Vec::new(), Vec::new(), Vec::new());
        for gene in 0..roster.len() {
            let mut own = views
                .clone()
                .filter_map(|(layout, design)| Some((layout, design, layout.local(gene)?)));
            if own.clone().any(|(_, design, local)| design.varies(local)) {
                varying.push(gene);
            } else if own
                .clone()
                .any(|(layout, _, local)| !layout.frame.rows_left_out(local).is_empty())
            {
                let is_asked_for = self.targets.binary_search(&gene).is_ok();
                knocked_out.extend(is_asked_for.then(|| roster.name(gene).to_owned()));
            } else if own.next().is_some() {
                constant.push(roster.name(gene).to_owned());
            }
        }
        let unnumbered = (0..roster.all.len()).filter(|&place| roster.number_of(place).is_none());
        constant.extend(unnumbered.map(|place| roster.all[place].clone()));
        constant.sort_unstable();
        let observations = views.map(|(_, design)| design.samples).sum();
        self.targets.retain(|gene| varying.binary_search(gene).is_ok());
        let report = &mut self.report;
        (report.constant_genes, report.knocked_out, self.varying) =
            (constant, knocked_out, varying);
        (report.observations, report.regulators, report.targets) =
            (observations, self.roster.regulators.len(), self.targets.len());
    }

    /// A round's targets. A learning round has all genes that vary, whichever were asked for.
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
