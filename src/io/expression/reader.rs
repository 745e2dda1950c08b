//! Reading expression data: the options, and the choice of format.

use std::io::BufRead;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Annotated;
use super::naming::Names;
use super::raw::Raw;
use super::sample_sheet::Sheet;
use super::{Note, ReadReport, gct, long, wide};
use crate::expression::{Expression, Values};
use crate::io::cells::tenx;
use crate::io::error::{Fault, ReadError, Result};
use crate::io::table::{Table, source};
use crate::io::{Orientation, Role, Schema, TableReader};
use crate::names::Matcher;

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

/// Reads expression data from a table, GCT, a 10x folder, or an h5ad, loom or 10x HDF5 file.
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
    pub(super) table: TableReader,
    pub(super) sample_sheet: Option<PathBuf>,
    pub(super) sheet_table: TableReader,
    pub(super) expected: Vec<(String, Vec<String>)>,
    pub(super) gene_names: Vec<(String, String)>,
    pub(super) aliases: Vec<(String, String)>,
    pub(super) keep_samples: Vec<String>,
    pub(super) drop_samples: Vec<String>,
    pub(super) missing: Missing,
    pub(super) merge_duplicates: bool,
    pub(super) layer: Option<String>,
    pub(super) normalize: bool,
    pub(super) values: Option<Values>,
}

/// Expression data whose [`Schema`] has been found, and that are yet to be cleaned and checked.
#[derive(Debug)]
pub struct ExpressionFile<'a> {
    pub(super) reader: &'a ExpressionReader,
    pub(super) path: Option<PathBuf>,
    pub(super) raw: Raw,
    pub(super) names: Names,
}

impl ExpressionFile<'_> {
    /// How the data are read.
    pub fn schema(&self) -> &Schema {
        &self.raw.schema
    }
}

/// What the other inputs say about the one that is being read.
pub(super) struct Evidence<'a> {
    pub(super) reader: &'a ExpressionReader,
    /// The genes of the user's lists; those and all other identifiers; and the sheet's cells.
    listed: Matcher<'a>,
    genes: Matcher<'a>,
    samples: Vec<Matcher<'a>>,
}

fn count_among(known: &Matcher<'_>, names: &[String]) -> usize {
    names.iter().filter_map(|name| known.find(name)).collect::<rustc_hash::FxHashSet<_>>().len()
}

impl Evidence<'_> {
    pub(super) fn listed_among(&self, names: &[String]) -> usize {
        count_among(&self.listed, names)
    }

    pub(super) fn genes_among(&self, names: &[String]) -> usize {
        count_among(&self.genes, names)
    }

    pub(super) fn samples_among(&self, names: &[String]) -> usize {
        self.samples.iter().map(|column| count_among(column, names)).max().unwrap_or(0)
    }
}

impl ExpressionReader {
    /// A reader that works out the layout, and refuses missing values and duplicate genes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the table's layout, roles and memory budget, in place of all that was set of them before.
    /// Roles also apply to a sample sheet, and to what a single-cell file says of its cells and genes.
    pub fn table(self, table: TableReader) -> Self {
        Self { table, ..self }
    }

    /// Sets the layout and roles of the sample sheet alone.
    pub fn sheet_table(self, sheet_table: TableReader) -> Self {
        Self { sheet_table, ..self }
    }

    /// Gives a column or a row its role, as in `role("day", Role::Time)`.
    pub fn role(self, name: impl Into<String>, role: Role) -> Self {
        Self { table: self.table.role(name, role), ..self }
    }

    /// Takes pairs of an ID and a symbol, in either order. The genes then go by their symbols, and
    /// are found by either.
    pub fn gene_names(self, gene_names: Vec<(String, String)>) -> Self {
        Self { gene_names, ..self }
    }

    /// Adds such pairs only to find genes by, as a [`GeneList`](crate::io::GeneList) may have them.
    pub fn aliases(mut self, pairs: impl IntoIterator<Item = (String, String)>) -> Self {
        self.aliases.extend(pairs);
        self
    }

