//! What a format gives, before names are chosen and values are cleaned.

use std::path::PathBuf;

use super::Note;
use crate::expression::{Column, Matrix};
use crate::io::error::{Fault, Place, ReadError};
use crate::io::table::Numbers;
use crate::io::{Role, Schema};

/// One fact about each gene, or about each sample.
#[derive(Clone, Debug)]
pub(in crate::io) struct Field {
    /// As in a [`Part`](crate::io::Part).
    pub(super) kind: &'static str,
    pub(in crate::io) name: String,
    pub(in crate::io) role: Role,
    /// Whether the user gave the role.
    pub(in crate::io) is_stated: bool,
    /// A large file's are loaded only if the field is used.
    pub(in crate::io) cells: Vec<String>,
    pub(super) numbers: Numbers,
    /// Where each cell stands, for messages, and in which file if not the expression's.
    pub(super) places: Vec<Place>,
    pub(super) file: Option<PathBuf>,
}

impl Field {
    /// It has the `stated` role, or else the one that was `found`, or else none.
    pub(in crate::io) fn new(
        kind: &'static str,
        name: &str,
        stated: Option<Role>,
        found: Option<Role>,
    ) -> Self {
        Self {
            kind,
            name: name.into(),
            role: stated.or(found).unwrap_or(Role::Unused),
            is_stated: stated.is_some(),
            cells: Vec::new(),
            numbers: Numbers::PLAIN,
            places: Vec::new(),
            file: None,
        }
    }

    pub(in crate::io) fn with_cells(self, cells: Vec<String>) -> Self {
        Self { cells, ..self }
    }

    pub(super) fn fault(&self, cell: usize, fault: Fault) -> ReadError {
        ReadError {
            file: self.file.clone(),
            ..fault.at(self.places.get(cell).copied().unwrap_or_default())
        }
    }

    pub(super) fn pick(&mut self, cells: &[usize]) {
        self.cells = cells.iter().filter_map(|&cell| self.cells.get(cell).cloned()).collect();
        self.places = cells.iter().filter_map(|&cell| self.places.get(cell).copied()).collect();
    }

    pub(super) fn described(&self) -> String {
        format!("{} {:?}", self.kind, self.name)
    }
}

#[derive(Debug, Default)]
pub(in crate::io) struct Raw {
    /// A column per gene. Values that are missing are not finite.
    pub(in crate::io) columns: Vec<Column>,
    /// In place of those, someone else's matrix, and each gene's column in it.
    pub(super) viewed: Option<(Matrix<'static>, Vec<usize>)>,
    pub(in crate::io) sample_count: usize,
    /// What may name the genes, the likeliest first, and what kind of feature each is.
    pub(in crate::io) genes: Vec<Field>,
    /// All else that is known of the samples, their names included.
    pub(in crate::io) samples: Vec<Field>,
    /// The samples that follow a blank line. It may be empty.
    pub(super) after_blank: Vec<bool>,
    /// The names of the samples that were left out.
    pub(super) dropped: Vec<String>,
    /// The place and text of the first missing value, if a table has one.
    pub(super) first_gap: Option<(Place, String)>,
    /// With the parts that are not fields.
    pub(in crate::io) schema: Schema,
    pub(super) notes: Vec<Note>,
}

impl Raw {
    pub(in crate::io) fn new(schema: Schema, columns: Vec<Column>, sample_count: usize) -> Self {
        Self { schema, columns, sample_count, ..Self::default() }
    }

    pub(super) fn gene_count(&self) -> usize {
        self.viewed.as_ref().map_or(self.columns.len(), |viewed| viewed.1.len())
    }

    /// The gene and the sample.
    pub(super) fn find_gap(&self) -> Option<(usize, usize)> {
        let gene = self
            .columns
            .iter()
            .position(|column| column.stored().iter().any(|x| !x.is_finite()))?;
        Some((gene, self.columns[gene].entries().find(|entry| !entry.1.is_finite())?.0))
    }

    pub(super) fn sample_names(&self) -> Option<&[String]> {
        Some(&self.samples.iter().find(|field| field.role == Role::SampleNames)?.cells)
    }
}

/// Whether these are 0, 1, 2, … or 1, 2, 3, ….
pub(super) fn is_count(mut values: impl Iterator<Item = f64>) -> bool {
    let first = values.next().filter(|&first| first == 0.0 || first == 1.0);
    first.is_some_and(|first| {
        values.zip(1_u32..).all(|(value, step)| value == first + f64::from(step))
    })
}
