//! What kind of numbers the values are, from their distribution.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::odd::quantile;
use super::{ExpressionView, Picks};

/// This many genes and samples, evenly spread, show the distribution.
const GENES: usize = 256;
const SAMPLES: usize = 512;
/// No logarithm of an abundance is higher, even of a mass spectrometer's intensities.
const HIGHEST_LOGARITHM: f64 = 40.0;

/// What expression values are. It prints as a phrase.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Values {
    /// Numbers of reads or molecules.
    Counts,
    /// Abundances such as TPM or intensities.
    Linear,
    /// Logarithms, log ratios or standardised values.
    Log,
}

impl fmt::Display for Values {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Counts => "counts",
            Self::Linear => "linear values",
            Self::Log => "log-scale values",
        })
    }
}

/// Some values of some genes, without those of knock-outs.
pub(crate) struct Excerpt(pub(crate) Vec<Vec<f64>>);

impl Excerpt {
    fn share(&self, test: impl Fn(f64) -> bool) -> f64 {
        let all = || self.0.iter().flatten();
        all().filter(|&&value| test(value)).count() as f64 / all().count().max(1) as f64
    }

    pub(crate) fn share_of_zeros(&self) -> f64 {
        self.share(|value| value == 0.0)
    }

    pub(crate) fn kind(&self) -> Values {
        let positive: Vec<f64> = self.0.iter().flatten().copied().filter(|&x| x > 0.0).collect();
        let (negative, zeros) = (self.share(|value| value < 0.0), self.share_of_zeros());
        if positive.is_empty() || negative > 0.2 * (1.0 - zeros) {
            return Values::Log;
        }
        if self.share(|value| value < 0.0 || value.fract() != 0.0) <= 0.01 * (1.0 - zeros) {
            return Values::Counts;
        }
        let (middle, top) = (quantile(&positive, 0.5), quantile(&positive, 0.995));
        // Abundances span orders of magnitude, so their logarithms reach a few units, but for
        // shallow counts. The logarithms themselves span none.
        let least_top = if zeros > 0.01 { 1.5 } else { 3.0 };
        let is_logged = top <= HIGHEST_LOGARITHM
            && (negative > 0.01 || top >= least_top && top < 12.0 * middle);
        if is_logged { Values::Log } else { Values::Linear }
    }
}

impl ExpressionView<'_> {
    /// What the values are: counts if nearly all are whole numbers, logarithms if many are negative
    /// or their range is that of logarithms, and else linear.
    pub fn kind_of_values(&self) -> Values {
        self.excerpt().kind()
    }

    /// Evenly spread genes and samples. The choice does not depend on the order of the genes.
    pub(crate) fn excerpt(&self) -> Excerpt {
        let genes = self.genes_by_name();
        let genes =
            Vec::from_iter(genes.into_iter().step_by(self.genes.len().div_ceil(GENES).max(1)));
        let samples = (0..self.sample_count).step_by(self.sample_count.div_ceil(SAMPLES).max(1));
        let mut picks: Picks = samples.clone().collect();
        let columns = self.columns_at(&genes, &mut [&mut picks]);
        let knocked_out = self.knocked_out();
        let values = genes.iter().zip(columns).map(|(&gene, column)| {
            let kept = samples.clone().zip(picks.iter());
            let kept = kept.filter(|&(sample, _)| !knocked_out.contains(&(gene, sample)));
            kept.map(|(_, at)| column.get(at)).collect()
        });
        Excerpt(values.collect())
    }
}
