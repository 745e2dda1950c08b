//! Reading the pairs of any file of edges, by its schema.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use rustc_hash::FxHashSet;

use super::known::Reading;
use super::pairs::{Form, Wanted, flag};
use crate::io::error::{Fault, Place, Result};
use crate::io::table::words::{self, Words, is_missing, is_word};
use crate::io::table::{Header, Row, Table, source};
use crate::io::{Format, Orientation, Role, Schema, TableReader};
use crate::names::{Matcher, Numbering};
use crate::network::Network;

/// The target of a prior that is for all of a regulator's edges.
pub(super) const NO_TARGET: u32 = u32::MAX;

/// A file of edges, and whether its name says that it is SIF or GMT, which has the same shape.
pub(super) struct Input<'a>(pub(super) &'a mut dyn BufRead, pub(super) bool);

pub(super) fn with_edges<T>(path: &Path, read: impl FnOnce(Input<'_>) -> Result<T>) -> Result<T> {
    let says_sif = crate::io::extension(path).is_some_and(|end| end == "sif" || end == "gmt");
    source::with_path(path, |input| read(Input(input, says_sif)))
}

pub(super) enum Opened<'a> {
    Json(Box<Network>),
    Table(Box<Table<'a>>, bool),
}

impl<'a> Input<'a> {
    pub(super) fn open(self, options: &TableReader) -> Result<Opened<'a>> {
        let (start, text) = source::peek(source::text(self.0, options)?, 1 << 16)?;
        if start
            .trim_ascii_start()
            .strip_prefix(b"{")
            .is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\""))
        {
            let network = serde_json::from_reader(BufReader::with_capacity(1 << 16, text));
            return Ok(Opened::Json(
                network.map_err(|error| Fault::malformed("JSON network", error))?,
            ));
        }
        // SIF is separated by tabs if it has any, and else by spaces. It has no title.
        let sif = TableReader {
            delimiter: options.delimiter.or(Some(if start.contains(&b'\t') { '\t' } else { ' ' })),
            skip_lines: options.skip_lines.or(Some(0)),
            ..options.clone()
        };
        Ok(Opened::Table(Box::new(Table::new(text, if self.1 { &sif } else { options })?), self.1))
    }
}

/// The pairs of a file, in its order.
#[derive(Clone, Debug, Default)]
pub(super) struct Listed {
    pub(super) schema: Schema,
    pub(super) genes: Vec<String>,
    /// Regulator, target and value, which is 1 if there is none.
    pub(super) edges: Vec<(u32, u32, f64)>,
    /// Each edge's line, and the column of its value.
    places: Vec<(u32, u32)>,
    /// The heading of the values, if there are any.
    pub(super) heading: Option<String>,
    /// Each edge's log-odds and effect, or nothing if the list has no such columns.
    pub(super) details: Vec<(f64, f64)>,
    /// Each edge's sign, or 1 if it was known; nothing if the list does not say.
    pub(super) marks: Option<Vec<f64>>,
    pub(super) text: Text,
}

/// The lines of a list, if they were asked for. A matrix and a SIF line with several targets have none.
#[derive(Clone, Debug, Default)]
pub(super) struct Text {
    pub(super) above: Vec<u8>,
    pub(super) header_end: Option<usize>,
    pub(super) delimiter: u8,
    pub(super) line_end: &'static [u8],
    pub(super) lines: Vec<u8>,
    /// Where each edge's line ends, and by how many fields it stops short of the last column.
    pub(super) ends: Vec<(usize, u32)>,
}

