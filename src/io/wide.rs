//! Expression as a matrix in a table, either way round.

use super::annotations::{Annotation, Annotations, Role};
use super::error::{Fault, Place, Result};
use super::grid::{Grid, heads_names};
use super::raw::Raw;
use super::table::Table;
use super::{ExpressionReader, Note, Orientation, words};
use crate::expression::Column;
use crate::names::{Identifier, examples, first_repeat, match_names};

pub(super) fn read(table: &Table, options: &ExpressionReader) -> Result<Raw> {
    let header = if options.no_header { table.no_header() } else { table.header() };
    let grid = Grid::read(table, header, |name| Role::of(name).is_some())?;
    let wide = Wide::new(&grid, options);
    wide.check_header(options)?;
    let orientation = options.orientation.map_or_else(|| wide.orient(options), Ok)?;
    let mut raw = match orientation {
        Orientation::GenesInRows => wide.genes_in_rows(options)?,
        Orientation::GenesInColumns => wide.genes_in_columns(options)?,
    };
    raw.orientation = Some(orientation);
    raw.ignore(grid.has_totals.then(|| "the row of totals".into()).into_iter());
    raw.notes.extend((table.layout.titles > 0).then_some(Note::Titles(table.layout.titles)));
    Ok(raw)
}

/// A grid's columns, sorted by what they hold.
struct Wide<'a> {
    grid: &'a Grid<'a>,
    /// The column that names the rows.
    names: Option<usize>,
    /// Other columns of text.
    remarks: Vec<usize>,
    /// Columns whose header is time, series, batch or the like.
    annotations: Vec<(usize, Role)>,
    numbers: Vec<usize>,
}

impl<'a> Wide<'a> {
    fn new(grid: &'a Grid<'a>, options: &ExpressionReader) -> Self {
        let header = &grid.header.names;
        let (mut remarks, mut annotations, mut numbers) = (Vec::new(), Vec::new(), Vec::new());
        let has_time = header.iter().any(|name| words::is_time(name));
        for (column, name) in header.iter().enumerate() {
            // `rep` is also a gene of E. coli.
            let is_replicate = has_time && column < 3 && name.eq_ignore_ascii_case("rep");
            let is_total = column + 1 == header.len() && words::TOTAL.has(name);
            let heads_times = column == 0 && has_numeric_header(grid) && grid.is_text(0);
            match Role::of(name).filter(|_| !heads_times) {
                Some(role) => annotations.push((column, role)),
                None if is_replicate => annotations.push((column, Role::Series)),
                None if grid.is_label(column) || is_total => remarks.push(column),
                None if grid.is_void(column) => {}
                None => numbers.push(column),
            }
        }
        let in_rows = options.orientation == Some(Orientation::GenesInRows);
        let must_name = in_rows && !options.no_header;
        let is_expected = options.count_expected(&header[..1]) > 0;
        if remarks.is_empty()
            && numbers.first() == Some(&0)
            && (must_name || !is_expected && grid.starts_with_numeric_ids())
        {
            remarks.push(numbers.remove(0));
        }
        // Of several columns of names, prefer the one that the expected genes are in, and a
        // column of words to pandas' row numbers.
        let merit = |&column: &usize| {
            let text = grid.text(column)?;
            // Past the first column, text that repeats is a remark.
            if column > 0 && !heads_names(&header[column]) && first_repeat(text).is_some() {
                return None;
            }
            let matches = options.count_expected(text);
            Some((matches, grid.is_text(column), std::cmp::Reverse(column)))
        };
        let names = remarks.iter().filter_map(merit).max().map(|(.., column)| column.0);
        remarks.retain(|&column| Some(column) != names);
        Self { grid, names, remarks, annotations, numbers }
    }

