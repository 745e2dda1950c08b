//! Shrinking the factors (principal components) that many genes share.

use bma_core::{Control, StreamedProducts};
use faer::{Mat, MatRef};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::design::algebra::{orthonormal_basis, principal_axes, product};
use crate::design::{Columns, Factor, InferError, Variables};

/// The most factors that are shrunk.
const FACTORS: usize = 50;

/// Among very many rows, the factors are first sought in about this many.
const FIRST_ROWS: usize = 2048;

/// The leading factors. The last few are inexact, but are hardly shrunk.
struct Factors {
    /// The squared singular values, and their vectors over the samples.
    values: Vec<f64>,
    basis: Mat<f64>,
    /// `basisᵀ · genes`.
    loadings: Mat<f64>,
}

/// `genes · axes`, and the products of that with the genes.
fn scores(
    genes: &Columns<'_>,
    axes: &Mat<f64>,
    control: Control<'_>,
) -> Result<[Mat<f64>; 2], InferError> {
    let (mut scores, factor) = (Mat::zeros(genes.rows(), axes.ncols()), Factor::new(axes.as_ref()));
    let mut sums = StreamedProducts::new(axes.ncols(), genes.len());
    genes.blocks().for_each(control, |first, block| {
        let own = block.times(&factor);
        block.add_products(own.as_ref(), &mut sums);
        scores.subrows_mut(first, block.rows()).copy_from(own);
    })?;
    Ok([scores, sums.to_matrix()])
}

/// By subspace iteration (Halko et al. 2011).
fn leading_factors(genes: &Columns<'_>, control: Control<'_>) -> Result<Factors, InferError> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut axes = Mat::from_fn(genes.len(), (FACTORS + 14).min(genes.len()), |_, _| {
        random.random_range(-1.0..1.0)
    });
    let stride = genes.rows().div_ceil(FIRST_ROWS);
    let few = (stride > 16).then(|| genes.thinned_copy(stride));
    for genes in [few.as_ref(), few.as_ref(), None].map(|few| few.unwrap_or(genes)) {
        axes = orthonormal_basis(scores(genes, &axes, control)?[1].transpose());
    }
    drop(few);
    let [scores, products] = scores(genes, &axes, control)?;
    let (values, rotation) = principal_axes(scores.as_ref());
    let rotation =
        Mat::from_fn(rotation.nrows(), values.len(), |i, j| rotation[(i, j)] / values[j].sqrt());
    let loadings = product(rotation.transpose(), products.as_ref());
    Ok(Factors { values, basis: product(scores.as_ref(), rotation.as_ref()), loadings })
}

/// The largest eigenvalue that independent genes would give (Marchenko-Pastur).
fn noise_level(genes: usize, samples: usize) -> f64 {
    (1.0 + (genes as f64 / samples as f64).sqrt()).powi(2).max(5.0)
}

/// What to scale each factor of `basis` by, given the share of its variance that is to be `left`. Those
/// that are left alone are taken out of `basis`.
fn scales(basis: &mut Mat<f64>, left: impl Fn(usize) -> f64) -> Vec<f64> {
    // Relative to the first factor that is left alone, so that the shrinkage has no jump.
    let untouched = if basis.ncols() > FACTORS { left(FACTORS) } else { 1.0 };
    let scale = |factor: usize| (left(factor) / untouched).sqrt().min(1.0);
    let mut factors: Vec<f64> = (0..basis.ncols().min(FACTORS)).map(scale).collect();
    factors.truncate(factors.iter().rposition(|&factor| factor < 0.999).map_or(0, |last| last + 1));
    basis.truncate(basis.nrows(), factors.len());
    factors
}

/// Evens out the leading factors, whatever their cause, so that what few genes share counts too.
pub(super) fn level(genes: &mut Columns<'_>, control: Control<'_>) -> Result<(), InferError> {
    let noise = noise_level(genes.len(), genes.rows());
    let Factors { values, mut basis, loadings } = leading_factors(genes, control)?;
    let factors = scales(&mut basis, |factor| 1.0 / (1.0 + 3.0 * values[factor] / noise));
    genes.shrink(&basis.into(), &factors, loadings);
    Ok(())
}

/// The share of each factor that measured genes drive. A driver lies far closer to the factors than
/// the genes that only follow them, and there are no more drivers than factors.
fn measured_shares(loadings: MatRef<'_, f64>) -> Vec<f64> {
    let unexplained = |gene: usize| (1.0 - loadings.col(gene).squared_norm_l2()).max(0.0);
    let mut genes = Vec::from_iter((0..loadings.ncols()).map(|gene| (unexplained(gene), gene)));
    genes.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let follower = genes.get(loadings.nrows()).map_or(0.0, |gene| gene.0);
    genes.retain(|gene| gene.0 < 0.4 * follower);
    let share = |factor| genes.iter().map(|gene| loadings[(factor, gene.1)].powi(2)).sum::<f64>();
    (0..loadings.nrows()).map(|factor| share(factor).min(1.0)).collect()
}

/// Shrinks each leading factor, more so the further it stands above the noise and the higher
/// `hidden` is. A factor far above the noise that no measured gene drives, such as a batch, is
/// shrunk in any case. Returns the share of each term's variance that is left, if any was shrunk.
pub(super) fn shrink(
    variables: &mut Variables<'_>,
    hidden: f64,
    control: Control<'_>,
) -> Result<Option<Vec<f64>>, InferError> {
    let genes = variables.responses();
    let noise = noise_level(genes.len(), variables.samples);
    let Factors { values, mut basis, loadings } = leading_factors(genes, control)?;
    let tower = 2.0 * noise;
    let mut measured = Vec::new();
    if values.first().is_some_and(|&value| value > tower) {
        measured = measured_shares(loadings.subrows(0, values.partition_point(|&it| it > noise)));
    }
    let left = |factor: usize| {
        let unmeasured = (1.0 - measured.get(factor).unwrap_or(&0.0)) * (1.0 - hidden);
        let of_tower = (tower / values[factor]).powf(2.0 * unmeasured);
        of_tower.min(1.0 / (1.0 + 2.0 * hidden * values[factor] / noise))
    };
    let factors = scales(&mut basis, left);
    (!factors.is_empty()).then(|| variables.shrink((basis, loadings), factors, control)).transpose()
}