impl Listed {
    pub(super) fn read(
        opened: Opened<'_>,
        options: &TableReader,
        wanted: Wanted,
        keep_text: bool,
    ) -> Result<Self> {
        let (mut table, says_sif) = match opened {
            Opened::Table(table, says_sif) => (table, says_sif),
            Opened::Json(network) => {
                return Self::of_text(wanted, keep_text, |text| network.write(text, Format::Tsv));
            }
        };
        let (form, header) = Form::of(&table, options, wanted, says_sif)?;
        let (mut listed, mut genes, numbers) =
            (Self::new(&table, &header, form), Numbering::default(), table.dialect.numbers);
        if wanted == Wanted::Prior && listed.heading.is_none() {
            return Err(table.lacks("a probability for each edge or regulator"));
        }
        let details = Words("logodds").find(&header.names).zip(Words("effect").find(&header.names));
        let needed = match form {
            Form::List { regulator, target, .. } => regulator.max(target.unwrap_or(0)) + 1,
            _ => header.names.len(),
        };
        let has_word_labels = matches!(form, Form::List { value: Some(c), .. } if !super::pairs::holds_numbers(table.sample(&header), c));
        let (reading, mut rows) = (Reading::new(&table, &header, form), 0);
        let marked = match form {
            Form::List { mark, .. } => mark,
            _ => (form == Form::Sif && wanted == Wanted::Known).then_some(1),
        };
        listed.marks = marked.map(|_| Vec::new());
        let number = |row: &Row, column: usize, name: &str| {
            let (text, number) = (row.get(column), numbers.parse(row.get(column)));
            let number =
                if wanted == Wanted::Known { reading.weight(number, text) } else { number };
            if wanted != Wanted::Label {
                return number.ok_or_else(|| {
                    row.fault(column, Fault::NotANumber { name: name.into(), text: text.into() })
                });
            }
            let is_remark = has_word_labels && (is_word(text) || is_missing(text));
            let is_edge = flag(number, text).or(is_remark.then_some(true));
            is_edge
                .map(f64::from)
                .ok_or_else(|| row.fault(column, Fault::Label { text: text.into() }))
        };
        let name = if wanted == Wanted::Prior { "the prior" } else { "the score" };
        if table.sample(&header).is_empty() && wanted == Wanted::Score {
            return Ok(listed);
        }
        table.for_each_row(&header, needed, |row, text, budget| {
            let before = listed.edges.len();
            rows += 1;
            let mut add =
                |regulator: &str, target: Option<&str>, column: Option<usize>| -> Result<()> {
                    let value = column.map_or(Ok(1.0), |column| number(row, column, name))?;
                    if wanted == Wanted::Known && form == Form::Matrix && value == 0.0 {
                        return Ok(());
                    }
                    if let Some((marks, c)) = listed.marks.as_mut().zip(marked) {
                        let text = row.get(c);
                        let fault = || {
                            row.fault(
                                c,
                                Fault::NotANumber { name: "the sign".into(), text: text.into() },
                            )
                        };
                        marks.push(reading.mark(numbers.parse(text), text).ok_or_else(fault)?);
                    }
                    let from = genes.get_or_add(regulator);
                    listed.edges.push((
                        from,
                        target.map_or(NO_TARGET, |target| genes.get_or_add(target)),
                        value,
                    ));
                    listed.places.push((row.line as u32, column.unwrap_or(0) as u32));
                    Ok(())
                };
            match form {
                Form::List { regulator, target, value, .. } => {
                    add(
                        row.name(regulator)?,
                        target.map(|column| row.name(column)).transpose()?,
                        value,
                    )?;
                    if let Some((log_odds, effect)) = details.filter(|_| wanted == Wanted::Score) {
                        listed.details.push((
                            number(row, log_odds, "the log-odds")?,
                            number(row, effect, "the effect")?,
                        ));
                    }
                }
                Form::Sif if row.extent() == 1 => _ = genes.get_or_add(row.get(0)),
                Form::Sif => (2..row.extent().max(3))
                    .try_for_each(|c| add(row.name(0)?, Some(row.name(c)?), None))?,
                Form::Matrix => (1..needed)
                    .try_for_each(|c| add(row.name(0)?, Some(&header.names[c]), Some(c)))?,
            }
            if keep_text && form != Form::Matrix && listed.edges.len() == before + 1 {
                listed.text.lines.extend_from_slice(text);
                listed.text.ends.push((
                    listed.text.lines.len(),
                    header.names.len().saturating_sub(row.len()) as u32,
                ));
            }
            // With what growing the lists and sorting them takes.
            budget.charge(
                112 * (listed.edges.len() - before) + if keep_text { 2 * text.len() } else { 0 },
            )
        })?;
        listed.genes = genes.into_names();
        if form == Form::Matrix {
            listed.orient((&header, rows), options, wanted)?;
        }
        if keep_text && listed.text.ends.len() < listed.edges.len() {
            let list = Self::of_text(wanted, true, |text| listed.write_list(text))?;
            return Ok(Self { schema: listed.schema, places: listed.places, ..list });
        }
        Ok(listed)
    }

