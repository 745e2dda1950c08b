//! Settings and data, made ready to run.

use std::sync::Arc;

use bma_core::{Control, CrossProducts};
use rustc_hash::FxHashMap;

use super::auto::{Tuning, misfit_bytes};
use super::edge_priors::EdgePriors;
use super::{InferError, Inference, Method, Report, Transform, check_cancelled, memory};
use crate::Expression;
use crate::design::{Design, Frame, GROUP, Layout, SeriesRules, Variables};
use crate::expression::match_names;
use crate::network::Link;

/// An [`Inference`] prepared for one data set.
///
/// The work comes in rounds, of which the last gives the edges, and each round in independent
/// units of up to 16 targets. Plans made from the same settings and data, by one build on one
/// instruction set, give the same [`Outcome`](super::Outcome) for a unit on any machine.
#[derive(Debug)]
pub struct Plan<'a> {
    pub(super) settings: &'a Inference,
    pub(super) layout: Layout<'a>,
    pub(super) design: Design,
    pub(super) priors: EdgePriors,
    /// The genes asked for as targets that vary, ascending.
    pub(super) targets: Vec<usize>,
    /// What [`Auto`](super::Auto) has measured.
    pub(super) tuning: Option<Tuning>,
    /// The rows that each knocked-out gene's regression leaves out, and the variables to do it with.
    pub(super) knock_outs: Option<(FxHashMap<usize, Vec<usize>>, Variables<'a>)>,
    pub(super) spare_bytes: usize,
    pub(super) report: Report,
}

/// The listed genes among those that vary, ascending, and the names that the data lack.
fn select(
    what: &str,
    names: Option<&Vec<String>>,
    frame: &Frame<'_>,
) -> Result<(Vec<usize>, Vec<String>), InferError> {
    let all = 0..frame.genes.len();
    let Some(names) = names else { return Ok((all.collect(), Vec::new())) };
    let unmatched = match_names(what, names, frame.expression.genes())?.unmatched;
    let listed =
        |&gene: &usize| names.binary_search_by_key(&frame.name(gene), String::as_str).is_ok();
    Ok((all.filter(listed).collect(), unmatched))
}

fn knocked_out_rows(frame: &Frame<'_>) -> FxHashMap<usize, Vec<usize>> {
    let (mut rows, knockouts) =
        (FxHashMap::<usize, Vec<usize>>::default(), frame.expression.knockouts());
    if !knockouts.is_empty() {
        let row_of: FxHashMap<usize, usize> =
            (0..frame.rows()).map(|row| (frame.sample(row), row)).collect();
        let gene_of: FxHashMap<usize, usize> = frame.genes.iter().copied().zip(0..).collect();
        for knockout in knockouts {
            if let (Some(&gene), Some(&row)) =
                (gene_of.get(&knockout.gene), row_of.get(&knockout.sample))
            {
                rows.entry(gene).or_default().push(row);
            }
        }
    }
    rows
}

