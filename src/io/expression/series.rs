//! From times, series and pseudotime to each sample's time point.

use super::raw::{Field, Raw};
use crate::expression::TimePoint;
use crate::io::Role;
use crate::io::error::{Fault, Result};
use crate::io::table::words::Words;
use crate::names::{Numbering, first_repeat};

impl Raw {
    /// The first pseudotime column in which a cell has a value, and that value.
    pub(super) fn lineage(&self, sample: usize) -> Option<(usize, f64)> {
        let mut lineages = self.with_role(Role::Pseudotime).enumerate();
        lineages.find_map(|(lineage, field)| {
            Some((lineage, field.numbers.parse(&field.cells[sample])?))
        })
    }

    pub(super) fn time_points(&self, count: usize) -> Result<Option<Vec<TimePoint>>> {
        let Some(clock) = self.with_role(Role::Pseudotime).chain(self.with_role(Role::Time)).next()
        else {
            return Ok(None);
        };
        let (mut numbering, mut points) = (Numbering::default(), Vec::with_capacity(count));
        for sample in 0..count {
            let (lineage, time) = self
                .lineage(sample)
                .map_or_else(|| clock.number(sample).map(|time| (0, time)), Ok)?;
            let labels: Vec<_> = self
                .with_role(Role::Series)
                .map(|field| field.label(sample))
                .collect::<Result<_>>()?;
            let series =
                numbering.get_or_add(&format!("{lineage}\0{}", labels.join("\0"))) as usize;
            points.push(TimePoint { series, time });
        }
        if clock.role == Role::Pseudotime {
            rank(&mut points);
        } else if self.with_role(Role::Series).all(|field| Words("condition").has(&field.name)) {
            self.split_by_order(clock, &mut points)?;
        }
        let Some((first, second)) = TimePoint::first_repeat(&points) else {
            return Ok(Some(points));
        };
        let other =
            clock.places.get(first).map_or(format!("sample {}", first + 1), ToString::to_string);
        Err(clock.fault(second, Fault::RepeatedTime { time: points[first].time, other }))
    }

    /// Divides each condition into series, where no column does. One ends where time starts again in
    /// the clock's file, and at blank lines if they cut the samples into equal blocks.
    fn split_by_order(&self, clock: &Field, points: &mut [TimePoint]) -> Result<()> {
        let mut order: Vec<_> = points.iter().copied().enumerate().collect();
        order.sort_by_key(|&(sample, point)| {
            (point.series, clock.places.get(sample).map(|place| place.line))
        });
        let is_cut =
            |sample: usize| clock.file.is_none() && self.after_blank.get(sample) == Some(&true);
        let repeats = |run: &[(usize, TimePoint)]| {
            first_repeat(run.iter().map(|it| it.1.time.to_bits())).is_some()
        };
        let runs = order.chunk_by(|a, b| a.1.series == b.1.series).flat_map(|condition| {
            let blocks: Vec<_> = condition.chunk_by(|_, next| !is_cut(next.0)).collect();
            let is_regular = blocks.len() > 1
                && blocks
                    .iter()
                    .all(|it| it.len() > 1 && it.len() == blocks[0].len() && !repeats(it));
            match is_regular {
                true => blocks,
                _ if repeats(condition) => {
                    condition.chunk_by(|a, b| a.1.time <= b.1.time).collect()
                }
                _ => condition.chunk_by(|a, b| a.1.time < b.1.time || !is_cut(b.0)).collect(),
            }
        });
        for (number, run) in runs.enumerate() {
            if let [(sample, _)] = *run {
                return Err(clock.fault(sample, Fault::UnclearSeries));
            }
            run.iter().for_each(|&(sample, _)| points[sample].series = number);
        }
        Ok(())
    }
}

/// Replaces each time by its rank within its series: pseudotime has an order but no unit. Ties
/// keep the order of the samples.
fn rank(points: &mut [TimePoint]) {
    let mut order: Vec<_> = points.iter().copied().enumerate().collect();
    order.sort_by(|(_, a), (_, b)| a.series.cmp(&b.series).then(a.time.total_cmp(&b.time)));
    for series in order.chunk_by(|(_, a), (_, b)| a.series == b.series) {
        for (rank, &(sample, _)) in series.iter().enumerate() {
            points[sample].time = rank as f64;
        }
    }
}
