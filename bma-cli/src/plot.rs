//! `bma plot`.

use std::path::PathBuf;

use bma::assess::Assessment;
use bma::plot::{self, Plot};

use crate::activity::Scoring;
use crate::assess::Judging;
use crate::output::Output;
use crate::reading::Reading;
use crate::regress::Fitting;
use crate::{Made, Result, host};

#[derive(clap::Subcommand)]
pub(crate) enum Arguments {
    /// The strongest edges, or one gene's neighbourhood
    Network {
        /// An edge list with probabilities
        edges: PathBuf,
        /// Draw the edges around this gene
        #[arg(long, value_name = "NAME")]
        gene: Option<String>,
        /// How many edges to draw
        #[arg(long, value_name = "N", default_value_t = 50)]
        top: usize,
        #[command(flatten)]
        picture: Picture,
        #[command(flatten)]
        reading: Reading,
    },
    /// One regulator's targets, the known beside the new
    Regulon {
        /// An edge list with probabilities
        edges: PathBuf,
        /// The regulator
        #[arg(long, value_name = "NAME", alias = "gene")]
        regulator: String,
        /// How many known targets to draw, and how many new ones
        #[arg(long, value_name = "N", default_value_t = 30)]
        top: usize,
        #[command(flatten)]
        picture: Picture,
        #[command(flatten)]
        reading: Reading,
    },
    /// A heat map of regulators' activities, by sample or by group
    Activity {
        /// How many regulators to draw
        #[arg(long, value_name = "N", default_value_t = 30)]
        top: usize,
        #[command(flatten)]
        picture: Picture,
        #[command(flatten)]
        scoring: Box<Scoring>,
    },
    /// Precision-recall and ROC curves, side by side
    Curves(Compared),
    /// Precision-recall curves
    Pr(Compared),
    /// ROC curves
    Roc(Compared),
    /// Stated against observed probabilities
    Calibration(Compared),
    /// A regression's inclusion probabilities and best models
    Regression {
        /// How many variables to draw
        #[arg(long, value_name = "N", default_value_t = 30)]
        top: usize,
        #[command(flatten)]
        picture: Picture,
        #[command(flatten)]
        fitting: Box<Fitting>,
    },
}

#[derive(clap::Args)]
pub(crate) struct Picture {
    #[command(flatten)]
    output: Output,
    /// A title above the picture, which is a PNG if the output ends in .png and otherwise an SVG
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
}

impl Picture {
    fn write(&self, draw: impl FnOnce() -> Result<Plot>) -> Result {
        self.output.refuse(&["pdf", "eps", "jpg", "jpeg", "tif", "tiff"], "use .svg or .png")?;
        let destination = self.output.open()?;
        let plot = match &self.title {
            Some(title) => draw()?.with_title(title),
            None => draw()?,
        };
        let is_png =
            self.output.path.extension().is_some_and(|end| end.eq_ignore_ascii_case("png"));
        let bytes = if is_png { plot.to_png()? } else { plot.to_svg().into_bytes() };
        destination.write(|output| output.write_all(&bytes))?;
        host::give(Made::Plot(plot.into()));
        Ok(())
    }
}

#[derive(clap::Args)]
pub(crate) struct Compared {
    /// Edge lists, each labelled with its file's name
    #[arg(required = true)]
    edges: Vec<PathBuf>,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    picture: Picture,
}

type Labelled<'a> = Vec<(String, &'a Assessment)>;

impl Compared {
    fn write(
        &self,
        draw: impl Fn(Labelled<'_>) -> std::result::Result<Plot, plot::PlotError>,
    ) -> Result {
        self.picture.write(|| {
            let judge = self.judging.judge()?;
            let judged: Vec<Assessment> =
                self.edges.iter().map(|path| judge(path)).collect::<Result<_>>()?;
            let labels = self
                .edges
                .iter()
                .map(|path| path.file_stem().unwrap_or_default().display().to_string());
            Ok(draw(labels.zip(&judged).collect())?)
        })
    }
}

pub(crate) fn run(arguments: &Arguments) -> Result {
    match arguments {
        Arguments::Network { edges, gene, top, picture, reading } => picture.write(|| {
            let network = reading.with("", |table| table.network(edges))?;
            Ok(match gene {
                Some(gene) => plot::neighbourhood(&network, gene, *top)?,
                None => plot::network(&network, *top)?,
            })
        }),
        Arguments::Regulon { edges, regulator, top, picture, reading } => picture.write(|| {
            Ok(plot::regulon(&reading.with("", |table| table.network(edges))?, regulator, *top)?)
        }),
        Arguments::Activity { top, picture, scoring } => picture.write(|| {
            let (activities, comparison) = scoring.score()?;
            Ok(plot::heat_map(comparison.as_ref().map_or(&activities, |it| it.means()), *top)?)
        }),
        Arguments::Curves(compared) => compared.write(|all| plot::curves(all)),
        Arguments::Pr(compared) => compared.write(|all| plot::precision_recall(all)),
        Arguments::Roc(compared) => compared.write(|all| plot::roc(all)),
        Arguments::Calibration(compared) => compared.write(|all| plot::calibration(all)),
        Arguments::Regression { top, picture, fitting } => {
            picture.write(|| Ok(plot::regression(&fitting.fit()?.0, *top)?))
        }
    }
}
