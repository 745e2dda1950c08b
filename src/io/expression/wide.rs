//! Expression as a matrix in a table, either way round. A *line* is a row or a column.

use super::raw::{Field, Raw, is_count};
use super::reader::Evidence;
use super::{Note, orientation};
use crate::expression::{Column, keep_at};
use crate::io::error::{Fault, Place, Result};
use crate::io::table::words::{self, Words, certain_role, is_word};
use crate::io::table::{Grid, Table};
use crate::io::{Orientation, Role};

/// A grid, turned so that each gene is a line.
struct Turned {
    grid: Grid,
    in_rows: bool,
}

impl Turned {
    fn place(&self, gene: usize, sample: usize) -> (usize, usize) {
        if self.in_rows { (gene, sample) } else { (sample, gene) }
    }

    fn cell(&self, gene: usize, sample: usize, value: f64) -> (Place, String) {
        let (row, column) = self.place(gene, sample);
        (Place::cell(self.grid.lines[row], column), self.grid.spelled(row, column, value).into())
    }
}

/// The lines of one direction.
struct Axis {
    kind: &'static str,
    names: Vec<String>,
    stated: Vec<Option<Role>>,
    /// The lines at the start that the format says hold no measurements.
    reserved: usize,
}

impl Axis {
    fn field(&self, line: usize, found: Option<Role>) -> Field {
        let name = if self.names[line].is_empty() {
            (line + 1).to_string()
        } else {
            self.names[line].clone()
        };
        Field::new(self.kind, &name, self.stated[line], found)
    }

    fn is_total(&self, line: usize) -> bool {
        line + 1 == self.names.len() && words::TOTAL.has(&self.names[line])
    }
}

/// `reserved` is the numbers of rows and of columns that are known to hold annotations.
pub(super) fn read(
    mut table: Table<'_>,
    evidence: &Evidence<'_>,
    reserved: Option<(usize, usize)>,
) -> Result<Raw> {
    let options = &evidence.reader.table;
    let header = table.header(options.header != Some(false));
    let mut schema =
        table.schema(if reserved.is_some() { "GCT" } else { "expression table" }, &header);
    if header.names.len() == 1
        && header.names[0].contains(['|', ':'])
        && table.sample(&header).iter().all(|row| table.number(row.get(0)).is_none())
    {
        return Err(Fault::unclear("each line is one field", ["delimiter=CHARACTER"])
            .on_line(table.first().line));
    }
    let grid = Grid::read(&mut table, header, false)?;
    let stated = options.stated(&grid.header.names, true).0;
    orientation::check_header(&grid, evidence)?;
    let named = orientation::name_column(&grid, &stated, evidence);
    let known = options.orientation.or(reserved.map(|_| Orientation::GenesInRows));
    let found = known.map_or_else(|| orientation::find(&grid, named, &stated, evidence), Ok)?;
    schema.settings.orientation = Some(found);

    let names =
        named.map_or_else(|| vec![String::new(); grid.lines.len()], |column| grid.text(column));
    let (reserved, in_rows) = (reserved.unwrap_or_default(), found == Orientation::GenesInRows);
    let rows =
        Axis { kind: "row", stated: options.stated(&names, false).0, names, reserved: reserved.0 };
    let columns =
        Axis { kind: "column", names: grid.header.names.clone(), stated, reserved: reserved.1 };
    let (genes, samples) = if in_rows { (rows, columns) } else { (columns, rows) };
    let mut raw = Raw::new(schema, Vec::new(), 0);
    raw.notes.extend(
        (table.dialect.titles > 0 && reserved == (0, 0))
            .then_some(Note::Titles(table.dialect.titles)),
    );
    let mut turned = Turned { grid, in_rows };
    let sample_lines = sort_samples(&turned, &samples, named, &mut raw)?;
    let grid = &mut turned.grid;
    let lines = if in_rows {
        let mut numbers = vec![None; grid.width()];
        (0..).zip(&sample_lines).for_each(|(number, &line)| numbers[line] = Some(number));
        grid.rows.drain(..).map(|row| row.renumbered(&numbers)).collect()
    } else {
        raw.after_blank = sample_lines.iter().map(|&row| grid.after_blank[row]).collect();
        grid.take_columns(&Vec::from_iter(0..grid.width()), &sample_lines)?
    };
    let gene_lines =
        sort_genes(&turned, &genes, (named, evidence), (lines, &sample_lines), &mut raw);

    let (header_line, grid) = (turned.grid.header.line, &turned.grid);
    let mut headings = Field::new(
        "header",
        "",
        None,
        Some(if in_rows { Role::SampleNames } else { Role::GeneNames }),
    );
    let named_by_header = if in_rows { &sample_lines } else { &gene_lines };
    headings.cells =
        named_by_header.iter().map(|&column| grid.header.names[column].clone()).collect();
    headings.places = named_by_header
        .iter()
        .map(|&column| Place { line: header_line, column: Some(column) })
        .collect();
    raw.genes.iter_mut().for_each(|field| field.pick(&gene_lines));
    if header_line.is_some() {
        if in_rows { &mut raw.samples } else { &mut raw.genes }.insert(0, headings);
    }
    raw.first_gap = raw
        .find_gap()
        .map(|(gene, sample)| turned.cell(gene_lines[gene], sample_lines[sample], f64::NAN));
    Ok(raw)
}

