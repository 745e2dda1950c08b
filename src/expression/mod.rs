//! Expression data in memory.

mod column;
mod error;
pub(crate) mod names;
mod prepare;
mod sparse;

use std::borrow::Cow;

use faer::MatRef;

use crate::network::GeneNumbers;
pub(crate) use column::Column;
pub use error::DataError;
pub(crate) use names::{examples, match_names};
use names::{first_repeat, index_of};
pub(crate) use sparse::SparseColumns;
pub use sparse::SparseParts;

const MAX_GENES: u64 = 5_000_000;
const MAX_SAMPLES: u64 = 100_000_000;
const MAX_CATEGORIES: usize = 500;

/// Expression values of named genes over samples. Every value is finite and every name unique.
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
#[derive(Clone, Debug, PartialEq)]
pub struct Expression {
    genes: Vec<String>,
    columns: Vec<Column>,
    sample_count: usize,
    sample_names: Option<Vec<String>>,
    time_points: Option<Vec<TimePoint>>,
    covariates: Vec<Covariate>,
    knockouts: Vec<Knockout>,
}

/// Where a sample stands in a time series. No two samples share a time point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimePoint {
    /// The series, numbered from 0.
    pub series: usize,
    /// The time, in any unit.
    pub time: f64,
}

impl TimePoint {
    pub(crate) fn first_repeat(points: &[Self]) -> Option<(usize, usize)> {
        // Adding zero turns −0 into 0.
        first_repeat(points.iter().map(|point| (point.series, (point.time + 0.0).to_bits())))
    }
}

/// A known influence on expression, such as a batch or a treatment, with one value per sample.
#[derive(Clone, Debug, PartialEq)]
pub struct Covariate {
    /// Its name.
    pub name: String,
    /// Its value in each sample.
    pub values: Vec<f64>,
}

