//! From a gene's values to a standardised variable.

use bma_core::Scale;

use super::frame::Frame;
use super::scaling::{Transform, floor_of};
use super::term::{Term, Variable};
use crate::expression::{Column, Picks};

/// Some rows, with the samples at the end and the start of each one's interval. Outside a time
/// series both are the row's own sample.
pub(super) struct Rows {
    pub(super) rows: Picks,
    pub(super) ends: Picks,
    pub(super) starts: Picks,
}

impl Rows {
    pub(super) fn new(frame: &Frame<'_>, rows: Picks) -> Self {
        let Some(series) = &frame.series else {
            return Self { ends: rows.clone(), starts: rows.clone(), rows };
        };
        let ends = rows.iter().map(|row| series.intervals[row].to).collect();
        Self { ends, starts: rows.iter().map(|row| series.intervals[row].from).collect(), rows }
    }
}

/// What has to be measured on all rows before a variable can be made in any. For a target's own
/// variables, none of it comes from a sample in which the target was knocked out.
#[derive(Clone, Debug)]
pub(super) struct Recipe {
    pub(super) variable: Variable,
    /// What a zero stands for under the logarithm.
    floor: f64,
    /// Under the residual transform, the mean at each time and the slope on the gene's own past.
    time_means: Vec<f64>,
    slope: f64,
    pub(super) scale: Scale,
}

impl Recipe {
    fn unmeasured(frame: &Frame<'_>, variable: Variable, data: impl Iterator<Item = f64>) -> Self {
        let floor = if frame.scaling.transform == Transform::Log { floor_of(data) } else { 0.0 };
        Self { variable, floor, time_means: Vec::new(), slope: 0.0, scale: Scale::default() }
    }

    /// Whether a variable is one function of its gene's value in each row's own sample.
    pub(super) fn is_plain(frame: &Frame<'_>, variable: &Variable) -> bool {
        let has_all_rows = |gene| !frame.left_out.contains_key(&gene);
        frame.series.is_none()
            && variable.gene().is_some()
            && variable.target().is_none_or(has_all_rows)
    }

    /// Measures a plain variable from its values that are not 0. Also gives the sum of its fourth
    /// powers in the rows that are not perturbed, of which there are `unperturbed`.
    pub(super) fn sparse(
        frame: &Frame<'_>,
        variable: Variable,
        column: &Column,
        (is_perturbed, unperturbed): (&[bool], usize),
    ) -> (Self, f64) {
        let detected = || column.entries().filter(|it| it.1 != 0.0);
        let mut recipe = Self::unmeasured(frame, variable, detected().map(|it| it.1));
        let all = detected().map(|it| it.1).chain([0.0]);
        let values = Vec::from_iter(all.map(|it| frame.scaling.transform.apply(it, recipe.floor)));
        let mut weights = vec![1.0; values.len() - 1];
        weights.push((frame.rows() - weights.len()) as f64);
        recipe.scale = Scale::weighted(&values, &weights);
        let counted = detected().zip(values).filter(|(entry, _)| !is_perturbed[entry.0]);
        let (zeros, sum) = counted.fold((unperturbed, 0.0), |(zeros, sum), (_, value)| {
            (zeros - 1, sum + recipe.scale.apply(value).powi(4))
        });
        let fourth_powers = sum + zeros as f64 * recipe.zero(frame).powi(4);
        (recipe, fourth_powers)
    }

    /// The standardised value of a zero in the data.
    pub(super) fn zero(&self, frame: &Frame<'_>) -> f64 {
        self.scale.apply(frame.scaling.transform.apply(0.0, self.floor))
    }

    /// Gives the place among `rows` of each value that is not [`Self::zero`], and the difference.
    #[inline]
    pub(super) fn departures(
        &self,
        frame: &Frame<'_>,
        column: &Column,
        rows: &Rows,
        mut take: impl FnMut(usize, f64),
    ) {
        let (zero, transform) = (self.zero(frame), frame.scaling.transform);
        if let Picks::Run(run) = &rows.ends
            && Self::is_plain(frame, &self.variable)
        {
            for (sample, value) in column.entries_in(run.clone()).filter(|it| it.1 != 0.0) {
                take(
                    sample - run.start,
                    self.scale.apply(transform.apply(value, self.floor)) - zero,
                );
            }
        } else {
            let mut values = vec![0.0; rows.rows.iter().len()];
            self.fill(frame, column, rows, &mut values);
            let others = values.into_iter().enumerate().filter(|it| it.1 != zero);
            others.for_each(|(row, value)| take(row, value - zero));
        }
    }

