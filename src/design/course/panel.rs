//! Some of the genes, evenly spread, by which a time course is judged.

use std::sync::Arc;

use bma_core::{Control, products};
use faer::linalg::solvers::Solve;
use faer::{Mat, Side};

use crate::design::algebra::product;
use crate::design::term::Variable;
use crate::design::{Columns, Frame, InferError};
use crate::expression::{Group, means_of, quantile};

/// The most genes, and the most values unless that leaves under 16 genes.
const GENES: usize = 256;
const VALUES: usize = 1 << 23;

/// Standardised genes, with the covariates regressed out, and a row per sample.
pub(super) struct Panel {
    pub(super) values: Mat<f64>,
    /// The samples, less one for each covariate.
    pub(super) samples: usize,
}

pub(super) fn mean_and_variance(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    (mean, values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count)
}

/// Takes each group's mean from its rows, and gives the means times the root of the groups' sizes.
pub(super) fn centre(values: &mut Mat<f64>, labels: &[usize]) -> Mat<f64> {
    let mut sizes = vec![0.0f64; labels.iter().max().map_or(0, |last| last + 1)];
    labels.iter().for_each(|&label| sizes[label] += 1.0);
    let mut between = Mat::zeros(sizes.len(), values.ncols());
    for column in 0..values.ncols() {
        let (values, means) = (values.col_as_slice_mut(column), between.col_as_slice_mut(column));
        values.iter().zip(labels).for_each(|(value, &at)| means[at] += value / sizes[at]);
        values.iter_mut().zip(labels).for_each(|(value, &at)| *value -= means[at]);
        means.iter_mut().zip(&sizes).for_each(|(mean, size)| *mean *= size.sqrt());
    }
    between
}

impl Panel {
    /// Takes the panel from a frame that has a row per sample.
    pub(super) fn new(frame: &Frame<'_>, control: Control<'_>) -> Result<Self, InferError> {
        let (frame, all) = (Arc::new(frame.clone()), frame.genes.len());
        let count = (VALUES / frame.rows()).clamp(16, GENES).min(all);
        let genes = (0..count).map(|at| Variable::Response(at * all / count));
        let mut genes = Columns::new(&frame, genes, true, control)?;
        let basis = Arc::new(frame.covariate_basis(control)?);
        let loadings = genes.loadings(Mat::as_ref(&basis), control)?;
        genes.shrink(&basis, &vec![0.0; basis.ncols()], loadings);
        let samples = frame.rows().saturating_sub(basis.ncols());
        Ok(Self { values: genes.held().map_or_else(Mat::new, |it| it.to_owned()), samples })
    }

    /// How much a typical gene varies between the groups once the other genes in the same samples have
    /// explained what they can, as a multiple of chance.
    pub(super) fn unexplained(&self, groups: &[Group]) -> f64 {
        let (rows, genes) = self.values.shape();
        let mut all = products(self.values.as_ref(), self.values.as_ref());
        (0..genes).for_each(|gene| all[(gene, gene)] += 1e-3 + 0.5 * genes as f64 / rows as f64);
        let Ok(factor) = all.llt(Side::Lower) else { return 1.0 };
        // Each column is in proportion to a gene's residual in its ridge regression on all others.
        let inverse = factor.solve(Mat::<f64>::identity(genes, genes));
        let left = product(self.values.as_ref(), inverse.as_ref());
        let share = |gene: usize| {
            let values = left.col_as_slice(gene);
            let means = means_of(groups, values).into_iter().zip(groups);
            let between: f64 = means.map(|(mean, group)| mean * mean * group.1.len() as f64).sum();
            let all = groups.iter().flat_map(|group| &group.1).map(|&at| values[at].powi(2));
            between / all.sum::<f64>().max(f64::MIN_POSITIVE)
        };
        quantile(&Vec::from_iter((0..genes).map(share)), 0.5) * rows as f64 / groups.len() as f64
    }
}
