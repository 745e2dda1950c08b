//! The options for reading expression data.

use std::path::{Path, PathBuf};

use bma::io::{ExpressionReader, Fault, GeneList, Note, Orientation, ReadReport, Role, Schema};
use bma::{Expression, Values};
use clap::ValueEnum;

use crate::reading::{OnMissing, Reading};
use crate::{Result, host, remedy, watch};

#[derive(Clone, Copy, ValueEnum)]
enum Genes {
    Rows,
    Columns,
}

#[derive(Clone, Copy, ValueEnum)]
enum ValuesName {
    Counts,
    Linear,
    Log,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading")]
pub(crate) struct Input {
    /// A table (tab, comma, semicolon or space separated; gzip; xlsx), GCT, 10x, h5ad or loom;
    /// several are experiments that give one network
    #[arg(help_heading = "Arguments", value_name = "FILE", required = true)]
    pub(crate) files: Vec<PathBuf>,
    /// Where the genes are, if the file holds no evidence
    #[arg(long, value_enum, ignore_case = true)]
    genes: Option<Genes>,
    /// The table has no header
    #[arg(long)]
    no_header: bool,
    /// What to do about values that are missing, infinite or text
    #[arg(long, value_enum, default_value = "error")]
    missing: OnMissing,
    /// Merge genes with the same name
    #[arg(long)]
    merge_duplicates: bool,
    /// A sample sheet: series, time or pseudotime, knock-outs and covariates; one for all experiments,
    /// or once for each in turn, with `none` where there is none
    #[arg(long, value_name = "FILE")]
    samples: Vec<PathBuf>,
    /// The column of times, in the table, the sample sheet or the cells' annotations
    #[arg(long, value_name = "COLUMN")]
    time: Option<String>,
    /// The columns that tell time series apart
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    series: Vec<String>,
    /// The column of pseudotime, or one for each lineage
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    pseudotime: Vec<String>,
    /// The column that names the genes that were knocked out or down
    #[arg(long, value_name = "COLUMN")]
    perturbed: Option<String>,
    /// The column that names the genes that were over-expressed
    #[arg(long, value_name = "COLUMN")]
    overexpressed: Option<String>,
    /// The columns to regress out, beyond batch, plate and lane
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    covariates: Vec<String>,
    /// The columns to pass over
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    unused: Vec<String>,
    /// A table with each gene's ID and symbol, or the input's own column of names
    #[arg(long, value_name = "FILE|COLUMN")]
    gene_names: Option<PathBuf>,
    /// Keep these samples, although they are nothing like the others
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    keep_samples: Vec<String>,
    /// Leave these samples out
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    drop_samples: Vec<String>,
    /// The layer of an h5ad or loom file
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    /// The sheet of an xlsx workbook
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// What the values are [default: found from their distribution]
    #[arg(long, value_enum)]
    values: Option<ValuesName>,
    /// Scale counts to a common library size and take log1p, unless they are logged already
    #[arg(long)]
    normalize: bool,
    /// Keep only the genes that are not zero in at least this many samples
    #[arg(long, value_name = "N")]
    min_detected: Option<usize>,
    /// Keep only this many of the most variable genes, and the listed regulators and targets
    #[arg(long, value_name = "N")]
    most_variable: Option<usize>,
}

/// What the other options name. Their genes are evidence of where the genes are.
#[derive(Default)]
pub(crate) struct Expected<'a> {
    pub(crate) regulators: Option<&'a GeneList>,
    pub(crate) targets: Option<&'a GeneList>,
    pub(crate) priors: &'a [String],
    pub(crate) network: &'a [String],
    /// The columns that group the samples.
    pub(crate) groups: &'a [String],
}

impl Input {
    pub(crate) fn values(&self) -> Option<Values> {
        self.values.map(|name| match name {
            ValuesName::Counts => Values::Counts,
            ValuesName::Linear => Values::Linear,
            ValuesName::Log => Values::Log,
        })
    }

