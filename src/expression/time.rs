//! Where the samples stand in time.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::samples::check_finite;
use super::{DataError, ExpressionView, check_index};
use crate::names::Numbering;

/// Where a sample stands in a time series. Replicates and cells may share a time point.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct TimePoint {
    /// The series, numbered from 0.
    pub series: usize,
    /// The time, in any unit.
    pub time: f64,
}

/// What the series of one condition are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Replicates {
    /// Each is one individual or culture, followed over time.
    Individuals,
    /// Each sample was used up by measuring it, so its series does not link it to later samples.
    Destructive,
}

/// The samples at one time point.
pub(crate) type Group = (TimePoint, Vec<usize>);

/// All that is known of the samples' order.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Timing {
    /// Each sample's time point; the first, if it is on several branches.
    pub(crate) points: Vec<TimePoint>,
    /// The further time points of the samples that branches share.
    pub(crate) shared: Vec<(usize, TimePoint)>,
    /// The condition of each series, numbered from 0.
    pub(crate) conditions: Vec<usize>,
    pub(crate) is_pseudotime: bool,
}

/// Each number's place among the distinct ones.
fn ranks(numbers: &[usize]) -> Vec<usize> {
    let mut distinct = numbers.to_vec();
    distinct.sort_unstable();
    distinct.dedup();
    numbers.iter().map(|number| distinct.partition_point(|other| other < number)).collect()
}

impl Timing {
    /// Takes (sample, time point) pairs, at least one per sample. Series and conditions are
    /// renumbered 0, 1, 2, … in order.
    pub(crate) fn new(
        mut places: Vec<(usize, TimePoint)>,
        condition_of: impl Fn(usize) -> usize,
        is_pseudotime: bool,
    ) -> Self {
        places.sort_by_key(|place| place.0);
        let old = Vec::from_iter(places.iter().map(|place| place.1.series));
        let (new, mut conditions) = (ranks(&old), Vec::new());
        conditions.resize(new.iter().max().map_or(0, |last| last + 1), 0);
        let (mut points, mut shared) = (Vec::new(), Vec::new());
        for ((sample, TimePoint { series: old, time }), series) in places.into_iter().zip(new) {
            conditions[series] = condition_of(old);
            // Adding zero turns −0 into 0.
            let point = TimePoint { series, time: time + 0.0 };
            if sample == points.len() { points.push(point) } else { shared.push((sample, point)) }
        }
        Self { points, shared, conditions: ranks(&conditions), is_pseudotime }
    }

    pub(crate) fn places(&self) -> impl Iterator<Item = (usize, TimePoint)> {
        self.points.iter().copied().enumerate().chain(self.shared.iter().copied())
    }

    /// The timing of the samples to which `number` gives a new number.
    pub(super) fn renumbered(&self, number: impl Fn(usize) -> Option<usize>) -> Self {
        let places = self.places().filter_map(|(sample, point)| Some((number(sample)?, point)));
        Self::new(places.collect(), |series| self.conditions[series], self.is_pseudotime)
    }

    /// The samples at each time of each series, in order. With `by_condition`, the series of a
    /// condition are one.
    pub(crate) fn groups(&self, by_condition: bool) -> Vec<Group> {
        let merged = |(sample, point): (usize, TimePoint)| {
            let series = if by_condition { self.conditions[point.series] } else { point.series };
            (TimePoint { series, ..point }, sample)
        };
        let mut all = Vec::from_iter(self.places().map(merged));
        all.sort_by(|(a, i), (b, j)| {
            a.series.cmp(&b.series).then(a.time.total_cmp(&b.time)).then(i.cmp(j))
        });
        all.dedup();
        let group = |same: &[(TimePoint, usize)]| (same[0].0, same.iter().map(|it| it.1).collect());
        all.chunk_by(|a, b| a.0 == b.0).map(group).collect()
    }
}

