//! What is known about samples: series, time, knock-outs and covariates.

use std::path::PathBuf;

use super::error::{Fault, Place, ReadError, Result};
use super::raw::retain;
use super::table::Table;
use super::words::{self, is_missing};
use super::{Found, Note};
use crate::expression::{Expression, TimePoint};
use crate::names::{Numbering, first_repeat, index_of};

/// Heads a covariate of any name in an expression table.
pub(super) const COVARIATE_PREFIX: &str = "covariate:";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Series,
    Time,
    Pseudotime,
    Knockout,
    /// A covariate whose values are labels.
    Category,
    /// A covariate that is numeric if all its values are.
    Covariate,
}

impl Role {
    /// What a name stands for in a table where all other names are genes.
    pub(super) fn of(name: &str) -> Option<Self> {
        Some(match name {
            _ if name.starts_with(COVARIATE_PREFIX) || words::TREATMENT.has(name) => {
                Self::Covariate
            }
            _ if words::SERIES.has(name) => Self::Series,
            _ if words::is_pseudotime(name) => Self::Pseudotime,
            _ if words::is_time(name) => Self::Time,
            _ if words::KNOCKOUT.has(name) => Self::Knockout,
            _ if words::CATEGORY.has(name) => Self::Category,
            _ => return None,
        })
    }

    /// The same where no name is a gene, so that short words are safe too.
    pub(super) fn in_sheet(name: &str) -> Option<Self> {
        Self::of(name).or(match name.to_lowercase().as_str() {
            "rep" => Some(Self::Series),
            "t" => Some(Self::Time),
            "ko" => Some(Self::Knockout),
            _ => None,
        })
    }
}

/// One fact about each sample.
pub(super) struct Annotation {
    name: String,
    role: Role,
    cells: Vec<String>,
    numbers: Vec<Option<f64>>,
    /// Where each sample stands, for messages, and in which file if not the expression's.
    places: Vec<Place>,
    file: Option<PathBuf>,
}

impl Annotation {
    pub(super) fn new(table: &Table, name: &str, role: Role, cells: Vec<String>) -> Self {
        let name = name.strip_prefix(COVARIATE_PREFIX).unwrap_or(name).to_owned();
        let numbers = cells.iter().map(|cell| table.number(cell)).collect();
        Self { name, role, cells, numbers, places: Vec::new(), file: None }
    }

    fn fault(&self, sample: usize, fault: Fault) -> ReadError {
        ReadError { file: self.file.clone(), ..fault.at(self.places[sample]) }
    }

    fn missing(&self, sample: usize) -> ReadError {
        self.fault(sample, Fault::MissingAnnotation { name: self.name.clone() })
    }

    fn number(&self, sample: usize) -> Result<f64> {
        self.numbers[sample].ok_or_else(|| match &self.cells[sample] {
            text if is_missing(text) => self.missing(sample),
            text => self
                .fault(sample, Fault::NotANumber { name: self.name.clone(), text: text.clone() }),
        })
    }

    fn label(&self, sample: usize) -> Result<&str> {
        let text = &self.cells[sample];
        if is_missing(text) { Err(self.missing(sample)) } else { Ok(text) }
    }

    /// Whether this is a covariate that cannot explain anything: empty, constant, or a different
    /// text in every sample, as a file name is.
    fn is_uninformative(&self) -> bool {
        let is_text = self.numbers.iter().all(Option::is_none);
        let mut present = self.cells.iter().filter(|cell| !is_missing(cell));
        let first = present.next();
        matches!(self.role, Role::Category | Role::Covariate)
            && (present.all(|cell| Some(cell) == first)
                && first.is_none_or(|_| !self.cells.iter().any(|c| is_missing(c)))
                || is_text && first_repeat(&self.cells).is_none())
    }
}

#[derive(Default)]
pub(super) struct Annotations {
    columns: Vec<Annotation>,
    /// The series that the order of the samples shows; they count if no column gives any.
    implied_series: Option<Result<Vec<usize>>>,
    ignored: Vec<String>,
}

impl Annotations {
    /// `after_blank` marks the samples that follow a blank line, and may be empty.
    pub(super) fn new(
        mut columns: Vec<Annotation>,
        places: &[Place],
        after_blank: &[bool],
    ) -> Self {
        columns.iter_mut().for_each(|column| column.places = places.to_vec());
        let (ignored, columns): (Vec<_>, _) =
            columns.into_iter().partition(Annotation::is_uninformative);
        let ignored =
            ignored.into_iter().map(|column| format!("column {:?}", column.name)).collect();
        let mut annotations = Self { columns, implied_series: None, ignored };
        let time = annotations.with_role(Role::Time).next();
        annotations.implied_series = time.map(|time| implied_series(time, after_blank));
        annotations
    }