/// A gene knocked out or down in a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Knockout {
    /// The gene's index.
    pub gene: usize,
    /// The sample's index.
    pub sample: usize,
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

    pub(crate) fn new(
        genes: Vec<String>,
        columns: Vec<Column>,
        sample_count: usize,
    ) -> Result<Self, DataError> {
        DataError::check_length("gene names", columns.len(), genes.len())?;
        check_shape(sample_count as u64, genes.len() as u64)?;
        if let Some(index) = genes.iter().position(String::is_empty) {
            return Err(DataError::Unnamed { index });
        }
        check_unique("gene", genes.iter())?;
        for (gene, column) in genes.iter().zip(&columns) {
            if let Column::Dense(values) = column {
                let what = format_args!("values of gene {gene:?}");
                DataError::check_length(what, sample_count, values.len())?;
            }
            check_finite(gene, column.entries())?;
        }
        Ok(Self {
            genes,
            columns,
            sample_count,
            sample_names: None,
            time_points: None,
            covariates: Vec::new(),
            knockouts: Vec::new(),
        })
    }

    /// Names the samples. Replicates may share a name.
    pub fn with_sample_names(
        mut self,
        names: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self, DataError> {
        let names = owned(names);
        DataError::check_length("sample names", self.sample_count, names.len())?;
        self.sample_names = Some(names);
        Ok(self)
    }

    /// Makes the data a time series, from each sample's time point. The samples may be in any
    /// order. The series are renumbered 0, 1, 2, … in the order of their numbers.
    pub fn with_time_points(mut self, mut points: Vec<TimePoint>) -> Result<Self, DataError> {
        DataError::check_length("time points", self.sample_count, points.len())?;
        check_finite("time", points.iter().map(|point| point.time).enumerate())?;
        if let Some((first, second)) = TimePoint::first_repeat(&points) {
            return Err(DataError::RepeatedTime { first, second, time: points[first].time });
        }
        let mut series: Vec<_> = points.iter().map(|point| point.series).collect();
        series.sort_unstable();
        series.dedup();
        for point in &mut points {
            point.series = series.partition_point(|&other| other < point.series);
        }
        self.time_points = Some(points);
        Ok(self)
    }

    /// Adds a numeric covariate, such as a dose.
    pub fn with_covariate(
        mut self,
        name: impl Into<String>,
        values: Vec<f64>,
    ) -> Result<Self, DataError> {
        let name = name.into();
        let what = format_args!("values of covariate {name:?}");
        DataError::check_length(what, self.sample_count, values.len())?;
        check_finite(&name, values.iter().copied().enumerate())?;
        self.covariates.push(Covariate { name, values });
        check_unique("covariate", self.covariates.iter().map(|covariate| &covariate.name))?;
        Ok(self)
    }

    /// Adds a covariate such as a batch, as a 0/1 covariate `name=category` for each category but
    /// the alphabetically first.
    pub fn with_categorical_covariate(
        mut self,
        name: &str,
        categories: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, DataError> {
        let mut numbering = GeneNumbers::default();
        let codes: Vec<_> =
            categories.into_iter().map(|c| numbering.get_or_add(c.as_ref())).collect();
        let what = format_args!("values of covariate {name:?}");
        DataError::check_length(what, self.sample_count, codes.len())?;
        let mut levels: Vec<_> = numbering.genes.iter().zip(0..).collect();
        if levels.len() > MAX_CATEGORIES {
            let (name, count) = (name.to_owned(), levels.len());
            return Err(DataError::TooManyCategories { name, count, limit: MAX_CATEGORIES });
        }
        levels.sort_unstable();
        for (category, level) in levels.into_iter().skip(1) {
            let indicator = codes.iter().map(|&code| f64::from(code == level)).collect();
            self = self.with_covariate(format!("{name}={category}"), indicator)?;
        }
        Ok(self)
    }

    /// Adds knock-outs or knock-downs, each a gene's name and a sample's index.
    pub fn with_knockouts(
        self,
        knockouts: impl IntoIterator<Item = (impl AsRef<str>, usize)>,
    ) -> Result<Self, DataError> {
        let index = index_of(&self.genes);
        let knockouts = knockouts.into_iter().map(|(name, sample)| {
            let unknown = || DataError::UnknownGene { name: name.as_ref().into() };
            Ok(Knockout { gene: *index.get(name.as_ref()).ok_or_else(unknown)?, sample })
        });
        let knockouts = knockouts.collect::<Result<_, _>>()?;
        self.with_indexed_knockouts(knockouts)
    }

    /// Adds knock-outs or knock-downs by index.
    fn with_indexed_knockouts(mut self, knockouts: Vec<Knockout>) -> Result<Self, DataError> {
        for &Knockout { gene, sample } in &knockouts {
            check_index("gene", gene, self.genes.len())?;
            check_index("sample", sample, self.sample_count)?;
        }
        self.knockouts.extend(knockouts);
        self.knockouts.sort_unstable();
        self.knockouts.dedup();
        Ok(self)
    }

    /// The genes' names.
    pub fn genes(&self) -> &[String] {
        &self.genes
    }

    /// The number of samples.
    pub fn sample_count(&self) -> usize {
        self.sample_count
    }

    /// The samples' names, if they have any.
    pub fn sample_names(&self) -> Option<&[String]> {
        self.sample_names.as_deref()
    }

    /// The values of the gene at this index, one per sample.
    ///
    /// # Panics
    /// If the index is not one of [`Self::genes`].
    pub fn values(&self, gene: usize) -> Cow<'_, [f64]> {
        self.columns[gene].to_dense(self.sample_count)
    }

    /// Each sample's time point, if the data are a time series.
    pub fn time_points(&self) -> Option<&[TimePoint]> {
        self.time_points.as_deref()
    }

    /// The known covariates.
    pub fn covariates(&self) -> &[Covariate] {
        &self.covariates
    }

    /// The known knock-outs and knock-downs.
    pub fn knockouts(&self) -> &[Knockout] {
        &self.knockouts
    }

    pub(crate) fn column(&self, gene: usize) -> &Column {
        &self.columns[gene]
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

fn check_finite(
    name: &str,
    mut entries: impl Iterator<Item = (usize, f64)>,
) -> Result<(), DataError> {
    entries.find(|(_, value)| !value.is_finite()).map_or(Ok(()), |(sample, value)| {
        Err(DataError::NotFinite { name: name.to_owned(), sample, value })
    })
}
