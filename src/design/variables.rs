//! The variables of all regressions, which a method may reshape before they are multiplied.

use std::sync::Arc;

use bma_core::Control;
use faer::Mat;

use super::term::{Term, Variable};
use super::{Columns, InferError, Layout};

/// Orthonormal directions in the space of the rows. Every variable's component along each was
/// multiplied by the matching entry of `factors`.
#[derive(Clone, Debug)]
pub(super) struct Shrunk {
    pub(super) basis: Arc<Mat<f64>>,
    pub(super) factors: Vec<f64>,
}

/// A column per term, and per target a response and perhaps its own past.
#[derive(Clone, Debug)]
pub(crate) struct Variables<'a> {
    pub(crate) candidates: Columns<'a>,
    /// `None` if the responses are the candidates themselves.
    pub(super) responses: Option<Columns<'a>>,
    pub(crate) pasts: Option<Columns<'a>>,
    /// The rows, less one for each covariate.
    pub(crate) samples: usize,
    /// The shrinkages applied to all variables. Their bases are orthogonal to each other.
    pub(super) shrunk: Vec<Shrunk>,
}

impl<'a> Variables<'a> {
    /// The standardised variables, with the covariates regressed out.
    pub(crate) fn new(layout: &Layout<'a>, control: Control<'_>) -> Result<Self, InferError> {
        let (frame, hold) = (&layout.frame, !layout.is_streamed());
        let per_gene = |wanted: bool, variable: &dyn Fn(usize) -> Variable| {
            let all = (0..frame.genes.len()).map(variable);
            wanted.then(|| Columns::new(frame, all, hold, control)).transpose()
        };
        // A column of zeros leaves a target with the shared cross-products.
        let past = |gene: usize| match layout.earlier[gene] {
            Some(_) => Variable::Term(Term::OwnPast),
            None => Variable::Past(gene),
        };
        let terms = layout.terms.iter().cloned().map(Variable::Term);
        let mut variables = Self {
            candidates: Columns::new(frame, terms, hold, control)?,
            responses: per_gene(!layout.responses_are_terms(), &Variable::Response)?,
            pasts: per_gene(layout.own_past_term.is_some(), &past)?,
            samples: frame.rows(),
            shrunk: Vec::new(),
        };
        let basis = frame.covariate_basis(control)?;
        let count = basis.ncols();
        if count > 0 {
            let loadings = variables.responses().loadings(basis.as_ref(), control)?;
            variables.shrink((basis, loadings), vec![0.0; count], control)?;
            variables.samples = variables.samples.saturating_sub(count);
        }
        Ok(variables)
    }

    pub(crate) fn responses(&self) -> &Columns<'a> {
        self.responses.as_ref().unwrap_or(&self.candidates)
    }

    /// Scales every variable's component along each column of `basis`, which must be orthonormal
    /// and made from these variables, given the responses' loadings on it. Returns the share of
    /// each candidate's variance that is left.
    pub(crate) fn shrink(
        &mut self,
        (basis, loadings): (Mat<f64>, Mat<f64>),
        factors: Vec<f64>,
        control: Control<'_>,
    ) -> Result<Vec<f64>, InferError> {
        let basis = Arc::new(basis);
        let (mut known, mut left) = (Some(loadings), Vec::new());
        // `loadings` belong to the first in this chain: the responses, or the candidates if those
        // serve as responses, in which case there are no pasts.
        for columns in
            self.responses.iter_mut().chain(&mut self.pasts).chain([&mut self.candidates])
        {
            let loadings = match known.take() {
                Some(loadings) => loadings,
                None => columns.loadings(Mat::as_ref(&basis), control)?,
            };
            left = columns.shrink(&basis, &factors, loadings);
        }
        self.shrunk.push(Shrunk { basis, factors });
        Ok(left)
    }

    /// In a time series, every `stride`-th row of each gene's own past, and then of the hidden inputs.
    pub(crate) fn causes(&self, layout: &Layout<'_>, stride: usize) -> Option<Mat<f64>> {
        layout.frame.series.as_ref()?;
        let terms = self.candidates.thinned(stride);
        let pasts = self.pasts.as_ref().map(|pasts| pasts.thinned(stride));
        let past = |gene: usize| match (layout.earlier[gene], &pasts) {
            (Some(term), _) => Some(terms.col(term)),
            (None, pasts) => pasts.as_ref().map(|pasts| pasts.col(gene)),
        };
        let is_input = |&term: &usize| matches!(layout.terms[term], Term::HiddenInput(_));
        let inputs = (0..terms.ncols()).filter(is_input).map(|term| terms.col(term));
        let all = Vec::from_iter((0..layout.frame.genes.len()).filter_map(past).chain(inputs));
        Some(Mat::from_fn(terms.nrows(), all.len(), |row, column| all[column][row]))
    }
}
