//! The options for reading expression data.

use std::path::{Path, PathBuf};

use bma::Expression;
use bma::io::{ExpressionReader, GeneList, Missing, Orientation};
use clap::ValueEnum;

use crate::settings::settings;
use crate::{Result, watch};

#[derive(Clone, Copy, ValueEnum)]
enum Genes {
    Rows,
    Columns,
}

#[derive(Clone, Copy, ValueEnum)]
enum OnMissing {
    Error,
    DropSamples,
    DropGenes,
    Impute,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading")]
pub(crate) struct Input {
    /// A table (tab, comma, semicolon or space separated; gzip; xlsx), a 10x folder or an h5ad file
    #[arg(help_heading = "Arguments")]
    file: PathBuf,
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
    /// A sample sheet: series, time or pseudotime, knock-outs and covariates
    #[arg(long, value_name = "FILE")]
    samples: Option<PathBuf>,
    /// The layer of an h5ad file
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    /// The sheet of an xlsx workbook
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// Scale raw counts to a common library size and take log1p
    #[arg(long)]
    normalize: bool,
    /// Keep only the genes that are not zero in at least this many samples
    #[arg(long, value_name = "N")]
    min_detected: Option<usize>,
    /// Keep only this many of the most variable genes, and the listed regulators and targets
    #[arg(long, value_name = "N")]
    most_variable: Option<usize>,
}

pub(crate) fn read_names(path: Option<&Path>) -> Result<Option<Vec<String>>> {
    Ok(path.map(GeneList::read).transpose()?.map(|list| list.names))
}

impl Input {
    /// Reads the data, taking the other inputs' names as evidence of where the genes are.
    pub(crate) fn read(&self, [regulators, targets, priors]: [&[String]; 3]) -> Result<Expression> {
        let orientation = self.genes.map(|genes| match genes {
            Genes::Rows => Orientation::GenesInRows,
            Genes::Columns => Orientation::GenesInColumns,
        });
        let missing = match self.missing {
            OnMissing::Error => Missing::Error,
            OnMissing::DropSamples => Missing::DropSamples,
            OnMissing::DropGenes => Missing::DropGenes,
            OnMissing::Impute => Missing::Impute,
        };
        let mut reader: ExpressionReader = settings! {
            orientation: orientation,
            no_header: self.no_header,
            missing: missing,
            merge_duplicates: self.merge_duplicates,
            normalize: self.normalize,
            layer: self.layer,
            sheet: self.sheet,
        }?;
        if let Some(path) = &self.samples {
            reader = reader.sample_sheet(path);
        }
        for (what, names) in
            [("regulators", regulators), ("targets", targets), ("genes of the priors", priors)]
        {
            if !names.is_empty() {
                reader = reader.expect_genes(what, names);
            }
        }
        let (mut expression, report) = reader.read(&self.file)?;
        watch::say(report);
        if let Some(samples) = self.min_detected {
            expression = expression.keep_detected(samples)?;
        }
        if let Some(count) = self.most_variable {
            let also: Vec<&str> = regulators.iter().chain(targets).map(String::as_str).collect();
            expression = expression.keep_most_variable(count, &also)?;
        }
        Ok(expression)
    }
}
