//! Which terms the regressions have, and how much memory they need.

use std::sync::Arc;

use bma_core::CrossProducts;

use super::columns::BLOCK_ROWS;
use super::{Frame, Term, Transform};

/// Data with more values than this are not made dense, if their cross-products are smaller.
const MOST_VALUES_HELD: usize = 1 << 25;

#[cfg(test)]
thread_local! {
    /// Lets a test stream small data.
    pub(crate) static MOST_HELD: std::cell::Cell<usize> = const { std::cell::Cell::new(MOST_VALUES_HELD) };
}

/// The terms that every target's regression chooses from.
#[derive(Debug)]
pub(crate) struct Layout<'a> {
    pub(crate) frame: Arc<Frame<'a>>,
    /// The gene of each regulator, ascending.
    pub(crate) regulators: Vec<usize>,
    /// Those of one regulator are adjacent.
    pub(crate) terms: Vec<Term>,
    /// Each term's place in `regulators`.
    pub(crate) owners: Vec<Option<usize>>,
    /// Where [`Term::OwnPast`] is, if anywhere.
    pub(super) own_past_term: Option<usize>,
    /// Where each gene's [`Term::Earlier`] is, if that serves as its own past.
    pub(super) earlier: Vec<Option<usize>>,
}

impl<'a> Layout<'a> {
    /// Takes terms of these regulators and of no gene, and adds the target's own past if they lack it.
    pub(crate) fn new(frame: Frame<'a>, regulators: Vec<usize>, mut terms: Vec<Term>) -> Self {
        terms.sort_by_key(|term| term.regulator().unwrap_or(usize::MAX));
        let mut earlier = vec![None; frame.genes.len()];
        for (position, term) in terms.iter().enumerate() {
            if let Term::Earlier(gene) = *term {
                earlier[gene] = Some(position);
            }
        }
        if earlier.contains(&None) {
            earlier.fill(None);
        }
        // A regulator's floor and time means are taken over all samples, its knock-outs included.
        if frame.scaling.transform == Transform::Log
            || frame.series.as_ref().is_some_and(|series| series.times.is_some())
        {
            frame.left_out.keys().for_each(|&gene| earlier[gene] = None);
        }
        let lacks_past = frame.series.is_some() && earlier.contains(&None);
        let own_past_term = lacks_past.then_some(terms.len());
        terms.extend(lacks_past.then_some(Term::OwnPast));
        let owners =
            terms.iter().map(|term| regulators.binary_search(&term.regulator()?).ok()).collect();
        Self { frame: Arc::new(frame), regulators, terms, owners, own_past_term, earlier }
    }

    /// The term that is a target's own past, in a time series.
    pub(crate) fn own_past(&self, gene: usize) -> Option<usize> {
        self.earlier[gene].or(self.own_past_term)
    }

    /// The terms of a gene as a regulator.
    pub(crate) fn terms_of(&self, gene: usize) -> std::ops::Range<usize> {
        let before = |bound| {
            self.terms.partition_point(|term| term.regulator().is_some_and(|other| other < bound))
        };
        before(gene)..before(gene + 1)
    }

    pub(crate) fn hidden_inputs(&self) -> usize {
        self.terms.iter().filter(|term| matches!(term, Term::HiddenInput(_))).count()
    }

    pub(super) fn responses_are_terms(&self) -> bool {
        self.frame.series.is_none()
            && self.frame.left_out.is_empty()
            && self.terms.iter().cloned().eq((0..self.frame.genes.len()).map(Term::Now))
    }

    /// The columns that each target has to itself.
    pub(crate) fn columns_per_target(&self) -> usize {
        1 + usize::from(self.own_past_term.is_some())
    }

    /// This depends on the data's size alone, so that the memory budget cannot change a result.
    pub(crate) fn is_streamed(&self) -> bool {
        let (rows, columns) =
            (self.frame.rows(), self.frame.genes.len() * self.columns_per_target());
        #[cfg(not(test))]
        let most = MOST_VALUES_HELD;
        #[cfg(test)]
        let most = MOST_HELD.get();
        self.terms.len() < rows && rows.saturating_mul(columns) > most
    }

    /// The bytes that the design cannot do without.
    pub(crate) fn least_bytes(&self) -> usize {
        let (terms, rows) = (self.terms.len(), self.frame.rows());
        let apart = !self.responses_are_terms();
        let responses = if apart { self.frame.genes.len() * self.columns_per_target() } else { 0 };
        let products = if terms < rows { 8 * terms * responses } else { 0 };
        let left_out = self.frame.left_out.values().map(|left_out| left_out.rows.len()).max();
        let downdates = 16 * terms * left_out.unwrap_or(0) * rayon::current_num_threads();
        let variables = if self.is_streamed() {
            8 * BLOCK_ROWS * (terms + responses) + terms * CrossProducts::row_bytes(terms)
        } else {
            8 * rows * (terms + responses)
        };
        // The covariates, their basis, and what downdating keeps of that.
        let covariates = 24 * rows * self.frame.covariates().count();
        products + downdates + variables + covariates
    }
}
