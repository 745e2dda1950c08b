//! From expression data to one regression per target.

pub(crate) mod algebra;
mod columns;
mod frame;
mod layout;
mod series;

use bma_core::{Control, CrossProducts, LeastSquares, Row, StreamedProducts, products};
use faer::{Mat, MatRef};

use crate::infer::{InferError, check_cancelled};
pub(crate) use columns::Columns;
pub(crate) use frame::Frame;
pub(crate) use layout::{Layout, Variables};
pub(crate) use series::SeriesRules;

/// Genes are multiplied in groups of this many, fixed by their order of names, so that a target's
/// products have the same bits whichever other targets a run has.
pub(crate) const GROUP: usize = bma_gauss::Bmalr::BLOCK;

#[derive(Debug)]
enum Responses {
    Candidates,
    Products(StreamedProducts),
    Held(Mat<f64>),
}

/// The cross-products of all regressions.
#[derive(Debug)]
pub(crate) struct Design {
    pub(crate) candidates: CrossProducts,
    candidate_lengths: Vec<f64>,
    responses: Responses,
    response_lengths: Vec<f64>,
    /// Each gene's product with its own past, if that has a place of its own.
    past_products: Option<Vec<f64>>,
    pub(crate) samples: usize,
}

/// One target's part of a [`Design`].
#[derive(Debug)]
pub(crate) struct Response {
    /// Its products with the candidates.
    pub(crate) products: Vec<f64>,
    /// Its length in the data's units, and that of its own past with that past's products.
    pub(crate) length: f64,
    past: Option<(f64, Row)>,
}

impl Design {
    /// Stores at most `spare_bytes` of the candidates' cross-products, unless they are streamed.
    pub(crate) fn new(
        variables: Variables<'_>,
        layout: &Layout<'_>,
        spare_bytes: usize,
        control: Control<'_>,
    ) -> Result<Self, InferError> {
        let Variables { candidates, responses, samples } = variables;
        let response_lengths = responses.as_ref().unwrap_or(&candidates).lengths.clone();
        let stored = responses.as_ref().filter(|_| layout.stores_products());
        let mut products = stored.map(|all| StreamedProducts::new(candidates.len(), all.len()));
        let mut streamed = candidates
            .held
            .is_none()
            .then(|| StreamedProducts::new(candidates.len(), candidates.len()));
        let mut past_products = layout.private_past.then(|| vec![0.0; response_lengths.len() / 2]);
        responses.as_ref().unwrap_or(&candidates).for_each_block(control, |first, block| {
            let made =
                (responses.is_some() && candidates.held.is_none()).then(|| candidates.block(first));
            let held = candidates.held.as_ref().map(|all| all.subrows(first, block.nrows()));
            let left = held.or(made.as_ref().map(Mat::as_ref)).unwrap_or(block);
            streamed.iter_mut().for_each(|sum| sum.add(left, left));
            products.iter_mut().for_each(|sum| sum.add(left, block));
            for (gene, sum) in past_products.iter_mut().flatten().enumerate() {
                *sum += block
                    .col(2 * gene)
                    .iter()
                    .zip(block.col(2 * gene + 1).iter())
                    .map(|(a, b)| a * b)
                    .sum::<f64>();
            }
        })?;
        check_cancelled(control)?;
        Ok(Self {
            candidates: match streamed {
                Some(sum) => sum.into_cross_products(),
                None => CrossProducts::new(candidates.held.unwrap_or_else(Mat::new))
                    .with_memory_limit(spare_bytes),
            },
            candidate_lengths: candidates.lengths,
            responses: match (products, responses.and_then(|all| all.held)) {
                (Some(products), _) => Responses::Products(products),
                (None, Some(held)) => Responses::Held(held),
                (None, None) => Responses::Candidates,
            },
            response_lengths,
            past_products,
            samples,
        })
    }

    /// Whether a gene varies as a response.
    pub(crate) fn varies(&self, gene: usize) -> bool {
        self.response_lengths[gene * (1 + usize::from(self.past_products.is_some()))] > 0.0
    }

    /// The responses of some genes of one [`GROUP`].
    pub(crate) fn responses(&self, genes: &[usize]) -> Vec<Response> {
        let per_gene = 1 + usize::from(self.past_products.is_some());
        let start = genes.first().map_or(0, |gene| gene / GROUP * GROUP * per_gene);
        let multiplied = match (&self.responses, self.candidates.columns()) {
            (Responses::Held(all), Some(candidates)) => {
                let group: MatRef<'_, f64> =
                    all.subcols(start, (GROUP * per_gene).min(all.ncols() - start));
                products(candidates, group)
            }
            _ => Mat::new(),
        };
        let column = |column: usize| match &self.responses {
            Responses::Candidates => self.candidates.row(column).tail(0).collect(),
            Responses::Products(all) => all.column(column).to_vec(),
            Responses::Held(_) => multiplied.col_as_slice(column - start).to_vec(),
        };
        let response = |&gene: &usize| {
            let (mut products, last) =
                (column(gene * per_gene), self.candidates.size().saturating_sub(1));
            let past = self.past_products.as_ref().map(|past_products| {
                let mut row = column(2 * gene + 1);
                (products[last], row[last]) = (past_products[gene], 1.0);
                (self.response_lengths[2 * gene + 1], Row::new(&row))
            });
            Response { products, length: self.response_lengths[gene * per_gene], past }
        };
        genes.iter().map(response).collect()
    }

    pub(crate) fn least_squares<'a>(&'a self, response: &'a Response) -> LeastSquares<'a> {
        let shared = LeastSquares::new(&self.candidates, &response.products);
        let last = self.candidates.size().saturating_sub(1);
        response.past.as_ref().map_or(shared, |(_, row)| shared.with_private_variable(last, row))
    }

    /// A candidate's length in the data's units, in one target's regression: 0 if it is constant.
    #[inline]
    pub(crate) fn candidate_length(&self, response: &Response, candidate: usize) -> f64 {
        match response.past {
            Some((length, _)) if candidate + 1 == self.candidate_lengths.len() => length,
            _ => self.candidate_lengths[candidate],
        }
    }
}
