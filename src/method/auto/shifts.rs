//! How far each gene shifts where a regulator is perturbed, against how much it varies otherwise.

use bma_core::Control;
use faer::Mat;
use rayon::prelude::*;

use crate::design::algebra::par_columns;
use crate::design::{Columns, InferError, Layout, Roster, Variables};
use crate::expression::{Change, Perturbation, Replicates, TimePoint, quantile};

/// With this many groups of samples, most of them show how a gene varies when nothing acts on it.
const MANY_GROUPS: usize = 8;
/// A perturbed gene has moved if it is this many standard errors from the other samples.
pub(super) const MOVED: f64 = 2.5;

/// A trial: the samples in which one regulator was perturbed in one direction.
#[derive(Debug)]
pub(super) struct Trial {
    /// The gene, as the roster numbers it.
    pub(super) gene: usize,
    rows: Vec<usize>,
    /// The number of independent samples: the rows, or the individuals if those are followed.
    pub(super) size: f64,
    /// The largest share of its samples that have one other perturbation in common.
    pub(super) confounded: f64,
    /// The gene's own shift, in the data's units, if it moved; else ±1 as the label says.
    pub(super) change: f64,
    /// By how many standard errors it moved, if it is measured; negative if a little the wrong way.
    pub(super) moved: Option<f64>,
    /// Whether it clearly moved against its label.
    pub(super) is_contrary: bool,
}

/// How far each gene shifted in each trial.
pub(super) struct Shifts {
    /// The shifts in standard errors, a row per trial and a column per gene of the frame.
    pub(super) scores: Mat<f64>,
    /// Each gene's standard error in one sample, in the data's units; 0 if it is unknown.
    pub(super) errors: Vec<f64>,
    /// The degrees of freedom of `errors`.
    pub(super) freedom: f64,
}

impl Trial {
    /// The trials, in the order of their regulators. If a third or more of a trial's samples have
    /// no other perturbation, it keeps only those.
    pub(super) fn all(layout: &Layout<'_>, roster: &Roster) -> Vec<Self> {
        let (expression, matcher) = (&layout.frame.expression, roster.matcher());
        let mut all = Vec::from_iter(expression.perturbations().iter());
        all.sort_by_key(|it| (&it.gene, it.change));
        let kinds = Vec::from_iter(all.chunk_by(|a, b| (&a.gene, a.change) == (&b.gene, b.change)));
        let mut kinds_in = vec![Vec::new(); expression.sample_count()];
        for (kind, all) in kinds.iter().enumerate() {
            all.iter().for_each(|it| kinds_in[it.sample].push(kind));
        }
        let course = layout.frame.course.filter(|it| it.replicates == Replicates::Individuals);
        let points = expression.time_points().filter(|_| course.is_some());
        let trial = |(kind, all): (usize, &&[&Perturbation])| {
            let gene = roster.number_of(matcher.find(&all[0].gene)?)?;
            roster.regulator(gene)?;
            let mut rows = Vec::from_iter(all.iter().map(|it| it.sample));
            let is_alone = |row: &usize| kinds_in[*row].len() == 1;
            if 3 * rows.iter().filter(|row| is_alone(row)).count() >= rows.len() {
                rows.retain(is_alone);
            }
            let others = rows.iter().flat_map(|&row| &kinds_in[row]).filter(|&&it| it != kind);
            let confounded = counts(others.copied()).into_iter().max().unwrap_or(0);
            let series = |points: &[TimePoint]| counts(rows.iter().map(|&at| points[at].series));
            Some(Self {
                gene,
                size: points.map_or(rows.len(), |points| series(points).len()) as f64,
                confounded: confounded as f64 / rows.len() as f64,
                change: if all[0].change == Change::Up { 1.0 } else { -1.0 },
                moved: None,
                is_contrary: false,
                rows,
            })
        };
        let mut trials = Vec::from_iter(kinds.iter().enumerate().filter_map(trial));
        trials.sort_by_key(|trial| trial.gene);
        trials
    }

    /// Converts a shift from standard errors of the trial's mean to those of one sample.
    pub(super) fn per_sample(&self, score: f64) -> f64 {
        score / self.size.sqrt()
    }
}

/// How often each distinct number occurs.
fn counts(numbers: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut all = Vec::from_iter(numbers);
    all.sort_unstable();
    all.chunk_by(|a, b| a == b).map(<[usize]>::len).collect()
}

/// The mean of every column in each group of rows, a row per group.
fn means(
    columns: &Columns<'_>,
    groups: &[&[usize]],
    control: Control<'_>,
) -> Result<Mat<f64>, InferError> {
    let members =
        groups.iter().enumerate().flat_map(|(at, rows)| rows.iter().map(move |&row| (row, at)));
    let mut members = Vec::from_iter(members);
    members.sort_unstable();
    let mut means = Mat::zeros(groups.len(), columns.len());
    columns.for_each_block(control, |first, block| {
        let [from, to] =
            [first, first + block.nrows()].map(|end| members.partition_point(|it| it.0 < end));
        par_columns(&mut means).enumerate().for_each(|(column, means)| {
            for &(row, group) in &members[from..to] {
                means[group] += block[(row - first, column)] / groups[group].len() as f64;
            }
        });
    })?;
    Ok(means)
}

