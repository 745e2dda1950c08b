//! Expression data in memory.

mod clean;
mod column;
mod error;
mod filter;
mod matrix;
mod normalize;
mod odd;
mod perturbations;
mod pool;
mod samples;
mod sparse;
mod storage;
mod time;
mod values;

use std::borrow::Cow;
use std::sync::Arc;

use faer::MatRef;

use crate::names::{Matcher, first_repeat};
pub use clean::Merge;
pub(crate) use column::{Column, Picks};
pub use error::DataError;
pub(crate) use filter::keep_at;
pub use matrix::{Matrix, Number, SparseIndex};
pub use odd::OddSample;
pub(crate) use odd::quantile;
pub use perturbations::{Change, Knockout, Perturbation};
pub(crate) use pool::means_of;
pub use samples::Covariate;
pub(crate) use sparse::SparseColumns;
pub use sparse::SparseParts;
use storage::Storage;
pub(crate) use time::{Group, Timing};
pub use time::{Replicates, TimePoint};
pub(crate) use values::Excerpt;
pub use values::Values;

const MAX_GENES: u64 = 5_000_000;
const MAX_SAMPLES: u64 = 100_000_000;

/// Expression values of named genes over samples. Every value is finite and every name unique.
/// It has the methods of [`ExpressionView`], which is the same type with a lifetime.
///
/// ```
/// use bma::Expression;
///
/// // Three samples of two genes.
/// let values = [1.0, 5.0, 2.0, 4.0, 3.0, 3.5];
/// let expression = Expression::from_row_major(["GAL4", "GAL80"], &values)?
///     .with_categorical_covariate("batch", ["a", "a", "b"])?
///     .with_knockouts([("GAL4", 0)])?;
/// assert_eq!(*expression.values(1), [5.0, 4.0, 3.5]);
/// # Ok::<(), bma::DataError>(())
/// ```
pub type Expression = ExpressionView<'static>;

/// Expression data whose values may be borrowed: see [`Expression::view`]. Clones share the values.
#[derive(Clone, Debug)]
pub struct ExpressionView<'a> {
    genes: Vec<String>,
    /// Other identifiers, each with its gene's index.
    aliases: Vec<(String, usize)>,
    storage: Storage<'a>,
    sample_count: usize,
    sample_names: Option<Vec<String>>,
    timing: Option<Timing>,
    covariates: Vec<Covariate>,
    perturbations: Vec<Perturbation>,
    /// The perturbations whose gene is measured.
    knockouts: Vec<Knockout>,
}

impl Expression {
    /// Takes one vector of values per gene.
    pub fn from_columns(
        genes: impl IntoIterator<Item = impl Into<String>>,
        columns: Vec<Vec<f64>>,
    ) -> Result<Self, DataError> {
        let sample_count = columns.first().map_or(0, Vec::len);
        Self::new(owned(genes), columns.into_iter().map(Column::Dense).collect(), sample_count)
    }

    /// Takes all genes' values in the first sample, then in the second, and so on.
    pub fn from_row_major(
        genes: impl IntoIterator<Item = impl Into<String>>,
        values: &[f64],
    ) -> Result<Self, DataError> {
        let genes = owned(genes);
        let (rows, columns) = shape_of(values, &genes)?;
        Self::from_matrix(genes, MatRef::from_row_major_slice(values, rows, columns))
    }

    /// Takes the first gene's values in all samples, then the second's, and so on.
    pub fn from_column_major(
        genes: impl IntoIterator<Item = impl Into<String>>,
        values: &[f64],
    ) -> Result<Self, DataError> {
        let genes = owned(genes);
        let (rows, columns) = shape_of(values, &genes)?;
        Self::from_matrix(genes, MatRef::from_column_major_slice(values, rows, columns))
    }

    /// Takes a matrix with a row per sample and a column per gene.
    pub fn from_matrix(
        genes: impl IntoIterator<Item = impl Into<String>>,
        matrix: MatRef<'_, f64>,
    ) -> Result<Self, DataError> {
        let columns = matrix.col_iter().map(|column| column.iter().copied().collect());
        Self::from_columns(genes, columns.collect())
    }

