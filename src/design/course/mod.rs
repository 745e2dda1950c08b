//! From samples with times to the frames that are regressed.
//!
//! The papers' methods get one frame, of successive time points. The default method gets the samples
//! themselves, for what goes together at the same time, and beside them the successive time points
//! if their order means something.

mod drift;
mod order;
mod panel;
mod replicates;

use bma_core::Control;
use panel::Panel;

use super::series::Series;
use super::{Frame, InferError, Transform};
use crate::expression::{ExpressionView, Group, Replicates, Timing, means_of};

/// Data with up to this many values have their samples sorted, so that the file's order cannot
/// matter.
const MOST_VALUES_SORTED: usize = 1 << 23;
/// The fewest and the most bins along a branch of cells.
const BINS: [usize; 2] = [8, 40];
/// From this many samples per time point on average, the points count as means, not as individuals.
const POOLED: f64 = 1.5;
/// The mean of this many samples has little noise left for a transform to even out.
const MANY_SAMPLES: f64 = 10.0;
/// One more than usual, as each of the default method's models includes the gene's own past.
const FEWEST_INTERVALS: usize = super::FEWEST_SAMPLES + 1;

/// What was found out about a time course.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Course {
    pub(crate) replicates: Replicates,
    pub(crate) is_pseudotime: bool,
    /// The average number of samples whose mean makes one time point.
    pub(crate) pooled: f64,
    /// Whether a trend over time, and the series' baselines, were regressed out.
    pub(crate) detrended: bool,
    pub(crate) centred: bool,
    /// How clearly the order of the time points beats a shuffled one, from 0 to 1.
    pub(crate) order: f64,
    /// How much a typical gene varies between time points beyond what the other genes in the same
    /// samples explain, as a multiple of chance.
    pub(crate) unexplained: f64,
}

impl Course {
    /// Whether the time points are means of several samples, rather than single measurements.
    pub(crate) fn is_pooled(&self) -> bool {
        self.pooled >= POOLED
    }
}

fn count_samples(groups: &[Group]) -> usize {
    groups.iter().map(|group| group.1.len()).sum()
}

fn pool_size(groups: &[Group]) -> f64 {
    count_samples(groups) as f64 / groups.len() as f64
}

/// Joins the groups of each series into bins of about equal size, if its times are too fine to have
/// a good mean each. Samples of one time stay together.
fn binned(groups: Vec<Group>, is_pseudotime: bool) -> Vec<Group> {
    let mut bins: Vec<Group> = Vec::new();
    for series in groups.chunk_by(|a, b| a.0.series == b.0.series) {
        let samples = count_samples(series);
        let count = ((0.4 * (samples as f64).sqrt()) as usize).clamp(BINS[0], BINS[1]);
        let is_coarse = !is_pseudotime && series.len() <= BINS[1] && samples >= 2 * series.len();
        if is_coarse || series.len() <= count {
            bins.extend_from_slice(series);
            continue;
        }
        let (mut before, mut last) = (0, None);
        for group in series {
            let bin = Some(before * count / samples);
            match bins.last_mut().filter(|_| bin == last) {
                Some(open) => open.1.extend_from_slice(&group.1),
                None => bins.push(group.clone()),
            }
            (before, last) = (before + group.1.len(), bin);
        }
    }
    bins
}

impl<'a> Frame<'a> {
    /// The frame of the papers' methods: successive time points, if there are times.
    pub(crate) fn into_published(
        self,
        replicates: Option<Replicates>,
        residuals: bool,
    ) -> Result<Self, InferError> {
        let Some(mut timing) = self.expression.timing().cloned() else {
            return if residuals { Err(InferError::NeedsReplicates) } else { Ok(self) };
        };
        if timing.is_pseudotime {
            // The cells that lineages share would count several times.
            timing.shared.clear();
        }
        let groups = timing.groups(replicates == Some(Replicates::Destructive));
        self.means(&groups).lagged(residuals)
    }

