//! What a method has to provide.

use std::fmt::Debug;

use bma_core::Control;
use bma_search::{Diagnostics, Posterior};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::auto::Weighed;
use super::{Choices, Example};
use crate::design::{
    Design, Frame, InferError, Layout, Regression, Roster, Term, Transform, Variables,
};
use crate::network::Link;
use crate::priors::{Baseline, Entry, MatchedPriors};

/// The prior probability of an edge in the fastBMA paper: 2.76 regulators among 6,000 yeast genes.
pub(super) const PAPER_PRIOR: f64 = 2.76 / 6000.0;

/// A method, prepared for one data set. The functions without `self` are called first, in this
/// order. A method that does not learn needs only those without a default.
pub(crate) trait Solver: Debug + Send + Sync {
    type Settings: Serialize
    where
        Self: Sized;

    fn profile(settings: &Self::Settings) -> Profile
    where
        Self: Sized;

    /// The candidates of every regression. By default each regulator has one term, which in a time
    /// series is its previous value.
    fn terms(_: &Self::Settings, frame: &Frame<'_>, regulators: &[usize]) -> Vec<Term>
    where
        Self: Sized,
    {
        one_term_each(frame, regulators)
    }

    /// The prior probability of an edge that the user gave none, given whether any prior counts.
    fn default_prior(_regulators: usize, _has_priors: bool) -> f64
    where
        Self: Sized,
    {
        PAPER_PRIOR
    }

    /// What a job needs beyond the design, or why it is too large.
    fn demand(_: &Self::Settings, _: &Layout<'_>, _: JobSize) -> Result<Demand, InferError>
    where
        Self: Sized,
    {
        Ok(Demand::default())
    }

    /// Measures what the method needs, reshapes the variables if it does, and multiplies them: a
    /// design for each view.
    fn prepare<'a>(
        settings: &Self::Settings,
        job: Job<'_, 'a>,
    ) -> Result<(Self, Vec<Design<'a>>), InferError>
    where
        Self: Sized;

    /// Averages over one target's models.
    fn solve(
        &self,
        target: &Target<'_>,
        round: &Round,
        control: Control<'_>,
    ) -> Result<Estimates, InferError>;

    /// Solves several targets, of which all or none share their cross-products.
    fn solve_together(
        &self,
        targets: &[Target<'_>],
        round: &Round,
        control: Control<'_>,
    ) -> Result<Vec<Estimates>, InferError> {
        solve_each(self, targets, round, control)
    }

    /// One target's edges from what each view found. By default there is one view.
    fn combine(&self, findings: Findings<'_>) -> Combined {
        Combined {
            edges: findings.views.into_iter().next().unwrap_or_default(),
            support: Vec::new(),
        }
    }

    /// Whether [`Self::combine`] can raise an edge's probability, and so needs the unlikely ones too.
    fn needs_every_edge(&self) -> bool {
        false
    }

    /// One target's examples for weighing known edges, in the round that collects them.
    fn examples(&self, _: Findings<'_>) -> Vec<Example> {
        Vec::new()
    }

    /// The view from which the rounds learn.
    fn main_view(&self) -> usize {
        0
    }

    /// The most rounds of learning before the last round.
    fn learning_rounds(&self) -> usize {
        0
    }

    /// The relative cost of one target, in the last round or in a learning round.
    fn cost(&self, _last: bool) -> u64 {
        1
    }

    /// The first round. `plain` is the round that takes the priors and the data as they are.
    fn first_round(&self, _: &Roster, plain: Round) -> Result<Round, InferError> {
        Ok(plain)
    }

    /// The next round, given what a learning round found.
    fn learn(&self, round: &Round, _: &Lessons) -> Round {
        Round { index: round.index + 1, last: true, ..round.clone() }
    }

    /// A round's priors, before the user's priors for single edges.
    fn baseline(&self, round: &Round) -> Baseline {
        Baseline::new(&round.priors)
    }

    /// What was measured and learned. `support` is that of [`Combined`], summed over the targets.
    fn choices(
        &self,
        _: (&Roster, &[Layout<'_>]),
        _last: &Round,
        _support: &[f64],
    ) -> Option<Choices> {
        None
    }
}

pub(crate) fn one_term_each(frame: &Frame<'_>, regulators: &[usize]) -> Vec<Term> {
    regulators
        .iter()
        .copied()
        .map(if frame.series.is_some() { Term::Earlier } else { Term::Now })
        .collect()
}

/// Solves targets in parallel. Of several failures it gives the first, with its target's name.
pub(crate) fn solve_each(
    solver: &(impl Solver + ?Sized),
    targets: &[Target<'_>],
    round: &Round,
    control: Control<'_>,
) -> Result<Vec<Estimates>, InferError> {
    let solve = |target: &Target<'_>| {
        solver.solve(target, round, control).map_err(|error| error.at(target.name()))
    };
    targets.par_iter().with_max_len(1).map(solve).collect::<Vec<_>>().into_iter().collect()
}

/// A method's name and revision, and how it wants the data.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Profile {
    pub(crate) name: &'static str,
    /// Raise this with any change, here or in the modules above, that changes what a unit gives. A
    /// checkpoint is resumed only by the revision that wrote it.
    pub(crate) revision: u32,
    /// The transform, unless the user chooses one. `None` leaves the choice to the data.
    pub(crate) transform: Option<Transform>,
    /// Whether it combines evidence: of several experiments, of known edges, of perturbed genes that are
    /// not measured, and in a time course of a view of the samples beside that of successive time points.
    pub(crate) weighs_evidence: bool,
    /// How many targets with cross-products of their own it solves together. If several, it reads
    /// each row once, and none is stored.
    pub(crate) at_once: usize,
}

impl Profile {
    /// For a method that takes the values as they are given.
    pub(crate) fn plain(name: &'static str, revision: u32) -> Self {
        let transform = Some(Transform::None);
        Self { name, revision, transform, weighs_evidence: false, at_once: 1 }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct JobSize {
    pub(crate) targets: usize,
    /// The candidates per target, after any cut to the top candidates.
    pub(crate) candidates: usize,
    pub(crate) known_regulators: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Demand {
    /// The temporary memory that preparing takes.
    pub(crate) bytes: usize,
    /// Whether all but a few of a target's edges get probability 0.
    pub(crate) few_edges: bool,
}

/// What a method prepares from. A view is one way to regress the data, with a layout and variables of
/// its own. Those of one experiment are adjacent.
#[derive(Debug)]
pub(crate) struct Job<'j, 'a> {
    pub(crate) roster: &'j Roster,
    pub(crate) layouts: &'j [Layout<'a>],
    pub(crate) variables: Vec<Variables<'a>>,
    pub(crate) priors: &'j MatchedPriors,
    /// The known edges, by target and then by regulator, numbered as in the roster.
    pub(crate) known: Option<&'j [Entry]>,
    pub(crate) seed: u64,
    /// The memory left for storing each view's cross-products.
    pub(crate) spare_bytes: usize,
    /// Whether cross-products that only one target uses are worth storing too.
    pub(crate) stores_own: bool,
    pub(crate) control: Control<'j>,
}

impl<'a> Job<'_, 'a> {
    /// The designs of the variables as they are.
    pub(crate) fn into_designs(self) -> Result<Vec<Design<'a>>, InferError> {
        let design =
            |variables| Design::new(variables, (self.spare_bytes, self.stores_own), self.control);
        self.variables.into_iter().map(design).collect()
    }
}

/// What one round's units need besides the [`Plan`](crate::infer::Plan). Send it to other machines with serde.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Round {
    pub(crate) index: usize,
    /// Whether the round gives edges. If not, it gives either examples or sums to learn from.
    pub(crate) last: bool,
    pub(crate) gives_examples: bool,
    /// The prior probability of each regulator's edges.
    pub(crate) priors: Vec<f64>,
    pub(crate) effective_samples: f64,
    /// How to weigh the known edges, once that is learned.
    pub(crate) weighed: Option<Weighed>,
}

/// The results of a learning round, over all its units.
#[derive(Debug)]
pub(crate) struct Lessons {
    pub(crate) targets: usize,
    /// Each regulator's probabilities, summed over the targets.
    pub(crate) sums: Vec<f64>,
    /// In the order of the targets.
    pub(crate) examples: Vec<Example>,
}

/// One target's regression with its priors.
#[derive(Debug)]
pub(crate) struct Target<'p> {
    pub(crate) view: usize,
    pub(crate) layout: &'p Layout<'p>,
    pub(crate) regression: Regression,
    /// Whether it uses the cross-products that targets share, and has none of its own.
    pub(crate) is_shared: bool,
    /// Each candidate's prior log-odds.
    pub(crate) log_odds: Vec<f64>,
}

impl Target<'_> {
    pub(crate) fn name(&self) -> &str {
        self.layout.frame.name(self.regression.target)
    }
}

/// What the views found for one target. Genes are numbered as in the roster.
pub(crate) struct Findings<'p> {
    pub(crate) target: usize,
    pub(crate) roster: &'p Roster,
    pub(crate) layouts: &'p [Layout<'p>],
    pub(crate) priors: &'p MatchedPriors,
    pub(crate) round: &'p Round,
    pub(crate) baseline: &'p Baseline,
    /// Each view's edges, in the order of their regulators.
    pub(crate) views: Vec<Vec<Link>>,
}

impl Findings<'_> {
    /// The prior log-odds of each regulator's edge.
    pub(crate) fn prior_log_odds(&self) -> Vec<f64> {
        self.priors.log_odds(self.target, self.baseline).regulators
    }
}

#[derive(Debug)]
pub(crate) struct Combined {
    pub(crate) edges: Vec<Link>,
    /// The evidence that each experiment gave the likely edges. It may be empty.
    pub(crate) support: Vec<f64>,
}

/// One target's result, with an entry per candidate.
#[derive(Debug, Default)]
pub(crate) struct Estimates {
    pub(crate) probabilities: Vec<f64>,
    pub(crate) log_odds: Vec<f64>,
    /// In standardised units.
    pub(crate) effects: Vec<f64>,
    pub(crate) diagnostics: Diagnostics,
}

impl From<Posterior> for Estimates {
    fn from(posterior: Posterior) -> Self {
        let diagnostics = posterior.diagnostics().clone();
        let [probabilities, log_odds, effects] = posterior.into_estimates();
        Self { probabilities, log_odds, effects, diagnostics }
    }
}