    /// Uses a matrix where it is, without a copy. It is an [`Expression`] if the matrix owns its
    /// arrays.
    pub fn view<'a>(
        genes: impl IntoIterator<Item = impl Into<String>>,
        matrix: Matrix<'a>,
    ) -> Result<ExpressionView<'a>, DataError> {
        Self::view_with_gaps(genes, matrix)?.checked()
    }

    /// As [`Self::view`], for data that may have missing values (NaN) and repeated names. Inference
    /// refuses them until they are cleaned, which copies the values only if there is anything to do.
    ///
    /// ```
    /// use bma::{Expression, Matrix, Merge};
    ///
    /// let matrix = Matrix::row_major((3, 2), [1.0, 3.0, f64::NAN, 4.0, 3.0, 5.0])?;
    /// let probes = Expression::view_with_gaps(["GAL4", "GAL4"], matrix)?;
    /// assert_eq!(*probes.impute()?.merge_duplicates(Merge::Mean).values(0), [2.0, 3.0, 4.0]);
    /// # Ok::<(), bma::DataError>(())
    /// ```
    pub fn view_with_gaps<'a>(
        genes: impl IntoIterator<Item = impl Into<String>>,
        matrix: Matrix<'a>,
    ) -> Result<ExpressionView<'a>, DataError> {
        let places = (0..matrix.counts.len()).collect();
        Self::view_columns(owned(genes), matrix, places)
    }

    /// As [`Self::view_with_gaps`], for some of the matrix's columns.
    pub(crate) fn view_columns(
        genes: Vec<String>,
        matrix: Matrix<'_>,
        places: Vec<usize>,
    ) -> Result<ExpressionView<'_>, DataError> {
        let (samples, can_seek) = (matrix.samples, matrix.can_seek);
        DataError::check_length("gene names", places.len(), genes.len())?;
        let storage = Storage::Viewed(matrix, places);
        let mut view = ExpressionView::assemble(genes, storage, samples)?;
        if !can_seek {
            view.columns_mut();
        }
        Ok(view)
    }

    pub(crate) fn new(
        genes: Vec<String>,
        columns: Vec<Column>,
        sample_count: usize,
    ) -> Result<Self, DataError> {
        Self::with_gaps(genes, columns, sample_count)?.checked()
    }

    pub(crate) fn with_gaps(
        genes: Vec<String>,
        columns: Vec<Column>,
        sample_count: usize,
    ) -> Result<Self, DataError> {
        DataError::check_length("gene names", columns.len(), genes.len())?;
        for (gene, column) in genes.iter().zip(&columns) {
            if let Column::Dense(values) = column {
                let what = format_args!("values of gene {gene:?}");
                DataError::check_length(what, sample_count, values.len())?;
            }
        }
        Self::assemble(
            genes,
            Storage::Owned(columns.into_iter().map(Arc::new).collect()),
            sample_count,
        )
    }
}

impl<'a> ExpressionView<'a> {
    fn assemble(
        genes: Vec<String>,
        storage: Storage<'a>,
        sample_count: usize,
    ) -> Result<Self, DataError> {
        check_shape(sample_count as u64, genes.len() as u64)?;
        if let Some(index) = genes.iter().position(String::is_empty) {
            return Err(DataError::Unnamed { index });
        }
        Ok(Self {
            genes,
            storage,
            sample_count,
            aliases: Vec::new(),
            sample_names: None,
            timing: None,
            covariates: Vec::new(),
            perturbations: Vec::new(),
            knockouts: Vec::new(),
        })
    }

    fn checked(self) -> Result<Self, DataError> {
        self.check().map(|()| self)
    }

    /// The genes' names.
    pub fn genes(&self) -> &[String] {
        &self.genes
    }

    /// Lets genes be found by another identifier, from pairs such as an ID and a symbol in either
    /// order. Lists of regulators, priors and knock-outs may then use either.
    #[must_use]
    pub fn with_aliases(self, pairs: &[(String, String)]) -> Self {
        let aliases =
            if pairs.is_empty() { Vec::new() } else { self.matcher().aliases_from(pairs) };
        self.with_indexed_aliases(aliases)
    }

    pub(crate) fn with_indexed_aliases(mut self, aliases: Vec<(String, usize)>) -> Self {
        self.aliases.extend(aliases);
        self
    }

    pub(crate) fn aliases(&self) -> &[(String, usize)] {
        &self.aliases
    }

    pub(crate) fn matcher(&self) -> Matcher<'_> {
        Matcher::new(&self.genes, &self.aliases)
    }

    /// The number of samples.
    pub fn sample_count(&self) -> usize {
        self.sample_count
    }

    /// The values of the gene at this index, one per sample.
    ///
    /// # Panics
    /// If the index is not one of [`Self::genes`].
    pub fn values(&self, gene: usize) -> Cow<'_, [f64]> {
        match &self.storage {
            Storage::Owned(columns) => columns[gene].to_dense(self.sample_count),
            Storage::Viewed(..) => {
                self.column(gene).to_dense(self.sample_count).into_owned().into()
            }
        }
    }
}

/// Equal data are equal however they are stored.
impl PartialEq for ExpressionView<'_> {
    fn eq(&self, other: &Self) -> bool {
        (&self.genes, &self.sample_names, &self.timing)
            == (&other.genes, &other.sample_names, &other.timing)
            && (&self.covariates, &self.perturbations) == (&other.covariates, &other.perturbations)
            && (0..self.genes.len()).all(|gene| self.values(gene) == other.values(gene))
    }
}

/// Refuses a shape that is empty or absurd, so call it before allocating for one.
pub(crate) fn check_shape(samples: u64, genes: u64) -> Result<(), DataError> {
    for (what, count, limit) in [("genes", genes, MAX_GENES), ("samples", samples, MAX_SAMPLES)] {
        if count == 0 {
            return Err(DataError::Empty { what });
        }
        if count > limit {
            return Err(DataError::TooLarge { what, count, limit });
        }
    }
    Ok(())
}

fn owned(names: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    names.into_iter().map(Into::into).collect()
}

fn shape_of(values: &[f64], genes: &[String]) -> Result<(usize, usize), DataError> {
    let rows = values.len().div_ceil(genes.len().max(1));
    check_shape(rows as u64, genes.len() as u64)?;
    DataError::check_length("values", rows * genes.len(), values.len())?;
    Ok((rows, genes.len()))
}

fn check_index(what: &'static str, index: usize, count: usize) -> Result<(), DataError> {
    if index < count { Ok(()) } else { Err(DataError::Index { what, index, count }) }
}

fn check_unique<'a>(
    what: &'static str,
    mut names: impl Iterator<Item = &'a String> + Clone,
) -> Result<(), DataError> {
    first_repeat(names.clone()).map_or(Ok(()), |(first, second)| {
        let name = names.nth(first).cloned().unwrap_or_default();
        Err(DataError::DuplicateName { what, name, first, second })
    })
}
