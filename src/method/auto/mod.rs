//! The default method: the sampler, on a regression shaped to the data.

mod blend;
mod combine;
mod direction;
mod experiment;
mod factors;
mod known;
mod learned;
mod perturbed;
mod shape;
mod shifts;
mod survey;
mod time_use;
mod tuned;

use bma_core::Control;
use bma_core::internal::{deserialize_checked, require_within};
use bma_search::{CoefficientPrior, Engine, Posterior, Problem, Sampler, Search};
use serde::{Deserialize, Deserializer, Serialize};

use crate::design::{Frame, InferError, Term};
pub use experiment::Contribution;
pub use known::KnownUse;
pub(crate) use known::{Example, Weighed};
pub use learned::{Choices, Learned};
pub use time_use::TimeUse;
pub(crate) use tuned::Tuned;

/// A part of [`Auto`] that can be switched off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Part {
    /// Choosing the transform from the [values](crate::Values), and regressing out sequencing
    /// depth.
    SquareRoot,
    /// On/off indicators in a time series, which stand for perturbations that nobody measured.
    HiddenInputs,
    /// Learning each regulator's prior from how often the other targets choose it.
    Hubs,
    /// An effective sample size below the true one, from how correlated unrelated genes are.
    Tempering,
    /// Less weight for a target whose variance comes from a few samples.
    HeavyTails,
    /// Shrinking the factors (principal components) that many genes share, above all where a sparse
    /// network cannot explain them.
    HiddenFactors,
    /// A ridge penalty, by which correlated regulators share the credit where causes are hidden.
    Ridge,
}

impl Part {
    /// Every part.
    pub const ALL: [Self; 7] = [
        Self::SquareRoot,
        Self::HiddenInputs,
        Self::Hubs,
        Self::Tempering,
        Self::HeavyTails,
        Self::HiddenFactors,
        Self::Ridge,
    ];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::SquareRoot => "square-root",
            Self::HiddenInputs => "hidden-inputs",
            Self::Hubs => "hubs",
            Self::Tempering => "tempering",
            Self::HeavyTails => "heavy-tails",
            Self::HiddenFactors => "hidden-factors",
            Self::Ridge => "ridge",
        }
    }
}

/// The default method. It samples each target's regulators, or enumerates them when they are few,
/// with a prior of two regulators per target.
///
/// It puts the values on a scale that suits them, shrinks the factors that look like hidden causes,
/// and trusts the data as far as the correlations of unrelated genes allow. All genes take part in
/// that, whichever regulators and targets are listed. Each [`Part`] can be switched off, and the
/// run's [`Report`](crate::infer::Report) says what was chosen. Times, perturbations, further
/// experiments and known edges count as far as the data bear them out.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Auto {
    without: Vec<Part>,
    steps: Option<u64>,
    g: Option<CoefficientPrior>,
    effective_samples: Option<f64>,
    learned: Option<Learned>,
}

deserialize_checked!(
    Auto {
        #[serde(deserialize_with = "in_order")]
        without: Vec<Part>,
        steps: Option<u64>,
        g: Option<CoefficientPrior>,
        effective_samples: Option<f64>,
        learned: Option<Learned>,
    },
    Auto::check
);

/// How long to sample one regression.
#[derive(Clone, Copy, Debug)]
struct Effort {
    /// The most steps.
    steps: u64,
    /// The standard error at which to stop before that.
    precision: Option<f64>,
}

/// Samples a problem's models, or enumerates them if that is no more work.
fn average(
    problem: &Problem<'_>,
    prior: CoefficientPrior,
    (Effort { steps, precision }, seed): (Effort, u64),
    control: Control<'_>,
) -> Result<Posterior, InferError> {
    let sampler = Sampler::new().chains(1).seed(seed);
    let models_per_step = if matches!(prior, CoefficientPrior::HyperG(_)) { 0.1 } else { 1.0 };
    let engine = match precision {
        _ if problem.model_count() <= models_per_step * steps as f64 => Engine::Enumeration,
        Some(precision) => {
            sampler.steps((steps / 32).max(16)).until_precision(precision, steps).into()
        }
        None => sampler.steps(steps).into(),
    };
    Ok(Search::new().engine(engine).coefficient_prior(prior).brief().run(problem, control)?)
}

fn in_order<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Part>, D::Error> {
    Ok(Vec::deserialize(from)?.into_iter().fold(Auto::new(), Auto::without).without)
}

impl Auto {
    /// Every part on, and every number chosen from the data.
    pub fn new() -> Self {
        Self::default()
    }

    /// Switches a part off.
    #[must_use]
    pub fn without(mut self, part: Part) -> Self {
        if let Err(at) = self.without.binary_search(&part) {
            self.without.insert(at, part);
        }
        self
    }

    /// Sets the sampler's steps per target, at least 16. Four times as many halve the sampling error.
    /// By default a target is sampled until no probability has a standard error above 0.014, or for
    /// 1,000 steps; in small networks, 0.0045 or 10,000.
    #[must_use]
    pub fn steps(self, steps: u64) -> Self {
        Self { steps: Some(steps), ..self }
    }

    /// Sets the prior on coefficients. By default g is the root of the effective sample size.
    #[must_use]
    pub fn coefficient_prior(self, prior: CoefficientPrior) -> Self {
        Self { g: Some(prior), ..self }
    }

    /// Fixes the effective sample size of a typical target, at least 4.
    #[must_use]
    pub fn effective_samples(self, samples: f64) -> Self {
        Self { effective_samples: Some(samples), ..self }
    }

    /// Takes the regulators' priors and the effective sample size from an earlier run, in place of
    /// learning them. Priors per regulator and a sample size that are set outright still hold.
    #[must_use]
    pub fn learned(self, learned: Learned) -> Self {
        Self { learned: Some(learned), ..self }
    }

    fn has(&self, part: Part) -> bool {
        !self.without.contains(&part)
    }

    pub(super) fn check(&self) -> Result<(), InferError> {
        require_within(
            "the number of steps",
            self.steps.map(|steps| steps as f64),
            16.0..=1e9,
            "from 16 to 1e9",
        )?;
        require_within(
            "the effective sample size",
            self.effective_samples,
            4.0..=1e12,
            "from 4 to 1e12",
        )?;
        Ok(Search::new().coefficient_prior(self.g.unwrap_or_default()).check()?)
    }

    /// The hidden inputs. Each is 1 from a series' start up to some time; those times are at least
    /// two intervals apart, at most ten a series and a thousand in all. A series of under eight
    /// intervals cannot tell a hidden input from a regulator.
    fn hidden_inputs(&self, frame: &Frame<'_>) -> Vec<Term> {
        let spans = frame.series.iter().flat_map(|series| &series.spans);
        let long: Vec<_> = spans.filter(|span| span.len() >= 8).collect();
        let each = (1000 / long.len().max(1)).min(10);
        let is_pooled = frame.course.is_some_and(|course| course.is_pooled());
        if each == 0 || is_pooled || !self.has(Part::HiddenInputs) {
            return Vec::new();
        }
        let steps = long.into_iter().flat_map(|span| {
            let lasts = span.clone().rev().step_by(span.len().div_ceil(each).max(2));
            lasts.map(|last| Term::HiddenInput(span.start..last + 1))
        });
        steps.collect()
    }
}
