//! Which variables the regressions have, and how to hold them.

use std::ops::Range;
use std::sync::Arc;

use bma_core::{Control, CrossProducts};

use super::algebra::orthonormal_basis;
use super::columns::{BLOCK_ROWS, Columns};
use super::frame::{Frame, Variable};
use crate::infer::InferError;

/// Data with more values than this are not made dense, if their cross-products are smaller.
const MOST_HELD: usize = 1 << 25;

/// The candidates are the regulators, then the hidden inputs, then the target's own past if it has
/// a place of its own. The responses are all genes, each followed by its past in that case.
#[derive(Debug)]
pub(crate) struct Layout<'a> {
    pub(crate) frame: Arc<Frame<'a>>,
    /// The gene of each regulator, ascending.
    pub(crate) regulators: Vec<usize>,
    pub(crate) hidden_inputs: Vec<Range<usize>>,
    pub(crate) private_past: bool,
}

/// The variables of all regressions. With no `responses`, they are the candidates themselves.
#[derive(Clone, Debug)]
pub(crate) struct Variables<'a> {
    pub(crate) candidates: Columns<'a>,
    pub(crate) responses: Option<Columns<'a>>,
    /// The rows, less one for each covariate.
    pub(crate) samples: usize,
}

impl<'a> Variables<'a> {
    pub(crate) fn responses(&self) -> &Columns<'a> {
        self.responses.as_ref().unwrap_or(&self.candidates)
    }
}

impl<'a> Layout<'a> {
    pub(crate) fn candidate_count(&self) -> usize {
        self.regulators.len() + self.hidden_inputs.len() + usize::from(self.private_past)
    }

    pub(crate) fn columns_per_gene(&self) -> usize {
        1 + usize::from(self.private_past)
    }

    /// The candidate that is this gene as a regulator.
    pub(crate) fn candidate_of(&self, gene: usize) -> Option<usize> {
        self.regulators.binary_search(&gene).ok()
    }

    /// The candidate that is a target's own past, in a time series.
    pub(crate) fn own_past(&self, gene: usize) -> Option<usize> {
        self.frame.series.as_ref()?;
        if self.private_past { Some(self.candidate_count() - 1) } else { self.candidate_of(gene) }
    }

    fn responses_are_candidates(&self) -> bool {
        self.frame.series.is_none() && self.regulators.len() == self.frame.genes.len()
    }

    fn response_count(&self) -> usize {
        self.frame.genes.len() * self.columns_per_gene()
    }

    /// Whether to keep the responses' products with the candidates, in place of the responses.
    pub(super) fn stores_products(&self) -> bool {
        self.candidate_count() < self.frame.rows()
    }

    /// This depends on the data's size alone, so that the memory budget cannot change a result.
    pub(crate) fn is_streamed(&self) -> bool {
        self.stores_products()
            && self.frame.rows().saturating_mul(self.response_count()) > MOST_HELD
    }

    /// The bytes that the design cannot do without, given whether it needs the responses apart.
    pub(crate) fn least_bytes(&self, separate_responses: bool) -> usize {
        let (candidates, rows) = (self.candidate_count(), self.frame.rows());
        let apart = separate_responses || !self.responses_are_candidates();
        let responses = if apart { self.response_count() } else { 0 };
        let products = if self.stores_products() { 8 * candidates * responses } else { 0 };
        if self.is_streamed() {
            let blocks = 8 * BLOCK_ROWS * (candidates + responses);
            products + blocks + candidates * CrossProducts::row_bytes(candidates)
        } else {
            // Knock-outs keep a copy of the variables, and each thread works on one more.
            let knocked_out = !self.frame.expression.knockouts().is_empty();
            let copies = if knocked_out { 2 + rayon::current_num_threads() } else { 1 };
            products + 8 * rows * (candidates + responses) * copies
        }
    }

    /// The standardised variables, with the covariates regressed out.
    pub(crate) fn variables(&self, control: Control<'_>) -> Result<Variables<'a>, InferError> {
        let (frame, hold) = (&self.frame, !self.is_streamed());
        let regulators = self.regulators.iter().map(|&gene| Variable::Predictor(gene));
        let hidden = self.hidden_inputs.iter().cloned().map(Variable::Step);
        let candidates =
            regulators.chain(hidden).chain(self.private_past.then_some(Variable::Vacant));
        let responses = (0..frame.genes.len()).flat_map(|gene| {
            [Variable::Response(gene), Variable::Predictor(gene)]
                .into_iter()
                .take(self.columns_per_gene())
        });
        let mut variables = Variables {
            candidates: Columns::new(frame, candidates.collect(), hold, control)?,
            responses: (!self.responses_are_candidates())
                .then(|| Columns::new(frame, responses.collect(), hold, control))
                .transpose()?,
            samples: frame.rows(),
        };
        let covariates = (0..frame.expression.covariates().len()).map(Variable::Covariate);
        let covariates = Columns::new(frame, covariates.collect(), true, control)?;
        if let Some(covariates) = covariates.held.filter(|matrix| matrix.ncols() > 0) {
            let basis = Arc::new(orthonormal_basis(covariates.as_ref()));
            for columns in
                std::iter::once(&mut variables.candidates).chain(&mut variables.responses)
            {
                columns.shrink(&basis, &vec![0.0; basis.ncols()], control)?;
            }
            variables.samples = variables.samples.saturating_sub(basis.ncols());
        }
        Ok(variables)
    }
}
