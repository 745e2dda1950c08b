//! Reshaping steady-state data whose misfit points to hidden causes.

use bma_core::{Control, products};
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::design::algebra::{add_product, orthonormal_basis, principal_axes, product};
use crate::design::{Columns, InferError, Variables, check_cancelled};

/// The most factors that are shrunk.
const FACTORS: usize = 50;

/// The largest squared singular values and their vectors over the samples, by subspace iteration
/// (Halko et al. 2011). The last few are rough, but they are hardly shrunk.
fn leading_factors(
    genes: &Columns<'_>,
    control: Control<'_>,
) -> Result<(Vec<f64>, Mat<f64>), InferError> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut axes = Mat::from_fn(genes.len(), (FACTORS + 14).min(genes.len()), |_, _| {
        random.random_range(-1.0..1.0)
    });
    for _ in 0..3 {
        let mut next = Mat::zeros(axes.nrows(), axes.ncols());
        genes.for_each_block(control, |_, block| {
            add_product(
                next.as_mut(),
                block.transpose(),
                product(block, axes.as_ref()).as_ref(),
                1.0,
            );
        })?;
        axes = orthonormal_basis(next.as_ref());
    }
    let mut scores = Mat::zeros(genes.rows(), axes.ncols());
    genes.for_each_block(control, |first, block| {
        add_product(scores.subrows_mut(first, block.nrows()), block, axes.as_ref(), 1.0);
    })?;
    let (values, rotation) = principal_axes(scores.as_ref());
    let rotation =
        Mat::from_fn(rotation.nrows(), values.len(), |i, j| rotation[(i, j)] / values[j].sqrt());
    Ok((values, product(scores.as_ref(), rotation.as_ref())))
}

/// Shrinks each leading factor the more, the further it stands above the noise. Returns the share
/// of each candidate's variance that is left.
pub(super) fn shrink(
    variables: &mut Variables<'_>,
    strength: f64,
    control: Control<'_>,
) -> Result<Vec<f64>, InferError> {
    let genes = variables.responses();
    // Half the largest eigenvalue that independent genes would give (Marchenko-Pastur).
    let noise =
        0.5 * (1.0 + (genes.len() as f64 / variables.samples as f64).sqrt()).powi(2).max(5.0);
    let (values, mut basis) = leading_factors(genes, control)?;
    let left = |value: f64| 1.0 / (1.0 + strength * value / noise);
    // Relative to the first factor that is left alone, so that the shrinkage has no step.
    let untouched = values.get(FACTORS).map_or(1.0, |&value| left(value));
    let factors: Vec<f64> =
        values.iter().take(FACTORS).map(|&value| (left(value) / untouched).sqrt()).collect();
    basis.truncate(basis.nrows(), factors.len());
    variables.shrink(basis, factors, control)
}

/// A regulator's mRNA is a noisy measure of its activity, and the genes that follow it most closely
/// are others. Adds to each regulator the sum of the other genes, each times its correlation to the
/// fifth power. Does nothing to data that are streamed.
pub(super) fn blend_activity(
    variables: &mut Variables<'_>,
    regulators: &[usize],
    strength: f64,
    control: Control<'_>,
) -> Result<(), InferError> {
    const TILE: usize = 64;
    let (candidates, responses) = variables.candidates_apart();
    let (Some(candidates), Some(genes)) = (candidates.held_mut(), responses.held()) else {
        return Ok(());
    };
    let (mut tiles, mut rest) = (Vec::new(), candidates.as_mut());
    for own_genes in regulators.chunks(TILE) {
        let (tile, after) = rest.split_at_col_mut(own_genes.len());
        tiles.push((tile, own_genes));
        rest = after;
    }
    tiles.into_par_iter().try_for_each(|(mut tile, own_genes)| {
        check_cancelled(control)?;
        let mut weights = products(genes, tile.as_ref());
        for (column, &gene) in own_genes.iter().enumerate() {
            weights.col_as_slice_mut(column).iter_mut().for_each(|weight| *weight = weight.powi(5));
            weights[(gene, column)] = 0.0;
        }
        let mut activity = Mat::zeros(tile.nrows(), tile.ncols());
        matmul(activity.as_mut(), Accum::Replace, genes, weights.as_ref(), 1.0, Par::Seq);
        for (mut own, activity) in tile.as_mut().col_iter_mut().zip(activity.col_iter()) {
            // Followers that all correlate below about 0.4 count for little.
            let share = strength / (activity.norm_l2() + 0.4f64.powi(5));
            own.as_mut()
                .iter_mut()
                .zip(activity.iter())
                .for_each(|(own, more)| *own += share * more);
            let length = own.norm_l2().max(1e-100);
            own.iter_mut().for_each(|value| *value /= length);
        }
        Ok(())
    })
}
