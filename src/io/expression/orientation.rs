//! Which column names a table's rows, and which way round the table is.

use super::raw::is_count;
use super::reader::Evidence;
use crate::io::error::{Fault, Result};
use crate::io::table::Grid;
use crate::io::table::words::{self, certain_role};
use crate::io::{Orientation, Role};
use crate::names::{Identifier, examples, first_repeat};

/// Below this many rows, distinct whole numbers are too likely to be measurements.
const MIN_ROWS_FOR_NUMERIC_IDS: usize = 20;

/// Whether the header, past its corner, is numbers with perhaps some missing.
pub(super) fn has_numeric_header(grid: &Grid) -> bool {
    let (names, is_number) =
        (&grid.header.names[1..], |name: &String| grid.numbers.parse(name).is_some());
    names.iter().all(|name| is_number(name) || words::is_missing(name))
        && names.iter().any(is_number)
}

/// The column that names the rows: the one that holds names which other inputs know, whatever its
/// heading, and else the first of words, and else the first of numbers.
pub(super) fn name_column(
    grid: &Grid,
    stated: &[Option<Role>],
    evidence: &Evidence<'_>,
) -> Option<usize> {
    if let Some(column) =
        stated.iter().position(|role| matches!(role, Some(Role::GeneNames | Role::SampleNames)))
    {
        return Some(column);
    }
    let names = &grid.header.names;
    let merit = |column: usize| {
        let (text, heads_times) = (grid.text(column), column == 0 && has_numeric_header(grid));
        let is_unique = first_repeat(&text).is_none();
        let is_key = is_unique && 2 * evidence.samples_among(&text) > text.len();
        // Past the first column, text that repeats is a remark.
        let can_name = column == 0 || is_unique || words::heads_names(&names[column]);
        let is_free = is_key || heads_times || certain_role(&names[column], false).is_none();
        (can_name && is_free).then_some((is_key, grid.is_text(column), std::cmp::Reverse(column)))
    };
    let labels =
        (0..grid.width()).filter(|&column| stated[column].is_none() && grid.is_label(column));
    let must_name = evidence.reader.table.orientation == Some(Orientation::GenesInRows)
        && grid.header.line.is_some();
    // Entrez IDs are distinct whole numbers beside fractions.
    let has_ids = || {
        grid.lines.len() >= MIN_ROWS_FOR_NUMERIC_IDS
            && grid.values(0).all(|id| id >= 0.0 && id.fract() == 0.0)
            && first_repeat(grid.values(0).map(f64::to_bits)).is_none()
            && (is_count(grid.values(0))
                || grid.rows.iter().any(|row| row.stored().iter().any(|x| x.fract().abs() > 0.0)))
    };
    let is_free = stated[0].is_none()
        && certain_role(&names[0], false).is_none()
        && !words::is_no_gene(&names[0]);
    let by_number = || {
        (must_name || is_free && evidence.genes_among(&names[..1]) == 0 && has_ids()).then_some(0)
    };
    labels.filter_map(merit).max().map(|(.., column)| column.0).or_else(by_number)
}

/// Refuses a first row of data. Numbers can be names too, as Entrez IDs and times are, if the corner
/// cell or something else says so.
pub(super) fn check_header(grid: &Grid, evidence: &Evidence<'_>) -> Result<()> {
    let Some(line) = grid.header.line.filter(|_| evidence.reader.table.header.is_none()) else {
        return Ok(());
    };
    let (corner, names) = (&grid.header.names[0], &grid.header.names[1..]);
    let are_ids =
        || names.iter().all(|name| name.parse::<u64>().is_ok()) && first_repeat(names).is_none();
    let has_fractions = || grid.rows[0].stored().iter().any(|value| value.fract().abs() > 0.0);
    let is_header = !has_numeric_header(grid)
        || corner.is_empty()
        || words::heads_names(corner)
        || certain_role(corner, false).is_some()
        || are_ids()
            && (has_fractions() || evidence.genes_among(names) + evidence.samples_among(names) > 0);
    if is_header { Ok(()) } else { Err(Fault::NoHeader.on_line(line)) }
}

pub(super) fn find(
    grid: &Grid,
    name_column: Option<usize>,
    stated: &[Option<Role>],
    evidence: &Evidence<'_>,
) -> Result<Orientation> {
    let Some(named) = name_column else { return Ok(Orientation::GenesInColumns) };
    let (corner, rows) = (&grid.header.names[named], grid.text(named));
    let (labels, measured): (Vec<_>, Vec<_>) =
        (0..grid.width()).partition(|&c| c == named || grid.is_label(c));
    let columns: Vec<String> = measured.iter().map(|&c| grid.header.names[c].clone()).collect();
    // Other columns of names may hold the genes' other identifiers, but not the knock-outs.
    let may_name = |&&c: &&usize| {
        c == named
            || stated[c].is_none()
                && !words::is_no_gene(&grid.header.names[c])
                && certain_role(&grid.header.names[c], false).is_none()
    };
    let in_rows = labels
        .iter()
        .filter(may_name)
        .map(|&c| evidence.genes_among(&grid.text(c)))
        .max()
        .unwrap_or(0);
    let in_columns = evidence.genes_among(&columns);
    let stated_rows = evidence.reader.table.stated(&rows, false).0;
    let says = |roles: &[Option<Role>], of_samples: bool| {
        roles.iter().flatten().any(|role| match role {
            Role::Unused | Role::GeneNames | Role::SampleNames => false,
            role => matches!(role, Role::Sample | Role::GeneIds) != of_samples,
        })
    };
    let is_clock = |name: &String| certain_role(name, false).is_some_and(Role::is_clock);
    let is_listed = |names: &[String]| 2 * evidence.samples_among(names) > names.len();
    let is_ensembl = |names| Identifier::of_most(names) == Identifier::Ensembl;
    // Each gives evidence for rows and evidence for columns, the strongest first.
    let tests: [&dyn Fn() -> (bool, bool); 8] = [
        &|| (stated[named] == Some(Role::GeneNames), stated[named] == Some(Role::SampleNames)),
        &|| (in_rows > 2 * in_columns, in_columns > 2 * in_rows),
        &|| (is_listed(&columns), is_listed(&rows)),
        &|| {
            (
                says(stated, false) || says(&stated_rows, true),
                says(stated, true) || says(&stated_rows, false),
            )
        },
        &|| (is_clock(corner) || rows.iter().any(is_clock), columns.iter().any(is_clock)),
        &|| (is_ensembl(&rows), is_ensembl(&columns)),
        &|| (words::GENE.has(corner) && !words::NAME.has(corner), words::SAMPLE.has(corner)),
        // Row numbers name nothing.
        &|| {
            (
                false,
                !corner.is_empty()
                    && rows.len() >= MIN_ROWS_FOR_NUMERIC_IDS
                    && is_count(grid.values(named)),
            )
        },
    ];
    match tests.iter().map(|test| test()).find(|(rows, columns)| rows != columns) {
        Some((true, _)) => Ok(Orientation::GenesInRows),
        Some(_) => Ok(Orientation::GenesInColumns),
        None => {
            let (rows, columns) = (examples(&rows), examples(&columns));
            // If the expected genes are on neither side, saying which side would not help.
            let lost = evidence.reader.expected.first().filter(|_| in_rows + in_columns == 0);
            Err(match lost {
                Some((what, names)) => Fault::NeitherSide {
                    what: what.clone(),
                    wanted: examples(names),
                    rows,
                    columns,
                },
                None => Fault::Orientation { rows, columns },
            }
            .into())
        }
    }
}