impl<'a> Plan<'a> {
    pub(super) fn new(
        settings: &'a Inference,
        expression: &'a Expression,
        control: Control<'_>,
    ) -> Result<Self, InferError> {
        let auto = if let Method::Auto(auto) = &settings.method { Some(auto) } else { None };
        let rules = auto.map_or_else(SeriesRules::default, |auto| auto.series_rules());
        let rules = if settings.residuals {
            SeriesRules { residuals: true, ..SeriesRules::default() }
        } else {
            rules
        };
        let transform =
            settings.transform.or(auto.map_or(Some(Transform::None), |auto| auto.transform()));
        let frame = Arc::new(Frame::new(expression, transform, rules)?);
        // The default method gives one place in each model to the gene's own past.
        let needed = 4 + usize::from(frame.series.is_some() && auto.is_some());
        let rows = if frame.series.is_some() {
            "pairs of successive time points within a series"
        } else {
            "samples"
        };
        let too_few = InferError::TooFewSamples { needed, rows, found: frame.rows() };
        if frame.rows() < needed {
            return Err(too_few);
        }
        let (regulators, unmatched_regulators) =
            select("regulators", settings.regulators.as_ref(), &frame)?;
        let (mut targets, unmatched_targets) =
            select("targets", settings.targets.as_ref(), &frame)?;
        let layout = Layout {
            private_past: frame.series.is_some() && regulators.len() < frame.genes.len(),
            hidden_inputs: auto.map(|auto| auto.hidden_inputs(&frame)).unwrap_or_default(),
            regulators,
            frame,
        };
        let (priors, unmatched_priors) = EdgePriors::new(settings.priors.as_ref(), &layout)?;
        let per_target = layout
            .candidate_count()
            .min(settings.top_candidates.map_or(usize::MAX, |top| top.saturating_add(1)));
        if let Method::Bmalr(bmalr) = &settings.method {
            bmalr.check(per_target, targets.len())?;
        }
        let spare_bytes = spare_bytes(settings, &layout, targets.len(), per_target)?;

        let mut variables = layout.variables(control)?;
        if variables.samples < needed {
            return Err(too_few);
        }
        let shaped = auto
            .map(|auto| auto.shape(&layout, &mut variables, spare_bytes, control))
            .transpose()?;
        let knocked_out = knocked_out_rows(&layout.frame);
        let knock_outs = (!knocked_out.is_empty()).then(|| (knocked_out, variables.clone()));
        let spare_bytes = if knock_outs.is_some() { spare_bytes / 2 } else { spare_bytes };
        let design = Design::new(variables, &layout, spare_bytes, control)?;
        if settings.top_candidates.is_none() {
            design.candidates.fill(|| control.is_cancelled());
        }
        check_cancelled(control)?;

        let frame = &layout.frame;
        let flat = (0..frame.genes.len())
            .filter(|&gene| !design.varies(gene))
            .map(|gene| frame.genes[gene]);
        let mut constant_genes: Vec<String> = frame
            .constant
            .iter()
            .copied()
            .chain(flat)
            .map(|gene| expression.genes()[gene].clone())
            .collect();
        constant_genes.sort_unstable();
        targets.retain(|&gene| design.varies(gene));
        let report = Report {
            method: settings.method.name(),
            observations: design.samples,
            regulators: layout.regulators.len(),
            targets: targets.len(),
            transform: frame.transform,
            constant_genes,
            unmatched_regulators,
            unmatched_targets,
            unmatched_priors,
            narrowed: Vec::new(),
            timed_out: Vec::new(),
            false_skip_rate: None,
            median_g: None,
            choices: None,
            resumed_targets: 0,
        };
        let tuning = shaped
            .zip(auto)
            .map(|(shaped, auto)| Tuning::new(auto, shaped, settings, &layout, &design, &priors));
        Ok(Self {
            settings,
            layout,
            design,
            priors,
            targets,
            tuning,
            knock_outs,
            spare_bytes,
            report,
        })
    }

    /// The targets of a round.
    pub(super) fn targets_of(&self, last: bool) -> Vec<usize> {
        let all = self.tuning.as_ref().is_some_and(|tuning| tuning.needs_all_targets(last));
        let genes = (0..self.layout.frame.genes.len()).filter(|&gene| self.design.varies(gene));
        if all { genes.collect() } else { self.targets.clone() }
    }

    /// The units of a round, each with its number of targets.
    pub(super) fn units_of(&self, last: bool) -> Vec<(usize, usize)> {
        let targets = self.targets_of(last);
        targets
            .chunk_by(|a, b| a / GROUP == b / GROUP)
            .map(|unit| (unit[0] / GROUP, unit.len()))
            .collect()
    }
}

fn spare_bytes(
    settings: &Inference,
    layout: &Layout<'_>,
    targets: usize,
    per_target: usize,
) -> Result<usize, InferError> {
    let candidates = layout.candidate_count();
    // The window leaves most edges at 0, and probabilities that sum to a few leave few above a cut.
    let edges_per_target = match settings.method {
        Method::FastBma(_) => per_target.min(16),
        _ => per_target.min(((0.3 / settings.min_probability) as usize).max(16)),
    };
    let per_thread = (64 * GROUP + 256) * candidates;
    let needed = memory::data_bytes(layout.frame.expression)
        + layout.least_bytes(matches!(settings.method, Method::Auto(_)) && !layout.is_streamed())
        + targets * edges_per_target * size_of::<Link>()
        + rayon::current_num_threads() * per_thread
        + if matches!(settings.method, Method::Auto(_)) { misfit_bytes(layout) } else { 0 };
    memory::spare_bytes(
        settings.memory_budget,
        needed,
        candidates * CrossProducts::row_bytes(candidates),
    )
}
