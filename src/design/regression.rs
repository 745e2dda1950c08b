//! One target's regression, as cross-products.

use std::sync::Arc;

use bma_core::{CrossProducts, LeastSquares, Row};

/// What stands for [`Term::OwnPast`](super::Term::OwnPast) in one regression.
#[derive(Debug)]
pub(super) struct Past {
    pub(super) term: usize,
    /// Its products with the terms.
    pub(super) products: Row,
    pub(super) length: f64,
}

/// One target's regression. A length is what a variable was divided by to standardise it: 0 if it
/// is constant.
#[derive(Debug)]
pub(crate) struct Regression {
    /// The target's place among the responses.
    pub(crate) target: usize,
    /// The rows, less one for each covariate and each row left out.
    pub(crate) samples: usize,
    /// The target's product with every term.
    pub(crate) correlations: Vec<f64>,
    pub(super) variables: Arc<CrossProducts>,
    pub(super) past: Option<Past>,
    pub(super) length: f64,
    pub(super) term_lengths: Arc<[f64]>,
    pub(super) cut: Option<Cut>,
}

/// The terms that are kept as candidates.
#[derive(Debug)]
pub(super) struct Cut {
    terms: Vec<usize>,
    variables: Arc<CrossProducts>,
    correlations: Vec<f64>,
}

impl Regression {
    pub(crate) fn least_squares(&self) -> LeastSquares<'_> {
        if let Some(cut) = &self.cut {
            return LeastSquares::new(&cut.variables, &cut.correlations);
        }
        let shared = LeastSquares::new(&self.variables, &self.correlations);
        self.past
            .as_ref()
            .map_or(shared, |past| shared.with_private_variable(past.term, &past.products))
    }

    /// Makes only these terms the candidates. It can be done once.
    pub(crate) fn keep(&mut self, terms: Vec<usize>) {
        let correlations = terms.iter().map(|&term| self.correlations[term]).collect();
        let variables = Arc::new(self.least_squares().select(&terms));
        self.cut = Some(Cut { terms, variables, correlations });
    }

    /// The term that a candidate is.
    pub(crate) fn term(&self, candidate: usize) -> usize {
        self.cut.as_ref().map_or(candidate, |cut| cut.terms[candidate])
    }

    /// Whether there is anything to explain.
    pub(crate) fn varies(&self) -> bool {
        self.length > 0.0
    }

    /// What turns a term's standardised coefficient into the data's units, unless it is constant.
    #[inline]
    pub(crate) fn unit(&self, term: usize) -> Option<f64> {
        let length = match &self.past {
            Some(past) if past.term == term => past.length,
            _ => self.term_lengths[term],
        };
        (length > 0.0).then(|| self.length / length)
    }
}
