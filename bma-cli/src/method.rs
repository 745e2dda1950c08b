//! The options that choose and set a method.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bma::Method;
use bma::infer::{CoefficientPrior, Learned, Part, Score, Seen, Window};
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::Result;
use crate::settings::settings;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Name {
    /// The most accurate; it needs no option
    Auto,
    /// Hung et al. 2017, on the values as given
    Fastbma,
    /// Huang & Zi 2014, on the values as given
    Bmalr,
}

pub(crate) fn parse_g(text: &str) -> std::result::Result<CoefficientPrior, String> {
    let text = text.to_lowercase();
    let number = |text: &str| {
        text.parse().map_err(|_| "use optimize, sqrt, n, p2, hyper-g[=A], bic or a number")
    };
    Ok(match text.as_str() {
        "optimize" | "optimise" => CoefficientPrior::OptimizedG,
        "sqrt" => CoefficientPrior::SqrtN,
        "n" => CoefficientPrior::UnitInformation,
        "p2" => CoefficientPrior::RiskInflation,
        "bic" => CoefficientPrior::Bic,
        "hyper-g" => CoefficientPrior::HyperG(3.0),
        _ => match text.strip_prefix("hyper-g=") {
            Some(a) => CoefficientPrior::HyperG(number(a)?),
            None => CoefficientPrior::G(number(&text)?),
        },
    })
}

fn parse_seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

fn part_parser() -> impl TypedValueParser<Value = Part> {
    let find =
        |name: String| Part::ALL.into_iter().find(|part| part.name() == name).ok_or("unknown part");
    PossibleValuesParser::new(Part::ALL.map(Part::name)).try_map(find)
}

#[derive(clap::Args)]
#[command(next_help_heading = "Occam's window")]
pub(crate) struct WindowOptions {
    /// Keep the models within this odds ratio of the best [default: 10000]
    #[arg(long, value_name = "X")]
    odds_ratio: Option<f64>,
    /// Keep at most this many models [default: 100000]
    #[arg(long, value_name = "N")]
    max_models: Option<usize>,
    /// Remember models in the paper's probabilistic filter, of this many bytes (its own: 524288)
    #[arg(long, value_name = "BYTES")]
    filter: Option<usize>,
    /// End each search after this long
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    time_limit: Option<Duration>,
}

impl WindowOptions {
    /// The first of these options that was given.
    pub(crate) fn given(&self) -> Option<&'static str> {
        first_given([
            ("--odds-ratio", self.odds_ratio.is_some()),
            ("--max-models", self.max_models.is_some()),
            ("--filter", self.filter.is_some()),
            ("--time-limit", self.time_limit.is_some()),
        ])
    }

    pub(crate) fn window(&self) -> Result<Window> {
        settings! {
            odds_ratio: self.odds_ratio,
            max_models: self.max_models,
            seen: self.filter.map(|bytes| Seen::Filter { bytes }),
            time_limit: self.time_limit,
        }
    }
}

pub(crate) fn first_given<const N: usize>(
    options: [(&'static str, bool); N],
) -> Option<&'static str> {
    options.into_iter().find_map(|(name, given)| given.then_some(name))
}

#[derive(clap::Args)]
#[command(next_help_heading = "Method")]
pub(crate) struct MethodOptions {
    #[arg(long, value_enum, default_value = "auto", ignore_case = true)]
    method: Name,
    /// optimize, sqrt, n, p2, hyper-g[=A], bic or a number [default: the method's]
    #[arg(long, value_parser = parse_g)]
    g: Option<CoefficientPrior>,
    /// The samples that the data count for; under bmalr, M, with "all" for the true number
    /// [default: learned; bmalr: 50]
    #[arg(long, value_name = "M")]
    effective_samples: Option<String>,
    /// auto: switch these parts off
    #[arg(long, value_name = "PARTS", value_delimiter = ',', value_parser = part_parser())]
    without: Vec<Part>,
    /// auto: the sampler's steps per target [default: until the probabilities are precise]
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    /// auto: take what --save-learned wrote, in place of learning
    #[arg(long, value_name = "FILE")]
    learned: Option<PathBuf>,
    /// bmalr: the most regulators of a target [default: 2]
    #[arg(long, value_name = "K")]
    max_fan_in: Option<usize>,
    /// bmalr: the full Gaussian-Wishart score, not the paper's simplification
    #[arg(long)]
    full_score: bool,
    /// bmalr: start a run even if it would take days
    #[arg(long)]
    allow_long_run: bool,
    #[command(flatten)]
    window: WindowOptions,
}

impl MethodOptions {
    /// An option that the method would ignore is more likely a mistake than not.
    fn check(&self) -> Result {
        let of_auto = first_given([
            ("--without", !self.without.is_empty()),
            ("--steps", self.steps.is_some()),
            ("--learned", self.learned.is_some()),
        ]);
        let of_bmalr = first_given([
            ("--max-fan-in", self.max_fan_in.is_some()),
            ("--full-score", self.full_score),
            ("--allow-long-run", self.allow_long_run),
        ]);
        let owners: [(_, &[Name], _); 5] = [
            (of_auto, &[Name::Auto], "auto"),
            (self.window.given(), &[Name::Fastbma], "fastbma"),
            (of_bmalr, &[Name::Bmalr], "bmalr"),
            (self.g.map(|_| "--g"), &[Name::Auto, Name::Fastbma], "auto or fastbma"),
            (
                self.effective_samples.as_ref().map(|_| "--effective-samples"),
                &[Name::Auto, Name::Bmalr],
                "auto or bmalr",
            ),
        ];
        for (option, methods, names) in owners {
            if let Some(option) = option.filter(|_| !methods.contains(&self.method)) {
                return Err(format!("{option} needs --method {names}").into());
            }
        }
        Ok(())
    }

    pub(crate) fn method(&self) -> Result<Method> {
        self.check()?;
        let all = self.method == Name::Bmalr && self.effective_samples.as_deref() == Some("all");
        let samples = self.effective_samples.as_ref().filter(|_| !all).map(|text| {
            text.parse::<f64>()
                .map_err(|_| format!("--effective-samples must be a number, not {text}"))
        });
        let samples = samples.transpose()?;
        Ok(match self.method {
            Name::Auto => Method::Auto(settings! {
                without: self.without,
                steps: self.steps,
                g: self.g,
                effective_samples: samples,
                learned: self.learned.as_deref().map(read_learned).transpose()?,
            }?),
            Name::Fastbma => {
                Method::FastBma(settings! { window: self.window.window()?, g: self.g }?)
            }
            Name::Bmalr => Method::Bmalr(settings! {
                max_fan_in: self.max_fan_in,
                effective_samples: samples,
                all_samples: all,
                score: self.full_score.then_some(Score::Full),
                allow_long_run: self.allow_long_run,
            }?),
        })
    }
}

fn read_learned(path: &Path) -> Result<Learned> {
    let learned = File::open(path).and_then(|file| Learned::from_reader(BufReader::new(file)));
    Ok(learned.map_err(|error| format!("{}: {error}", path.display()))?)
}
