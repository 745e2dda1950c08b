//! The rows and the genes of the regressions.

use std::sync::Arc;

use bma_core::{Control, MAX_MAGNITUDE, Scale};
use faer::Mat;
use rustc_hash::FxHashMap;

use super::algebra::orthonormal_basis;
use super::series::Series;
use super::term::Variable;
use super::{Columns, Course, InferError, Scaling, Transform};
use crate::expression::{ExpressionView, Values};

/// What a knocked-out gene's regression leaves out, each ascending.
#[derive(Clone, Debug, Default)]
pub(super) struct LeftOut {
    pub(super) samples: Vec<usize>,
    pub(super) rows: Vec<usize>,
}

/// The data as the regressions see them: a row per sample, or per interval of a time series.
#[derive(Clone, Debug)]
pub(crate) struct Frame<'a> {
    pub(crate) expression: ExpressionView<'a>,
    /// The index of its experiment.
    pub(crate) experiment: usize,
    /// The genes that vary, in the order of their names. Their places here are their numbers.
    pub(crate) genes: Vec<usize>,
    pub(crate) scaling: Scaling,
    pub(crate) series: Option<Series>,
    /// What the default method found out about the times.
    pub(crate) course: Option<Course>,
    /// The number of samples that are the mean of several.
    pub(crate) averaged: usize,
    pub(super) left_out: FxHashMap<usize, LeftOut>,
}

impl<'a> Frame<'a> {
    /// A row per sample, whatever their times. With no `transform`, fits one to the values.
    pub(crate) fn new(
        expression: ExpressionView<'a>,
        transform: Option<Transform>,
        values: Option<Values>,
    ) -> Result<Self, InferError> {
        expression.check()?;
        let names = expression.genes();
        let ranges = expression.map_genes(|column| column.range(expression.sample_count()));
        let order = expression.genes_by_name();
        for &gene in &order {
            let place = |value: f64| {
                let sample = expression.values(gene).iter().position(|&other| other == value);
                (names[gene].clone(), sample.unwrap_or(0) + 1)
            };
            if let Some(value) = ranges[gene].into_iter().find(|value| value.abs() > MAX_MAGNITUDE)
            {
                let (gene, sample) = place(value);
                return Err(InferError::TooLarge { gene, sample, value });
            }
            let [value, _] = ranges[gene];
            if value < 0.0 && transform.is_some_and(|it| it != Transform::None) {
                let (gene, sample) = place(value);
                return Err(InferError::Negative { gene, sample, value });
            }
        }
        let genes =
            order.into_iter().filter(|&gene| !Scale::of(&ranges[gene]).is_constant()).collect();
        let scaling = Scaling::new(&expression, transform, values);
        let (series, course, left_out) = (None, None, FxHashMap::default());
        let frame = Self {
            expression,
            genes,
            scaling,
            series,
            course,
            averaged: 0,
            experiment: 0,
            left_out,
        };
        Ok(frame.with_left_out())
    }

    pub(super) fn with_left_out(self) -> Self {
        Self { left_out: self.find_left_out(), ..self }
    }

    fn find_left_out(&self) -> FxHashMap<usize, LeftOut> {
        let (mut all, knockouts) =
            (FxHashMap::<_, LeftOut>::default(), self.expression.knockouts());
        if knockouts.is_empty() {
            return all;
        }
        let row_of: FxHashMap<_, _> = (0..self.rows()).map(|row| (self.sample(row), row)).collect();
        for knockout in knockouts {
            if let Some(gene) = self.number_of(knockout.gene) {
                let left_out = all.entry(gene).or_default();
                left_out.samples.push(knockout.sample);
                left_out.rows.extend(row_of.get(&knockout.sample));
            }
        }
        all.values_mut().for_each(|left_out| left_out.rows.sort_unstable());
        all
    }

    pub(crate) fn rows(&self) -> usize {
        self.series.as_ref().map_or(self.expression.sample_count(), |series| series.intervals.len())
    }

    /// The user's covariates, and a cubic in the depth as far as there are rows to spare for it.
    pub(crate) fn covariates(&self) -> impl Iterator<Item = Variable> {
        let own = self.expression.covariates().len();
        let spare = self.rows().saturating_sub(own) / 8;
        let powers = if self.scaling.depths.is_some() { spare.min(3) } else { 0 };
        (0..own).map(Variable::Covariate).chain((1..=powers as i32).map(Variable::Depth))
    }

    /// An orthonormal basis of the covariates.
    pub(super) fn covariate_basis(
        self: &Arc<Self>,
        control: Control<'_>,
    ) -> Result<Mat<f64>, InferError> {
        let covariates = Columns::new(self, self.covariates(), true, control)?;
        let held = covariates.held().filter(|matrix| matrix.ncols() > 0);
        Ok(held.map_or_else(|| Mat::zeros(self.rows(), 0), orthonormal_basis))
    }

    pub(crate) fn name(&self, gene: usize) -> &str {
        &self.expression.genes()[self.genes[gene]]
    }

    /// The number of the gene at this index of the data, unless it is constant.
    fn number_of(&self, index: usize) -> Option<usize> {
        let names = self.expression.genes();
        self.genes.binary_search_by_key(&&names[index], |&gene| &names[gene]).ok()
    }

    /// The sample that a row explains.
    pub(super) fn sample(&self, row: usize) -> usize {
        self.series.as_ref().map_or(row, |series| series.intervals[row].to)
    }

    /// The rows that say nothing about a gene's regulators, as it was knocked out in them.
    pub(crate) fn rows_left_out(&self, gene: usize) -> &[usize] {
        self.left_out.get(&gene).map_or(&[], |left_out| &left_out.rows)
    }
}
