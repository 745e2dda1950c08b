//! Judging a network against a reference.
//!
//! ```
//! use bma::assess::Assessor;
//! use bma::{Network, Reference};
//!
//! let network = Network::from_edges([("A", "B", 0.9), ("A", "C", 0.6), ("B", "C", 0.3)])?;
//! let reference = Reference::from_edges([("A", "B"), ("B", "C")]);
//! let assessment = Assessor::new().run(&network, &reference)?;
//! assert_eq!(assessment.judged.pairs, 6);
//! assert!((assessment.average_precision - 5.0 / 6.0).abs() < 1e-12);
//! println!("{assessment}");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Time is that of sorting the listed edges, and memory is linear in them: pairs without a
//! prediction are counted, never stored.

mod calibration;
mod confusion;
mod naming;
mod pairs;
mod report;

use serde::{Deserialize, Serialize};

pub use calibration::{Calibration, CalibrationBin};
pub use confusion::{Confusion, Fisher};
pub use pairs::{Judged, Scope};

use crate::names::Found;
use crate::network::{Prediction, Predictions, Reference, best_of_each_pair};
use pairs::Pairs;

/// Why a network cannot be judged.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum AssessError {
    /// Names that should match the reference's do not.
    #[error(
        "no gene of the {list} is in the reference: the {list} has {}; the reference has {}",
        examples.join(", "),
        reference.join(", ")
    )]
    NoSharedGenes {
        /// Where the names come from: the network, the regulator list or the gene list.
        list: &'static str,
        /// A few of those names.
        examples: Vec<String>,
        /// A few of the reference's names.
        reference: Vec<String>,
    },
    /// Most genes of the reference are not in the network, nor most of the network's in the reference.
    #[error(
        "only {shared} of the reference's {reference} genes are among the network's {network} (not {}): \
         give a table of identifiers if they are named differently, or else the list of measured genes",
        examples.join(", ")
    )]
    FewSharedGenes {
        /// The number of genes in both.
        shared: usize,
        /// The number in the network.
        network: usize,
        /// The number in the reference.
        reference: usize,
        /// A few of the reference's that the network lacks.
        examples: Vec<String>,
    },
    /// Recall is undefined.
    #[error("the reference has no edge among the pairs to judge (self-edges never count)")]
    NoTrueEdges,
    /// The false positive rate is undefined.
    #[error("all {0} pairs to judge are reference edges, so no prediction could be wrong")]
    NoFalsePairs(u64),
    /// The threshold is NaN or infinite.
    #[error("the threshold must be a finite number, not {0}")]
    Threshold(f64),
}

/// How to judge a network.
///
/// | setting | default | meaning |
/// |---|---|---|
/// | [`regulators`](Self::regulators) | none | judge only edges out of these genes |
/// | [`genes`](Self::genes) | the reference's | the genes whose pairs are judged |
/// | [`directed`](Self::directed) | `true` | whether A → B and B → A differ |
/// | [`threshold`](Self::threshold) | 0.5 | where the confusion table cuts |
///
/// Self-edges never count, a pair listed twice counts once, with its better score, and a pair
/// without a prediction scores 0. A reference that lists false pairs is taken to know nothing about
/// the pairs that it does not list.
#[derive(Clone, Debug, Serialize)]
pub struct Assessor {
    regulators: Option<Vec<String>>,
    genes: Option<Vec<String>>,
    aliases: Vec<(String, String)>,
    directed: bool,
    threshold: f64,
}

bma_core::internal::deserialize_checked!(
    Assessor {
        regulators: Option<Vec<String>>,
        genes: Option<Vec<String>>,
        aliases: Vec<(String, String)>,
        directed: bool,
        threshold: f64,
    },
    Assessor::check
);

impl Default for Assessor {
    fn default() -> Self {
        Self { regulators: None, genes: None, aliases: Vec::new(), directed: true, threshold: 0.5 }
    }
}

/// How well a network's ranking and probabilities match a reference. `Display` prints a report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Assessment {
    /// Which pairs were judged.
    pub judged: Judged,
    /// How the reference's genes were found among the network's.
    #[serde(default)]
    pub matched: Found,
    /// The precision at each true edge, averaged. Tied scores share one threshold.
    pub average_precision: f64,
    /// The share of true edges among the pairs: the average precision of a random ranking.
    pub random_precision: f64,
    /// The area under the ROC curve; 0.5 for a random ranking.
    pub auroc: f64,
    /// The confusion table at the chosen threshold.
    pub at_threshold: Confusion,
    /// Fisher's exact test of that table.
    pub fisher: Fisher,
    /// The table with the highest F-score; of equals, the one with fewest edges.
    pub best_f_score: Confusion,
    /// Stated against observed probabilities, if every judged score is in [0, 1].
    pub calibration: Option<Calibration>,
    /// The tables at the corners of the precision-recall and ROC curves, by falling threshold.
    pub curve: Vec<Confusion>,
}