    /// `absent` are the named columns that this experiment lacks.
    fn reader(
        &self,
        reading: &Reading,
        expected: &Expected<'_>,
        absent: &[String],
    ) -> Result<ExpressionReader> {
        let mut table = reading.table("")?;
        table.header = self.no_header.then_some(false).or(table.header);
        table.sheet = self.sheet.clone().or(table.sheet);
        table.orientation = match self.genes {
            Some(Genes::Rows) => Some(Orientation::GenesInRows),
            Some(Genes::Columns) => Some(Orientation::GenesInColumns),
            None => table.orientation,
        };
        let (names_file, names_column) = match self.gene_names.as_deref() {
            Some(path) if path.exists() || path.components().count() > 1 => (Some(path), None),
            other => (None, other.map(|name| name.display().to_string())),
        };
        for (names, role) in [
            (self.time.as_slice(), Role::Time),
            (&self.series, Role::Series),
            (&self.pseudotime, Role::Pseudotime),
            (self.perturbed.as_slice(), Role::Perturbed),
            (self.overexpressed.as_slice(), Role::Overexpressed),
            (&self.covariates, Role::Covariate),
            (&self.unused, Role::Unused),
            (expected.groups, Role::Group),
            (names_column.as_slice(), Role::GeneNames),
        ] {
            table.roles.extend(names.iter().map(|name| (name.clone(), role)));
        }
        table.roles.retain(|role| !absent.contains(&role.0));
        let gene_names = reading.genes("gene-names", names_file)?;
        let mut reader = ExpressionReader::new()
            .table(table)
            .sheet_table(reading.table("samples")?)
            .gene_names(gene_names.map(|list| list.aliases).unwrap_or_default())
            .keep_samples(&self.keep_samples)
            .drop_samples(&self.drop_samples)
            .missing(self.missing.into())
            .merge_duplicates(self.merge_duplicates)
            .normalize(self.normalize);
        reader = self.values().into_iter().fold(reader, ExpressionReader::values);
        reader = self.layer.iter().fold(reader, ExpressionReader::layer);
        for (what, list) in [("regulators", expected.regulators), ("targets", expected.targets)] {
            if let Some(list) = list {
                reader = reader.expect_genes(what, &list.names).aliases(list.aliases.clone());
            }
        }
        let lists =
            [("genes of the priors", expected.priors), ("genes of the network", expected.network)];
        for (what, names) in lists.into_iter().filter(|list| !list.1.is_empty()) {
            reader = reader.expect_genes(what, names);
        }
        Ok(reader)
    }

    /// Reads each experiment, after showing how. A column that an option names must be in one of them.
    pub(crate) fn read(
        &self,
        reading: &Reading,
        expected: &Expected<'_>,
        show: impl Fn(&Schema) -> Result,
    ) -> Result<Vec<(Expression, ReadReport)>> {
        if self.samples.len() > 1 && self.samples.len() != self.files.len() {
            return Err("give --samples once, or once for each file".into());
        }
        let (mut all, mut nowhere) = (Vec::new(), None::<Vec<String>>);
        for (at, path) in self.files.iter().enumerate() {
            let sheet = self.samples.get(at).or(self.samples.first()).map(PathBuf::as_path);
            let sheet = sheet.filter(|&sheet| self.files.len() == 1 || sheet != Path::new("none"));
            let mut absent = Vec::new();
            all.push(self.read_one((path, sheet), (reading, expected), &mut absent, &show)?);
            absent.retain(|name| nowhere.as_ref().is_none_or(|all| all.contains(name)));
            nowhere = Some(absent);
        }
        match nowhere.unwrap_or_default().first() {
            Some(name) => Err(format!("no experiment has a column {name:?}").into()),
            None => Ok(all),
        }
    }

    fn read_one(
        &self,
        (path, sheet): (&Path, Option<&Path>),
        (reading, expected): (&Reading, &Expected<'_>),
        absent: &mut Vec<String>,
        show: &dyn Fn(&Schema) -> Result,
    ) -> Result<(Expression, ReadReport)> {
        let explain = |error: bma::io::ReadError| {
            let is_sheet = sheet.is_some() && error.file.as_deref() == sheet;
            remedy::for_table(&error, if is_sheet { "samples" } else { "" })
        };
        let reader = self.reader(reading, expected, absent)?;
        let reader = sheet.into_iter().fold(reader, ExpressionReader::sample_sheet);
        let host = host::current();
        let in_memory = host.as_ref().and_then(|host| host.data(path));
        let file = match in_memory.map_or_else(|| reader.open(path), |it| reader.open_annotated(it))
        {
            Err(error) => match &*error.fault {
                Fault::NotFound { what: "column", name, .. }
                    if self.files.len() > 1 && !absent.contains(name) =>
                {
                    absent.push(name.clone());
                    return self.read_one((path, sheet), (reading, expected), absent, show);
                }
                _ => return Err(explain(error)),
            },
            Ok(file) => file,
        };
        show(file.schema())?;
        let (mut expression, report) = file.read().map_err(explain)?;
        if self.files.len() > 1 {
            watch::say(format_args!("{}:", path.display()));
        }
        watch::say(&report);
        if report.notes.iter().any(|note| matches!(note, Note::Unused(_))) {
            watch::say(remedy::FOR_UNUSED);
        }
        if let Some(samples) = self.min_detected {
            expression = expression.keep_detected(samples)?;
        }
        if let Some(count) = self.most_variable {
            let lists = expected.regulators.into_iter().chain(expected.targets);
            let also: Vec<&str> = lists.flat_map(|list| &list.names).map(String::as_str).collect();
            expression = expression.keep_most_variable(count, &also)?;
        }
        Ok((expression, report))
    }
}
