//! The options that set how any table is read, and the readers of the small inputs.

use std::path::Path;

use bma::io::{GeneList, Missing, ReadError, Role, TableReader};
use bma::{KnownEdges, Sign};
use clap::{ArgMatches, ValueEnum};

use crate::{Result, remedy, watch};

/// The options that name a table. A command's main input has the empty name.
const INPUTS: [&str; 10] = [
    "samples",
    "regulators",
    "targets",
    "priors",
    "known",
    "network",
    "gold",
    "gene-list",
    "gene-names",
    "predict",
];

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum OnMissing {
    Error,
    #[value(alias = "drop-rows")]
    DropSamples,
    #[value(alias = "drop-columns")]
    DropGenes,
    Impute,
}

impl From<OnMissing> for Missing {
    fn from(choice: OnMissing) -> Self {
        match choice {
            OnMissing::Error => Self::Error,
            OnMissing::DropSamples => Self::DropSamples,
            OnMissing::DropGenes => Self::DropGenes,
            OnMissing::Impute => Self::Impute,
        }
    }
}

#[derive(Clone)]
struct Setting {
    input: String,
    key: String,
    value: String,
}

fn parse_setting(text: &str) -> std::result::Result<Setting, String> {
    let (key, value) = text.split_once('=').ok_or("give KEY=VALUE, as in score=3")?;
    let (input, key) = key.split_once(':').unwrap_or(("", key));
    if !input.is_empty() && !INPUTS.contains(&input) {
        return Err(format!("the input has to be one of {}", INPUTS.join(", ")));
    }
    TableReader::new().set(key, value).map_err(|error| error.to_string())?;
    Ok(Setting { input: input.into(), key: key.into(), value: value.into() })
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Reading")]
pub(crate) struct Reading {
    /// What separates the main input's columns: tab, comma, semicolon, space or one character
    #[arg(long, value_name = "MARK")]
    delimiter: Option<String>,
    /// The main input's decimal mark; the other may then mark thousands
    #[arg(long, value_name = "MARK", value_parser = ["point", "comma"])]
    decimal: Option<String>,
    /// Set any part of what `bma inspect` prints, such as score=z; for another input, gold:target=3
    #[arg(long, value_name = "[INPUT:]KEY=VALUE", value_parser = parse_setting)]
    read: Vec<Setting>,
    #[arg(skip)]
    memory: Option<usize>,
}

/// Fails if a setting is for an input that was not given, as it would do nothing.
pub(crate) fn check_settings(options: &ArgMatches) -> Result {
    let is_given = |input: &str| options.try_contains_id(&input.replace('-', "_")).unwrap_or(false);
    let mut settings = options.try_get_many::<Setting>("read").ok().flatten().into_iter().flatten();
    match settings.find(|it| !it.input.is_empty() && !is_given(&it.input)) {
        Some(Setting { input, .. }) => Err(format!("--read {input}:… needs --{input}").into()),
        None => Ok(()),
    }
}

impl Reading {
    pub(crate) fn within(&self, memory: Option<usize>) -> Self {
        Self { memory, ..self.clone() }
    }

    pub(crate) fn table(&self, input: &str) -> Result<TableReader> {
        let mut table = TableReader::new();
        table.memory_budget = self.memory;
        let marks = [("delimiter", &self.delimiter), ("decimal", &self.decimal)];
        let marks = marks.into_iter().filter_map(|(key, value)| Some(("", key, value.as_ref()?)));
        let others = self.read.iter().map(|it| (it.input.as_str(), it.key.as_str(), &it.value));
        let mut settings = marks.chain(others).filter(|setting| setting.0 == input);
        Ok(settings.try_fold(table, |table, (_, key, value)| table.set(key, value))?)
    }

    /// Reads one input with its settings. An error says how to set what it asks for.
    pub(crate) fn with<T>(
        &self,
        input: &str,
        read: impl FnOnce(TableReader) -> std::result::Result<T, ReadError>,
    ) -> Result<T> {
        read(self.table(input)?).map_err(|error| remedy::for_table(&error, input))
    }

    /// The regulators show which way round a matrix is.
    pub(crate) fn known(
        &self,
        input: &str,
        path: &Path,
        regulators: &[String],
    ) -> Result<KnownEdges> {
        let (known, schema) = self.with(input, |mut table| {
            table.regulators = regulators.to_vec();
            table.known(path)
        })?;
        let signed = known.edges().filter(|edge| edge.sign != Sign::Unknown).count();
        let columns =
            schema.parts.iter().map(|part| format!("; {}: column {}", part.role, part.name));
        let (count, columns) = (known.edges().len(), String::from_iter(columns));
        watch::say(format_args!("{input}: {count} edges, {signed} with a sign{columns}"));
        Ok(known)
    }

    pub(crate) fn genes(&self, input: &str, path: Option<&Path>) -> Result<Option<GeneList>> {
        let role = match input {
            "targets" => Role::Target,
            "gene-names" => Role::GeneIds,
            _ => Role::Regulator,
        };
        path.map(|path| Ok(self.with(input, |table| table.genes(path, role))?.0)).transpose()
    }
}
