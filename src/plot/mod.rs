//! Figures, as SVG and PNG. Needs the feature `plot`.
//!
//! ```
//! let network = bma::Network::from_edges([("GAL80", "GAL4", 0.9), ("GAL4", "GAL1", 0.99)])?;
//! let plot = bma::plot::network(&network, 50)?.with_title("Galactose");
//! assert!(plot.to_svg().contains("GAL80"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A figure takes the size that its content needs. The same input gives the same picture.

mod canvas;
mod curves;
mod heat_map;
mod layout;
mod network;
mod regression;
mod regulon;

use std::path::{Path, PathBuf};

use kuva::backend::raster::RasterBackend;
use kuva::backend::svg::SvgBackend;
use kuva::render::render::Scene;

use crate::io::{OutputFile, WriteError};
use crate::names::Matcher;
use crate::network::Network;

pub use curves::{calibration, curves, precision_recall, roc};
pub use heat_map::heat_map;
pub use network::{neighbourhood, network};
pub use regression::regression;
pub use regulon::regulon;

/// Pixels of a PNG per pixel of the SVG: 384 to the inch.
const PNG_SCALE: f64 = 4.0;
/// Larger pictures get a lower scale.
const MAX_PNG_PIXELS: f64 = 4e7;

/// Why a figure cannot be drawn or saved.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PlotError {
    /// There are no edges, networks or variables.
    #[error("there are no {0} to draw")]
    Empty(&'static str),
    /// There is more than a reader could make out.
    #[error("cannot draw {count} {what}: a figure holds at most {limit}")]
    TooMany {
        /// What there is too much of.
        what: &'static str,
        /// How many there are.
        count: usize,
        /// How many fit.
        limit: usize,
    },
    /// The gene at the centre of a figure is not in the network.
    #[error("the network has no gene named {0}")]
    UnknownGene(String),
    /// Calibration means nothing for scores outside [0, 1].
    #[error("the scores of {0} are not probabilities, so they have no calibration")]
    NotProbabilities(String),
    /// A file's name does not say which format to write.
    #[error("cannot tell the format of {}: end the name in .svg or .png", .0.display())]
    Extension(PathBuf),
    /// The PNG encoder failed.
    #[error("cannot make a PNG: {0}")]
    Png(String),
    /// The file could not be written.
    #[error(transparent)]
    Write(#[from] WriteError),
}

/// A finished figure.
#[derive(Debug)]
pub struct Plot(Scene);

impl Plot {
    /// Adds a line of text above the figure.
    #[must_use]
    pub fn with_title(self, title: &str) -> Self {
        Self(canvas::Canvas(self.0).under_title(title).0)
    }

    /// The figure as an SVG document, its text editable.
    pub fn to_svg(&self) -> String {
        // Without a view box, a page that resizes the figure would crop it.
        let start = format!(r#"<svg viewBox="0 0 {} {}" "#, self.0.width, self.0.height);
        SvgBackend::new().render_scene(&self.0).replacen("<svg ", &start, 1)
    }

    /// The figure as a PNG file, at four times the SVG's size and at most 40 megapixels. The font
    /// is built in, so the machine needs none.
    pub fn to_png(&self) -> Result<Vec<u8>, PlotError> {
        let scale = PNG_SCALE.min((MAX_PNG_PIXELS / (self.0.width * self.0.height)).sqrt());
        RasterBackend::new().with_scale(scale as f32).render_scene(&self.0).map_err(PlotError::Png)
    }

    /// Writes the figure, whole or not at all, in the format that the name ends in: `.svg` or
    /// `.png`. The name `-` writes SVG to standard output.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), PlotError> {
        let path = path.as_ref();
        let ends_in = |format| path.extension().is_some_and(|end| end.eq_ignore_ascii_case(format));
        let bytes = if ends_in("png") {
            self.to_png()?
        } else if ends_in("svg") || path == Path::new("-") {
            self.to_svg().into_bytes()
        } else {
            return Err(PlotError::Extension(path.to_owned()));
        };
        Ok(OutputFile::create(path)?.write_with(|output| output.write_all(&bytes))?)
    }
}

/// The network's own spelling of a gene.
fn find_gene<'a>(network: &'a Network, gene: &str) -> Result<&'a str, PlotError> {
    let found = Matcher::new(network.genes(), &[]).find(gene);
    Ok(&network.genes()[found.ok_or_else(|| PlotError::UnknownGene(gene.to_owned()))?])
}

fn check_count(what: &'static str, count: usize, limit: usize) -> Result<(), PlotError> {
    match count {
        0 => Err(PlotError::Empty(what)),
        _ if count > limit => Err(PlotError::TooMany { what, count, limit }),
        _ => Ok(()),
    }
}
