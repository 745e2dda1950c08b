//! A table with a row per sample, matched to the expression's samples.

use std::path::Path;

use super::annotations::{Annotation, Annotations, Role};
use super::error::{Fault, Place, Result};
use super::grid::{Grid, heads_names};
use super::source;
use super::table::Table;
use crate::expression::DataError;
use crate::names::{examples, first_repeat, index_of, no_match};

impl Annotations {
    /// Rows are matched to samples by name, or by position if either side has no names.
    pub(super) fn add_sheet(
        &mut self,
        path: &Path,
        samples: Option<&[String]>,
        sample_count: usize,
    ) -> Result<()> {
        source::with_path(path, |input| {
            let table = Table::read(input, None)?;
            let grid = Grid::read(&table, table.header(), |_| true)?;
            let text = |column| grid.text(column).unwrap_or_default();
            let key = key_column(&grid, samples);
            let rows = if let Some((key, samples)) = key.zip(samples) {
                rows_by_name(&grid, text(key), samples)?
            } else {
                DataError::check_length("rows, one per sample", sample_count, grid.lines.len())?;
                (0..sample_count).collect()
            };
            let names = grid.header.names.iter().enumerate();
            let facts =
                names.filter(|&(c, name)| Some(c) != key && !name.is_empty() && !heads_names(name));
            let columns = facts.map(|(column, name)| {
                let role = Role::in_sheet(name).unwrap_or(Role::Covariate);
                Annotation::new(&table, name, role, text(column).to_vec())
            });
            let places: Vec<_> = grid.lines.iter().map(|&line| Place::line(line)).collect();
            let sheet = Self::new(columns.collect(), &places, &grid.after_blank);
            self.merge(sheet, &rows, path.to_owned());
            Ok(())
        })
    }
}

/// The column that holds most of the samples' names, or else the one that looks as if it should.
fn key_column(grid: &Grid<'_>, samples: Option<&[String]>) -> Option<usize> {
    let index = index_of(samples.unwrap_or_default());
    let matches = |column| {
        let cells = grid.text(column).unwrap_or_default().iter();
        cells
            .filter(|cell| index.contains_key(cell.as_str()))
            .collect::<rustc_hash::FxHashSet<_>>()
            .len()
    };
    let free = || (0..grid.width()).filter(|&c| Role::in_sheet(&grid.header.names[c]).is_none());
    let is_unique = |column| grid.text(column).is_some_and(|text| first_repeat(text).is_none());
    let best = free().rev().max_by_key(|&column| matches(column));
    best.filter(|&column| matches(column) > 0 && (grid.is_label(column) || is_unique(column)))
        .or_else(|| {
            free()
                .find(|&c| grid.is_label(c) && (is_unique(c) || heads_names(&grid.header.names[c])))
        })
}

fn rows_by_name(grid: &Grid<'_>, listed: &[String], samples: &[String]) -> Result<Vec<usize>> {
    if listed == samples {
        return Ok((0..samples.len()).collect());
    }
    if let Some((first, second)) = first_repeat(listed) {
        let what = format!("sample {:?}", listed[first]);
        let [first, second] = [first, second].map(|row| Place::line(grid.lines[row]).to_string());
        return Err(Fault::Duplicate { what, first, second }.into());
    }
    let index = index_of(listed);
    let unlisted: Vec<_> =
        samples.iter().filter(|s| !index.contains_key(s.as_str())).cloned().collect();
    match unlisted.len() {
        0 => Ok(samples.iter().map(|sample| index[sample.as_str()]).collect()),
        count if count == samples.len() => {
            Err(DataError::from(no_match("sheet's samples", listed, samples)).into())
        }
        count => Err(Fault::UnlistedSamples { count, examples: examples(&unlisted) }.into()),
    }
}
