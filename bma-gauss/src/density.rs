//! The marginal density of a set of variables, in log space.

use bma_core::internal::require;
use std::f64::consts::PI;

use bma_core::{Cholesky, Scale, products};
use faer::{Mat, MatRef};

use crate::Error;
use crate::error::{check_data, check_entries, check_length, check_sample_size};

/// `ln det` of the submatrix for `set` of a matrix of this size.
fn log_determinant(
    size: usize,
    set: &[usize],
    entry: impl Fn(usize, usize) -> f64,
) -> Result<f64, Error> {
    let mut factor = Cholesky::new();
    for (position, &variable) in set.iter().enumerate() {
        if variable >= size || set[..position].contains(&variable) {
            return Err(Error::Variable(variable));
        }
        let column: Vec<f64> =
            set[..position].iter().map(|&other| entry(other, variable)).collect();
        factor.append(&column, entry(variable, variable))?;
    }
    Ok(factor.log_determinant())
}

/// The paper's simplified score of a set W of l variables, `−(l + M)/2 · ln det(I + M·R_W)`, from a
/// correlation matrix R and an effective sample size M.
pub fn simplified_log_density(
    correlation: MatRef<'_, f64>,
    sample_size: f64,
    set: &[usize],
) -> Result<f64, Error> {
    check_sample_size(sample_size)?;
    check_length("columns", correlation.ncols(), correlation.nrows())?;
    let entry = |i, j| f64::from(i == j) + sample_size * correlation[(i, j)];
    Ok(-(set.len() as f64 + sample_size) / 2.0 * log_determinant(correlation.nrows(), set, entry)?)
}

/// `ln[c(l, a) / c(l, a + M)] − M·l/2·ln 2π`: the Wishart's constants for l variables and a degrees
/// of freedom, before and after M samples.
pub(crate) fn log_constant(size: usize, freedom: f64, samples: f64) -> f64 {
    let gammas = (0..size).map(|i| {
        libm::lgamma((freedom + samples - i as f64) / 2.0)
            - libm::lgamma((freedom - i as f64) / 2.0)
    });
    gammas.sum::<f64>() - samples * size as f64 / 2.0 * PI.ln()
}

/// The normal-Wishart prior of N variables. Each `None` takes the BMALR paper's default.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hyperparameters {
    /// μ, the prior mean. By default the sample mean.
    pub mean: Option<Vec<f64>>,
    /// v > 0, the number of samples that the prior mean is worth. By default M.
    pub mean_weight: Option<f64>,
    /// α > N − 1, the degrees of freedom. By default N.
    pub degrees_of_freedom: Option<f64>,
    /// β, the symmetric positive definite scale matrix. By default the variances, on a diagonal.
    pub scale: Option<Mat<f64>>,
}

/// The full Gaussian-Wishart marginal density of any subset of the variables (Geiger & Heckerman
/// 1994). Markov-equivalent graphs get the same score under it. A set of l variables costs O(l³).
///
/// ```
/// use bma_gauss::{GaussianWishart, Hyperparameters, faer::mat};
///
/// let data = mat![[1.0, 2.1], [2.0, 3.9], [3.0, 6.2], [4.0, 7.9]];
/// let density = GaussianWishart::new(data.as_ref(), None, Hyperparameters::default())?;
/// assert!(density.log_score(1, &[0])? > density.log_score(1, &[])?);
/// # Ok::<(), bma_gauss::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct GaussianWishart {
    samples: f64,
    mean_weight: f64,
    /// α − N.
    spare_freedom: f64,
    prior_scale: Mat<f64>,
    posterior_scale: Mat<f64>,
}

impl GaussianWishart {
    /// From data with one variable per column. With an effective sample size M, the data count as
    /// M samples with the same mean and covariance.
    pub fn new(
        data: MatRef<'_, f64>,
        sample_size: Option<f64>,
        prior: Hyperparameters,
    ) -> Result<Self, Error> {
        check_data(data)?;
        let (rows, size) = (data.nrows() as f64, data.ncols());
        let samples = sample_size.unwrap_or(rows);
        check_sample_size(samples)?;
        let mut standardized = data.to_owned();
        let scales: Vec<Scale> =
            (0..size).map(|j| Scale::standardize(standardized.col_as_slice_mut(j))).collect();
        let correlation = products(standardized.as_ref(), standardized.as_ref());
        let covariance = |i: usize, j: usize| {
            correlation[(i, j)] * scales[i].length() * scales[j].length() / rows
        };

        let mean_weight = prior.mean_weight.unwrap_or(samples);
        let valid = mean_weight > 0.0 && mean_weight.is_finite();
        require(valid, "the prior mean's weight", "positive", mean_weight)?;
        let freedom = prior.degrees_of_freedom.unwrap_or(size as f64);
        let valid = freedom > size as f64 - 1.0 && freedom.is_finite();
        require(valid, "the degrees of freedom", "above the variables less 1", freedom)?;
        let mean = prior.mean.unwrap_or_else(|| scales.iter().map(Scale::mean).collect());
        check_length("prior means", mean.len(), size)?;
        check_entries(
            ("prior mean", "finite"),
            MatRef::from_row_major_slice(&mean, 1, size),
            |_, _, v| v.is_finite(),
        )?;
        let diagonal = |i, j| if i == j { covariance(i, i) } else { 0.0 };
        let prior_scale = prior.scale.unwrap_or_else(|| Mat::from_fn(size, size, diagonal));
        check_length("rows of the scale matrix", prior_scale.nrows(), size)?;
        check_length("columns of the scale matrix", prior_scale.ncols(), size)?;
        let range = ("scale matrix", "symmetric, and positive on the diagonal");
        check_entries(range, prior_scale.as_ref(), |i, j, value| {
            (value - prior_scale[(j, i)]).abs() <= 1e-9 * value.abs() && (i != j || value > 0.0)
        })?;

        let shift = |i: usize| scales[i].mean() - mean[i];
        let shift_weight = mean_weight * samples / (mean_weight + samples);
        let posterior_scale = Mat::from_fn(size, size, |i, j| {
            prior_scale[(i, j)] + samples * covariance(i, j) + shift_weight * shift(i) * shift(j)
        });
        let spare_freedom = freedom - size as f64;
        Ok(Self { samples, mean_weight, spare_freedom, prior_scale, posterior_scale })
    }

    /// The logarithm of the density of the data of these variables.
    pub fn log_density(&self, set: &[usize]) -> Result<f64, Error> {
        let Self { samples, mean_weight, .. } = *self;
        let (size, freedom) = (set.len() as f64, self.spare_freedom + set.len() as f64);
        let [before, after] = [&self.prior_scale, &self.posterior_scale]
            .map(|scale| log_determinant(scale.nrows(), set, |i, j| scale[(i, j)]));
        Ok(log_constant(set.len(), freedom, samples)
            + size / 2.0 * (mean_weight / (mean_weight + samples)).ln()
            + freedom / 2.0 * before?
            - (freedom + samples) / 2.0 * after?)
    }

    /// The logarithm of the density of `target` given `parents`. A graph's score is the sum of its
    /// variables'.
    pub fn log_score(&self, target: usize, parents: &[usize]) -> Result<f64, Error> {
        Ok(self.log_density(&[parents, &[target]].concat())? - self.log_density(parents)?)
    }
}
