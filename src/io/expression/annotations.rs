//! What the facts about the samples mean: their roles, and covariates.

use super::Note;
use super::raw::{Field, Raw};
use crate::expression::Expression;
use crate::io::Role;
use crate::io::error::{Fault, ReadError, Result};
use crate::io::table::words::{self, COVARIATE_PREFIX, Words, is_missing};
use crate::names::{Found, first_repeat};

impl Field {
    fn missing(&self, sample: usize) -> ReadError {
        self.fault(sample, Fault::MissingAnnotation { name: self.name.clone() })
    }

    pub(super) fn number(&self, sample: usize) -> Result<f64> {
        match &self.cells[sample] {
            text if let Some(number) = self.numbers.parse(text) => Ok(number),
            text if is_missing(text) => Err(self.missing(sample)),
            text => Err(self
                .fault(sample, Fault::NotANumber { name: self.name.clone(), text: text.clone() })),
        }
    }

    pub(super) fn label(&self, sample: usize) -> Result<&str> {
        let text = &self.cells[sample];
        if is_missing(text) { Err(self.missing(sample)) } else { Ok(text) }
    }

    /// One stray word must not turn a dose into categories.
    fn is_numeric(&self) -> bool {
        let count = self.cells.iter().filter(|cell| self.numbers.parse(cell).is_some()).count();
        self.role != Role::Category
            && !words::LABELS.has_part_of(&self.name)
            && 2 * count > self.cells.len()
            || self.prefixed_name().is_some() && count == self.cells.len()
    }

    fn prefixed_name(&self) -> Option<&str> {
        let (start, name) = self.name.split_at_checked(COVARIATE_PREFIX.len())?;
        start.eq_ignore_ascii_case(COVARIATE_PREFIX).then_some(name)
    }

    /// Whether a covariate cannot explain anything: it is constant, or a different label in every
    /// sample, as a file name is.
    fn is_uninformative(&self) -> bool {
        self.cells.iter().all(|cell| *cell == self.cells[0])
            || !self.is_numeric() && first_repeat(&self.cells).is_none()
    }
}

impl Raw {
    pub(super) fn with_role(&self, role: Role) -> impl Iterator<Item = &Field> + Clone {
        self.samples.iter().filter(move |field| field.role == role)
    }

    /// Takes their roles from the fields that others make needless. What the user says outranks a
    /// heading, a sheet outranks the table, and pseudotime, being finer, outranks time. Predecessors
    /// outrank a time that has no series.
    pub(super) fn settle_roles(&mut self) -> Result<()> {
        let is_clock = |field: &Field| field.role.is_clock();
        let is_series = |field: &Field| field.role == Role::Series;
        let is_condition = |field: &Field| !field.is_stated && Words("condition").has(&field.name);
        let has_series = self.samples.iter().any(|field| is_series(field) && !is_condition(field));
        let mut keep_best = |among: &dyn Fn(&Field) -> bool, rank: &dyn Fn(&Field) -> bool| {
            if self.samples.iter().any(|field| among(field) && rank(field)) {
                self.samples
                    .iter_mut()
                    .filter(|it| among(it) && !rank(it))
                    .for_each(|it| it.role = Role::Unused);
            }
        };
        keep_best(&|field| field.role == Role::SampleNames, &|field| field.is_stated);
        keep_best(&is_clock, &|field| field.is_stated);
        keep_best(&is_clock, &|field| field.role == Role::Pseudotime);
        keep_best(&is_clock, &|field| {
            field.role == if has_series { Role::Time } else { Role::Predecessor }
        });
        keep_best(&is_clock, &|field| field.file.is_some());
        keep_best(&is_series, &|field| field.is_stated);
        keep_best(&|field| is_series(field) && !is_condition(field), &|field| field.file.is_some());
        let (clock, mut times) =
            (self.samples.iter().find(|field| is_clock(field)).map(|field| field.role), 0);
        for field in &mut self.samples {
            times += usize::from(matches!(field.role, Role::Time | Role::Predecessor));
            let is_needless = match field.role {
                Role::Time | Role::Predecessor => times > 1,
                Role::Interval => clock != Some(Role::Predecessor),
                Role::Series => match clock {
                    Some(Role::Pseudotime) => is_condition(field),
                    other => other != Some(Role::Time),
                },
                Role::Covariate | Role::Category => field.is_uninformative(),
                _ => false,
            };
            field.role = if is_needless { Role::Unused } else { field.role };
        }
        // To pass over these would be to take a time course for steady states.
        let is_lineage = |field: &&Field| {
            let stem = field.name.trim_end_matches(char::is_numeric);
            !field.is_stated && stem != field.name && Words("lineage curve").has(stem)
        };
        let lineages = Vec::from_iter(self.samples.iter().filter(is_lineage));
        let is_answered = clock.is_some()
            || self.samples.iter().any(|it| it.is_stated && it.role == Role::Unused);
        let Some(field) = lineages.first().filter(|_| !is_answered) else { return Ok(()) };
        let question = format!("{} may be a lineage's pseudotime", field.described());
        let answers = ["pseudotime", "unused"].map(|role| {
            Vec::from_iter(lineages.iter().map(|it| format!("{role}={}", it.name))).join(" and ")
        });
        Err(field.fault(usize::MAX, Fault::unclear(question, answers)))
    }

    pub(super) fn is_complete(&self, sample: usize) -> bool {
        self.samples.iter().all(|field| match field.role {
            Role::Pseudotime => self.lineages(sample).next().is_some(),
            Role::Time | Role::Series | Role::Covariate | Role::Category => {
                !is_missing(&field.cells[sample])
            }
            _ => true,
        })
    }

    pub(super) fn annotate(
        &mut self,
        mut expression: Expression,
        found: &mut Vec<Found>,
    ) -> Result<Expression> {
        let (samples, mut covariates) = (0..expression.sample_count(), Vec::new());
        expression = self.add_times(expression)?;
        for field in self
            .samples
            .iter()
            .filter(|field| matches!(field.role, Role::Covariate | Role::Category))
        {
            let name = field.prefixed_name().unwrap_or(&field.name);
            expression = if field.is_numeric() {
                expression.with_covariate(
                    name,
                    samples.clone().map(|at| field.number(at)).collect::<Result<_>>()?,
                )?
            } else {
                expression.with_categorical_covariate(
                    name,
                    samples.clone().map(|at| field.label(at)).collect::<Result<Vec<_>>>()?,
                )?
            };
            covariates.push(name.to_owned());
        }
        let has_pseudotime = self.with_role(Role::Pseudotime).next().is_some();
        self.notes.extend(has_pseudotime.then_some(Note::Pseudotime));
        self.notes.extend((!covariates.is_empty()).then_some(Note::Covariates(covariates)));
        self.add_perturbations(expression, found)
    }
}