/// A robust centre of (mean, sample count) pairs, and the standard deviation of one sample about
/// it. Means more than three standard errors away are left out.
fn robust(values: &[(f64, f64)]) -> (f64, f64) {
    let mut centre = quantile(&Vec::from_iter(values.iter().map(|it| it.0)), 0.5);
    let off = |centre: f64, (mean, size): (f64, f64)| (mean - centre).abs() * size.sqrt();
    let mut spread =
        1.48 * quantile(&Vec::from_iter(values.iter().map(|&it| off(centre, it))), 0.5);
    for _ in 0..2 {
        let near =
            Vec::from_iter(values.iter().copied().filter(|&it| off(centre, it) <= 3.0 * spread));
        let size: f64 = near.iter().map(|it| it.1).sum();
        if near.len() > 1 {
            centre = near.iter().map(|(mean, size)| mean * size).sum::<f64>() / size;
            let squares: f64 = near.iter().map(|&it| off(centre, it).powi(2)).sum();
            // Cutting a normal distribution at ±3 shrinks its standard deviation by this factor.
            spread = (squares / (near.len() - 1) as f64).sqrt() / 0.986;
        }
    }
    (centre, spread)
}

impl Shifts {
    /// Measures the shifts, and whether the perturbed genes moved.
    pub(super) fn new(
        trials: &mut [Trial],
        layout: &Layout<'_>,
        variables: &Variables<'_>,
        control: Control<'_>,
    ) -> Result<Self, InferError> {
        let (responses, rows) = (variables.responses(), layout.frame.rows());
        let mut is_used = vec![false; rows];
        trials.iter().flat_map(|trial| &trial.rows).for_each(|&row| is_used[row] = true);
        // All other samples, in groups as large as the trials', are the controls.
        let rest = Vec::from_iter((0..rows).filter(|&row| !is_used[row]));
        let typical = |of: fn(&Trial) -> f64| quantile(&Vec::from_iter(trials.iter().map(of)), 0.5);
        let (length, size) = (typical(|it| it.rows.len() as f64), typical(|it| it.size));
        let (mut groups, mut sizes): (Vec<&[usize]>, Vec<f64>) =
            trials.iter().map(|trial| (&trial.rows[..], trial.size)).unzip();
        for rows in rest.chunks(length as usize) {
            groups.push(rows);
            sizes.push(size * rows.len() as f64 / length);
        }
        let mut scores = means(responses, &groups, control)?;
        let lengths = Vec::from_iter(groups.iter().map(|rows| rows.len() as f64));
        let own = means(&variables.candidates, &groups[..trials.len()], control)?;

        let within = variables.samples.saturating_sub(groups.len()) as f64;
        let is_many = groups.len() >= MANY_GROUPS;
        let standardize = |(gene, means): (usize, &mut [f64])| {
            let is_other =
                |at: usize| trials.get(at).is_none_or(|it| it.gene != layout.numbers[gene]);
            let others = (0..means.len()).filter(|&at| is_other(at));
            let others = Vec::from_iter(others.map(|at| (means[at], sizes[at])));
            let between: f64 =
                means.iter().zip(&lengths).map(|(mean, rows)| mean * mean * rows).sum();
            // The samples of an individual are no measure of how individuals differ.
            let noise = if size < length { 1.0 / rows as f64 } else { (1.0 - between) / within };
            let mut spread = if within >= 4.0 { noise.max(0.0).sqrt() } else { 0.0 };
            let (mut centre, mut behind) = (0.0, sizes[trials.len()..].iter().sum::<f64>());
            if (is_many || behind == 0.0) && others.len() > 2 {
                let found = robust(&others);
                (centre, spread, behind) =
                    (found.0, spread.max(if is_many { found.1 } else { 0.0 }), sizes.iter().sum());
            } else if behind > 0.0 {
                let controls = means.iter().zip(&sizes).skip(trials.len());
                centre = controls.map(|(mean, size)| mean * size).sum::<f64>() / behind;
            }
            // A seldom detected gene is skewed like a count, so it rises by chance more often.
            let tails = (rows as f64 / responses.supports[gene] - 3.0).max(0.0);
            let is_known = spread > 1e-6 / (rows as f64).sqrt() && behind > 0.0;
            for (at, mean) in means.iter_mut().enumerate() {
                let z = (*mean - centre) / (spread * (1.0 / sizes[at] + 1.0 / behind).sqrt());
                let skew = if size > 1.0 { z.max(0.0) * (tails / sizes[at]).sqrt() } else { 0.0 };
                *mean = if is_known && is_other(at) {
                    2.0 * z / (1.0 + (1.0 + skew).sqrt())
                } else {
                    0.0
                };
            }
            if is_known { spread * responses.lengths[gene] } else { 0.0 }
        };
        let errors: Vec<f64> = par_columns(&mut scores).enumerate().map(standardize).collect();
        let freedom =
            within.max(if is_many { 0.5 * groups.len() as f64 } else { 0.0 }).clamp(3.0, 30.0);
        scores.truncate(trials.len(), scores.ncols());

        for (at, trial) in trials.iter_mut().enumerate() {
            let Some(gene) = layout.local(trial.gene) else { continue };
            let (term, others) =
                (layout.terms_of(gene).start, (rows - trial.rows.len()).max(1) as f64);
            let shift = own[(at, term)] * variables.candidates.lengths[term] * rows as f64 / others;
            let spread = if errors[gene] > 0.0 {
                errors[gene]
            } else {
                responses.lengths[gene] / others.sqrt()
            };
            let error = spread * (1.0 / trial.rows.len() as f64 + 1.0 / others).sqrt();
            let score = shift.abs() / error.max(f64::MIN_POSITIVE);
            let counts = score > MOVED || shift * trial.change > 0.0;
            trial.moved = Some(if counts { score } else { -score });
            trial.is_contrary = score > MOVED && shift * trial.change < 0.0;
            trial.change = if score > MOVED { shift } else { trial.change };
        }
        Ok(Self { scores, errors, freedom })
    }
}
