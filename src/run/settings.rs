//! The settings of an inference.

use std::path::PathBuf;

use bma_core::internal::{deserialize_checked, require_within};
use serde::{Deserialize, Deserializer, Serialize};

use crate::design::{InferError, Transform};
use crate::expression::{Replicates, Values};
use crate::method::Method;
use crate::priors::{KnownEdges, Priors};

/// The settings of an inference.
///
/// ```
/// # let expression = bma::simulate::Simulator::new(20).steady_states(60).run()?.expression;
/// let network = bma::Inference::new().run(&expression)?;
/// for edge in network.edges().take(10) {
///     println!("{} -> {} {:.2}", edge.regulator, edge.target, edge.probability);
/// }
/// # Ok::<(), bma::Error>(())
/// ```
///
/// In a time series each value is regressed on the time point before it in its own series, the
/// gene's own past among the candidates; the default method weighs that against the regression on
/// the same time point. Covariates are regressed out of every gene first. A sample
/// in which a gene was knocked out is left out of that gene's regression. The result does not depend
/// on the order of the genes or on the number of threads.
///
/// | setting | default |
/// |---|---|
/// | [`method`](Self::method) | [`Method::default`] |
/// | [`regulators`](Self::regulators), [`targets`](Self::targets) | all genes |
/// | [`priors`](Self::priors), [`default_prior`](Self::default_prior) | the method's |
/// | [`known`](Self::known) | none |
/// | [`top_candidates`](Self::top_candidates) | all |
/// | [`transform`](Self::transform) | under the default method, fitted to the [values](Self::values); otherwise none |
/// | [`min_probability`](Self::min_probability) | 0.01 |
/// | [`seed`](Self::seed) | 0 |
/// | [`memory_budget`](Self::memory_budget) | three quarters of the machine's or cgroup's memory |
///
/// With serde, the fields have the names of the methods that set them, but `rank_only`. Those left
/// out keep their defaults, and the settings are [checked](Self::check) as they are read.
///
/// ```
/// let text = r#"{"method": {"bmalr": {"max_fan_in": 3}}, "regulators": ["GAL4"], "seed": 7}"#;
/// let inference: bma::Inference = serde_json::from_str(text)?;
/// assert!(serde_json::from_str::<bma::Inference>(r#"{"min_probability": 2}"#).is_err());
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Inference {
    pub(crate) method: Method,
    pub(super) regulators: Option<Vec<String>>,
    pub(super) targets: Option<Vec<String>>,
    pub(super) priors: Option<Priors>,
    pub(super) known: Option<KnownEdges>,
    pub(super) default_prior: Option<f64>,
    pub(super) top_candidates: Option<usize>,
    pub(super) rank_only: bool,
    pub(super) transform: Option<Transform>,
    pub(super) values: Option<Values>,
    pub(super) replicates: Option<Replicates>,
    pub(super) residuals: bool,
    pub(super) self_edges: bool,
    pub(super) min_probability: f64,
    pub(super) seed: u64,
    pub(super) memory_budget: Option<usize>,
    pub(super) checkpoint: Option<PathBuf>,
}

deserialize_checked!(
    Inference {
        method: Method,
        #[serde(deserialize_with = "in_order")]
        regulators: Option<Vec<String>>,
        #[serde(deserialize_with = "in_order")]
        targets: Option<Vec<String>>,
        priors: Option<Priors>,
        known: Option<KnownEdges>,
        default_prior: Option<f64>,
        top_candidates: Option<usize>,
        rank_only: bool,
        transform: Option<Transform>,
        values: Option<Values>,
        replicates: Option<Replicates>,
        residuals: bool,
        self_edges: bool,
        min_probability: f64,
        seed: u64,
        memory_budget: Option<usize>,
        checkpoint: Option<PathBuf>,
    },
    Inference::check
);

fn in_order<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Vec<String>>, D::Error> {
    Ok(Option::<Vec<String>>::deserialize(from)?.and_then(sorted))
}

impl Default for Inference {
    fn default() -> Self {
        Self {
            method: Method::default(),
            regulators: None,
            targets: None,
            priors: None,
            known: None,
            default_prior: None,
            top_candidates: None,
            rank_only: false,
            transform: None,
            values: None,
            replicates: None,
            residuals: false,
            self_edges: false,
            min_probability: 0.01,
            seed: 0,
            memory_budget: None,
            checkpoint: None,
        }
    }
}

fn sorted(names: impl IntoIterator<Item = impl Into<String>>) -> Option<Vec<String>> {
    let mut names: Vec<String> = names.into_iter().map(Into::into).collect();
    names.sort_unstable();
    names.dedup();
    Some(names)
}

impl Inference {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the method, from a [`Method`] or the settings of one.
    #[must_use]
    pub fn method(self, method: impl Into<Method>) -> Self {
        Self { method: method.into(), ..self }
    }

    /// Lets only these genes regulate. Names that the data lack are [reported](crate::infer::Report).
    #[must_use]
    pub fn regulators(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { regulators: sorted(names), ..self }
    }