    /// The frames of the default method: the samples, and then perhaps successive time points.
    pub(crate) fn by_time(
        self,
        stated: Option<Replicates>,
        control: Control<'_>,
    ) -> Result<Vec<Self>, InferError> {
        let mut samples = self.in_time_order()?;
        let timing = samples.expression.timing().filter(|_| !samples.genes.is_empty());
        let Some(timing) = timing.cloned() else { return Ok(vec![samples]) };
        let panel = Panel::new(&samples, control)?;
        let mut groups = timing.groups(false);
        let by_condition = !timing.is_pseudotime
            && stated.map_or_else(
                || !panel.persists(&groups, &timing.conditions),
                |stated| stated == Replicates::Destructive,
            );
        let are_cells = timing.is_pseudotime || stated.is_none() && pool_size(&groups) >= POOLED;
        let mut replicates = Replicates::Individuals;
        if by_condition || are_cells {
            replicates = Replicates::Destructive;
            groups = binned(timing.groups(by_condition), timing.is_pseudotime);
        }
        let mut course = Course {
            replicates,
            is_pseudotime: timing.is_pseudotime,
            pooled: pool_size(&groups),
            detrended: false,
            centred: false,
            order: 0.0,
            unexplained: 1.0,
        };
        if course.is_pooled() {
            course.unexplained = panel.unexplained(&groups);
        }
        // Take the means before removing drift: trend and baseline are all the signal they have.
        let means = course.is_pooled().then(|| samples.means(&groups));
        samples.remove_drift(&panel, (&timing, by_condition), &mut course)?;
        let mut points = means.unwrap_or_else(|| samples.means(&groups));
        if course.pooled >= MANY_SAMPLES && points.scaling.values.is_some() {
            points.scaling.transform = Transform::None;
        }
        // A new panel, as drift may now be a covariate and the samples may be means.
        let panel = Panel::new(&points, control)?;
        let lagged = points.lagged(false)?;
        if let Some(series) = &lagged.series
            && lagged.rows() >= FEWEST_INTERVALS + lagged.covariates().count()
        {
            course.order = panel.order(series);
        }
        let frames = [Some(samples), (course.order > 0.0).then_some(lagged)].into_iter().flatten();
        Ok(frames.map(|frame| Self { course: Some(course), ..frame }).collect())
    }

    fn in_time_order(self) -> Result<Self, InferError> {
        let (expression, scaling) = (&self.expression, &self.scaling);
        let is_small = expression.sample_count() * expression.genes().len() <= MOST_VALUES_SORTED;
        let Some(timing) = expression.timing().filter(|_| is_small) else { return Ok(self) };
        let stated = scaling.values.is_none().then_some(scaling.transform);
        Self::new(expression.in_time_order(timing), stated, scaling.values)
    }

    /// Makes covariates of a trend over time and of the series' baselines, where they are not regulation.
    fn remove_drift(
        &mut self,
        panel: &Panel,
        (timing, by_condition): (&Timing, bool),
        course: &mut Course,
    ) -> Result<(), InferError> {
        let label = |series: usize| if by_condition { timing.conditions[series] } else { series };
        let labels = Vec::from_iter(timing.points.iter().map(|point| label(point.series)));
        let conditions =
            Vec::from_iter(timing.points.iter().map(|it| timing.conditions[it.series]));
        let times = Vec::from_iter(timing.points.iter().map(|point| point.time));
        let [trend, baselines] = panel.drifts(&times, &conditions, &labels);
        (course.detrended, course.centred) = (!trend.is_empty(), !baselines.is_empty());
        let add = |expression: ExpressionView<'a>, (at, values)| {
            expression.with_covariate(format!("\0drift {at}"), values)
        };
        let mut columns = trend.into_iter().chain(baselines).enumerate();
        self.expression = columns.try_fold(self.expression.clone(), add)?;
        Ok(())
    }

    /// A frame with the same genes and scale, whose samples are the groups' means.
    fn means(&self, groups: &[Group]) -> Self {
        let mut frame = self.clone();
        let points = self.expression.time_points().unwrap_or_default();
        let is_a_sample = |(point, all): &Group| all.len() == 1 && points[all[0]] == *point;
        if !groups.iter().all(is_a_sample) {
            frame.expression = self.expression.means(groups);
            frame.scaling.depths = frame.scaling.depths.map(|all| means_of(groups, &all));
            frame.averaged = groups.iter().filter(|group| group.1.len() > 1).count();
        }
        frame.with_left_out()
    }

    fn lagged(mut self, residuals: bool) -> Result<Self, InferError> {
        self.series = Some(Series::new(&self.expression, &self.genes, residuals)?);
        Ok(self.with_left_out())
    }
}
