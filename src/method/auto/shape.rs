//! From the misfit to the shape of the variables.

use bma_core::Control;

use super::{Auto, Part, factors, misfit};
use crate::design::{InferError, Layout, Variables};

/// The misfit at which the rules for ill-fitting data are half on.
const HALF_MISFIT: f64 = 0.001;

/// What was measured on the variables, and done to them.
#[derive(Debug)]
pub(super) struct Shaped {
    pub(super) misfit: f64,
    /// From 0 for data that a sparse network fits to 1 for data that it does not.
    pub(super) distrust: f64,
    /// The distrust of steady states, and the part of it that there are enough genes to act on.
    pub(super) confounding: f64,
    pub(super) strength: f64,
    /// The share of each regulator's variance that shrinking the factors left.
    pub(super) left: Vec<f64>,
    /// The most samples that each gene's data count for.
    pub(super) ceilings: Vec<f64>,
}

impl Auto {
    pub(super) fn strength_of(&self, part: Part, strength: f64) -> f64 {
        if self.has(part) { strength } else { 0.0 }
    }

    /// Measures the misfit, and reshapes the variables accordingly.
    pub(super) fn shape(
        &self,
        layout: &Layout<'_>,
        variables: &mut Variables<'_>,
        spare_bytes: usize,
        control: Control<'_>,
    ) -> Result<Shaped, InferError> {
        let misfit = misfit::measure(layout, variables, spare_bytes, control)?;
        let distrust = misfit.powi(2) / (misfit.powi(2) + HALF_MISFIT.powi(2));
        // In a time series the hidden inputs and each gene's own past take up what is shared.
        let confounding = if layout.frame.series.is_some() { 0.0 } else { distrust };
        // Among few genes the leading factors are the network itself.
        let strength = confounding * (layout.frame.genes.len() as f64 / 100.0).min(1.0).powi(2);
        let strength = if strength < 0.02 { 0.0 } else { strength };

        // 6/Σy⁴ is twice the samples for a normal gene, and six per non-zero sample for a sparse one.
        let fourth_powers = variables.responses().fourth_powers.iter();
        let ceiling =
            |sum: &f64| if self.has(Part::HeavyTails) { 6.0 / sum } else { f64::INFINITY };
        let ceilings = fourth_powers.map(ceiling).collect();
        let mut left = vec![1.0; layout.regulators.len()];
        if self.strength_of(Part::HiddenFactors, strength) > 0.0 {
            left = factors::shrink(variables, strength, control)?;
        }
        if self.strength_of(Part::Activity, strength) > 0.0 && !layout.is_streamed() {
            factors::blend_activity(variables, &layout.regulators, strength, control)?;
        }
        Ok(Shaped { misfit, distrust, confounding, strength, left, ceilings })
    }
}
