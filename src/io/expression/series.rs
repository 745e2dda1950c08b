//! From times, series, pseudotime and predecessors to each sample's place in time.

use rustc_hash::FxHashMap;

use super::raw::{Field, Raw};
use crate::expression::{DataError, Expression, TimePoint};
use crate::io::Role;
use crate::io::error::{Fault, Result};
use crate::io::table::words::{self, is_missing};
use crate::names::{Matcher, Numbering, examples, first_repeat};

/// Each sample's labels in these fields, as one text in lower case.
fn labels(fields: &[&Field], count: usize) -> Result<Vec<String>> {
    let of_sample = |sample| fields.iter().map(|it| it.label(sample)).collect::<Result<Vec<_>>>();
    (0..count).map(|sample| Ok(of_sample(sample)?.join("\0").to_lowercase())).collect()
}

impl Raw {
    /// Each pseudotime column in which a cell has a value, with that value.
    pub(super) fn lineages(&self, sample: usize) -> impl Iterator<Item = (usize, f64)> {
        let lineages = self.with_role(Role::Pseudotime).enumerate();
        lineages.filter_map(move |(at, it)| Some((at, it.numbers.parse(&it.cells[sample])?)))
    }

    pub(super) fn add_times(&self, expression: Expression) -> Result<Expression> {
        let Some(clock) = self.samples.iter().find(|field| field.role.is_clock()) else {
            return Ok(expression);
        };
        if clock.role == Role::Predecessor {
            return self.add_predecessors(expression, clock);
        }
        let count = expression.sample_count();
        let fields = Vec::from_iter(self.with_role(Role::Series));
        // Beside a column that names replicates, all others tell conditions apart.
        let has_replicates = fields.iter().any(|it| words::REPLICATE.has_part_of(&it.name));
        let (replicates, conditions): (Vec<_>, Vec<_>) = fields.iter().partition(|it| {
            words::REPLICATE.has_part_of(&it.name)
                || !has_replicates && !words::CONDITION.has(&it.name)
        });
        let (names, mut of_conditions) = (labels(&replicates, count)?, labels(&conditions, count)?);
        let (mut numbering, mut places) = (Numbering::default(), Vec::with_capacity(count));
        let mut place = |sample: usize, lineage: usize, time: f64| {
            let name = format!("{lineage}\0{}\0{}", names[sample], of_conditions[sample]);
            places.push((sample, TimePoint { series: numbering.get_or_add(&name) as usize, time }));
        };
        if clock.role == Role::Time {
            clock.times()?.into_iter().enumerate().for_each(|(at, time)| place(at, 0, time));
            if replicates.is_empty() {
                self.split_by_order(clock, &mut places);
            }
            self.split_by_perturbation(&places, &mut of_conditions);
        } else {
            for sample in 0..count {
                if self.lineages(sample).next().is_none() {
                    clock.number(sample)?;
                }
                self.lineages(sample).for_each(|(lineage, time)| place(sample, lineage, time));
            }
        }
        let expression = expression.with_places(places, clock.role == Role::Pseudotime)?;
        Ok(expression.with_conditions(of_conditions)?)
    }

    /// Makes each perturbation a condition, as a mutant is no replicate of the wild type; unless one
    /// starts while an individual is followed.
    fn split_by_perturbation(&self, places: &[(usize, TimePoint)], conditions: &mut [String]) {
        let labels = self.treatments(conditions.len());
        let mut places = places.to_vec();
        places.sort_by_key(|place| place.1.series);
        let starts_midway = places.chunk_by(|a, b| a.1.series == b.1.series).any(|series| {
            first_repeat(series.iter().map(|it| it.1.time.to_bits())).is_none()
                && series.iter().any(|it| labels[it.0] != labels[series[0].0])
        });
        if !starts_midway {
            conditions.iter_mut().zip(labels).for_each(|(condition, label)| *condition += &label);
        }
    }

    fn add_predecessors(&self, expression: Expression, field: &Field) -> Result<Expression> {
        let names = expression.sample_labels();
        let (matcher, intervals) =
            (Matcher::new(&names, &[]), self.with_role(Role::Interval).next());
        let predecessor = |(sample, name): (usize, &String)| {
            let before = match matcher.find(name) {
                Some(before) => before,
                None if is_missing(name) || self.dropped.contains(name) => return Ok(None),
                None => {
                    let (name, available) = (name.clone(), examples(&names));
                    return Err(
                        field.fault(sample, Fault::NotFound { what: "sample", name, available })
                    );
                }
            };
            let Some(intervals) = intervals else { return Ok(Some((before, 1.0))) };
            match intervals.number(sample)? {
                value if value > 0.0 => Ok(Some((before, value))),
                value => Err(intervals.fault(sample, Fault::Interval { value })),
            }
        };
        let earlier =
            field.cells.iter().enumerate().map(predecessor).collect::<Result<Vec<_>>>()?;
        expression.with_predecessors(&earlier).map_err(|error| match error {
            DataError::NotLater { sample } => field.fault(sample, Fault::Circle),
            other => other.into(),
        })
    }

    /// Divides each condition into series, where no column does. One ends where time starts again in
    /// the clock's file, and at blank lines if they cut the samples into equal blocks. Where that
    /// would leave scraps, the rows are replicates or cells in no such order, and stay together.
    fn split_by_order(&self, clock: &Field, places: &mut [(usize, TimePoint)]) {
        let mut order = places.to_vec();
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
            let runs: Vec<_> = match is_regular {
                true => blocks,
                _ if repeats(condition) => condition.chunk_by(|a, b| a.1.time < b.1.time).collect(),
                _ => condition.chunk_by(|a, b| a.1.time < b.1.time || !is_cut(b.0)).collect(),
            };
            let mut counts = FxHashMap::<u64, usize>::default();
            condition.iter().for_each(|it| *counts.entry(it.1.time.to_bits()).or_default() += 1);
            let are_series = runs.iter().all(|run| run.len() > 1)
                || counts.into_values().any(|count| count == runs.len())
                    && runs.iter().filter(|run| run.len() > 1).count() > 1;
            if are_series { runs } else { vec![condition] }
        });
        for (number, run) in runs.enumerate() {
            run.iter().for_each(|&(sample, _)| places[sample].1.series = number);
        }
    }
}
