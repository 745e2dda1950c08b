//! A regression as cross-products.

use crate::{CrossProducts, Row, RowRef};

/// A regression of a response of length 1 on standardised variables, as cross-products.
#[derive(Clone, Copy, Debug)]
pub struct LeastSquares<'a> {
    pub(crate) variables: &'a CrossProducts,
    pub(crate) response: &'a [f64],
    pub(crate) diagonal: f64,
    pub(crate) private: Option<(usize, &'a Row)>,
}

impl<'a> LeastSquares<'a> {
    /// From `XᵀX` and `Xᵀy`. Panics if their sizes differ.
    pub fn new(variables: &'a CrossProducts, response: &'a [f64]) -> Self {
        assert_eq!(variables.size(), response.len(), "one product per variable");
        Self { variables, response, diagonal: 1.0, private: None }
    }

    /// Adds a non-negative ridge to the unit diagonal of `XᵀX`.
    #[must_use]
    pub fn with_ridge(self, ridge: f64) -> Self {
        Self { diagonal: 1.0 + ridge, ..self }
    }

    /// The number of variables.
    pub fn size(&self) -> usize {
        self.response.len()
    }

    /// Puts another variable in the place of one, given its products with the others. Regressions
    /// that differ in one variable can so share the rest of their cross-products.
    #[must_use]
    pub fn with_private_variable(self, variable: usize, products: &'a Row) -> Self {
        Self { private: Some((variable, products)), ..self }
    }

    /// `XᵀX` as one matrix without the ridge, unless a private variable makes it differ.
    pub fn shared_variables(&self) -> Option<&'a CrossProducts> {
        self.private.is_none().then_some(self.variables)
    }

    /// `XᵀX` of some of the variables, in the order given and without the ridge.
    pub fn select(&self, variables: &[usize]) -> CrossProducts {
        let shared = self.variables.select(variables);
        let Some((private, row)) = self.private else { return shared };
        CrossProducts::from_fn(variables.len(), |i, j| match (variables[i], variables[j]) {
            (a, b) if a == private => row.get(b),
            (a, b) if b == private => row.get(a),
            _ => shared.row(i).get(j),
        })
    }

    /// A variable's products with the others, but for its entry in a private variable's column.
    #[inline]
    pub fn row(&self, variable: usize) -> RowRef<'a> {
        match self.private {
            Some((private, row)) if private == variable => row.into(),
            _ => self.variables.row(variable),
        }
    }

    /// Gives a variable's products with those from `first` on, each with its place among them.
    /// A private variable's is given again, rightly, after the others.
    pub fn read_row(&self, variable: usize, first: usize, mut take: impl FnMut(usize, f64)) {
        self.row(variable).tail(first).enumerate().for_each(|(at, product)| take(at, product));
        if let Some((private, row)) = self.private.filter(|private| private.0 >= first) {
            take(private - first, row.get(variable));
        }
    }

    /// See [`CrossProducts::fetch_rows`].
    pub fn fetch_rows(&self, variables: impl IntoIterator<Item = usize>) -> Vec<RowRef<'a>> {
        let is_shared = |&it: &usize| self.private.is_none_or(|(private, _)| it != private);
        self.variables.fetch_rows(variables.into_iter().filter(is_shared))
    }

    /// `Xᵀy`.
    pub fn response(&self) -> &'a [f64] {
        self.response
    }

    /// The diagonal of `XᵀX`, with the ridge.
    pub fn diagonal(&self) -> f64 {
        self.diagonal
    }
}