impl Assessment {
    /// Recall and precision by falling threshold. Each precision holds back to the recall before
    /// it, and the area under those steps is the average precision.
    pub fn precision_recall_curve(&self) -> impl Iterator<Item = (f64, f64)> + Clone {
        self.curve.iter().map(|table| (table.recall(), table.precision()))
    }

    /// False and true positive rates, from (0, 0) to (1, 1), to be joined by straight lines.
    pub fn roc_curve(&self) -> impl Iterator<Item = (f64, f64)> + Clone {
        let corners = self.curve.iter().map(|table| (table.false_positive_rate(), table.recall()));
        std::iter::once((0.0, 0.0)).chain(corners)
    }
}

/// The pairs that share one rank.
#[derive(Clone, Copy)]
struct Step {
    score: f64,
    true_edges: u64,
    pairs: u64,
}

impl Assessor {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Judges only (those of these genes that regulate something in the reference) × (the genes at
    /// either end of their reference edges).
    #[must_use]
    pub fn regulators(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.regulators = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Judges pairs of these genes, such as the measured ones, in place of the reference's.
    /// Reference edges that touch any other gene are ignored.
    #[must_use]
    pub fn genes(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.genes = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Lets names match through pairs of identifiers, such as an ID and a symbol in either order.
    #[must_use]
    pub fn aliases(self, aliases: Vec<(String, String)>) -> Self {
        Self { aliases, ..self }
    }

    /// With `false`, a pair is true if either direction is, and has the better of its two scores.
    #[must_use]
    pub fn directed(mut self, directed: bool) -> Self {
        self.directed = directed;
        self
    }

    /// The confusion table calls a pair an edge if its score is at least this.
    #[must_use]
    pub fn threshold(mut self, threshold: f64) -> Self {
        self.threshold = threshold;
        self
    }

    fn check(&self) -> Result<(), AssessError> {
        self.threshold.is_finite().then_some(()).ok_or(AssessError::Threshold(self.threshold))
    }

    /// Judges a [`Network`](crate::Network) or [`Scores`](crate::Scores).
    pub fn run<'a>(
        &self,
        predictions: impl Into<Predictions<'a>>,
        reference: &Reference,
    ) -> Result<Assessment, AssessError> {
        self.check()?;
        let predictions = predictions.into();
        let (settings, reference, matched) = self.renamed(predictions.genes(), reference)?;
        let pairs = Pairs::new(&settings, &reference)?;
        let mut ranked = pairs.select(predictions)?;
        let ignored = predictions.iter().len() - ranked.len();
        best_of_each_pair(&mut ranked);
        let judged = pairs.describe(ranked.len(), ignored);
        let steps = steps(&ranked, &pairs, &judged);
        drop(ranked);

        let nothing = Confusion::nothing_called(self.threshold, &judged);
        let called = steps.iter().take_while(|step| step.score >= self.threshold);
        let at_threshold =
            Confusion { threshold: self.threshold, ..called.fold(nothing, Confusion::call) };

        let (mut table, mut best_f_score) = (nothing, nothing);
        let (mut precision_sum, mut area) = (0.0, 0.0);
        let mut curve = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            table = table.call(step);
            let gained = step.true_edges as f64;
            precision_sum += gained * table.precision();
            area += (step.pairs as f64 - gained) * (table.true_positives as f64 - gained / 2.0);
            if table.f_score() > best_f_score.f_score() {
                best_f_score = table;
            }
            // Inside a run of false pairs both curves are straight.
            if step.true_edges > 0 || steps.get(index + 1).is_none_or(|next| next.true_edges > 0) {
                curve.push(table);
            }
        }
        let (true_edges, all) = (judged.true_edges as f64, judged.pairs as f64);
        Ok(Assessment {
            judged,
            matched,
            average_precision: precision_sum / true_edges,
            random_precision: true_edges / all,
            auroc: area / (true_edges * (all - true_edges)),
            at_threshold,
            fisher: at_threshold.fisher(),
            best_f_score,
            calibration: Calibration::new(&steps),
            curve,
        })
    }
}

/// Groups ranked predictions into ties, and puts the pairs without a prediction at score 0.
fn steps(ranked: &[Prediction], pairs: &Pairs, judged: &Judged) -> Vec<Step> {
    let mut steps: Vec<Step> = (ranked.chunk_by(|a, b| a.better_first(b).is_eq()))
        .map(|tie| Step {
            score: tie[0].score,
            true_edges: tie.iter().filter(|edge| pairs.is_true(edge.pair)).count() as u64,
            pairs: tie.len() as u64,
        })
        .collect();
    if judged.unpredicted > 0 {
        let missed = judged.true_edges - steps.iter().map(|step| step.true_edges).sum::<u64>();
        let zero = steps.partition_point(|step| step.score > 0.0);
        if steps.get(zero).is_none_or(|step| step.score < 0.0) {
            steps.insert(zero, Step { score: 0.0, true_edges: 0, pairs: 0 });
        }
        steps[zero].true_edges += missed;
        steps[zero].pairs += judged.unpredicted;
    }
    steps
}
