//! `bma infer`.

use std::path::PathBuf;

use bma::infer::{Executor, Plan, Threads, machine_budget};
use bma::io::GeneList;
use bma::{Inference, Method, Priors};
use bytesize::ByteSize;
use clap::ValueEnum;

use crate::cluster::Cluster;
use crate::cut::Cuts;
use crate::input::{Expected, Input};
use crate::method::MethodOptions;
use crate::output::{Destination, NetworkOutput, OutputPath};
use crate::reading::Reading;
use crate::settings::settings;
use crate::{Made, Result, host, watch};

#[derive(Clone, Copy, ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum TransformName {
    None,
    Sqrt,
    /// A zero counts as half of the gene's smallest positive value
    Log,
    Log1p,
}

#[derive(Clone, Copy, ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum ReplicatesName {
    /// Each series is one individual or culture, followed over time
    Individuals,
    /// Each sample was used up, so its label within its time means nothing
    Destructive,
}

fn parse_size(text: &str) -> std::result::Result<usize, &'static str> {
    // A bare number is more likely megabytes or gigabytes than the bytes that it would mean.
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let size = number.trim().parse::<f64>().ok().filter(|_| !unit.is_empty());
    let size = size.and_then(|number| format!("{number}{unit}").parse::<ByteSize>().ok());
    let size = size.filter(|size| size.0 > 0);
    size.and_then(|size| size.0.try_into().ok())
        .ok_or("give a size with its unit, such as 500MB or 4GB")
}

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The genes that may regulate, one per line [default: all]
    #[arg(long, value_name = "FILE")]
    regulators: Option<PathBuf>,
    /// The genes whose regulators are sought [default: all]
    #[arg(long, value_name = "FILE")]
    targets: Option<PathBuf>,
    /// Prior probabilities: a list of edges, a matrix with regulators in rows, or one per regulator
    #[arg(long, value_name = "FILE")]
    priors: Option<PathBuf>,
    /// A partial network to extend: pairs, with or without signs, weights or grades, or a matrix
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// The prior probability of the edges that have no other [default: the method's]
    #[arg(long, value_name = "P")]
    default_prior: Option<f64>,
    /// Keep each regression's N best candidates: by prior, then by absolute correlation
    #[arg(long, value_name = "N")]
    top_candidates: Option<usize>,
    /// Use the priors only to choose the top candidates
    #[arg(long, requires_all = ["priors", "top_candidates"])]
    rank_only: bool,
    /// Transform the values [default: auto fits one to --values]
    #[arg(long, value_enum)]
    transform: Option<TransformName>,
    /// What the series of a time course are [default: auto tests it]
    #[arg(long, value_enum, ignore_case = true)]
    replicates: Option<ReplicatesName>,
    /// Apply ScanBMA's transform to time series
    #[arg(long)]
    residuals: bool,
    /// The seed of the sampler
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The memory to stay within, such as 4GB [default: three quarters of the machine's]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<usize>,
    /// Record finished work here, and resume from it
    #[arg(long, value_name = "DIR")]
    checkpoint: Option<PathBuf>,
    /// Run alone, even if an MPI launcher started this process
    #[arg(long)]
    pub(crate) no_mpi: bool,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    method: MethodOptions,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    reading: Reading,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Writing")]
struct Writing {
    #[command(flatten)]
    output: NetworkOutput,
    /// Keep the edges with at least this probability; 0 keeps every edge above zero
    #[arg(long, value_name = "P", default_value_t = 0.01)]
    min_probability: f64,
    /// Report the edge from a gene's own past, in a time series (auto forces it, so it has probability 1)
    #[arg(long)]
    self_edges: bool,
    #[command(flatten)]
    cuts: Cuts,
    /// Write what was chosen and left out, as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<OutputPath>,
    /// auto: write what was learned, for --learned
    #[arg(long, value_name = "FILE")]
    save_learned: Option<OutputPath>,
    /// auto: write the regulators' learned priors, for --priors on other data
    #[arg(long, value_name = "FILE")]
    save_priors: Option<OutputPath>,
    /// auto: stop after learning
    #[arg(long, requires = "save_learned", conflicts_with_all = ["path", "report"])]
    learn_only: bool,
}

/// The files to write, opened before the computation so that a bad path fails at once.
struct Destinations {
    network: Destination,
    report: Option<Destination>,
    learned: Option<Destination>,
    priors: Option<Destination>,
}

impl Destinations {
    fn open(writing: &Writing) -> Result<Self> {
        let open = |path: &Option<OutputPath>| path.as_deref().map(Destination::open).transpose();
        Ok(Self {
            network: writing.output.open()?,
            report: open(&writing.report)?,
            learned: open(&writing.save_learned)?,
            priors: open(&writing.save_priors)?,
        })
    }

    fn fill(self, writing: &Writing, plan: &Plan<'_>, executor: &mut dyn Executor) -> Result {
        plan.old_logs()?.into_iter().for_each(watch::say);
        let learned = if writing.learn_only {
            Some(watch::watched(|control| plan.learn(executor, control))?)
        } else {
            let (network, report) =
                watch::timed("searched", |control| plan.run(executor, control))?;
            let network = writing.cuts.apply(network, None)?;
            watch::say(format_args!("{report}\n{} edges kept", network.edges().len()));
            writing.output.write(self.network, &network)?;
            self.report.into_iter().try_for_each(|file| file.write_json(&report))?;
            let learned = report.choices.as_ref().map(|choices| choices.learned.clone());
            host::give(Made::Network(network.into(), Some(report.into())));
            learned
        };
        let Some(learned) = learned else { return Ok(()) };
        self.learned.into_iter().try_for_each(|file| file.write(|output| learned.write(output)))?;
        let priors = learned.priors()?;
        self.priors
            .into_iter()
            .try_for_each(|file| file.write_table(b'\t', |output| priors.write(output)))
    }
}

impl Arguments {
    fn inference(
        &self,
        [regulators, targets]: [Option<&GeneList>; 2],
        priors: Option<Priors>,
        memory: Option<usize>,
    ) -> Result<Inference> {
        let (method, writing) = (self.method.method()?, &self.writing);
        if !matches!(method, Method::Auto(_))
            && (writing.save_learned.is_some() || writing.save_priors.is_some())
        {
            return Err("--save-learned and --save-priors need --method auto".into());
        }
        let mut inference: Inference = settings! {
            method: method,
            regulators: regulators.map(|list| &list.names),
            targets: targets.map(|list| &list.names),
            default_prior: self.default_prior,
            top_candidates: self.top_candidates,
            transform: self.transform,
            values: self.input.values(),
            replicates: self.replicates,
            residuals: self.residuals,
            self_edges: writing.self_edges,
            min_probability: writing.min_probability,
            seed: self.seed,
            memory_budget: memory,
        }?;
        // Priors can be millions, and a path need not be text, so these two are handed over as they are.
        if let Some(priors) = priors {
            inference = inference.priors(priors).priors_rank_only(self.rank_only);
        }
        if let Some(folder) = &self.checkpoint {
            inference = inference.checkpoint(folder);
        }
        Ok(inference)
    }
}

pub(crate) fn run(arguments: &Arguments, cluster: Option<&Cluster>) -> Result {
    let writes = cluster.is_none_or(Cluster::is_leader);
    let destinations = writes.then(|| Destinations::open(&arguments.writing)).transpose()?;
    let share = cluster.map(|cluster| machine_budget() / cluster.ranks_on_this_machine());
    let memory = arguments.memory.or(share);
    let reading = arguments.reading.within(memory);
    let regulators = reading.genes("regulators", arguments.regulators.as_deref())?;
    let targets = reading.genes("targets", arguments.targets.as_deref())?;
    let (regulators, targets) = (regulators.as_ref(), targets.as_ref());
    let names = regulators.map(|list| &*list.names).unwrap_or_default();
    let read_priors = |path| {
        reading.with("priors", |mut table| {
            table.regulators = names.to_vec();
            Ok(table.priors(path)?.0)
        })
    };
    let priors = arguments.priors.as_ref().map(read_priors).transpose()?;
    let prior_genes = priors.as_ref().map(|priors| priors.genes().to_vec()).unwrap_or_default();
    let inference = arguments.inference([regulators, targets], priors, memory)?;

    let known =
        arguments.known.as_deref().map(|path| reading.known("known", path, names)).transpose()?;
    let network = known.as_ref().map(|known| known.genes()).unwrap_or_default();
    let expected = Expected { regulators, targets, priors: &prior_genes, network, groups: &[] };
    let read = arguments.input.read(&reading, &expected, |_| Ok(()))?;
    let experiments = Vec::from_iter(read.into_iter().map(|it| it.0));
    let inference = known.into_iter().fold(inference, Inference::known);
    let plan = watch::timed("prepared", |control| inference.plan_all(&experiments, control))?;
    let lead = |executor: &mut dyn Executor| {
        destinations.map_or(Ok(()), |files| files.fill(&arguments.writing, &plan, executor))
    };
    match cluster {
        Some(cluster) => cluster.work(&plan, lead),
        None => lead(&mut Threads),
    }
}
