//! The scale on which the values are regressed, and the samples' sequencing depth.

use std::sync::LazyLock;

use bma_core::Scale;
use serde::{Deserialize, Serialize};

use crate::expression::{Column, Excerpt, ExpressionView, Values, quantile};

/// In a panel of up to this many genes, the total count may reflect one gene programme, not depth.
const PANEL: usize = 200;

/// What to do to the values before the regressions. Effects are in the transformed units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Transform {
    /// Nothing.
    #[serde(alias = "none")]
    None,
    /// The square root. Asked for outright, it makes a negative value an error.
    #[serde(alias = "sqrt")]
    SquareRoot,
    /// The natural logarithm, as in BMALR*. A zero counts as half of the gene's smallest positive
    /// value. Asked for outright, it makes a negative value an error.
    #[serde(alias = "log")]
    Log,
    /// `ln(1 + x)`, for counts. Asked for outright, it makes a negative value an error.
    #[serde(alias = "log1p")]
    Log1p,
}

impl Transform {
    /// `floor` is what stands for a value that has no logarithm.
    #[inline(always)]
    pub(super) fn apply(self, value: f64, floor: f64) -> f64 {
        match self {
            Self::None => value,
            Self::SquareRoot => value.max(0.0).sqrt(),
            Self::Log => value.max(floor).ln(),
            Self::Log1p => log_count(value),
        }
    }
}

/// `ln(1 + x)`. Most counts are small, and are looked up.
#[inline]
fn log_count(count: f64) -> f64 {
    static SMALL: LazyLock<[f64; 256]> =
        LazyLock::new(|| std::array::from_fn(|it| (it as f64).ln_1p()));
    if f64::from(count as u8) == count {
        SMALL[usize::from(count as u8)]
    } else {
        count.max(0.0).ln_1p()
    }
}

/// Half of the smallest positive value.
pub(super) fn floor_of(values: impl Iterator<Item = f64>) -> f64 {
    values.filter(|&value| value > 0.0).fold(f64::MAX, f64::min) / 2.0
}

/// The scale of the regressions.
#[derive(Clone, Debug)]
pub(crate) struct Scaling {
    /// What the values were taken to be, if that chose the transform.
    pub(crate) values: Option<Values>,
    pub(crate) transform: Transform,
    /// Each sample's standardised depth, if the values depend on one.
    pub(crate) depths: Option<Vec<f64>>,
}

impl Scaling {
    /// Whether the values seem to be shares of a total, so that the most abundant genes compete.
    pub(crate) fn is_normalized(&self) -> bool {
        self.depths.is_some() && self.values != Some(Values::Counts)
    }

    /// With no `transform`, fits one to the kind of `values`, and finds that if it is not given.
    pub(crate) fn new(
        expression: &ExpressionView<'_>,
        transform: Option<Transform>,
        values: Option<Values>,
    ) -> Self {
        if let Some(transform) = transform {
            return Self { values: None, transform, depths: None };
        }
        let excerpt = expression.excerpt();
        let values = values.unwrap_or_else(|| excerpt.kind());
        let transform = match values {
            Values::Counts => Transform::Log1p,
            Values::Linear => power_for(&excerpt),
            Values::Log => Transform::None,
        };
        // Normalising cannot bring back the genes that a shallow sample missed.
        let has_depth = values == Values::Counts || excerpt.share_of_zeros() > 0.2;
        let depths = has_depth.then(|| depths(expression, values == Values::Counts)).flatten();
        Self { values: Some(values), transform, depths }
    }
}

/// Chooses the square root, which evens out noise whose variance grows with the level, or else the
/// logarithm, if the genes stay skewed as roots and are less so as logarithms.
fn power_for(excerpt: &Excerpt) -> Transform {
    let [root, log] = [Transform::SquareRoot, Transform::Log].map(|transform| {
        let skewness = |values: &Vec<f64>| {
            let floor = floor_of(values.iter().copied());
            let mut values = Vec::from_iter(values.iter().map(|&x| transform.apply(x, floor)));
            Scale::standardize(&mut values);
            values.iter().map(|value| value.powi(3)).sum::<f64>() * (values.len() as f64).sqrt()
        };
        excerpt.0.iter().map(skewness).sum::<f64>()
    });
    if root > log.abs() { Transform::Log } else { Transform::SquareRoot }
}

/// Each sample's sequencing depth: its sum of log counts or, once normalised, its number of
/// detected genes. `None` if independent genes would explain a good part of its variance, as
/// regressing it out would then make the genes seem to compete.
fn depths(expression: &ExpressionView<'_>, are_counts: bool) -> Option<Vec<f64>> {
    let size = |value: f64| if are_counts { log_count(value) } else { 1.0 };
    let (samples, mut by_chance) = (expression.sample_count(), 0.0);
    let genes = expression.genes_by_name();
    let knocked_out = expression.knocked_out();
    let logs = |gene: usize, column: &Column| {
        let entries =
            column.entries().filter(|it| it.1 != 0.0 && !knocked_out.contains(&(gene, it.0)));
        Vec::from_iter(entries.map(|(sample, value)| (sample, size(value))))
    };
    let mut sums = vec![0.0; samples];
    for band in expression.bands(&genes) {
        for gene in expression.map_columns(band.iter().map(|&gene| (gene, gene)), logs) {
            let (mut sum, mut squares) = (0.0, 0.0);
            for (sample, value) in gene {
                sums[sample] += value;
                (sum, squares) = (sum + value, squares + value * value);
            }
            by_chance += squares - sum * sum / samples as f64;
        }
    }
    let length = Scale::standardize(&mut sums).length();
    let is_depth = length * length > 4.0 * by_chance
        && (genes.len() > PANEL || !are_counts || raises_all(expression, &sums));
    is_depth.then_some(sums)
}

/// Whether nine genes in ten rise with the depth, by a good part of what the median gene does.
fn raises_all(expression: &ExpressionView<'_>, depths: &[f64]) -> bool {
    let rise = |column: &Column| {
        let total: f64 = column.stored().iter().sum();
        let along: f64 = column.entries().map(|(sample, count)| count * depths[sample]).sum();
        // Fewer counts are too noisy to tell.
        (total >= 100.0).then_some(along / total)
    };
    let rises = Vec::from_iter(expression.map_genes(rise).into_iter().flatten());
    rises.is_empty() || quantile(&rises, 0.1) > 0.15 * quantile(&rises, 0.5)
}
