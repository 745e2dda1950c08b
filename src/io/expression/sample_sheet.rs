//! A table with a row per sample, matched to the expression's samples.

use std::path::{Path, PathBuf};

use super::raw::{Field, Raw, is_count};
use super::{ExpressionReader, Note};
use crate::expression::DataError;
use crate::io::Role;
use crate::io::error::{Fault, Place, Result};
use crate::io::table::words::{self, certain_role};
use crate::io::table::{Grid, Table, source};
use crate::names::{Matcher, NoMatch, first_repeat};

pub(super) struct Sheet {
    path: PathBuf,
    pub(super) fields: Vec<Field>,
    /// Whether each column would have to be the samples' names, by its heading or its unique words.
    looks_like_names: Vec<bool>,
}

impl Sheet {
    pub(super) fn read(path: &Path, reader: &ExpressionReader) -> Result<Self> {
        source::with_path(path, |input| {
            let mut table = Table::open(input, &reader.sheet_table)?;
            let header = table.header(reader.sheet_table.header != Some(false));
            let grid = Grid::read(&mut table, header, true)?;
            let names = &grid.header.names;
            let (own, shared) =
                (reader.sheet_table.stated_columns(names)?, reader.table.stated(names, false).0);
            let places: Vec<_> = grid.lines.iter().map(|&line| Place::line(line)).collect();
            let column = |c: usize| {
                let name = if names[c].is_empty() { (c + 1).to_string() } else { names[c].clone() };
                let field = Field::new(
                    "sheet column",
                    &name,
                    own[c].or(shared[c]),
                    certain_role(&name, true),
                );
                let is_unique = grid.is_text(c)
                    && !field.role.is_perturbation()
                    && first_repeat(grid.text(c)).is_none();
                let is_headed = (words::SAMPLE.has(&name)
                    || c == 0 && grid.is_label(0) && !grid.is_text(0))
                    && !is_count(grid.values(c));
                (
                    Field {
                        cells: grid.text(c),
                        numbers: grid.numbers,
                        places: places.clone(),
                        file: Some(path.into()),
                        ..field
                    },
                    is_unique || is_headed,
                )
            };
            let (fields, looks_like_names) =
                (0..grid.width()).filter(|&c| !grid.is_void(c)).map(column).unzip();
            Ok(Self { path: path.into(), fields, looks_like_names })
        })
    }

    /// The column that holds most of the samples' names, whatever its heading. Numbers match by
    /// chance, so a column of them with a role of its own must hold each once.
    fn key(&self, samples: &[String]) -> Option<usize> {
        let merit = |(at, field): (usize, &Field)| {
            let count = Matcher::new(&field.cells, &[]).try_all("", samples).1.count;
            let can_be = self.looks_like_names[at]
                || field.cells == samples
                || 2 * count > samples.len()
                    && (words::is_word(&samples[0]) || first_repeat(&field.cells).is_none());
            let is_stated = field.role == Role::SampleNames;
            (is_stated || can_be && count > 0).then_some((
                is_stated,
                count,
                field.role == Role::Unused,
                std::cmp::Reverse(at),
            ))
        };
        self.fields.iter().enumerate().filter_map(merit).max().map(|best| best.3.0)
    }

    /// The sheet's row of each sample.
    fn rows(&mut self, raw: &mut Raw) -> Result<Vec<usize>> {
        let names = raw.sample_names().unwrap_or_default();
        let Some(key) = self.key(names).filter(|_| !names.is_empty()) else {
            let has_names = !names.is_empty()
                && !is_count(names.iter().map(|name| name.parse().unwrap_or(f64::NAN)));
            if let Some(at) = self.looks_like_names.iter().position(|&it| it).filter(|_| has_names)
            {
                return Err(DataError::from(NoMatch::new(
                    "sheet's samples",
                    &self.fields[at].cells,
                    names,
                ))
                .into());
            }
            DataError::check_length(
                "rows, one per sample",
                raw.sample_count,
                self.fields.first().map_or(0, |it| it.cells.len()),
            )?;
            raw.notes.push(Note::ByPosition);
            return Ok((0..raw.sample_count).collect());
        };
        let key = &mut self.fields[key];
        key.role = if key.is_stated { key.role } else { Role::SampleNames };
        if key.cells == names {
            return Ok((0..names.len()).collect());
        }
        if let Some((first, second)) = first_repeat(&key.cells) {
            let (what, [first, second]) = (
                format!("sample {:?}", key.cells[first]),
                [first, second].map(|row| key.places[row].to_string()),
            );
            return Err(Fault::Duplicate { what, first, second }.into());
        }
        let (rows, found) = Matcher::new(&key.cells, &[]).try_all("samples of the sheet", names);
        let unlisted = Fault::UnlistedSamples {
            count: found.unmatched.len(),
            examples: crate::names::examples(&found.unmatched),
        };
        raw.notes.extend((!found.is_exact()).then_some(Note::Matched(found)));
        Ok(rows.into_iter().collect::<Option<_>>().ok_or(unlisted)?)
    }

    /// Adds the sheet's facts, which replace any of the same name.
    pub(super) fn merge_into(mut self, raw: &mut Raw) -> Result<()> {
        let rows = self.rows(raw).map_err(|error| error.in_file(&self.path))?;
        for mut field in self.fields {
            field.pick(&rows);
            raw.samples.retain(|old| old.name != field.name || old.role == Role::SampleNames);
            raw.samples.push(field);
        }
        Ok(())
    }
}
