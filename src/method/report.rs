//! What a run chose, left out or cut short.

use std::fmt;
use std::path::PathBuf;

use super::Choices;
use crate::design::{Frame, Transform};
use crate::expression::Values;
use crate::names::{Found, examples};

/// What a run chose, left out or cut short. It prints as a few lines.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The method's name.
    pub method: &'static str,
    /// The samples, or the pairs of successive time points, less one per covariate.
    pub observations: usize,
    /// The time points that are the mean of several samples, under the papers' methods.
    pub averaged: usize,
    /// The number of candidate regulators.
    pub regulators: usize,
    /// The number of targets.
    pub targets: usize,
    /// What the values were taken to be, if that chose the transform. This field, `depth` and
    /// `transform` describe the first experiment.
    pub values: Option<Values>,
    /// Whether the samples' sequencing depth was regressed out.
    pub depth: bool,
    /// What was done to the values.
    pub transform: Transform,
    /// The genes that were left out because they do not vary, or not beyond the covariates.
    pub constant_genes: Vec<String>,
    /// The targets that got no regulators because too few samples, or no variation, are left
    /// without those in which they were knocked out.
    pub knocked_out: Vec<String>,
    /// The listed regulators that the data lack.
    pub unmatched_regulators: Vec<String>,
    /// The listed targets that the data lack.
    pub unmatched_targets: Vec<String>,
    /// The genes of the priors that the data lack.
    pub unmatched_priors: Vec<String>,
    /// The genes of the known edges that the data lack. As regulators they still take part.
    pub unmatched_known: Vec<String>,
    /// The lists in which some names were found other than exactly.
    pub loosely_matched: Vec<Found>,
    /// The targets whose window the cap on models narrowed.
    pub narrowed: Vec<String>,
    /// The targets whose search the time limit ended.
    pub timed_out: Vec<String>,
    /// The filter's highest estimated false-skip rate over the targets, if it was used.
    pub false_skip_rate: Option<f64>,
    /// The median over the targets of g, if the method has one.
    pub median_g: Option<f64>,
    /// What [`Auto`](crate::infer::Auto) chose.
    pub choices: Option<Choices>,
    /// How many of the network's edges have a probability of at least 0.5, and of at least 0.9.
    pub likely_edges: [usize; 2],
    /// The number of targets that were read back from a checkpoint.
    pub resumed_targets: usize,
    /// The logs in the checkpoint's folder that could not be resumed, so that this run started
    /// again.
    pub old_logs: Vec<OldLog>,
}

/// A checkpoint's log that cannot be resumed, and is left as it is. It prints as one line.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct OldLog {
    /// The log's file.
    pub path: PathBuf,
    /// Why it cannot be resumed.
    pub reason: String,
}

impl fmt::Display for OldLog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (path, reason) = (self.path.display(), &self.reason);
        write!(
            f,
            "cannot resume {path}, as {reason}; it is kept, and the run starts again beside it"
        )
    }
}

impl Report {
    /// Records how a list's names were matched, unless exactly, and returns the unmatched ones.
    pub(crate) fn note_loose(&mut self, found: Found) -> Vec<String> {
        self.loosely_matched.extend((!found.is_exact()).then(|| found.clone()));
        found.unmatched
    }

    pub(crate) fn new(method: &'static str, frames: &[&Frame<'_>]) -> Self {
        let scaling = &frames[0].scaling;
        Self {
            method,
            observations: 0,
            averaged: frames.iter().map(|frame| frame.averaged).sum(),
            regulators: 0,
            targets: 0,
            values: scaling.values,
            depth: scaling.depths.is_some(),
            transform: scaling.transform,
            constant_genes: Vec::new(),
            knocked_out: Vec::new(),
            unmatched_regulators: Vec::new(),
            unmatched_targets: Vec::new(),
            unmatched_priors: Vec::new(),
            unmatched_known: Vec::new(),
            loosely_matched: Vec::new(),
            narrowed: Vec::new(),
            timed_out: Vec::new(),
            false_skip_rate: None,
            median_g: None,
            choices: None,
            likely_edges: [0; 2],
            resumed_targets: 0,
            old_logs: Vec::new(),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { method, observations, regulators, targets, .. } = self;
        write!(
            f,
            "{method}: {regulators} regulators × {targets} targets, {observations} observations"
        )?;
        if self.choices.as_ref().is_none_or(|choices| choices.experiments.len() == 1) {
            self.values.iter().try_for_each(|values| write!(f, " of {values}"))?;
            match self.transform {
                Transform::None => {}
                Transform::SquareRoot => write!(f, ", on square roots")?,
                Transform::Log => write!(f, ", on logarithms")?,
                Transform::Log1p => write!(f, ", on ln(1 + x)")?,
            }
            if self.depth {
                write!(f, ", sequencing depth regressed out")?;
            }
        }
        let g = self.median_g.filter(|_| self.choices.is_none());
        g.iter().try_for_each(|g| write!(f, ", median g {g:.1}"))?;
        if self.averaged > 0 {
            write!(f, "\n{} time points have several samples: their mean was used", self.averaged)?;
        }
        let [likely, sure] = self.likely_edges;
        write!(f, "\n{likely} edges are more likely than not, {sure} of them at 0.9 or more")?;
        self.choices.iter().try_for_each(|choices| write!(f, "\n{choices}"))?;
        self.loosely_matched.iter().try_for_each(|found| write!(f, "\n{found}"))?;
        let lists = [
            ("constant genes, left out", &self.constant_genes),
            ("targets with too little left to explain beside their knock-outs", &self.knocked_out),
            ("regulators not in the data", &self.unmatched_regulators),
            ("targets not in the data", &self.unmatched_targets),
            ("genes of the priors not in the data", &self.unmatched_priors),
            ("targets whose window the cap on models narrowed", &self.narrowed),
            ("targets stopped by the time limit", &self.timed_out),
        ];
        for (what, names) in lists.into_iter().filter(|(_, names)| !names.is_empty()) {
            write!(f, "\n{what}: {} ({})", names.len(), examples(names).join(", "))?;
        }
        if let Some(rate) = self.false_skip_rate {
            write!(
                f,
                "\nthe filter skipped an estimated {:.3}% of models, at worst",
                100.0 * rate
            )?;
        }
        if self.resumed_targets > 0 {
            write!(f, "\nresumed {} targets from the checkpoint", self.resumed_targets)?;
        }
        self.old_logs.iter().try_for_each(|log| write!(f, "\n{log}"))
    }
}