/// Finds the lines that are samples, and takes the others for facts about the genes.
fn sort_samples(
    turned: &Turned,
    axis: &Axis,
    named: Option<usize>,
    raw: &mut Raw,
) -> Result<Vec<usize>> {
    let (grid, mut samples) = (&turned.grid, Vec::new());
    let is_heading_row = |row: usize| {
        row < 2
            && grid.rows[row].stored().iter().filter(|value| value.is_nan()).count() == grid.width()
            && (0..grid.width()).filter(|&c| is_word(&grid.spelled(row, c, f64::NAN))).count() * 2
                > grid.width()
    };
    for (line, name) in axis.names.iter().enumerate() {
        let is_names = turned.in_rows && Some(line) == named;
        let is_label = match turned.in_rows {
            true if grid.is_void(line) => continue,
            true => {
                is_names
                    || grid.is_label(line)
                    || samples.is_empty() && grid.lines.len() >= 8 && is_count(grid.values(line))
            }
            false => is_heading_row(line),
        };
        let is_other = is_label
            || line < axis.reserved
            || axis.is_total(line)
            || words::GENE_DETAIL.has(name)
            || name.starts_with("Unnamed: ");
        if axis.stated[line].map_or(!is_other, |role| role == Role::Sample) {
            raw.schema.add(axis.kind, line, name, Role::Sample);
            samples.push(line);
            continue;
        }
        let mut field = axis.field(line, is_names.then_some(Role::GeneNames));
        if turned.in_rows && (is_label || field.role != Role::Unused) {
            field.cells = grid.text(line);
            field.places = grid.lines.iter().map(|&at| Place::cell(at, line)).collect();
        }
        raw.genes.insert(if is_names { 0 } else { raw.genes.len() }, field);
    }
    let unit = |&line: &usize| {
        let name = &axis.names[line];
        ["tpm", "fpkm", "rpkm", "cpm", "count counts numreads"]
            .into_iter()
            .position(|unit| axis.stated[line].is_none() && Words(unit).has_part_of(name))
            .zip(Some(name))
    };
    let mut units = samples.iter().filter_map(unit);
    if let Some((first, name)) = units.next()
        && let Some((_, other)) = units.find(|other| other.0 != first)
    {
        let question =
            format!("{name:?} and {other:?} look like different units, not different samples");
        return Err(
            Fault::unclear(question, [format!("unused={name}"), format!("sample={name}")]).into()
        );
    }
    raw.sample_count = samples.len();
    Ok(samples)
}

/// What the lines among the genes are by their names alone.
pub(super) fn roles_by_name(
    names: &[String],
    stated: &[Option<Role>],
    evidence: &Evidence<'_>,
) -> Vec<Role> {
    let has_time = names.iter().take(3).any(|name| certain_role(name, false) == Some(Role::Time));
    // Words in most names are the genes' own, as in `CD4_counts`.
    let sounds_other: Vec<bool> = names.iter().map(|name| words::is_no_gene(name)).collect();
    let words_count =
        2 * sounds_other.iter().filter(|&&other| other).count() <= names.len().max(12);
    let role_of = |(line, name): (usize, &String)| {
        // `rep` is also a gene of E. coli.
        let is_replicate = has_time && line < 3 && name.eq_ignore_ascii_case("rep");
        let is_other =
            || words_count && sounds_other[line] && evidence.genes_among(&names[line..=line]) == 0;
        certain_role(name, is_replicate)
            .or(stated[line])
            .unwrap_or_else(|| if is_other() { Role::Unused } else { Role::Gene })
    };
    names.iter().enumerate().map(role_of).collect()
}

