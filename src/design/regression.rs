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

/// A length is what a variable was divided by to standardise it: 0 if it is constant.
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

    /// The candidates' cross-products as one matrix, which is a copy if the own past has a term.
    pub(crate) fn cross_products(&self) -> Arc<CrossProducts> {
        match (&self.cut, &self.past) {
            (Some(cut), _) => cut.variables.clone(),
            (None, None) => self.variables.clone(),
            (None, Some(_)) => {
                Arc::new(self.least_squares().select(&Vec::from_iter(0..self.correlations.len())))
            }
        }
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

    #[inline]
    pub(super) fn term_length(&self, term: usize) -> f64 {
        match &self.past {
            Some(past) if past.term == term => past.length,
            _ => self.term_lengths[term],
        }
    }

    /// What turns a term's standardised coefficient into the data's units, unless it is constant.
    #[inline]
    pub(crate) fn unit(&self, term: usize) -> Option<f64> {
        let length = self.term_length(term);
        (length > 0.0).then(|| self.length / length)
    }
}
