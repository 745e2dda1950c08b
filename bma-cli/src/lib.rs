//! The `bma` command: arguments, progress, signals and MPI around the library's calls.
//!
//! It is a library only so that the Python package can offer the same options. Rust programs use `bma`.

mod activity;
mod assess;
mod cluster;
mod combine;
mod cut;
mod host;
mod infer;
mod input;
mod inspect;
mod method;
mod output;
mod plot;
mod reading;
mod reduce;
mod regress;
mod regulons;
mod remedy;
mod settings;
mod signals;
mod simulate;
mod watch;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::sync::Arc;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

pub use host::{Host, Made};
pub use remedy::{Cause, Problem};

type Failure = Box<dyn std::error::Error + Send + Sync>;
type Result<T = ()> = std::result::Result<T, Failure>;

/// Gene regulatory networks by Bayesian model averaging.
///
/// Results go to standard output or to -o, and everything else to standard error. A file name of
/// "-" is standard input.
#[derive(Parser)]
#[command(name = "bma", bin_name = "bma", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Threads to use [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
    /// Print only results and errors
    #[arg(short, long, global = true)]
    quiet: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Infer a network from expression data
    Infer(Box<infer::Arguments>),
    /// Show how a file is read: its delimiter, its orientation and each column's role
    Inspect(Box<inspect::Arguments>),
    /// Keep a saved network's best edges
    Cut(cut::Arguments),
    /// List each regulator's targets, as a table or as gene sets
    Regulons(regulons::Arguments),
    /// Score each regulator's activity in each sample or cell, or compare groups
    Activity(Box<activity::Arguments>),
    /// Remove the edges that a more probable path explains
    Reduce(reduce::Arguments),
    /// Average the linear regressions of one column of a table on subsets of the others
    Regress(regress::Arguments),
    /// Judge a network against known edges
    Assess(assess::Arguments),
    /// Combine networks, from any tool, by mean rank
    Combine(combine::Arguments),
    /// Draw a network, a regulon, activities, accuracy or a regression, as SVG or PNG
    #[command(subcommand)]
    Plot(plot::Arguments),
    /// Simulate expression data from a known network
    Simulate(simulate::Arguments),
}

/// Sets up the process's threads, signals and messages.
fn take_over(arguments: &Arguments, cluster: Option<&cluster::Cluster>) -> Result {
    let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let shared = cluster.map(|cluster| (cores() / cluster.ranks_on_this_machine()).max(1));
    let threads = arguments.threads.map(usize::from).or(shared);
    rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).build_global()?;
    signals::listen()?;
    watch::set_quiet(arguments.quiet || cluster.is_some_and(|cluster| !cluster.is_leader()));
    Ok(())
}

fn run(arguments: Arguments, options: &ArgMatches, cluster: Option<&cluster::Cluster>) -> Result {
    let mut options = options;
    while let Some((_, inner)) = options.subcommand() {
        options = inner;
    }
    output::protect_inputs(options)?;
    reading::check_settings(options)?;
    match arguments.command {
        Command::Infer(arguments) => infer::run(&arguments, cluster),
        Command::Inspect(arguments) => inspect::run(&arguments),
        Command::Cut(arguments) => cut::run(&arguments),
        Command::Regulons(arguments) => regulons::run(&arguments),
        Command::Activity(arguments) => activity::run(&arguments),
        Command::Reduce(arguments) => reduce::run(&arguments),
        Command::Regress(arguments) => regress::run(&arguments),
        Command::Assess(arguments) => assess::run(&arguments),
        Command::Combine(arguments) => combine::run(&arguments),
        Command::Plot(arguments) => plot::run(&arguments),
        Command::Simulate(arguments) => simulate::run(&arguments),
    }
}

fn parse(
    words: impl IntoIterator<Item = OsString>,
) -> std::result::Result<(Arguments, ArgMatches), clap::Error> {
    // So that `--g -1` is a value out of range, not an unknown option.
    let command =
        Arguments::command().mut_subcommands(|command| command.allow_negative_numbers(true));
    let options = command.try_get_matches_from(words)?;
    Ok((Arguments::from_arg_matches(&options)?, options))
}

/// Runs a command line, the program's name first, as the whole process. Gives the exit status.
pub fn main(words: impl IntoIterator<Item = OsString>) -> u8 {
    let (arguments, options) = parse(words).unwrap_or_else(|error| error.exit());
    let wanted = matches!(&arguments.command, Command::Infer(infer) if !infer.no_mpi);
    let (cluster, outcome) =
        match wanted.then(cluster::Cluster::join).transpose().map(Option::flatten) {
            Ok(cluster) => {
                let outcome = take_over(&arguments, cluster.as_ref())
                    .and_then(|()| run(arguments, &options, cluster.as_ref()));
                (cluster, outcome)
            }
            Err(error) => (None, Err(error)),
        };
    match outcome {
        Ok(()) => 0,
        Err(_) if signals::is_interrupted() => signals::exit_interrupted(),
        Err(error) => {
            let error = Problem::from(error).message;
            match cluster {
                Some(cluster) => cluster.abort(&error),
                None => watch::complain(format_args!("error: {error}")),
            }
            1
        }
    }
}

/// Runs a command line inside another program, on threads of its own. It leaves the process's signals,
/// streams and thread pool alone.
pub fn call(
    words: impl IntoIterator<Item = OsString>,
    host: Arc<dyn Host>,
) -> std::result::Result<(), Problem> {
    let (arguments, options) = parse(words)?;
    let threads =
        rayon::ThreadPoolBuilder::new().num_threads(arguments.threads.map_or(0, usize::from));
    let pool = threads.build().map_err(Failure::from)?;
    Ok(pool.install(|| host::within(host, || run(arguments, &options, None)))?)
}

/// The long options of a command, such as `["plot", "network"]`.
pub fn options_of(command: &[String]) -> Vec<String> {
    let top = Arguments::command();
    let inner = command.iter().try_fold(&top, |outer, name| outer.find_subcommand(name));
    let all = top.get_arguments().chain(inner.into_iter().flat_map(clap::Command::get_arguments));
    all.filter_map(clap::Arg::get_long).map(String::from).collect()
}
