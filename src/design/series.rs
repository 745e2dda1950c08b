//! Time series: each value is explained by the time point before it in its own series.

use std::cmp::Ordering;
use std::ops::Range;

use bma_core::Scale;
use rayon::prelude::*;

use super::frame::{Frame, Variable};
use crate::TimePoint;
use crate::infer::InferError;

/// How a method reads a time series.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SeriesRules {
    /// ScanBMA's transform: centre each time over the series, and explain only what a gene's own
    /// previous value leaves.
    pub(crate) residuals: bool,
    /// Scale each change to the usual step's length.
    pub(crate) uneven_steps: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Interval {
    from: usize,
    pub(super) to: usize,
}

#[derive(Debug)]
pub(crate) struct Series {
    pub(crate) intervals: Vec<Interval>,
    /// The rows of each series.
    pub(crate) spans: Vec<Range<usize>>,
    /// `2Δ/(Δ + median Δ)`: a change grows with its step, but less and less as the gene settles.
    pub(super) weights: Option<Vec<f64>>,
    residuals: Option<Residuals>,
}

#[derive(Debug)]
struct Residuals {
    /// Each sample's index among the distinct times.
    times: Vec<usize>,
    /// Per gene, its mean at each time and its slope on its own previous value.
    genes: Vec<(Vec<f64>, f64)>,
}

impl Series {
    pub(super) fn new(frame: &Frame<'_>, rules: SeriesRules) -> Result<Option<Self>, InferError> {
        let Some(points) = frame.expression.time_points() else {
            return if rules.residuals { Err(InferError::NeedsReplicates) } else { Ok(None) };
        };
        let mut order: Vec<usize> = (0..points.len()).collect();
        order.sort_by(|&a, &b| {
            points[a].series.cmp(&points[b].series).then(points[a].time.total_cmp(&points[b].time))
        });
        let mut runs: Vec<&[usize]> =
            order.chunk_by(|&a, &b| points[a].series == points[b].series).collect();
        // Ordering the series by their values makes the result independent of the file's order.
        runs.sort_by(|a, b| {
            let cells = a
                .iter()
                .zip(*b)
                .flat_map(|pair| (0..frame.genes.len()).map(move |gene| (gene, pair)));
            let mut orders =
                cells.map(|(gene, (&a, &b))| frame.value(gene, a).total_cmp(&frame.value(gene, b)));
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
        let weights = rules.uneven_steps.then(|| step_weights(&intervals, points)).flatten();
        let residuals =
            rules.residuals.then(|| Residuals::new(frame, &runs.concat(), &intervals, points));
        let residuals = residuals.transpose()?;
        Ok(Some(Self { intervals, spans, weights, residuals }))
    }

    pub(super) fn fill(
        &self,
        frame: &Frame<'_>,
        variable: &Variable,
        first: usize,
        values: &mut [f64],
    ) {
        let (&Variable::Response(gene) | &Variable::Predictor(gene)) = variable else {
            return;
        };
        let residuals = self.residuals.as_ref().map(|all| (&all.times, &all.genes[gene]));
        let value = |sample: usize| {
            frame.value(gene, sample) - residuals.map_or(0.0, |(times, own)| own.0[times[sample]])
        };
        for (row, (out, interval)) in (first..).zip(values.iter_mut().zip(&self.intervals[first..]))
        {
            let (start, end) = (value(interval.from), value(interval.to));
            *out = match (variable, &self.weights, residuals) {
                (Variable::Response(_), _, Some((_, own))) => end - own.1 * start,
                (Variable::Response(_), Some(weights), _) => start + (end - start) / weights[row],
                (Variable::Response(_), ..) => end,
                _ => start,
            };
        }
    }
}

fn step_weights(intervals: &[Interval], points: &[TimePoint]) -> Option<Vec<f64>> {
    let step =
        |interval: &Interval| points[interval.to].time / 2.0 - points[interval.from].time / 2.0;
    let mut sorted: Vec<f64> = intervals.iter().map(step).collect();
    sorted.sort_by(f64::total_cmp);
    let median = *sorted.get(sorted.len() / 2)?;
    // The change over a very short step is mostly measurement error, which must not be blown up.
    let weight = |interval| (2.0 / (1.0 + median / step(interval))).clamp(0.25, 2.0);
    let uneven = sorted[sorted.len() - 1] > sorted[0] * (1.0 + 1e-6) && sorted[0] > 0.0;
    uneven.then(|| intervals.iter().map(weight).collect())
}

impl Residuals {
    fn new(
        frame: &Frame<'_>,
        samples: &[usize],
        intervals: &[Interval],
        points: &[TimePoint],
    ) -> Result<Self, InferError> {
        let mut distinct: Vec<f64> = points.iter().map(|point| point.time).collect();
        distinct.sort_by(f64::total_cmp);
        distinct.dedup();
        if distinct.len() == points.len() {
            return Err(InferError::NeedsReplicates);
        }
        let times: Vec<usize> =
            points.iter().map(|p| distinct.partition_point(|&time| time < p.time)).collect();
        let gene = |gene: usize| {
            let (mut means, mut counts) = (vec![0.0; distinct.len()], vec![0.0; distinct.len()]);
            for &sample in samples {
                let time = times[sample];
                counts[time] += 1.0;
                means[time] += (frame.value(gene, sample) - means[time]) / counts[time];
            }
            let centred = |sample: usize| frame.value(gene, sample) - means[times[sample]];
            let starts: Vec<f64> =
                intervals.iter().map(|interval| centred(interval.from)).collect();
            let scale = Scale::of(&starts);
            let pairs = starts.iter().zip(intervals);
            let product: f64 = pairs.map(|(&start, i)| scale.apply(start) * centred(i.to)).sum();
            (means, if scale.is_constant() { 0.0 } else { product / scale.length() })
        };
        let genes = (0..frame.genes.len()).into_par_iter().map(gene).collect();
        Ok(Self { times, genes })
    }
}