    /// Measures a variable, and leaves it in `values`. `all` is every row.
    pub(super) fn new(
        frame: &Frame<'_>,
        variable: Variable,
        (column, all): (&Column, &Rows),
        values: &mut [f64],
    ) -> Self {
        let left_out = variable.target().and_then(|gene| frame.left_out.get(&gene));
        let (samples, rows) = left_out.map_or((&[][..], &[][..]), |it| (&it.samples, &it.rows));
        let counts = |sample: usize| samples.binary_search(&sample).is_err();
        let counted = column.entries().filter(|it| counts(it.0)).map(|it| it.1);
        let mut recipe = Self::unmeasured(frame, variable, counted);
        if let Some(series) = frame.series.as_ref().filter(|_| recipe.variable.gene().is_some())
            && let Some(times) = &series.times
        {
            let mut by_sample = vec![0.0; frame.expression.sample_count()];
            recipe.read(frame, column, &Picks::Run(0..by_sample.len()), &mut by_sample);
            (recipe.time_means, recipe.slope) = times.trend(&series.intervals, &by_sample, counts);
        }
        recipe.fill_unscaled(frame, column, all, values);
        let kept = |all: &[f64]| -> Vec<f64> {
            (0..all.len())
                .filter(|row| rows.binary_search(row).is_err())
                .map(|row| all[row])
                .collect()
        };
        recipe.scale = match rows {
            [] => Scale::of(values),
            _ => Scale::of(&kept(values)),
        };
        recipe.standardize(frame, &all.rows, values);
        recipe
    }

    /// Writes the variable's values in some rows.
    pub(super) fn fill(&self, frame: &Frame<'_>, column: &Column, rows: &Rows, values: &mut [f64]) {
        self.fill_unscaled(frame, column, rows, values);
        self.standardize(frame, &rows.rows, values);
    }

    fn read(&self, frame: &Frame<'_>, column: &Column, samples: &Picks, values: &mut [f64]) {
        // Separate match arms let the cheap transforms be vectorised.
        match frame.scaling.transform {
            Transform::None => column.read(samples, values, |value| value),
            Transform::SquareRoot => {
                column.read(samples, values, |x| Transform::SquareRoot.apply(x, 0.0))
            }
            other => column.read(samples, values, |value| other.apply(value, self.floor)),
        }
    }

    fn fill_unscaled(&self, frame: &Frame<'_>, column: &Column, rows: &Rows, values: &mut [f64]) {
        let series = frame.series.as_ref();
        let read = |is_earlier: bool, values: &mut [f64]| {
            self.read(frame, column, if is_earlier { &rows.starts } else { &rows.ends }, values);
            let Some((series, times)) = series.and_then(|it| Some((it, it.times.as_ref()?))) else {
                return;
            };
            for (value, row) in values.iter_mut().zip(rows.rows.iter()) {
                let interval = series.intervals[row];
                *value -=
                    self.time_means[times.of(if is_earlier { interval.from } else { interval.to })];
            }
        };
        let mut by_row = |value: &dyn Fn(usize) -> f64| {
            values.iter_mut().zip(rows.rows.iter()).for_each(|(out, row)| *out = value(row));
        };
        match &self.variable {
            Variable::Term(Term::OwnPast) => values.fill(0.0),
            Variable::Term(Term::HiddenInput(on)) => by_row(&|row| on.contains(&row).into()),
            &Variable::Covariate(index) => {
                by_row(&|row| frame.expression.covariates()[index].values[frame.sample(row)]);
            }
            &Variable::Depth(power) => {
                let depths = frame.scaling.depths.as_deref().unwrap_or_default();
                by_row(&|row| depths[frame.sample(row)].powi(power));
            }
            Variable::Term(Term::Now(_)) => read(false, values),
            Variable::Term(Term::Earlier(_)) | Variable::Past(_) => read(true, values),
            Variable::Response(_) => {
                read(false, values);
                if self.time_means.is_empty() {
                    return;
                }
                let mut starts = vec![0.0; values.len()];
                read(true, &mut starts);
                values.iter_mut().zip(starts).for_each(|(end, start)| *end -= self.slope * start);
            }
        }
    }

    fn standardize(&self, frame: &Frame<'_>, rows: &Picks, values: &mut [f64]) {
        values.iter_mut().for_each(|value| *value = self.scale.apply(*value));
        if let Some(left_out @ [_, ..]) =
            self.variable.target().map(|gene| frame.rows_left_out(gene))
        {
            let gone = values
                .iter_mut()
                .zip(rows.iter())
                .filter(|(_, row)| left_out.binary_search(row).is_ok());
            gone.for_each(|(value, _)| *value = 0.0);
        }
    }
}
