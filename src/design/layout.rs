//! Which terms the regressions have, and how much memory they need.

use std::sync::Arc;

use bma_core::CrossProducts;

use super::columns::BLOCK_ROWS;
use super::{Frame, Roster, Term, Transform};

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
    /// Each gene's number in the roster, and the other way round.
    pub(crate) numbers: Vec<usize>,
    locals: Vec<Option<usize>>,
    /// The terms of one regulator are adjacent.
    pub(crate) terms: Vec<Term>,
    /// The place of each term's regulator among the roster's regulators, if it has one.
    pub(crate) owners: Vec<Option<usize>>,
    /// Whether any regulator has several terms.
    pub(crate) has_shared_regulators: bool,
    /// Where [`Term::OwnPast`] is, if anywhere.
    pub(super) own_past_term: Option<usize>,
    /// Where each gene's [`Term::Earlier`] is, if that serves as its own past.
    pub(super) earlier: Vec<Option<usize>>,
}

impl<'a> Layout<'a> {
    /// `terms` makes the terms from the frame's regulators. In a time series, the target's own past
    /// is added if they lack it.
    pub(crate) fn new(
        frame: Frame<'a>,
        roster: &Roster,
        terms: impl FnOnce(&Frame<'a>, &[usize]) -> Vec<Term>,
    ) -> Self {
        let (numbers, mut locals) = (roster.numbers_in(&frame), vec![None; roster.len()]);
        numbers.iter().enumerate().for_each(|(gene, &number)| locals[number] = Some(gene));
        let regulators = Vec::from_iter(roster.regulators.iter().filter_map(|&gene| locals[gene]));
        let mut terms = terms(&frame, &regulators);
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
        let owners: Vec<_> =
            terms.iter().map(|term| roster.regulator(numbers[term.regulator()?])).collect();
        let has_shared_regulators = owners.windows(2).any(|it| it[0].is_some() && it[0] == it[1]);
        Self {
            frame: Arc::new(frame),
            numbers,
            locals,
            terms,
            owners,
            has_shared_regulators,
            own_past_term,
            earlier,
        }
    }

    /// The frame's number of a gene of the roster, if it varies here.
    pub(crate) fn local(&self, gene: usize) -> Option<usize> {
        self.locals[gene]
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

    /// The number of regulators that vary here.
    pub(crate) fn regulators(&self) -> usize {
        self.owners.chunk_by(|a, b| a == b).filter(|terms| terms[0].is_some()).count()
    }

    pub(crate) fn hidden_inputs(&self) -> usize {
        self.terms.iter().filter(|term| matches!(term, Term::HiddenInput(_))).count()
    }

    /// Whether some targets' candidates differ from the others' in their cross-products.
    pub(crate) fn has_own_products(&self) -> bool {
        self.own_past_term.is_some() || !self.frame.left_out.is_empty()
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

    /// Whether the variables are made a block at a time, rather than held. This depends on the
    /// data's size alone, so that the memory budget cannot change a result.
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