    /// Keeps these samples although they are [odd](crate::ExpressionView::odd_samples).
    pub fn keep_samples(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { keep_samples: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Leaves these samples out. Samples without names go by their numbers from 1.
    pub fn drop_samples(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { drop_samples: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Says which way round a table is. Without this the reader decides from evidence, and stops
    /// if there is none.
    pub fn orientation(mut self, orientation: impl Into<Option<Orientation>>) -> Self {
        self.table.orientation = orientation.into();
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
        self.table.header = no_header.then_some(false);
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

    /// Chooses a layer of an h5ad or loom file, or `raw`, instead of `X`.
    pub fn layer(mut self, name: impl Into<String>) -> Self {
        self.layer = Some(name.into());
        self
    }

    /// Chooses a sheet of an xlsx file instead of the first.
    pub fn sheet(mut self, name: impl Into<String>) -> Self {
        self.table.sheet = Some(name.into());
        self
    }

    /// Says what the values are, in place of [finding that out](crate::ExpressionView::kind_of_values).
    pub fn values(self, values: Values) -> Self {
        Self { values: Some(values), ..self }
    }

    /// Applies [`Expression::normalize`] to what is read, unless that is logged already.
    pub fn normalize(mut self, normalize: bool) -> Self {
        self.normalize = normalize;
        self
    }

    /// Reads a file, a 10x folder or its `.mtx` file, or `-` for standard input.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<(Expression, ReadReport), ReadError> {
        self.open(path)?.read()
    }

    /// Reads a table.
    pub fn read_from(
        &self,
        mut input: impl BufRead,
    ) -> Result<(Expression, ReadReport), ReadError> {
        self.find_schema(|evidence| self.read_table(&mut input, evidence))?.read()
    }

    /// Does the first half of [`Self::read`], after which the schema can be seen.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<ExpressionFile<'_>, ReadError> {
        let path = path.as_ref();
        let is_hdf5 = ["h5ad", "h5", "hdf5", "loom", "h5mu", "h5seurat"]
            .iter()
            .any(|end| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(end)));
        let inapplicable = |option, input| Err(Fault::Inapplicable { option, input }.into());
        let file = self.find_schema(|evidence| match tenx::is_named_by(path) {
            false if !is_hdf5 => source::with_path(path, |input| self.read_table(input, evidence)),
            _ if self.table.sheet.is_some() => inapplicable("a sheet", "single-cell data"),
            true if self.layer.is_some() => inapplicable("a layer", "10x data"),
            true => tenx::read(path, &self.table),
            #[cfg(feature = "h5ad")]
            false => crate::io::cells::read_hdf5(path, self.layer.as_deref(), &self.table),
            #[cfg(not(feature = "h5ad"))]
            false => Err(Fault::FeatureOff("h5ad").into()),
        });
        Ok(ExpressionFile { path: Some(path.into()), ..file.map_err(|error| error.in_file(path))? })
    }

    /// As [`Self::open`], for a matrix in memory, which is not copied. Its annotations count as those of an
    /// h5ad file do, or as the columns of a table.
    pub fn open_annotated(&self, data: &Annotated) -> Result<ExpressionFile<'_>, ReadError> {
        self.find_schema(|evidence| match (&self.layer, &self.table.sheet) {
            (None, None) => data.raw(evidence),
            (layer, _) => {
                let option = if layer.is_some() { "a layer" } else { "a sheet" };
                Err(Fault::Inapplicable { option, input: "a matrix in memory" }.into())
            }
        })
    }

    fn read_table(&self, input: &mut dyn BufRead, evidence: &Evidence<'_>) -> Result<Raw> {
        if self.layer.is_some() {
            return Err(Fault::Inapplicable { option: "a layer", input: "a table" }.into());
        }
        let (start, text) = source::peek(source::text(input, &self.table)?, 1 << 16)?;
        if let Some(sizes) = gct::sizes(&start) {
            return gct::read(text, sizes, evidence);
        }
        let table = Table::new(text, &self.table)?;
        match long::columns(&table, &self.table) {
            Some(columns) => long::read(table, &self.table, columns),
            None => wide::read(table, evidence, None),
        }
    }

    fn find_schema(
        &self,
        read: impl FnOnce(&Evidence<'_>) -> Result<Raw>,
    ) -> Result<ExpressionFile<'_>> {
        let sheet = self.sample_sheet.as_ref().map(|path| Sheet::read(path, self)).transpose()?;
        let listed: Vec<String> = self.expected.iter().flat_map(|list| list.1.clone()).collect();
        let others = self
            .gene_names
            .iter()
            .chain(&self.aliases)
            .flat_map(|pair| [pair.0.clone(), pair.1.clone()]);
        let genes: Vec<String> = listed.iter().cloned().chain(others).collect();
        let cells = sheet
            .iter()
            .flat_map(|sheet| &sheet.fields)
            .filter(|field| !field.role.is_perturbation());
        let samples = cells.map(|field| Matcher::new(&field.cells, &[])).collect();
        let evidence = Evidence {
            reader: self,
            listed: Matcher::new(&listed, &[]),
            genes: Matcher::new(&genes, &[]),
            samples,
        };
        let mut raw = read(&evidence)?;
        let names = raw.name_genes(&evidence)?;
        sheet.into_iter().try_for_each(|sheet| sheet.merge_into(&mut raw))?;
        let fields = raw.genes.iter().chain(&raw.samples).map(|field| &field.name);
        let known: Vec<String> =
            fields.chain(raw.schema.parts.iter().map(|part| &part.name)).cloned().collect();
        if let Some(at) = self.table.stated(&known, true).1.iter().position(|found| !found) {
            // Samples without names go by their numbers, which are no help here.
            let named = Vec::from_iter(known.into_iter().filter(|it| it.parse::<usize>().is_err()));
            return Err(Fault::no_column(&self.table.roles[at].0, &named).into());
        }
        raw.settle_roles()?;
        for field in raw.genes.iter().chain(&raw.samples).filter(|field| field.kind != "header") {
            raw.schema.add(field.kind, 0, &field.name, field.role);
        }
        let unused = |fields: &[super::raw::Field]| -> Vec<String> {
            fields
                .iter()
                .filter(|it| it.role == Role::Unused && it.kind != "var")
                .map(|it| it.described())
                .collect()
        };
        let notes = [
            (unused(&raw.genes), Note::Ignored as fn(_) -> _),
            (unused(&raw.samples), Note::Unused),
        ];
        raw.notes.extend(
            notes
                .into_iter()
                .filter(|(names, _)| !names.is_empty())
                .map(|(names, note)| note(names)),
        );
        Ok(ExpressionFile { reader: self, path: None, raw, names })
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
