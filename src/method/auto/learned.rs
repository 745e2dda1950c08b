//! What the default method chose, and the part of it that a later run can take over.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, BufRead, Write};

use bma_core::OutOfRange;
use bma_core::internal::require_within;
use serde::{Deserialize, Serialize};

use super::{Contribution, KnownUse};
use crate::expression::DataError;
use crate::priors::Priors;

/// The format `bma-learned/1`. The names and the order of its fields are fixed.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Learned")]
struct Stored {
    format: Format,
    effective_samples: f64,
    priors: BTreeMap<String, f64>,
}

#[derive(Serialize, Deserialize)]
enum Format {
    #[serde(rename = "bma-learned/1")]
    First,
}

impl From<Learned> for Stored {
    fn from(Learned { effective_samples, priors }: Learned) -> Self {
        Self { format: Format::First, effective_samples, priors }
    }
}

impl TryFrom<Stored> for Learned {
    type Error = OutOfRange;

    fn try_from(Stored { effective_samples, priors, .. }: Stored) -> Result<Self, OutOfRange> {
        require_within("the learned sample size", effective_samples, 4.0..=1e12, "from 4 to 1e12")?;
        for &prior in priors.values() {
            require_within("a learned prior", prior, 0.0..=1.0, "from 0 to 1")?;
        }
        Ok(Self { effective_samples, priors })
    }
}

/// The numbers that [`Auto`](super::Auto) learns from all targets together.
///
/// With the same data and settings, [`Auto::learned`](super::Auto::learned) repeats the run that
/// learned them, for any of its targets. For other data, use [`Self::priors`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub struct Learned {
    pub(super) effective_samples: f64,
    pub(super) priors: BTreeMap<String, f64>,
}

impl Learned {
    /// The number of samples that a typical target's data count for.
    pub fn effective_samples(&self) -> f64 {
        self.effective_samples
    }

    /// The prior probability of each regulator's edges.
    pub fn priors(&self) -> Result<Priors, DataError> {
        Priors::from_regulators(self.priors.iter().map(|(name, &prior)| (name, prior)))
    }

    /// Writes JSON.
    pub fn write(&self, mut output: impl Write) -> io::Result<()> {
        serde_json::to_writer_pretty(&mut output, self)?;
        writeln!(output)
    }

    /// Reads what [`Self::write`] wrote.
    pub fn from_reader(input: impl BufRead) -> io::Result<Self> {
        Ok(serde_json::from_reader(input)?)
    }
}

/// What [`Auto`](super::Auto) measured and chose. It prints in plain words.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Choices {
    /// The mean squared correlation, beyond chance, between the genes' residuals once each is
    /// fitted to its few best predictors. It is high where unmeasured causes move many genes.
    pub misfit: f64,
    /// How strongly hidden factors were shrunk, from 0 to 1.
    pub hidden_factors: f64,
    /// The ridge penalty, added to the diagonal of the candidates' correlation matrix.
    pub ridge: f64,
    /// The number of hidden inputs: candidates that stand for unmeasured perturbations.
    pub hidden_inputs: usize,
    /// What each experiment gave, in their order. `misfit`, `hidden_factors` and `ridge` describe
    /// the experiment that the rounds learn from.
    pub experiments: Vec<Contribution>,
    /// What the known edges gave, if there were any.
    pub known: Option<KnownUse>,
    /// What would most improve the network.
    pub advice: Vec<&'static str>,
    /// The rounds spent on learning.
    pub rounds: usize,
    /// The most steps that the sampler was to take for a target.
    pub steps: u64,
    /// The effective sample size and the regulators' priors.
    pub learned: Learned,
}

impl fmt::Display for Choices {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let [only] = &self.experiments[..] {
            let samples = self.learned.effective_samples;
            write!(f, "the data are worth about {samples:.0} independent samples")?;
            if self.hidden_factors > 0.5 {
                write!(f, "; unmeasured causes move many genes together, and were discounted")?;
            }
            write!(f, "{only}")?;
        } else {
            write!(f, "{} experiments", self.experiments.len())?;
            for (it, number) in self.experiments.iter().zip(1..) {
                let (samples, share) = (it.effective_samples, 100.0 * it.share);
                write!(f, "\nexperiment {number}: ")?;
                it.values.iter().try_for_each(|values| write!(f, "{values}, "))?;
                write!(
                    f,
                    "worth about {samples:.0} independent samples; {share:.0}% of the evidence for the likely edges"
                )?;
                if it.weight < 0.1 {
                    write!(f, "; its genes say next to nothing about each other")?;
                }
                f.write_str(&it.to_string().replace('\n', "\n  "))?;
            }
        }
        self.known.iter().try_for_each(|known| write!(f, "\n{known}"))?;
        if !self.advice.is_empty() {
            write!(f, "\nwhat would help: {}", self.advice.join("; "))?;
        }
        Ok(())
    }
}
