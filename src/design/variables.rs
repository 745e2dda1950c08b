//! The variables of all regressions, which a method may reshape before they are multiplied.

use std::sync::Arc;

use bma_core::Control;
use faer::Mat;

use super::algebra::orthonormal_basis;
use super::term::Variable;
use super::{Columns, InferError, Layout};

/// Orthonormal directions in the space of the rows, each scaled by its factor in every variable.
#[derive(Clone, Debug)]
pub(super) struct Shrunk {
    pub(super) basis: Arc<Mat<f64>>,
    pub(super) factors: Vec<f64>,
}

/// A column per term, and per target a response and perhaps its own past.
#[derive(Clone, Debug)]
pub(crate) struct Variables<'a> {
    pub(crate) candidates: Columns<'a>,
    /// `None` while they are the candidates themselves.
    pub(super) responses: Option<Columns<'a>>,
    pub(crate) pasts: Option<Columns<'a>>,
    /// The rows, less one for each covariate.
    pub(crate) samples: usize,
    /// What has been done to all of them. The bases are orthogonal to each other.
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
            Some(_) => Variable::Term(super::Term::OwnPast),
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
        let covariates = (0..frame.expression.covariates().len()).map(Variable::Covariate);
        let covariates = Columns::new(frame, covariates, true, control)?;
        if let Some(covariates) = covariates.held().filter(|matrix| matrix.ncols() > 0) {
            let basis = orthonormal_basis(covariates);
            let count = basis.ncols();
            variables.shrink(basis, vec![0.0; count], control)?;
            variables.samples = variables.samples.saturating_sub(count);
        }
        Ok(variables)
    }

    pub(crate) fn responses(&self) -> &Columns<'a> {
        self.responses.as_ref().unwrap_or(&self.candidates)
    }

    /// The candidates, to change without changing the responses, and the responses.
    pub(crate) fn candidates_apart(&mut self) -> (&mut Columns<'a>, &Columns<'a>) {
        let responses = self.responses.get_or_insert_with(|| self.candidates.clone());
        (&mut self.candidates, responses)
    }

    /// Scales every variable's component along each column of `basis`, which must be orthonormal and
    /// made from these variables. Returns the share of each candidate's variance that is left.
    pub(crate) fn shrink(
        &mut self,
        basis: Mat<f64>,
        factors: Vec<f64>,
        control: Control<'_>,
    ) -> Result<Vec<f64>, InferError> {
        let basis = Arc::new(basis);
        for columns in self.responses.iter_mut().chain(&mut self.pasts) {
            columns.shrink(&basis, &factors, control)?;
        }
        let left = self.candidates.shrink(&basis, &factors, control)?;
        self.shrunk.push(Shrunk { basis, factors });
        Ok(left)
    }

    /// A held excerpt to take measurements on: these targets, in every `stride`-th row.
    pub(crate) fn excerpt(&self, targets: &[usize], stride: usize, spare_bytes: usize) -> Self {
        let of_targets = |all: &Columns<'a>| all.select(targets).thinned(stride, 0);
        let candidates = self.candidates.thinned(stride, spare_bytes);
        Self {
            responses: Some(of_targets(self.responses())),
            pasts: self.pasts.as_ref().map(of_targets),
            samples: if stride > 1 { candidates.rows() } else { self.samples },
            shrunk: Vec::new(),
            candidates,
        }
    }
}
