//! The weighted sums over models that every engine produces.

use bma_core::{Likelihood, Residual, Shrinkage, Subset};

use crate::Problem;
use crate::models::Models;

/// The first two posterior moments of a coefficient in one model, as multiples of its
/// least-squares estimate `β` and of `V`, its entry in the inverse cross-products.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moments {
    pub(crate) shrinkage: Shrinkage,
    /// The second moment is `shrinkage.mean_square·β² + noise·V`.
    pub(crate) noise: f64,
}

impl Moments {
    #[inline]
    pub(crate) fn new(
        likelihood: &Likelihood,
        samples: f64,
        size: usize,
        unexplained: f64,
    ) -> Self {
        Self::of(likelihood.shrinkage(size, unexplained), samples, unexplained)
    }

    #[inline]
    pub(crate) fn of(shrinkage: Shrinkage, samples: f64, unexplained: f64) -> Self {
        let Shrinkage { mean, mean_square } = shrinkage;
        let noise =
            (mean - mean_square + mean_square * unexplained).max(0.0) * (samples - 3.0).recip();
        Self { shrinkage, noise }
    }
}

/// `total − part`, or 0 if that may be only rounding.
#[inline(always)]
pub(crate) fn rest_of(total: f64, part: f64) -> f64 {
    if total - part > 1e-11 * total { total - part } else { 0.0 }
}

/// Per variable, sums over the models that hold it.
#[derive(Clone, Debug)]
pub(crate) struct Sums {
    pub(crate) total: f64,
    pub(crate) inclusion: Vec<f64>,
    pub(crate) mean: Vec<f64>,
    pub(crate) square: Vec<f64>,
    /// The weight of the models without each variable, if the engine knows it better than
    /// `total − inclusion` does.
    pub(crate) exclusion: Option<Vec<f64>>,
    pub(crate) standard_error: Option<Vec<f64>>,
    /// The weight of each model size.
    pub(crate) sizes: Vec<f64>,
}

impl Sums {
    pub(crate) fn new(variables: usize) -> Self {
        Self {
            total: 0.0,
            inclusion: vec![0.0; variables],
            mean: vec![0.0; variables],
            square: vec![0.0; variables],
            exclusion: None,
            standard_error: None,
            sizes: Vec::new(),
        }
    }

    /// Refits the listed models, which is quickest when neighbours in the list begin alike.
    pub(crate) fn over(models: &Models, problem: &Problem<'_>, likelihood: &Likelihood) -> Self {
        let (mut sums, mut fit) = (Self::new(problem.size()), Subset::new(problem.least_squares));
        for entry in &models.entries {
            fit.set(models.variables(entry).iter().map(|&variable| variable as usize));
            let size = entry.scored.size;
            let moments = Moments::new(likelihood, problem.samples, size, fit.unexplained());
            sums.add_model(size, entry.weight);
            for (position, &variable) in fit.members().iter().enumerate() {
                sums.add_variable(variable, entry.weight, fit.member_residual(position), moments);
            }
        }
        sums
    }

    #[inline]
    pub(crate) fn add_model(&mut self, size: usize, weight: f64) {
        if self.sizes.len() <= size {
            self.sizes.resize(size + 1, 0.0);
        }
        self.sizes[size] += weight;
        self.total += weight;
    }

    /// Adds a model that holds `variable`, which the model's other variables leave as `residual`.
    #[inline]
    pub(crate) fn add_variable(
        &mut self,
        variable: usize,
        weight: f64,
        residual: Residual,
        Moments { shrinkage, noise }: Moments,
    ) {
        let inverse = 1.0 / residual.variance;
        let coefficient = residual.covariance * inverse;
        self.inclusion[variable] += weight;
        self.mean[variable] += weight * shrinkage.mean * coefficient;
        self.square[variable] +=
            weight * (shrinkage.mean_square * coefficient * coefficient + noise * inverse);
    }

    pub(crate) fn scale(&mut self, factor: f64) {
        self.total *= factor;
        for sums in [&mut self.inclusion, &mut self.mean, &mut self.square, &mut self.sizes]
            .into_iter()
            .chain(&mut self.exclusion)
        {
            sums.iter_mut().for_each(|sum| *sum *= factor);
        }
    }

    /// Adds `other`, whose variable `j` is this one's `rename(j)`.
    pub(crate) fn merge(&mut self, other: &Self, rename: impl Fn(usize) -> usize) {
        for (size, &weight) in other.sizes.iter().enumerate() {
            self.add_model(size, weight);
        }
        for theirs in 0..other.mean.len() {
            let ours = rename(theirs);
            self.inclusion[ours] += other.inclusion[theirs];
            self.mean[ours] += other.mean[theirs];
            self.square[ours] += other.square[theirs];
        }
    }
}
