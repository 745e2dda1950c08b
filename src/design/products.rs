//! The cross-products that all regressions share.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use bma_core::{Control, CrossProducts, Row, StreamedProducts, products};
use faer::{Mat, MatRef};

use super::blocks::Block;
use super::left_out::Downdater;
use super::regression::Past;
use super::term::Variable;
use super::{Columns, InferError, Regression, Term, Variables, check_cancelled};

/// Targets are multiplied in groups of this many, fixed by their order of names, so that a target's
/// products have the same bits whichever other targets a run has.
pub(crate) const GROUP: usize = bma_gauss::Bmalr::BLOCK;

/// The most bytes of a view's products that are kept between rounds.
const MOST_KEPT: usize = 1 << 29;

/// Where the terms' products with one column per target come from.
#[derive(Debug)]
enum Source<'a> {
    /// The columns are the terms themselves.
    Terms,
    /// With fewer terms than rows, the products are smaller than the columns.
    Stored(StreamedProducts),
    /// The terms and the columns, and the products of the first few groups, once they have been made.
    Held(Box<[Columns<'a>; 2]>, Vec<OnceLock<Mat<f64>>>),
}

#[derive(Debug)]
struct PerTarget<'a> {
    source: Source<'a>,
    lengths: Vec<f64>,
}

impl<'a> PerTarget<'a> {
    fn new(terms: &Columns<'a>, columns: Option<&Columns<'a>>) -> Self {
        let source = match columns {
            None => Source::Terms,
            Some(all) if terms.len() < terms.rows() => {
                Source::Stored(StreamedProducts::new(terms.len(), all.len()))
            }
            Some(all) => Source::Held(Box::new([terms.clone(), all.clone()]), Vec::new()),
        };
        Self { source, lengths: columns.unwrap_or(terms).lengths.clone() }
    }

    fn add(&mut self, terms: MatRef<'_, f64>, block: &Block<'_>) {
        if let Source::Stored(sums) = &mut self.source {
            block.add_products(terms, sums);
        }
    }

    /// Keeps up to this many bytes of products for the next round.
    fn keep(&mut self, bytes: usize) {
        if let Source::Held(held, kept) = &mut self.source {
            let room = bytes / (8 * GROUP * held[0].len().max(1));
            kept.resize(room.min(held[1].len().div_ceil(GROUP)), OnceLock::new());
        }
    }

    /// The products of some targets of one [`GROUP`].
    fn products(&self, terms: &CrossProducts, targets: &[usize]) -> Vec<Vec<f64>> {
        let start = targets.first().map_or(0, |target| target / GROUP * GROUP);
        let group = match &self.source {
            Source::Held(held, kept)
                if let [Some(terms), Some(all)] = held.each_ref().map(Columns::held)
                    && !targets.is_empty() =>
            {
                // The first argument is copied, so the smaller matrix goes first.
                let make = || products(all.subcols(start, GROUP.min(all.ncols() - start)), terms);
                kept.get(start / GROUP)
                    .map_or_else(|| Cow::Owned(make()), |it| Cow::Borrowed(it.get_or_init(make)))
            }
            _ => Cow::Owned(Mat::new()),
        };
        let is_row = |_: &usize| matches!(self.source, Source::Terms);
        let _rows = terms.fetch_rows(targets.iter().copied().filter(is_row));
        let column = |&target: &usize| match &self.source {
            Source::Terms => terms.row(target).tail(0).collect(),
            Source::Stored(all) => all.column(target).to_vec(),
            Source::Held(..) => group.row(target - start).iter().copied().collect(),
        };
        targets.iter().map(column).collect()
    }
}

#[derive(Debug)]
struct Pasts<'a> {
    term: usize,
    columns: PerTarget<'a>,
    /// Each target's product with its own past.
    with_response: Vec<f64>,
}

/// The cross-products of all regressions.
#[derive(Debug)]
pub(crate) struct Design<'a> {
    terms: Arc<CrossProducts>,
    term_lengths: Arc<[f64]>,
    responses: PerTarget<'a>,
    pasts: Option<Pasts<'a>>,
    downdater: Option<Downdater<'a>>,
    /// The memory left after storing the shared cross-products.
    spare_bytes: usize,
    /// The rows, less one for each covariate.
    pub(crate) samples: usize,
}