    fn new(table: &Table<'_>, header: &Header, form: Form) -> Self {
        let (format, heading) = match form {
            Form::List { value, .. } => {
                ("edge list", value.map(|column| header.names[column].clone()))
            }
            Form::Sif => ("SIF", None),
            Form::Matrix => ("matrix of edges", Some(String::new())),
        };
        let mut schema = table.schema(format, header);
        if let Form::List { regulator, target, value, mark } = form {
            let roles = [
                (Some(regulator), Role::Regulator),
                (target, Role::Target),
                (value, Role::Score),
                (
                    mark,
                    if mark.is_some_and(|c| header.names[c] == "known") {
                        Role::Label
                    } else {
                        Role::Sign
                    },
                ),
            ];
            for (column, name) in header.names.iter().enumerate() {
                schema.add(
                    "column",
                    column,
                    name,
                    roles.iter().find(|it| it.0 == Some(column)).map_or(Role::Unused, |it| it.1),
                );
            }
        }
        let ((above, header_end), after) =
            (table.above(header), &table.head[table.first().span_end()..]);
        let line_end =
            [&b"\r\n"[..], b"\r"].into_iter().find(|end| after.starts_with(end)).unwrap_or(b"\n");
        let text = Text {
            above: above.into(),
            header_end,
            delimiter: table.dialect.delimiter,
            line_end,
            ..Text::default()
        };
        Self { schema, heading, text, ..Self::default() }
    }

    fn of_text(
        wanted: Wanted,
        keep_text: bool,
        write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>,
    ) -> Result<Self> {
        let (mut text, options) = (
            Vec::new(),
            TableReader { header: Some(true), skip_lines: Some(0), ..TableReader::new() },
        );
        write(&mut text)?;
        let table = Table::new(Box::new(text.as_slice()) as Box<dyn Read>, &options)?;
        Self::read(Opened::Table(Box::new(table), false), &options, wanted, keep_text)
    }

    fn write_list(&self, output: &mut Vec<u8>) -> std::io::Result<()> {
        let (mut table, width) =
            (crate::io::write::TableWriter::new(output), usize::from(self.heading.is_some()));
        table.row(&["regulator", "target", "score"][..2 + width], &[])?;
        let name = |gene: u32| &self.genes[gene as usize];
        self.edges.iter().try_for_each(|&(from, to, score)| {
            table.row(&[name(from), name(to)], &[score][..width])
        })
    }

    /// Turns a matrix so that the regulators come first, and leaves out the scores of 0.
    fn orient(
        &mut self,
        (header, rows): (&Header, usize),
        options: &TableReader,
        wanted: Wanted,
    ) -> Result<()> {
        if let Some(column) = header.names[1..].iter().position(String::is_empty) {
            return Err(Fault::Unnamed.at(Place { line: header.line, column: Some(column + 1) }));
        }
        let known = Matcher::new(&options.regulators, &[]);
        let is_known: Vec<bool> =
            self.genes.iter().map(|gene| known.find(gene).is_some()).collect();
        let filled = || self.edges.iter().filter(|edge| edge.2 != 0.0);
        let [in_rows, in_columns] =
            [|edge: &(u32, u32, f64)| edge.0, |edge: &(u32, u32, f64)| edge.1]
                .map(|end| filled().filter(|edge| is_known[end(edge) as usize]).count());
        let (columns, corner) = (header.names.len() - 1, &header.names[0]);
        let is_turned = match options.orientation {
            Some(stated) => stated == Orientation::GenesInColumns,
            None if in_rows != in_columns
                && 10 * in_rows.max(in_columns) >= 9 * filled().count() =>
            {
                in_columns > in_rows
            }
            None if words::TARGET.has(corner) || words::REGULATOR.has(corner) => {
                words::TARGET.has(corner)
            }
            // Regulators are the fewer.
            None if rows == columns && wanted == Wanted::Known => {
                let (rows, columns): (FxHashSet<_>, FxHashSet<_>) =
                    filled().map(|it| (it.0, it.1)).unzip();
                rows.len() > 2 * columns.len()
            }
            None if rows <= columns => false,
            // A prior of 1 forces its edge, so a guess could do real harm.
            None if wanted == Wanted::Prior => {
                let question =
                    "the matrix has more rows than columns, so the regulators may be either";
                return Err(
                    Fault::unclear(question, ["orientation=rows", "orientation=columns"]).into()
                );
            }
            None => true,
        };
        self.schema.settings.orientation =
            Some(if is_turned { Orientation::GenesInColumns } else { Orientation::GenesInRows });
        let turned = self.edges.iter().map(|&(row, column, value)| {
            if is_turned { (column, row, value) } else { (row, column, value) }
        });
        (self.edges, self.places) = turned
            .zip(self.places.iter().copied())
            .filter(|(edge, _)| wanted != Wanted::Score || edge.2 != 0.0)
            .unzip();
        Ok(())
    }

    pub(super) fn place(&self, edge: usize) -> Place {
        Place::cell(self.places[edge].0 as usize, self.places[edge].1 as usize)
    }
}