    /// Adds a sample sheet's facts, whose row `rows[s]` is sample `s`. They replace any of the
    /// same name, and any other series or time.
    pub(super) fn merge(&mut self, mut sheet: Self, rows: &[usize], file: PathBuf) {
        fn pick<T: Clone>(items: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().map(|&row| items[row].clone()).collect()
        }
        if let Some(series) = sheet.implied_series {
            let series = series.map(|series| pick(&series, rows));
            self.implied_series = Some(series.map_err(|error| error.in_file(&file)));
        }
        for new in &mut sheet.columns {
            (new.cells, new.numbers) = (pick(&new.cells, rows), pick(&new.numbers, rows));
            (new.places, new.file) = (pick(&new.places, rows), Some(file.clone()));
            let is_single = matches!(new.role, Role::Series | Role::Time | Role::Pseudotime);
            self.columns.retain(|old| old.name != new.name && !(is_single && old.role == new.role));
        }
        self.columns.append(&mut sheet.columns);
        self.ignored.append(&mut sheet.ignored);
    }

    fn with_role(&self, role: Role) -> impl Iterator<Item = &Annotation> {
        self.columns.iter().filter(move |column| column.role == role)
    }

    fn has(&self, role: Role) -> bool {
        self.with_role(role).next().is_some()
    }

    /// Whether a column has any effect. Pseudotime, being finer, wins over time.
    fn is_used(&self, column: &Annotation) -> bool {
        let is_first =
            || self.with_role(column.role).next().is_some_and(|c| std::ptr::eq(c, column));
        match column.role {
            Role::Time => is_first() && !self.has(Role::Pseudotime),
            Role::Series => self.has(Role::Time) || self.has(Role::Pseudotime),
            _ => true,
        }
    }

    /// The first pseudotime column in which a cell has a value, and that value.
    fn lineage(&self, sample: usize) -> Option<(usize, f64)> {
        let mut lineages = self.with_role(Role::Pseudotime).enumerate();
        lineages.find_map(|(lineage, column)| Some((lineage, column.numbers[sample]?)))
    }

    pub(super) fn is_complete(&self, sample: usize) -> bool {
        self.columns.iter().filter(|column| self.is_used(column)).all(|column| match column.role {
            Role::Knockout => true,
            Role::Pseudotime => self.lineage(sample).is_some(),
            _ => !is_missing(&column.cells[sample]),
        })
    }

    pub(super) fn retain(&mut self, keep: &[bool]) {
        for column in &mut self.columns {
            retain(&mut column.cells, keep);
            retain(&mut column.numbers, keep);
            retain(&mut column.places, keep);
        }
        self.implied_series.iter_mut().flatten().for_each(|series| retain(series, keep));
    }

    pub(super) fn apply(
        mut self,
        mut expression: Expression,
        notes: &mut Vec<Note>,
        found: &mut Vec<Found>,
    ) -> Result<Expression> {
        let samples = 0..expression.sample_count();
        if let Some(points) = self.time_points(samples.len())? {
            expression = expression.with_time_points(points)?;
        }
        let mut covariates = Vec::new();
        for column in &self.columns {
            // One stray word must not turn a dose into categories.
            let numeric = 2 * column.numbers.iter().flatten().count() > samples.len();
            expression = match column.role {
                Role::Covariate if numeric => {
                    let values =
                        samples.clone().map(|s| column.number(s)).collect::<Result<_>>()?;
                    expression.with_covariate(&column.name, values)?
                }
                Role::Covariate | Role::Category => {
                    let labels: Result<Vec<_>> = samples.clone().map(|s| column.label(s)).collect();
                    expression.with_categorical_covariate(&column.name, labels?)?
                }
                _ => continue,
            };
            covariates.push(column.name.clone());
        }
        let knockouts = self.knockouts(expression.genes(), found)?;
        expression = expression.with_knockouts(knockouts)?;

        let unused = self.columns.iter().filter(|column| !self.is_used(column));
        let unused = unused.map(|column| format!("column {:?}", column.name));
        let ignored: Vec<_> = self.ignored.iter().cloned().chain(unused).collect();
        let knockout_count = expression.knockouts().len();
        notes.extend(self.has(Role::Pseudotime).then_some(Note::Pseudotime));
        notes.extend((!covariates.is_empty()).then_some(Note::Covariates(covariates)));
        notes.extend((knockout_count > 0).then_some(Note::Knockouts(knockout_count)));
        notes.extend((!ignored.is_empty()).then_some(Note::Ignored(ignored)));
        Ok(expression)
    }

