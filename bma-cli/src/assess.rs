//! `bma assess`.

use std::path::{Path, PathBuf};

use bma::assess::{Assessment, Assessor};
use bma::io::TableReader;

use crate::output::Output;
use crate::reading::Reading;
use crate::settings::settings;
use crate::{Result, watch};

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
    /// A table with each gene's ID and symbol, if the inputs name the genes differently
    #[arg(long, value_name = "FILE")]
    gene_names: Option<PathBuf>,
    /// Ignore the direction of edges
    #[arg(long)]
    undirected: bool,
    /// Where the confusion table cuts
    #[arg(long, value_name = "P", default_value_t = 0.5)]
    threshold: f64,
    #[command(flatten)]
    reading: Reading,
}

impl Judging {
    /// Reads the reference, and returns what judges an edge list against it.
    pub(crate) fn judge(&self) -> Result<impl Fn(&Path) -> Result<Assessment>> {
        let reading = &self.reading;
        let regulators = reading.genes("regulators", self.regulators.as_deref())?;
        let genes = reading.genes("gene-list", self.gene_list.as_deref())?;
        let others = reading.genes("gene-names", self.gene_names.as_deref())?;
        let lists = regulators.iter().chain(&genes).chain(&others);
        let assessor: Assessor = settings! {
            regulators: regulators.as_ref().map(|list| &list.names),
            genes: genes.as_ref().map(|list| &list.names),
            aliases: Vec::from_iter(lists.flat_map(|list| &list.aliases)),
            directed: !self.undirected,
            threshold: self.threshold,
        }?;
        let regulators = regulators.map(|list| list.names).unwrap_or_default();
        let oriented = move |mut table: TableReader| {
            table.regulators.clone_from(&regulators);
            table
        };
        let (reference, _) = reading.with("gold", |table| oriented(table).reference(&self.gold))?;
        Ok(move |edges: &Path| {
            let (scores, _) = reading.with("", |table| oriented(table).scores(edges))?;
            let assessment = assessor.run(&scores, &reference)?;
            if 2 * assessment.judged.unpredicted > assessment.judged.pairs {
                watch::say(format_args!(
                    "most pairs have no score in {}, and tie for last; to rank them all, infer with --min-probability 0",
                    edges.display()
                ));
            }
            Ok(assessment)
        })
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
