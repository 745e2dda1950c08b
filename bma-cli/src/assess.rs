//! `bma assess`.

use std::path::{Path, PathBuf};

use bma::assess::{Assessment, Assessor};
use bma::{Reference, Scores};

use crate::Result;
use crate::input::read_names;
use crate::output::Output;
use crate::settings::settings;

#[derive(clap::Args)]
pub(crate) struct Judging {
    /// The known edges: pairs, with or without a column of 0 and 1
    #[arg(long, value_name = "FILE")]
    gold: PathBuf,
    /// Judge only the edges out of these genes
    #[arg(long, value_name = "FILE")]
    regulators: Option<PathBuf>,
    /// Judge the pairs of these genes, such as the measured ones [default: the reference's]
    #[arg(long, value_name = "FILE")]
    gene_list: Option<PathBuf>,
    /// Ignore the direction of edges
    #[arg(long)]
    undirected: bool,
    /// Where the confusion table cuts
    #[arg(long, value_name = "P", default_value_t = 0.5)]
    threshold: f64,
}

impl Judging {
    /// Reads the reference, and returns what judges an edge list against it.
    pub(crate) fn judge(&self) -> Result<impl Fn(&Path) -> Result<Assessment>> {
        let reference = Reference::read(&self.gold)?;
        let assessor: Assessor = settings! {
            regulators: read_names(self.regulators.as_deref())?,
            genes: read_names(self.gene_list.as_deref())?,
            directed: !self.undirected,
            threshold: self.threshold,
        }?;
        Ok(move |edges: &Path| Ok(assessor.run(&Scores::read(edges)?, &reference)?))
    }
}

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// An edge list from any tool: regulator, target and score
    edges: PathBuf,
    #[command(flatten)]
    judging: Judging,
    /// Write JSON, with both curves
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    output: Output,
}

pub(crate) fn run(arguments: &Arguments) -> Result {
    let destination = arguments.output.open()?;
    let assessment = arguments.judging.judge()?(&arguments.edges)?;
    if arguments.json {
        destination.write_json(&assessment)
    } else {
        destination.write(|output| writeln!(output, "{}", assessment.to_string().trim_end()))
    }
}
