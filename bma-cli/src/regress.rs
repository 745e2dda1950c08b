//! `bma regress`.

use std::path::PathBuf;

use bma::bma_search::{CoefficientPrior, Engine, Fit, ModelPrior, Regression, Sampler};
use bma::io::{RegressionTable, write_estimates, write_named_predictions, write_predictions};
use clap::ValueEnum;

use crate::method::{WindowOptions, first_given, parse_g};
use crate::output::Output;
use crate::reading::{OnMissing, Reading};
use crate::settings::settings;
use crate::{Result, watch};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum EngineName {
    Enumerate,
    Sample,
    Window,
}

#[derive(clap::Args)]
pub(crate) struct Fitting {
    /// A table with a header: its other columns are the variables, those of text as indicators
    file: PathBuf,
    /// The column to explain
    #[arg(long, value_name = "NAME")]
    response: String,
    /// The column of observation weights
    #[arg(long, value_name = "NAME")]
    weights: Option<String>,
    /// What to do about missing values: drop-samples drops rows, and drop-genes columns
    #[arg(long, value_enum, default_value = "error")]
    missing: OnMissing,
    /// optimize, sqrt, n, p2, hyper-g[=A], bic or a number
    #[arg(long, default_value = "n", value_parser = parse_g)]
    g: CoefficientPrior,
    /// The prior probability of each variable, or a list with one per variable
    #[arg(long, value_name = "P", value_delimiter = ',')]
    inclusion: Vec<f64>,
    /// A beta-binomial prior on models, which holds without --inclusion
    #[arg(
        long,
        value_name = "A,B",
        value_delimiter = ',',
        default_value = "1,1",
        conflicts_with = "inclusion"
    )]
    beta_binomial: Vec<f64>,
    /// The most variables in a model
    #[arg(long, value_name = "K")]
    max_size: Option<usize>,
    /// Keep these variables in every model
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    force: Vec<String>,
    /// How to go through the models [default: enumerate when that is cheap, else sample]
    #[arg(long, value_enum)]
    engine: Option<EngineName>,
    /// The sampler's steps per chain [default: 25000]
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    /// The sampler's chains [default: 4]
    #[arg(long, value_name = "N")]
    chains: Option<usize>,
    /// Sample until no inclusion probability has a larger standard error
    #[arg(long, value_name = "SE")]
    precision: Option<f64>,
    /// The seed of the sampler
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    window: WindowOptions,
    #[command(flatten)]
    reading: Reading,
}

impl Fitting {
    fn engine(&self) -> Result<Engine> {
        let of_sampler = first_given([
            ("--steps", self.steps.is_some()),
            ("--chains", self.chains.is_some()),
            ("--precision", self.precision.is_some()),
        ]);
        if let Some(option) =
            self.window.given().filter(|_| self.engine != Some(EngineName::Window))
        {
            return Err(format!("{option} needs --engine window").into());
        }
        if let Some(option) =
            of_sampler.filter(|_| self.engine.is_some_and(|name| name != EngineName::Sample))
        {
            return Err(format!("{option} needs --engine sample").into());
        }
        let sampler: Sampler = settings! {
            steps: self.steps,
            chains: self.chains,
            seed: self.seed,
            precision: self.precision.map(|error| (error, 100_000_000)),
        }?;
        Ok(match self.engine {
            None => Engine::Auto(sampler),
            Some(EngineName::Enumerate) => Engine::Enumeration,
            Some(EngineName::Sample) => sampler.into(),
            Some(EngineName::Window) => self.window.window()?.into(),
        })
    }

    pub(crate) fn fit(&self) -> Result<(Fit, RegressionTable)> {
        if self.weights.as_ref() == Some(&self.response) {
            return Err("the weights cannot be the response".into());
        }
        let prior = match (&self.inclusion[..], &self.beta_binomial[..]) {
            ([], &[a, b]) => ModelPrior::BetaBinomial { a, b },
            ([], _) => return Err("--beta-binomial takes two numbers, such as 1,1".into()),
            (&[probability], _) => ModelPrior::Inclusion(probability),
            (probabilities, _) => ModelPrior::PerVariable(probabilities.to_vec()),
        };
        let regression: Regression = settings! {
            engine: self.engine()?,
            coefficient_prior: self.g,
            model_prior: prior,
            max_size: self.max_size,
        }?;
        let table = self.reading.with("", |table| {
            table.regression(
                &self.file,
                &self.response,
                self.weights.as_deref(),
                self.missing.into(),
            )
        })?;
        watch::say(format_args!(
            "{} observations × {} variables",
            table.response.len(),
            table.names.len()
        ));
        if !table.ignored.is_empty() {
            watch::say(format_args!("columns left out: {}", table.ignored.join(", ")));
        }
        if table.dropped_rows > 0 {
            watch::say(format_args!("rows left out for missing values: {}", table.dropped_rows));
        }
        let mut forced = Vec::new();
        for name in &self.force {
            let found = table.predictors_of(name);
            if found.is_empty() {
                return Err(format!("--force: there is no variable {name}").into());
            }
            forced.extend(found);
        }
        let weights = table.weights.clone().unwrap_or_else(|| vec![1.0; table.response.len()]);
        let regression = regression.force(forced).names(table.names.clone()).weights(weights);
        let fit = watch::watched(|control| {
            regression.fit_with(table.predictors.as_ref(), &table.response, control)
        })?;
        watch::say(fit.summary());
        Ok((fit, table))
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// variable, inclusion, mean, sd
    Tsv,
    /// A summary to read, with signs and the best models
    Text,
    /// The whole fit, as the library stores it
    Json,
}

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    output: Output,
    #[arg(long, value_enum, default_value = "tsv")]
    format: Format,
    /// Write predictions for the rows of this table, which has the same variables
    #[arg(long, value_name = "FILE", conflicts_with = "format")]
    predict: Option<PathBuf>,
    /// The probability that a prediction's interval holds the response
    #[arg(long, value_name = "P", default_value_t = 0.9, requires = "predict")]
    level: f64,
    #[command(flatten)]
    fitting: Fitting,
}

pub(crate) fn run(arguments: &Arguments) -> Result {
    if !(arguments.level > 0.0 && arguments.level < 1.0) {
        return Err("--level must be between 0 and 1".into());
    }
    let (destination, (fit, table)) = (arguments.output.open()?, arguments.fitting.fit()?);
    if let Some(path) = &arguments.predict {
        let reading = &arguments.fitting.reading;
        let (rows, names) = reading.with("predict", |options| table.read_rows(path, &options))?;
        let predictions = fit.predict(rows.as_ref(), arguments.level)?;
        return destination.write_table(b'\t', |output| match &names {
            Some(names) => write_named_predictions(output, names, &predictions),
            None => write_predictions(output, &predictions),
        });
    }
    match arguments.format {
        Format::Tsv => destination.write_table(b'\t', |output| write_estimates(output, &fit)),
        Format::Text => destination.write(|output| writeln!(output, "{fit}")),
        Format::Json => destination.write_json(&fit),
    }
}