    fn row_names(&self) -> Option<&'a [String]> {
        self.grid.text(self.names?)
    }

    fn column_names(&self, columns: &[usize]) -> Vec<String> {
        columns.iter().map(|&column| self.grid.header.names[column].clone()).collect()
    }

    /// Refuses a first row of data. Numbers can be names too, as Entrez IDs and times are, if the
    /// corner cell or something else says so.
    fn check_header(&self, options: &ExpressionReader) -> Result<()> {
        let (grid, corner) = (self.grid, self.grid.header.names[0].as_str());
        let Some(line) = grid.header.line else { return Ok(()) };
        let names = self.column_names(&self.numbers);
        let is_id = |name: &String| name.parse::<u64>().is_ok();
        let are_ids = || names.iter().all(is_id) && first_repeat(&names).is_none();
        let has_fractions = || grid.row(0).iter().any(|value| value.fract().abs() > 0.0);
        let is_header = !has_numeric_header(grid)
            || corner.is_empty()
            || heads_names(corner)
            || words::is_time(corner)
            || are_ids() && (has_fractions() || options.count_expected(&names) > 0);
        if is_header { Ok(()) } else { Err(Fault::NoHeader.on_line(line)) }
    }

    fn orient(&self, options: &ExpressionReader) -> Result<Orientation> {
        let Some((column, rows)) = self.names.zip(self.row_names()) else {
            return Ok(Orientation::GenesInColumns);
        };
        let (corner, columns) = (&self.grid.header.names[column], self.column_names(&self.numbers));
        let (in_rows, in_columns) =
            (options.count_expected(rows), options.count_expected(&columns));
        let is_ensembl = |names| Identifier::of_most(names) == Identifier::Ensembl;
        let is_clock = |role| matches!(role, Some(Role::Time | Role::Pseudotime));
        // Each is evidence for rows and evidence for columns, the strongest first.
        let evidence = [
            (in_rows > 2 * in_columns, in_columns > 2 * in_rows),
            (
                words::is_time(corner) || rows.iter().any(|name| is_clock(Role::of(name))),
                self.annotations.iter().any(|&(_, role)| is_clock(Some(role))),
            ),
            (is_ensembl(rows), is_ensembl(&columns)),
            (words::GENE.has(corner), words::SAMPLE.has(corner)),
        ];
        match evidence.into_iter().find(|(rows, columns)| rows != columns) {
            Some((true, _)) => Ok(Orientation::GenesInRows),
            Some(_) => Ok(Orientation::GenesInColumns),
            None => {
                // If the expected genes are on neither side, saying which side would not help.
                let sides = [rows, &columns];
                let sides = if rows.len() > columns.len() { sides } else { [sides[1], sides[0]] };
                for (what, wanted) in &options.expected {
                    match_names(what, wanted, &sides.concat())
                        .map_err(crate::expression::DataError::from)?;
                }
                Err(Fault::Orientation { rows: examples(rows), columns: examples(&columns) }.into())
            }
        }
    }

    fn genes_in_columns(&self, options: &ExpressionReader) -> Result<Raw> {
        let grid = self.grid;
        let genes = match grid.header.line {
            Some(_) => self.column_names(&self.numbers),
            None => numbered_genes(self.numbers.len()),
        };
        let columns = grid.columns(&self.numbers).into_iter().map(Column::Dense).collect();
        let mut raw = Raw::new(genes, columns, grid.lines.len());
        let place = |&column| Place { line: grid.header.line, column: Some(column) };
        raw.gene_places = self.numbers.iter().map(place).collect();
        raw.samples = self.row_names().map(<[_]>::to_vec);
        raw.check_missing(options, |gene, row| self.cell(row, self.numbers[gene]))?;
        let places = grid.lines.iter().map(|&line| Place::line(line));
        let annotation = |&(column, role): &(usize, Role)| {
            let cells = match grid.text(column) {
                Some(text) => text.to_vec(),
                None => grid.columns(&[column])[0].iter().map(f64::to_string).collect(),
            };
            Annotation::new(grid.table, &grid.header.names[column], role, cells)
        };
        let annotations = self.annotations.iter().map(annotation).collect();
        raw.annotations =
            Annotations::new(annotations, &places.collect::<Vec<_>>(), &grid.after_blank);
        raw.ignore(self.remarks.iter().map(|&column| grid.describe(column)));
        Ok(raw)
    }

    fn genes_in_rows(&self, options: &ExpressionReader) -> Result<Raw> {
        let (grid, header) = (self.grid, &self.grid.header);
        // With genes in rows, a column called `control` or `treatment` is a sample.
        let numeric = self.annotations.iter().map(|a| a.0).filter(|&c| !grid.is_text(c));
        let mut columns: Vec<_> = self.numbers.iter().copied().chain(numeric).collect();
        columns.sort_unstable();
        columns.retain(|&column| !words::GENE_DETAIL.has(&header.names[column]));
        let names =
            self.row_names().map_or_else(|| numbered_genes(grid.lines.len()), <[_]>::to_vec);
        let (described, rows): (Vec<_>, Vec<_>) =
            (0..names.len()).partition(|&row| Role::of(&names[row]).is_some());

        let values = |&row| Column::Dense(columns.iter().map(|&c| grid.row(row)[c]).collect());
        let genes = rows.iter().map(|&row| names[row].clone()).collect();
        let mut raw = Raw::new(genes, rows.iter().map(values).collect(), columns.len());
        let place = |&row: &usize| Place { line: Some(grid.lines[row]), column: self.names };
        raw.gene_places = rows.iter().map(place).collect();
        raw.samples = header.line.map(|_| self.column_names(&columns));
        raw.check_missing(options, |gene, sample| self.cell(rows[gene], columns[sample]))?;

        let mut described = grid.rows_as_text(&described)?;
        described.push(header.names.clone());
        let annotation = |fields: &Vec<String>| {
            let name = &fields[self.names?];
            let cells = columns.iter().map(|&column| fields[column].clone()).collect();
            Some(Annotation::new(grid.table, name, Role::of(name)?, cells))
        };
        let places = columns.iter().map(|&column| Place { line: None, column: Some(column) });
        let annotations = described.iter().filter_map(annotation).collect();
        raw.annotations = Annotations::new(annotations, &places.collect::<Vec<_>>(), &[]);
        let is_unused = |&c: &usize| Some(c) != self.names && columns.binary_search(&c).is_err();
        let unused = (0..grid.width()).filter(is_unused).filter(|&column| !grid.is_void(column));
        raw.ignore(unused.map(|column| grid.describe(column)));
        Ok(raw)
    }

    fn cell(&self, row: usize, column: usize) -> Result<(Place, String)> {
        Ok((self.grid.place(row, column), self.grid.cell_as_text(row, column)?))
    }
}

/// Whether the header, past its corner, is numbers with perhaps some missing.
fn has_numeric_header(grid: &Grid<'_>) -> bool {
    let names = &grid.header.names[1..];
    let is_number = |name: &String| grid.table.number(name).is_some();
    names.iter().any(is_number) && names.iter().all(|n| is_number(n) || words::is_missing(n))
}

fn numbered_genes(count: usize) -> Vec<String> {
    (1..=count).map(|number| format!("G{number}")).collect()
}
