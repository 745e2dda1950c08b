//! Time series: each value is explained by the time point before it in its own series.

use std::cmp::Ordering;
use std::ops::Range;

use bma_core::Scale;

use super::InferError;
use crate::expression::{ExpressionView, TimePoint};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Interval {
    pub(super) from: usize,
    pub(super) to: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Series {
    pub(crate) intervals: Vec<Interval>,
    /// The rows of each series.
    pub(crate) spans: Vec<Range<usize>>,
    /// The samples by time, which only the residual transform needs.
    pub(super) times: Option<Times>,
}

/// The samples, grouped by time across the series.
#[derive(Clone, Debug)]
pub(super) struct Times {
    /// Each sample's index among the distinct times.
    indices: Vec<usize>,
    count: usize,
    /// The samples in an order that does not depend on the file's.
    order: Vec<usize>,
}

impl Series {
    /// `residuals` is ScanBMA's transform: centre each time over the series, and explain only what a
    /// gene's own previous value leaves.
    /// `genes` are in the order of their names, and no two samples share a time point.
    pub(super) fn new(
        expression: &ExpressionView<'_>,
        genes: &[usize],
        residuals: bool,
    ) -> Result<Self, InferError> {
        let points = expression.time_points().unwrap_or_default();
        let mut order: Vec<usize> = (0..points.len()).collect();
        order.sort_by(|&a, &b| {
            points[a].series.cmp(&points[b].series).then(points[a].time.total_cmp(&points[b].time))
        });
        let mut runs: Vec<&[usize]> =
            order.chunk_by(|&a, &b| points[a].series == points[b].series).collect();
        // Ordering the series by their values makes the result independent of the file's order.
        let knocked_out = expression.knocked_out();
        let value = |gene, sample| {
            if knocked_out.contains(&(gene, sample)) {
                0.0
            } else {
                expression.value(gene, sample) + 0.0
            }
        };
        runs.sort_by(|a, b| {
            let cells =
                a.iter().zip(*b).flat_map(|pair| genes.iter().map(move |&gene| (gene, pair)));
            let mut orders =
                cells.map(|(gene, (&a, &b))| value(gene, a).total_cmp(&value(gene, b)));
            orders
                .find(|order| order.is_ne())
                .unwrap_or(Ordering::Equal)
                .then(a.len().cmp(&b.len()))
        });
        let (mut intervals, mut spans) = (Vec::new(), Vec::new());
        for run in &runs {
            spans.push(intervals.len()..intervals.len() + run.len() - 1);
            intervals.extend(run.windows(2).map(|pair| Interval { from: pair[0], to: pair[1] }));
        }
        let times = residuals.then(|| Times::new(points, runs.concat())).transpose()?;
        Ok(Self { intervals, spans, times })
    }
}

impl Times {
    fn new(points: &[TimePoint], order: Vec<usize>) -> Result<Self, InferError> {
        let mut distinct: Vec<f64> = points.iter().map(|point| point.time).collect();
        distinct.sort_by(f64::total_cmp);
        distinct.dedup();
        if distinct.len() == points.len() {
            return Err(InferError::NeedsReplicates);
        }
        let indices = points.iter().map(|p| distinct.partition_point(|&time| time < p.time));
        Ok(Self { indices: indices.collect(), count: distinct.len(), order })
    }

    pub(super) fn of(&self, sample: usize) -> usize {
        self.indices[sample]
    }

    /// A gene's mean at each time, and the slope of what is left on its own previous value, from
    /// the samples that `counts` accepts. A time with no such sample takes the mean of all its
    /// samples.
    pub(super) fn trend(
        &self,
        intervals: &[Interval],
        values: &[f64],
        counts: impl Fn(usize) -> bool,
    ) -> (Vec<f64>, f64) {
        let means_of = |counts: &dyn Fn(usize) -> bool| {
            let mut means = vec![(0.0, 0.0); self.count];
            for &sample in self.order.iter().filter(|&&sample| counts(sample)) {
                let (mean, size) = &mut means[self.of(sample)];
                *size += 1.0;
                *mean += (values[sample] - *mean) / *size;
            }
            means.into_iter()
        };
        let either = |((mean, size), (of_all, _))| if size > 0.0 { mean } else { of_all };
        let means: Vec<f64> = means_of(&counts).zip(means_of(&|_| true)).map(either).collect();
        let centred = |sample: usize| values[sample] - means[self.of(sample)];
        let kept = intervals.iter().filter(|interval| counts(interval.to));
        let starts: Vec<f64> = kept.clone().map(|interval| centred(interval.from)).collect();
        let scale = Scale::of(&starts);
        let product: f64 =
            starts.iter().zip(kept).map(|(&start, it)| scale.apply(start) * centred(it.to)).sum();
        let slope = if scale.is_constant() { 0.0 } else { product / scale.length() };
        (means, slope)
    }
}
