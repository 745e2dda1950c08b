//! Trends over time and baselines of series that are not regulation.

use bma_core::products;
use faer::{Mat, MatRef};

use super::panel::{Panel, centre};
use crate::design::algebra::{add_product, orthonormal_basis, product, standardized};

/// The most smooth curves that make up a trend, the most conditions with a trend each, and the most
/// series whose baselines are told apart.
const CURVES: usize = 12;
const CONDITIONS: usize = 8;
const BASELINES: usize = 256;

/// Cosines in the rank of time: some for each condition or, if those are many, for all together.
fn curves(times: &[f64], conditions: &[usize], samples: usize) -> Mat<f64> {
    let mut distinct = times.to_vec();
    distinct.sort_unstable_by(f64::total_cmp);
    distinct.dedup();
    let rank = |time: &f64| distinct.partition_point(|other| other < time) as f64;
    let angle = |time| std::f64::consts::PI * (rank(time) + 0.5) / distinct.len() as f64;
    let angles = Vec::from_iter(times.iter().map(angle));
    let all = conditions.iter().max().map_or(1, |last| last + 1);
    let apart = if all <= CONDITIONS.min(samples / 12) { all } else { 1 };
    let each = (distinct.len() - 1).min(samples / (6 * apart)).min(CURVES);
    // The first is constant.
    let each = if each > 0 { each + 1 } else { 0 };
    Mat::from_fn(times.len(), apart * each, |sample, curve| {
        let is_own = conditions[sample] % apart == curve / each;
        if is_own { libm::cos((curve % each) as f64 * angles[sample]) } else { 0.0 }
    })
}

impl Panel {
    /// The covariates for each condition's trend over time, and those for the baselines of the
    /// series. Either set is empty unless it carries much variance that is not regulation: genes
    /// that regulate each other stay correlated once both are removed. The arguments have an entry
    /// per sample.
    pub(super) fn drifts(
        &self,
        times: &[f64],
        conditions: &[usize],
        series: &[usize],
    ) -> [Vec<Vec<f64>>; 2] {
        let curves = curves(times, conditions, self.samples);
        let (mut within, mut centred) = (self.values.clone(), curves.clone());
        let baselines = centre(&mut within, series);
        centre(&mut centred, series);
        let basis = orthonormal_basis(centred.as_ref());
        let trend = product(basis.transpose(), within.as_ref());
        add_product(within.as_mut(), basis.as_ref(), trend.as_ref(), -1.0);
        let free = self.samples.saturating_sub(baselines.nrows() + basis.ncols());
        if free < 8 {
            return [Vec::new(), Vec::new()];
        }
        let noise = within.squared_norm_l2() / free as f64;
        let within = standardized(within);
        let within = products(within.as_ref(), within.as_ref());
        let is_drift = |between: &Mat<f64>, parameters: usize| {
            let explained = between.squared_norm_l2();
            let share = explained / self.values.squared_norm_l2();
            let stands_out = share > 0.1 && explained > 2.0 * parameters as f64 * noise;
            stands_out && !agree(between.as_ref(), within.as_ref(), free as f64, share)
        };
        let (mut trends, mut levels) = (Vec::new(), Vec::new());
        if is_drift(&trend, basis.ncols()) {
            trends.extend((0..curves.ncols()).map(|curve| curves.col_as_slice(curve).to_vec()));
        }
        // The baselines of short series add little to chance correlations, and are most of the
        // signal.
        let (count, total) = (baselines.nrows(), self.values.squared_norm_l2());
        let share = (baselines.squared_norm_l2() - (count - 1) as f64 * noise) / total;
        let inflates = share * share * self.samples as f64 > 2.5 * count as f64;
        if inflates && count <= BASELINES && is_drift(&baselines, baselines.nrows() - 1) {
            let indicator = |one| series.iter().map(|&label| f64::from(label == one)).collect();
            levels.extend((1..baselines.nrows()).map(indicator));
        }
        [trends, levels]
    }
}

/// Whether the pairs of genes that are correlated `between` groups are so `within` them too. The
/// agreement must beat chance, and a bar that rises with the `share` of the variance between
/// groups.
fn agree(between: MatRef<'_, f64>, within: MatRef<'_, f64>, samples: f64, share: f64) -> bool {
    let between = products(between, between);
    let pairs = (0..between.ncols()).flat_map(|a| (0..a).map(move |b| (b, a)));
    let [both, of_between, of_within] = pairs.fold([0.0; 3], |[both, x, y], pair| {
        let (between, within) = (between[pair], within[pair]);
        [both + between * within, x + between * between, y + within * within]
    });
    let least = f64::max(3.0 / samples.sqrt(), 0.4 * share * share * f64::sqrt(of_within));
    both > least * f64::sqrt(of_between)
}
