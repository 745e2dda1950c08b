//! The rows of the regressions, and each variable's values in them.

use std::ops::Range;

use bma_core::{MAX_MAGNITUDE, Scale};
use rayon::prelude::*;

use super::series::{Series, SeriesRules};
use crate::Expression;
use crate::expression::Column;
use crate::infer::{InferError, Transform};

/// A column of the design. Genes are indices into [`Frame::genes`].
#[derive(Clone, Debug)]
pub(crate) enum Variable {
    /// A gene as a target.
    Response(usize),
    /// A gene as a regulator: in a time series, at the start of each interval.
    Predictor(usize),
    Covariate(usize),
    /// 1 in these rows and 0 elsewhere.
    Step(Range<usize>),
    /// The place of each target's own past.
    Vacant,
}

/// The data as the regressions see them: a row per sample, or per interval of a time series.
#[derive(Debug)]
pub(crate) struct Frame<'a> {
    pub(crate) expression: &'a Expression,
    /// The genes that vary, in the order of their names, and those that do not.
    pub(crate) genes: Vec<usize>,
    pub(crate) constant: Vec<usize>,
    pub(crate) transform: Transform,
    /// Per gene, what a zero stands for under the logarithm.
    floors: Vec<f64>,
    pub(crate) series: Option<Series>,
}

impl<'a> Frame<'a> {
    /// With no `transform`, takes the square root if no value is negative.
    pub(crate) fn new(
        expression: &'a Expression,
        transform: Option<Transform>,
        rules: SeriesRules,
    ) -> Result<Self, InferError> {
        let names = expression.genes();
        let mut order: Vec<usize> = (0..names.len()).collect();
        order.sort_unstable_by_key(|&gene| &names[gene]);
        let range = |&gene: &usize| Spread::of(expression.column(gene), expression.sample_count());
        let spreads: Vec<Spread> = order.par_iter().with_min_len(32).map(range).collect();
        let negative = spreads.iter().any(|spread| spread.least < 0.0);
        let transform =
            transform.unwrap_or(if negative { Transform::None } else { Transform::SquareRoot });
        let (mut genes, mut constant, mut floors) = (Vec::new(), Vec::new(), Vec::new());
        for (gene, Spread { least, most, least_positive }) in order.into_iter().zip(spreads) {
            let place = |value: f64| {
                let sample = expression.values(gene).iter().position(|&other| other == value);
                (names[gene].clone(), sample.unwrap_or(0) + 1)
            };
            if let Some(value) = [least, most].into_iter().find(|value| value.abs() > MAX_MAGNITUDE)
            {
                let (gene, sample) = place(value);
                return Err(InferError::TooLarge { gene, sample, value });
            }
            if least < 0.0 && transform != Transform::None {
                let (gene, sample) = place(least);
                return Err(InferError::Negative { gene, sample, value: least });
            }
            if Scale::of(&[least, most]).is_constant() {
                constant.push(gene);
            } else {
                genes.push(gene);
                floors.push(least_positive / 2.0);
            }
        }
        let mut frame = Self { expression, genes, constant, transform, floors, series: None };
        frame.series = Series::new(&frame, rules)?;
        Ok(frame)
    }

    pub(crate) fn rows(&self) -> usize {
        self.series.as_ref().map_or(self.expression.sample_count(), |series| series.intervals.len())
    }

    pub(crate) fn name(&self, gene: usize) -> &'a str {
        &self.expression.genes()[self.genes[gene]]
    }

    /// The rows' weights, unless they are all 1.
    pub(crate) fn weights(&self) -> Option<&[f64]> {
        self.series.as_ref()?.weights.as_deref()
    }

    /// The sample that a row explains.
    pub(crate) fn sample(&self, row: usize) -> usize {
        self.series.as_ref().map_or(row, |series| series.intervals[row].to)
    }

    #[inline]
    fn transformed(&self, gene: usize, value: f64) -> f64 {
        match self.transform {
            Transform::None => value,
            Transform::SquareRoot => value.sqrt(),
            Transform::Log => value.max(self.floors[gene]).ln(),
        }
    }

    /// A gene's transformed value in one sample.
    #[inline]
    pub(super) fn value(&self, gene: usize, sample: usize) -> f64 {
        let value = match self.expression.column(self.genes[gene]) {
            Column::Dense(values) => values[sample],
            sparse => sparse.entries_in(sample..sample + 1).next().map_or(0.0, |entry| entry.1),
        };
        self.transformed(gene, value)
    }

    /// Writes a variable's values in the rows from `first` on.
    pub(crate) fn fill(&self, variable: &Variable, first: usize, values: &mut [f64]) {
        let rows = first..first + values.len();
        match (variable, &self.series) {
            (Variable::Vacant, _) => values.fill(0.0),
            (Variable::Step(on), _) => {
                values
                    .iter_mut()
                    .zip(rows)
                    .for_each(|(value, row)| *value = on.contains(&row).into());
            }
            (&Variable::Covariate(index), _) => {
                let all = &self.expression.covariates()[index].values;
                values.iter_mut().zip(rows).for_each(|(value, row)| *value = all[self.sample(row)]);
            }
            (&(Variable::Response(gene) | Variable::Predictor(gene)), None) => {
                values.fill(self.transformed(gene, 0.0));
                for (sample, value) in self.expression.column(self.genes[gene]).entries_in(rows) {
                    values[sample - first] = self.transformed(gene, value);
                }
            }
            (_, Some(series)) => series.fill(self, variable, first, values),
        }
    }
}

struct Spread {
    least: f64,
    most: f64,
    least_positive: f64,
}

impl Spread {
    fn of(column: &Column, samples: usize) -> Self {
        let zero = (column.stored().len() < samples || samples == 0).then_some(&0.0);
        let mut spread = Self { least: f64::MAX, most: f64::MIN, least_positive: f64::MAX };
        for &value in column.stored().iter().chain(zero) {
            spread.least = spread.least.min(value);
            spread.most = spread.most.max(value);
            spread.least_positive =
                spread.least_positive.min(if value > 0.0 { value } else { f64::MAX });
        }
        spread
    }
}
