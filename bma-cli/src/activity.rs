//! `bma activity`.

use std::path::PathBuf;

use bma::regulons::{Activities, Activity, Comparison};

use crate::input::{Expected, Input};
use crate::output::{NOT_TEXT, Output};
use crate::reading::Reading;
use crate::settings::settings;
use crate::{Made, Result, host, watch};

#[derive(clap::Args)]
pub(crate) struct Scoring {
    /// The regulators' targets: an inferred network, or known edges in any form that infer takes
    #[arg(long, value_name = "FILE")]
    network: PathBuf,
    /// Compare the groups that this column of the table, the sample sheet or the cells' annotations names
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    by: Vec<String>,
    /// Score only the regulators with this many targets in the data [default: 3]
    #[arg(long, value_name = "N")]
    min_targets: Option<usize>,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    reading: Reading,
}

impl Scoring {
    pub(crate) fn score(&self) -> Result<(Activities, Option<Comparison>)> {
        if self.input.files.len() > 1 {
            return Err("activities are scored in one file at a time".into());
        }
        let activity: Activity =
            settings! { min_targets: self.min_targets, values: self.input.values() }?;
        let network = self.reading.known("network", &self.network, &[])?;
        let expected =
            Expected { network: network.genes(), groups: &self.by, ..Expected::default() };
        let (expression, report) = self.input.read(&self.reading, &expected, |_| Ok(()))?.remove(0);
        let activities =
            watch::timed("scored", |control| activity.run_with(&expression, &network, control))?;
        watch::say(format_args!(
            "{} regulators have enough targets to be scored",
            activities.regulators().len()
        ));
        let comparison = report.groups.map(|groups| activities.compare(groups)).transpose()?;
        Ok((activities, comparison))
    }
}

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    scoring: Scoring,
}

pub(crate) fn run(arguments: &Arguments) -> Result {
    arguments.output.refuse(&NOT_TEXT, "use .tsv or .csv, or bma plot activity for a picture")?;
    let destination = arguments.output.open()?;
    let (activities, comparison) = arguments.scoring.score()?;
    destination.write_table(b'\t', |output| match comparison {
        Some(comparison) => comparison.write(output),
        None => activities.write(output),
    })?;
    host::give(Made::Activities(activities));
    Ok(())
}
