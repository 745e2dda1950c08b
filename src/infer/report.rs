//! What a run chose, left out or cut short.

use std::fmt;

use super::{Choices, Transform};
use crate::expression::examples;

/// What a run chose, left out or cut short. It prints as a few lines.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The method's name.
    pub method: &'static str,
    /// The samples, or the pairs of successive time points, less one per covariate.
    pub observations: usize,
    /// The number of candidate regulators.
    pub regulators: usize,
    /// The number of targets.
    pub targets: usize,
    /// What was done to the values.
    pub transform: Transform,
    /// The genes that were left out because they do not vary, or not beyond the covariates.
    pub constant_genes: Vec<String>,
    /// The listed regulators that the data lack.
    pub unmatched_regulators: Vec<String>,
    /// The listed targets that the data lack.
    pub unmatched_targets: Vec<String>,
    /// The genes of the priors that the data lack.
    pub unmatched_priors: Vec<String>,
    /// The targets whose window the cap on models narrowed.
    pub narrowed: Vec<String>,
    /// The targets whose search the time limit ended.
    pub timed_out: Vec<String>,
    /// The filter's highest estimated false-skip rate over the targets, if it was used.
    pub false_skip_rate: Option<f64>,
    /// The median over the targets of g, if the method has one.
    pub median_g: Option<f64>,
    /// What [`Auto`](super::Auto) chose.
    pub choices: Option<Choices>,
    /// The number of targets that were read back from a checkpoint.
    pub resumed_targets: usize,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { method, observations, regulators, targets, .. } = self;
        write!(
            f,
            "{method}: {regulators} regulators × {targets} targets, {observations} observations"
        )?;
        match self.transform {
            Transform::None => {}
            Transform::SquareRoot => write!(f, ", on square roots")?,
            Transform::Log => write!(f, ", on logarithms")?,
        }
        self.median_g.iter().try_for_each(|g| write!(f, ", median g {g:.1}"))?;
        self.choices.iter().try_for_each(|choices| write!(f, "\n{choices}"))?;
        let lists = [
            ("constant genes, left out", &self.constant_genes),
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
        Ok(())
    }
}
