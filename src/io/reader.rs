//! Reading expression data: the options, and the choice of format.

use std::io::BufRead;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::error::{Fault, ReadError, Result};
use super::raw::Raw;
use super::report::ReadReport;
use super::table::Table;
use super::{long, source, tenx, wide};
use crate::expression::Expression;

/// Which way round a table is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Orientation {
    /// Each row is a gene.
    GenesInRows,
    /// Each column is a gene.
    GenesInColumns,
}

/// What to do about values that are missing, infinite or text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Missing {
    /// Stop, and say where the first one is.
    #[default]
    Error,
    /// Leave out each sample that has one.
    DropSamples,
    /// Leave out each gene that has one.
    DropGenes,
    /// Put in the mean of the gene's other values, and leave out genes that have none.
    Impute,
}

/// Reads expression data from a table, a 10x folder or an h5ad file.
///
/// ```
/// use bma::io::{ExpressionReader, Missing};
///
/// let table = ",s1,s2,s3,s4\nGAL4,1,2,NA,3\nGAL80,4,3,2,2\n";
/// let (expression, report) = ExpressionReader::new()
///     .expect_genes("regulators", ["GAL4"])
///     .missing(Missing::Impute)
///     .read_from(table.as_bytes())?;
/// assert_eq!(*expression.values(0), [1.0, 2.0, 2.0, 3.0]);
/// assert!(report.to_string().starts_with("4 samples × 2 genes; 1 of 1 regulators found"));
/// # Ok::<(), bma::io::ReadError>(())
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct ExpressionReader {
    pub(super) orientation: Option<Orientation>,
    pub(super) expected: Vec<(String, Vec<String>)>,
    pub(super) no_header: bool,
    pub(super) missing: Missing,
    pub(super) merge_duplicates: bool,
    pub(super) sample_sheet: Option<PathBuf>,
    pub(super) layer: Option<String>,
    pub(super) sheet: Option<String>,
    pub(super) normalize: bool,
}

impl ExpressionReader {
    /// A reader that works out the layout, and refuses missing values and duplicate genes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says which way round a table is. Without this the reader decides from evidence, and stops
    /// if there is none.
    pub fn orientation(mut self, orientation: impl Into<Option<Orientation>>) -> Self {
        self.orientation = orientation.into();
        self
    }

    /// Adds names that should be among the genes; `what` is a plural such as "regulators". They
    /// show which way round a table is, the report counts them, and it is an error if none is found.
    pub fn expect_genes(
        mut self,
        what: impl Into<String>,
        names: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.expected.push((what.into(), names.into_iter().map(Into::into).collect()));
        self
    }

    /// Takes the first row as data. Genes without names become G1, G2, …
    pub fn no_header(mut self, no_header: bool) -> Self {
        self.no_header = no_header;
        self
    }

    /// Sets what to do about missing values.
    pub fn missing(mut self, policy: Missing) -> Self {
        self.missing = policy;
        self
    }

    /// Merges genes of one name: by their mean, or by their sum if counts are being normalised.
    pub fn merge_duplicates(mut self, merge: bool) -> Self {
        self.merge_duplicates = merge;
        self
    }

    /// Takes series, time or pseudotime, knock-outs and covariates from a table with a row per
    /// sample.
    pub fn sample_sheet(mut self, path: impl Into<PathBuf>) -> Self {
        self.sample_sheet = Some(path.into());
        self
    }

    /// Chooses a layer of an h5ad file, or `raw`, instead of `X`.
    pub fn layer(mut self, name: impl Into<String>) -> Self {
        self.layer = Some(name.into());
        self
    }

    /// Chooses a sheet of an xlsx file instead of the first.
    pub fn sheet(mut self, name: impl Into<String>) -> Self {
        self.sheet = Some(name.into());
        self
    }

    /// Applies [`Expression::normalize`] to what is read.
    pub fn normalize(mut self, normalize: bool) -> Self {
        self.normalize = normalize;
        self
    }

    /// Reads a table, a 10x folder or its `.mtx` file, an `.h5ad` file, or `-` for standard input.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<(Expression, ReadReport), ReadError> {
        let path = path.as_ref();
        let raw = match super::extension(path).as_deref() {
            _ if tenx::is_named_by(path) => {
                self.refuse_options(false, "10x data").and_then(|()| tenx::read(path, self))
            }
            Some("h5ad") => self.refuse_options(true, "h5ad").and_then(|()| self.read_h5ad(path)),
            _ => return source::with_path(path, |input| self.read_from(input)),
        };
        raw.and_then(|raw| raw.finish(self)).map_err(|error| error.in_file(path))
    }

    /// Reads a table.
    pub fn read_from(
        &self,
        mut input: impl BufRead,
    ) -> Result<(Expression, ReadReport), ReadError> {
        if self.layer.is_some() {
            return Err(Fault::Inapplicable { option: "a layer", input: "a table" }.into());
        }
        let table = Table::read(&mut input, self.sheet.as_deref())?;
        let raw = match long::Columns::of(&table).filter(|_| !self.no_header) {
            Some(columns) => long::read(&table, &columns, self)?,
            None => wide::read(&table, self)?,
        };
        drop(table);
        raw.finish(self)
    }

    /// How many of these names are expected as genes.
    pub(super) fn count_expected(&self, names: &[String]) -> usize {
        let expected: rustc_hash::FxHashSet<_> = self.expected.iter().flat_map(|e| &e.1).collect();
        names.iter().filter(|name| expected.contains(name)).count()
    }

    fn refuse_options(&self, has_layers: bool, input: &'static str) -> Result<()> {
        let option = match self {
            Self { sheet: Some(_), .. } => "a sheet",
            Self { layer: Some(_), .. } if !has_layers => "a layer",
            _ => return Ok(()),
        };
        Err(Fault::Inapplicable { option, input }.into())
    }

    #[cfg(feature = "h5ad")]
    fn read_h5ad(&self, path: &Path) -> Result<Raw> {
        super::h5ad::read(path, self.layer.as_deref())
    }

    #[cfg(not(feature = "h5ad"))]
    fn read_h5ad(&self, _: &Path) -> Result<Raw> {
        Err(Fault::FeatureOff("h5ad").into())
    }
}

impl Expression {
    /// Reads a table, a 10x folder or an h5ad file. [`ExpressionReader`] has options, and reports
    /// what it read.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        Ok(ExpressionReader::new().read(path)?.0)
    }

    /// Reads a table.
    pub fn from_reader(input: impl BufRead) -> Result<Self, ReadError> {
        Ok(ExpressionReader::new().read_from(input)?.0)
    }
}
