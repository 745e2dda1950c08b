//! Shrinking hidden factors out of the variables, and estimating the effective sample size.

use bma_core::Control;

use super::survey::{Misfit, Survey};
use super::{Auto, Part, factors};
use crate::design::{InferError, Layout, Variables};

/// The misfit (see [`Misfit`]) at which shared factors are half taken to be hidden causes.
const HALF_MISFIT: f64 = 0.0005;
/// The coupling (see [`Misfit`]) at which the lagged model counts as half wrong.
const HALF_COUPLING: f64 = 0.07;
/// The number of genes at which statistics that assume most pairs to be unrelated get half weight.
pub(super) const HALF_GENES: f64 = 30.0;
/// The squared correlation that non-linearity and noise in the regulators leave at any sample size,
/// where genes explain much of each other's variance. Weaker signals leave less, unless the data
/// are normalised, which adds correlation of its own.
const MODEL_ERROR: f64 = 0.001;
/// Excess correlation beyond this lowers the effective sample size no further, so that overwhelming
/// evidence still counts.
const WORST_EXCESS: f64 = 0.025;

/// Goes smoothly from 0 to 1, and is a half at `half`.
pub(super) fn rise(x: f64, half: f64) -> f64 {
    x * x / (x * x + half * half)
}

/// What was measured on the variables, and done to them.
#[derive(Debug)]
pub(super) struct Shaped {
    pub(super) misfit: f64,
    /// How far genes move together within an interval, which earlier values cannot explain, from 0 to 1.
    pub(super) together: f64,
    /// From 0 if no more genes have a clear predictor than chance would give, to 1 if many have.
    pub(super) related: f64,
    /// From 0 if genes say nothing about each other, to 1 if they explain 40% of the variance.
    pub(super) signal: f64,
    /// How far the factors that genes share are taken to be unmeasured causes, from 0 to 1.
    pub(super) hidden: f64,
    /// The share of each term's variance that shrinking the factors left.
    pub(super) left: Vec<f64>,
    /// The effective sample size of a typical gene, and each gene's as a multiple of that.
    pub(super) samples: f64,
    pub(super) relative: Vec<f64>,
    /// The upper limit on each gene's effective sample size.
    pub(super) ceilings: Vec<f64>,
}

impl Auto {
    pub(super) fn strength_of(&self, part: Part, strength: f64) -> f64 {
        if self.has(part) { strength } else { 0.0 }
    }

    /// Shrinks the factors that are hidden causes, and then estimates the effective sample size.
    pub(super) fn shape(
        &self,
        layout: &Layout<'_>,
        variables: &mut Variables<'_>,
        control: Control<'_>,
    ) -> Result<Shaped, InferError> {
        let (genes, terms) = (layout.frame.genes.len(), layout.terms.len());
        let Misfit { misfit, coupling, explained, related } =
            Survey::new(layout, variables).misfit(control)?;
        let related = rise((related - 0.02).max(0.0), 0.08);
        let signal = (2.5 * explained).clamp(0.0, 1.0).sqrt();
        // Twice the samples for a normal gene, and six per non-zero sample for a sparse one.
        let most = if self.has(Part::HeavyTails) { 6.0 } else { f64::INFINITY };
        let ceilings = variables.responses().supports.iter().map(|it| most * it.max(0.5)).collect();
        let model_error =
            MODEL_ERROR * if layout.frame.scaling.is_normalized() { 1.0 } else { signal };
        let least_variance = 1.0 / variables.samples as f64 + model_error;
        let worth = |excess: f64| 1.0 / (least_variance + excess.min(WORST_EXCESS));
        // Among few genes the leading factors are the network itself, and most pairs are related.
        let many = rise(genes as f64, HALF_GENES);
        let together = rise(coupling, HALF_COUPLING);
        let is_lagged = layout.frame.series.is_some();
        let hidden = match layout.frame.course {
            _ if !is_lagged => rise(misfit, HALF_MISFIT) * many,
            // In means per time point the factors are the whole signal, so they must stay.
            Some(course) if course.is_pooled() => 0.0,
            _ => (together * many).powi(2),
        };
        // Where the lagged model fits, hidden inputs and each gene's own past take up what is shared.
        let shrinks = self.has(Part::HiddenFactors) && (!is_lagged || hidden > 0.02);
        let shrink = shrinks.then(|| factors::shrink(variables, hidden, control));
        let left = shrink.transpose()?.flatten().unwrap_or_else(|| vec![1.0; terms]);
        if is_lagged {
            let samples = 0.8 * worth(misfit * rise(misfit, MODEL_ERROR));
            let relative = vec![1.0; genes];
            return Ok(Shaped {
                misfit,
                together,
                related,
                signal,
                hidden,
                left,
                samples,
                relative,
                ceilings,
            });
        }
        let null = Survey::new(layout, variables).null(control)?;
        // Where a sparse network fits, most of the excess is that network's doing.
        let excess = null.excess * many * (0.1 + 0.9 * hidden);
        let samples = (0.55 + 0.2 * hidden) * worth(excess);
        let relative = null.crowding.iter().map(|crowding| crowding.powf(-many)).collect();
        Ok(Shaped { misfit, together, related, signal, hidden, left, samples, relative, ceilings })
    }
}