impl<'a> Design<'a> {
    /// Stores at most `spare_bytes` of the terms' cross-products, unless they are streamed.
    pub(crate) fn new(
        variables: Variables<'a>,
        (spare_bytes, stores_own): (usize, bool),
        control: Control<'_>,
    ) -> Result<Self, InferError> {
        let Variables { candidates, responses: response_columns, pasts: past_columns, .. } =
            &variables;
        let held = candidates.cross_products(spare_bytes);
        let mut streamed = StreamedProducts::new(
            candidates.len(),
            if held.is_some() { 0 } else { candidates.len() },
        );
        let mut responses = PerTarget::new(candidates, response_columns.as_ref());
        let term =
            candidates.variables().position(|it| matches!(it, Variable::Term(Term::OwnPast)));
        let mut pasts = term.zip(past_columns.as_ref()).map(|(term, all)| Pasts {
            term,
            columns: PerTarget::new(candidates, Some(all)),
            with_response: vec![0.0; all.len()],
        });
        let blocks = candidates.blocks();
        let [responses_now, responses_before] =
            [response_columns, past_columns].map(|it| it.as_ref().map(Columns::blocks));
        candidates.for_each_block(control, |first, terms| {
            match candidates.is_sparse() {
                true => blocks.at(first).add_products(terms, &mut streamed),
                false => streamed.add(terms, terms),
            }
            let Some(now) = responses_now.as_ref().map(|it| it.at(first)) else { return };
            responses.add(terms, &now);
            let Some((pasts, before)) = pasts.as_mut().zip(responses_before.as_ref()) else {
                return;
            };
            let before = before.at(first);
            pasts.columns.add(terms, &before);
            let Some((now, before)) = now.dense().zip(before.dense()) else { return };
            for (target, sum) in pasts.with_response.iter_mut().enumerate() {
                *sum += now.col(target).transpose() * before.col(target);
            }
        })?;
        check_cancelled(control)?;
        // Half of the memory that is left goes to the threads, for their targets' own
        // cross-products.
        let size = candidates.len();
        let rest = spare_bytes.saturating_sub(size * CrossProducts::row_bytes(size));
        let each = if stores_own { rest / 2 / rayon::current_num_threads() } else { 0 };
        let downdater = (!candidates.frame.left_out.is_empty())
            .then(|| Downdater::new(&variables, each, control));
        Ok(Self {
            terms: held.unwrap_or_else(|| Arc::new(streamed.into_cross_products())),
            term_lengths: candidates.lengths.as_slice().into(),
            responses,
            pasts,
            downdater: downdater.transpose()?,
            spare_bytes: rest,
            samples: variables.samples,
        })
    }

    /// For targets that are solved more than once: keeps their products with the terms, as far as half
    /// of the spare memory goes.
    pub(crate) fn keep_products(&mut self) {
        let bytes = (self.spare_bytes / 2).min(MOST_KEPT);
        let each = if self.pasts.is_some() { bytes / 2 } else { bytes };
        self.responses.keep(each);
        self.pasts.iter_mut().for_each(|pasts| pasts.columns.keep(each));
    }

    /// Computes the terms' cross-products now, if they fit, and not as they are needed.
    pub(crate) fn fill(&self, control: Control<'_>) -> Result<(), InferError> {
        self.terms.fill(|| control.is_cancelled());
        check_cancelled(control)
    }

    /// Whether a target varies in the rows that it keeps, beyond the covariates.
    pub(crate) fn varies(&self, target: usize) -> bool {
        self.responses.lengths[target] > 0.0
    }

    /// Whether a target's regression uses the shared cross-products, and has none of its own.
    pub(crate) fn is_shared_by(&self, target: usize) -> bool {
        self.pasts.as_ref().is_none_or(|pasts| pasts.columns.lengths[target] == 0.0)
            && self.downdater.as_ref().is_none_or(|it| !it.changes(target))
    }

    /// The regressions of some targets of one [`GROUP`], before [`Self::leave_rows_out`].
    pub(crate) fn regressions(&self, targets: &[usize]) -> Vec<Regression> {
        let mut past_rows =
            self.pasts.iter().flat_map(|pasts| pasts.columns.products(&self.terms, targets));
        let regression = |(&target, mut correlations): (&usize, Vec<f64>)| Regression {
            target,
            samples: self.samples,
            past: self
                .pasts
                .as_ref()
                .zip(past_rows.next())
                .filter(|(pasts, _)| pasts.columns.lengths[target] > 0.0)
                .map(|(pasts, mut row)| {
                    (correlations[pasts.term], row[pasts.term]) =
                        (pasts.with_response[target], 1.0);
                    Past {
                        term: pasts.term,
                        products: Row::new(&row),
                        length: pasts.columns.lengths[target],
                    }
                }),
            correlations,
            variables: self.terms.clone(),
            length: self.responses.lengths[target],
            term_lengths: self.term_lengths.clone(),
            cut: None,
        };
        targets.iter().zip(self.responses.products(&self.terms, targets)).map(regression).collect()
    }

    /// Takes the rows in which the target was knocked out away from its regression.
    pub(crate) fn leave_rows_out(&self, regression: &mut Regression) {
        self.downdater.iter().for_each(|downdater| downdater.apply(regression));
    }
}
