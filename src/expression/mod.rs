//! Expression data in memory.

mod column;

use std::borrow::Cow;

pub(crate) use column::Column;

/// Why values in memory do not make a valid data set.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum DataError {}

/// Expression values of named genes over samples. Every value is finite and every name unique.
#[derive(Clone, Debug, PartialEq)]
pub struct Expression {
    genes: Vec<String>,
    columns: Vec<Column>,
    sample_count: usize,
    time_points: Option<Vec<TimePoint>>,
    covariates: Vec<Covariate>,
    interventions: Vec<Intervention>,
}

/// Where a sample stands in a time series. No two samples share a time point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimePoint {
    /// The series, numbered from 0.
    pub series: usize,
    /// The time, in any unit.
    pub time: f64,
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
pub struct Intervention {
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
        Ok(Self {
            genes: genes.into_iter().map(Into::into).collect(),
            sample_count: columns.first().map_or(0, Vec::len),
            columns: columns.into_iter().map(Column::Dense).collect(),
            time_points: None,
            covariates: Vec::new(),
            interventions: Vec::new(),
        })
    }

    /// Makes the data a time series, from each sample's time point.
    pub fn with_time_points(mut self, points: Vec<TimePoint>) -> Result<Self, DataError> {
        self.time_points = Some(points);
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

    /// The values of the gene at this index, one per sample.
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
    pub fn interventions(&self) -> &[Intervention] {
        &self.interventions
    }

    pub(crate) fn column(&self, gene: usize) -> &Column {
        &self.columns[gene]
    }
}