impl ExpressionView<'_> {
    /// Makes the data a time series, from each sample's time point. The samples may be in any
    /// order. The series are renumbered 0, 1, 2, … in the order of their numbers.
    pub fn with_time_points(self, points: Vec<TimePoint>) -> Result<Self, DataError> {
        DataError::check_length("time points", self.sample_count, points.len())?;
        self.with_places(points.into_iter().enumerate().collect(), false)
    }

    /// Orders cells by pseudotime. Each lineage has a value per cell, which is NaN if the cell is
    /// not on it. A cell may be on several, and must be on one.
    pub fn with_pseudotime(self, lineages: &[impl AsRef<[f64]>]) -> Result<Self, DataError> {
        let mut places = Vec::new();
        for (series, times) in lineages.iter().map(AsRef::as_ref).enumerate() {
            DataError::check_length("pseudotimes", self.sample_count, times.len())?;
            let on_it = times.iter().enumerate().filter(|it| !it.1.is_nan());
            places.extend(on_it.map(|(cell, &time)| (cell, TimePoint { series, time })));
        }
        self.with_places(places, true)
    }

    /// Makes the data time series, from each sample's predecessor, if it has one, and the time since.
    /// A series branches where samples share a predecessor.
    pub fn with_predecessors(self, earlier: &[Option<(usize, f64)>]) -> Result<Self, DataError> {
        DataError::check_length("predecessors", self.sample_count, earlier.len())?;
        let mut later = vec![Vec::new(); earlier.len()];
        for (sample, &(before, interval)) in
            earlier.iter().enumerate().filter_map(|(sample, it)| Some((sample, it.as_ref()?)))
        {
            check_index("sample", before, earlier.len())?;
            later[before].push((sample, interval));
        }
        let firsts = (0..earlier.len()).filter(|&sample| earlier[sample].is_none());
        let start = |(series, sample)| (sample, TimePoint { series, time: 0.0 });
        let mut places = Vec::from_iter(firsts.enumerate().map(start));
        let (mut shared, mut count, mut next) = (Vec::new(), places.len(), 0);
        while let Some(&(before, mut point)) = places.get(next) {
            for (branch, &(sample, interval)) in later[before].iter().enumerate() {
                if branch > 0 {
                    (point.series, count) = (count, count + 1);
                    shared.push((before, point));
                }
                if interval <= 0.0 {
                    return Err(DataError::NotLater { sample });
                }
                places.push((sample, TimePoint { time: point.time + interval, ..point }));
            }
            next += 1;
        }
        let reached = FxHashMap::from_iter(places.iter().copied());
        match (0..earlier.len()).find(|sample| !reached.contains_key(sample)) {
            Some(sample) => Err(DataError::NotLater { sample }),
            None => self.with_places([places, shared].concat(), false),
        }
    }

    /// Gives each sample of a time series its condition. Samples of two conditions are never in one
    /// series, nor replicates of each other.
    pub fn with_conditions(
        mut self,
        conditions: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, DataError> {
        let mut numbering = Numbering::default();
        let of_sample: Vec<_> =
            conditions.into_iter().map(|it| numbering.get_or_add(it.as_ref()) as usize).collect();
        DataError::check_length("conditions", self.sample_count, of_sample.len())?;
        let old =
            self.timing.take().ok_or(DataError::Empty { what: "times for the conditions" })?;
        let count = old.conditions.len();
        let split = |(sample, point): (usize, TimePoint)| {
            (sample, TimePoint { series: of_sample[sample] * count + point.series, ..point })
        };
        let places = old.places().map(split).collect();
        self.timing = Some(Timing::new(places, |series| series / count, old.is_pseudotime));
        Ok(self)
    }

    pub(crate) fn with_places(
        mut self,
        places: Vec<(usize, TimePoint)>,
        is_pseudotime: bool,
    ) -> Result<Self, DataError> {
        let mut times = vec![f64::NAN; self.sample_count];
        places.iter().for_each(|&(sample, point)| times[sample] = point.time);
        let all = places.iter().map(|&(sample, point)| (sample, point.time));
        check_finite("time", all.chain(times.into_iter().enumerate()))?;
        self.timing = Some(Timing::new(places, |_| 0, is_pseudotime));
        Ok(self)
    }

    /// Each sample's time point, if the data are a time series. A sample on several branches gives
    /// its first.
    pub fn time_points(&self) -> Option<&[TimePoint]> {
        self.timing.as_ref().map(|timing| &*timing.points)
    }

    pub(crate) fn timing(&self) -> Option<&Timing> {
        self.timing.as_ref()
    }
}