    /// Infers the regulators of these genes only. Names that the data lack are [reported](crate::infer::Report).
    #[must_use]
    pub fn targets(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { targets: sorted(names), ..self }
    }

    /// Sets prior probabilities of edges. 0 excludes an edge and 1 forces it; unlisted edges keep
    /// the default.
    #[must_use]
    pub fn priors(self, priors: Priors) -> Self {
        Self { priors: Some(priors), ..self }
    }

    /// Extends a partial network. The default method learns from the data how far to trust it, and
    /// finds further targets of its regulators, which need not be measured. Those regulators are added to
    /// any [list](Self::regulators). Each edge says whether it was [known](crate::Edge::known).
    ///
    /// ```
    /// let simulated = bma::simulate::Simulator::new(200).regulators(10).activity(0.8).run()?;
    /// let network = bma::Inference::new().known(simulated.known(0.5)).run(&simulated.expression)?;
    /// assert!(network.edges().any(|edge| !edge.known && edge.probability > 0.8));
    /// # Ok::<(), bma::Error>(())
    /// ```
    #[must_use]
    pub fn known(self, known: impl Into<KnownEdges>) -> Self {
        Self { known: Some(known.into()), ..self }
    }

    /// Sets the prior probability of the edges that have no other.
    #[must_use]
    pub fn default_prior(self, probability: f64) -> Self {
        Self { default_prior: Some(probability), ..self }
    }

    /// Keeps only each target's best `count` candidate regulators in each regression: by the priors given, then by
    /// absolute correlation. Candidates that tie at the cut all stay, as do forced ones.
    #[must_use]
    pub fn top_candidates(self, count: usize) -> Self {
        Self { top_candidates: Some(count), ..self }
    }

    /// Uses the priors only to choose the [top candidates](Self::top_candidates).
    #[must_use]
    pub fn priors_rank_only(self, rank_only: bool) -> Self {
        Self { rank_only, ..self }
    }

    /// Sets what is done to the values first.
    #[must_use]
    pub fn transform(self, transform: Transform) -> Self {
        Self { transform: Some(transform), ..self }
    }

    /// Says what the values are. By default the default method
    /// [finds that out](crate::ExpressionView::kind_of_values); the others take the values as they are.
    #[must_use]
    pub fn values(self, values: Values) -> Self {
        Self { values: Some(values), ..self }
    }

    /// Says what the series of a time course are. By default the default method tests whether they are
    /// individuals, and the others take them to be.
    #[must_use]
    pub fn replicates(self, replicates: Replicates) -> Self {
        Self { replicates: Some(replicates), ..self }
    }

    /// Applies ScanBMA's transform to time series: subtracts each time's mean over the series, and
    /// explains only what a gene's own previous value leaves. It needs more than one series, and leaves
    /// the default method with the lagged regression alone.
    #[must_use]
    pub fn residuals(self, residuals: bool) -> Self {
        Self { residuals, ..self }
    }

    /// Reports the edge from a gene's own past, in a time series. The default method forces that edge, unless
    /// it has a prior of its own.
    #[must_use]
    pub fn self_edges(self, self_edges: bool) -> Self {
        Self { self_edges, ..self }
    }

    /// Keeps the edges with at least this probability. 0 keeps every edge above zero.
    #[must_use]
    pub fn min_probability(self, min_probability: f64) -> Self {
        Self { min_probability, ..self }
    }

    /// Sets the seed of the sampler. Each target's stream comes from this and the target's name.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the bytes that the run may use, the data included. Cross-products that do not fit are
    /// computed again when needed, which changes the time but not the result. A job that cannot
    /// fit is refused before it starts.
    #[must_use]
    pub fn memory_budget(self, bytes: usize) -> Self {
        Self { memory_budget: Some(bytes), ..self }
    }

    /// Records finished work in this directory, and takes up what an earlier run with the same data
    /// and settings recorded there, however that run ended.
    #[must_use]
    pub fn checkpoint(self, directory: impl Into<PathBuf>) -> Self {
        Self { checkpoint: Some(directory.into()), ..self }
    }

    /// Checks the settings on their own, as a run does first.
    pub fn check(&self) -> Result<(), InferError> {
        require_within("the minimum probability", self.min_probability, 0.0..=1.0, "from 0 to 1")?;
        require_within("the default prior", self.default_prior, 0.0..=1.0, "from 0 to 1")?;
        let top = self.top_candidates.map(|count| count as f64);
        require_within("the number of top candidates", top, 1.0.., "at least 1")?;
        if self.rank_only && (self.priors.is_none() || self.top_candidates.is_none()) {
            return Err(InferError::Conflict(
                "ranking by priors needs priors and a number of top candidates",
            ));
        }
        if [&self.regulators, &self.targets].into_iter().flatten().any(Vec::is_empty) {
            return Err(InferError::Conflict("the list of regulators or targets is empty"));
        }
        self.method.check()
    }
}