/// Finds the lines that are genes, and takes the others for facts about the samples.
fn sort_genes(
    turned: &Turned,
    axis: &Axis,
    (named, evidence): (Option<usize>, &Evidence<'_>),
    (lines, samples): (Vec<Column>, &[usize]),
    raw: &mut Raw,
) -> Vec<usize> {
    let (grid, names) = (&turned.grid, &axis.names);
    let is_text = |line: usize| match turned.in_rows {
        true => {
            lines[line].stored().iter().all(|x| x.is_nan())
                && samples.iter().all(|&c| is_word(&grid.spelled(line, c, 0.0)))
                && line < 10
        }
        false => grid.is_label(line),
    };
    let role_of = |(line, role): (usize, Role)| match role {
        _ if !turned.in_rows && Some(line) == named => Role::SampleNames,
        Role::Gene
            if axis.stated[line].is_none()
                && (line < axis.reserved
                    || axis.is_total(line)
                    || is_text(line)
                    || !turned.in_rows && grid.is_void(line)) =>
        {
            Role::Unused
        }
        role => role,
    };
    let by_name = roles_by_name(names, &axis.stated, evidence);
    let mut roles: Vec<Role> = by_name.into_iter().enumerate().map(role_of).collect();
    let is_gene =
        |roles: &[Role], line: usize| axis.stated[line].unwrap_or(roles[line]) == Role::Gene;
    let genes: Vec<usize> = (0..names.len()).filter(|&line| is_gene(&roles, line)).collect();
    for line in designed(&genes, &lines, samples.len()) {
        if evidence.genes_among(&names[line..=line]) == 0 {
            roles[line] = Role::Unused;
        }
    }
    let genes: Vec<usize> = (0..names.len()).filter(|&line| is_gene(&roles, line)).collect();
    for (line, values) in lines.iter().enumerate() {
        if is_gene(&roles, line) {
            raw.schema.add(axis.kind, line, &names[line], Role::Gene);
        } else if turned.in_rows || !grid.is_void(line) {
            let mut field = Field { numbers: grid.numbers, ..axis.field(line, Some(roles[line])) };
            (field.places, field.cells) = samples
                .iter()
                .enumerate()
                .map(|(at, &sample)| turned.cell(line, sample, values.get(at)))
                .unzip();
            raw.samples.push(field);
        }
    }
    if let Some(corner) = named.filter(|_| turned.in_rows).map(|column| &grid.header.names[column])
        && let Some(role) = certain_role(corner, false)
    {
        let cells = samples.iter().map(|&column| grid.header.names[column].clone()).collect();
        raw.samples.push(Field {
            cells,
            numbers: grid.numbers,
            ..Field::new("row", corner, None, Some(role))
        });
    }
    raw.columns = lines;
    keep_at(&mut raw.columns, &genes);
    genes
}

/// The lines at either end of the genes that were set, not measured, whatever they are called: a few
/// whole numbers over and over, where every other gene has fractions.
fn designed(genes: &[usize], lines: &[Column], samples: usize) -> Vec<usize> {
    let is_whole =
        |&line: &usize| lines[line].stored().iter().all(|&x| x.is_nan() || x as i64 as f64 == x);
    let varies =
        |&line: &usize| (1..samples).any(|sample| lines[line].get(sample) != lines[line].get(0));
    let is_designed = |&&line: &&usize| {
        let values = || (0..samples).map(|sample| lines[line].get(sample));
        let levels: rustc_hash::FxHashSet<u64> = values().map(f64::to_bits).collect();
        varies(&line)
            && (2 * levels.len() <= samples
                && 4 * values().filter(|&x| x != 0.0).count() >= samples
                || is_count(values()))
    };
    let (front, back) = (
        genes.iter().take_while(|it| is_whole(it)).count(),
        genes.iter().rev().take_while(|it| is_whole(it)).count(),
    );
    let middle = genes.get(front..genes.len() - back).unwrap_or_default();
    if samples < 8
        || middle.len() <= (front + back).max(2)
        || front + back == 0
        || middle.iter().any(|line| is_whole(line) && varies(line))
    {
        return Vec::new();
    }
    genes[..front].iter().chain(&genes[genes.len() - back..]).filter(is_designed).copied().collect()
}