    /// The knock-outs of genes that the data have; `found` is told of the others.
    fn knockouts(&self, genes: &[String], found: &mut Vec<Found>) -> Result<Vec<(&str, usize)>> {
        let mut knockouts = Vec::new();
        let index = index_of(genes);
        for (sample, cell) in
            self.with_role(Role::Knockout).flat_map(|c| c.cells.iter().enumerate())
        {
            let is_list = !index.contains_key(cell.as_str());
            let names = cell.split(|c| is_list && matches!(c, ';' | ',' | '+')).map(str::trim);
            let is_gene = |name: &&str| {
                index.contains_key(name) || !is_missing(name) && !words::CONTROL.has(name)
            };
            knockouts.extend(names.filter(is_gene).map(|name| (name, sample)));
        }
        let names: Vec<_> = knockouts.iter().map(|&(name, _)| name).collect();
        let matched = Found::among("knocked-out genes", &names, genes)?;
        found.extend((!matched.unmatched.is_empty()).then_some(matched));
        knockouts.retain(|(name, _)| index.contains_key(name));
        Ok(knockouts)
    }

    fn time_points(&mut self, sample_count: usize) -> Result<Option<Vec<TimePoint>>> {
        let implied = self.implied_series.take().filter(|_| !self.has(Role::Series));
        let pseudotime = self.with_role(Role::Pseudotime).next();
        let Some(clock) = pseudotime.or(self.with_role(Role::Time).next()) else { return Ok(None) };
        let implied = implied.filter(|_| pseudotime.is_none()).transpose()?;
        let mut numbering = Numbering::default();
        let mut points = Vec::with_capacity(sample_count);
        for sample in 0..sample_count {
            let (part, time) = match self.lineage(sample) {
                Some(lineage) => lineage,
                None => {
                    (implied.as_ref().map_or(0, |series| series[sample]), clock.number(sample)?)
                }
            };
            let labels: Result<Vec<_>> =
                self.with_role(Role::Series).map(|c| c.label(sample)).collect();
            let series = numbering.get_or_add(&format!("{part}\0{}", labels?.join("\0"))) as usize;
            points.push(TimePoint { series, time });
        }
        if pseudotime.is_some() {
            rank(&mut points);
        }
        match TimePoint::first_repeat(&points) {
            Some((first, second)) => Err(repeated_time(clock, first, second)),
            None => Ok(Some(points)),
        }
    }
}

fn repeated_time(clock: &Annotation, first: usize, second: usize) -> ReadError {
    let (time, other) = (clock.numbers[first].unwrap_or_default(), clock.places[first].to_string());
    clock.fault(second, Fault::RepeatedTime { time, other })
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

/// Numbers the series where no column does. One ends where time starts again, and at blank lines
/// if they cut the samples into equal blocks; a stray blank line ends none.
fn implied_series(clock: &Annotation, after_blank: &[bool]) -> Result<Vec<usize>> {
    let count = clock.numbers.len();
    let timed: Vec<_> = (0..count).filter_map(|s| Some((s, clock.numbers[s]?))).collect();
    let is_cut = |sample: usize| after_blank.get(sample) == Some(&true);
    let blocks: Vec<_> = timed.chunk_by(|_, next| !is_cut(next.0)).collect();
    let regular =
        blocks.len() > 1 && blocks.iter().all(|b| b.len() > 1 && b.len() == blocks[0].len());
    let repeats = |run: &[(usize, f64)]| first_repeat(run.iter().map(|s| s.1.to_bits())).is_some();
    let runs: Vec<_> = if regular && !blocks.iter().any(|block| repeats(block)) {
        blocks
    } else if repeats(&timed) {
        timed.chunk_by(|a, b| a.1 <= b.1).collect()
    } else {
        timed.chunk_by(|a, b| a.1 < b.1 || !is_cut(b.0)).collect()
    };
    let mut series = vec![0; count];
    for (number, run) in runs.iter().enumerate() {
        if let [(sample, _)] = **run {
            return Err(clock.fault(sample, Fault::UnclearSeries));
        }
        run.iter().for_each(|&(sample, _)| series[sample] = number);
    }
    Ok(series)
}
