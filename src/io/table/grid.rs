//! A whole table as numbers, with the text of only those cells that need it.

use std::borrow::Cow;

use super::dialect::could_be_thousands;
use super::words::{self, is_missing, is_word};
use super::{Header, Numbers, Table};
use crate::expression::Column;
use crate::io::budget::Budget;
use crate::io::error::{Fault, Place, Result};

#[derive(Clone, Default)]
struct Contents {
    numbers: usize,
    zeros: usize,
    words: usize,
    /// By row: the cells that are no number, or all that are not empty if the column may hold names.
    text: Vec<(u32, Box<str>)>,
}

pub(in crate::io) struct Grid {
    pub(in crate::io) header: Header,
    pub(in crate::io) numbers: Numbers,
    pub(in crate::io) lines: Vec<usize>,
    pub(in crate::io) after_blank: Vec<bool>,
    /// NaN where a cell holds no finite number.
    pub(in crate::io) rows: Vec<Column>,
    columns: Vec<Contents>,
    budget: Budget,
}

impl Grid {
    /// With `all_text`, numbers keep their spelling in every column.
    pub(in crate::io) fn read(
        table: &mut Table<'_>,
        header: Header,
        all_text: bool,
    ) -> Result<Self> {
        let (width, numbers, first) =
            (header.names.len(), table.dialect.numbers, table.sample(&header).first());
        let may_name = |c: usize| {
            c == 0
                || first.is_some_and(|row| is_word(row.get(c)))
                || words::heads_names(&header.names[c])
                || words::certain_role(&header.names[c], false) == Some(crate::io::Role::Series)
        };
        let keeps_text: Vec<bool> = (0..width).map(|column| all_text || may_name(column)).collect();
        table.budget.charge(width * size_of::<Contents>())?;
        let (mut columns, mut values) = (vec![Contents::default(); width], vec![0.0; width]);
        let (mut rows, mut lines, mut after_blank) = (Vec::new(), Vec::new(), Vec::new());
        let mut thousands = (!numbers.is_stated)
            .then(|| Thousands { columns: vec![0; width], ..Thousands::default() });
        table.for_each_row(&header, width, |row, text, budget| {
            let mut bytes = 128;
            for (((field, value), column), &keeps_text) in
                row.fields().zip(&mut values).zip(&mut columns).zip(&keeps_text)
            {
                let number = numbers.parse(field);
                *value = number.unwrap_or(f64::NAN);
                column.numbers += usize::from(number.is_some());
                column.zeros += usize::from(*value == 0.0);
                if (number.is_none() || keeps_text) && !field.is_empty() {
                    column.words += usize::from(number.is_none() && is_word(field));
                    column.text.push((rows.len() as u32, field.into()));
                    bytes += 64 + field.len();
                }
            }
            thousands =
                thousands.take().and_then(|seen| seen.with(row, text, &values, numbers.marks()[0]));
            let stored = Column::compact(&values);
            budget.charge(bytes + stored.bytes())?;
            rows.push(stored);
            lines.push(row.line);
            after_blank.push(row.after_blank);
            Ok(())
        })?;
        thousands.map_or(Ok(()), Thousands::check)?;
        if rows.is_empty() {
            return Err(Fault::HeaderOnly.into());
        }
        Ok(Self {
            header,
            numbers,
            lines,
            after_blank,
            rows,
            columns,
            budget: table.budget.clone(),
        })
    }

    pub(in crate::io) fn width(&self) -> usize {
        self.columns.len()
    }

    /// The text of a cell whose number is `value`.
    pub(in crate::io) fn spelled(&self, row: usize, column: usize, value: f64) -> Cow<'_, str> {
        let text = &self.columns[column].text;
        match text.binary_search_by_key(&(row as u32), |cell| cell.0) {
            Ok(at) => Cow::Borrowed(&text[at].1),
            Err(_) if value.is_nan() => Cow::Borrowed(""),
            Err(_) => Cow::Owned(value.to_string()),
        }
    }

    pub(in crate::io) fn values(&self, column: usize) -> impl Iterator<Item = f64> + Clone {
        self.rows.iter().map(move |row| row.get(column))
    }

    pub(in crate::io) fn text(&self, column: usize) -> Vec<String> {
        self.values(column)
            .enumerate()
            .map(|(row, value)| self.spelled(row, column, value).into())
            .collect()
    }

    /// Whether a column holds words and no number.
    pub(in crate::io) fn is_text(&self, column: usize) -> bool {
        self.columns[column].numbers == 0 && self.columns[column].words > 0
    }

    /// Whether a column has neither a name nor a value.
    pub(in crate::io) fn is_void(&self, column: usize) -> bool {
        self.header.names[column].is_empty()
            && self.columns[column].numbers + self.columns[column].words == 0
    }

    /// Whether a column names or describes the rows instead of measuring them.
    pub(in crate::io) fn is_label(&self, column: usize) -> bool {
        let (name, Contents { numbers, words, text, .. }) =
            (&self.header.names[column], &self.columns[column]);
        // `Id`, `protein` and `index` can be measurements, but names have no fractions.
        let is_whole = || self.values(column).all(|value| value.is_nan() || value.fract() == 0.0);
        let is_dates = || {
            *numbers == 0
                && text.len() == self.lines.len()
                && !text.iter().any(|(_, cell)| is_missing(cell) || cell.contains(','))
        };
        column == 0 && (self.header.line.is_some() && name.is_empty() || is_dates())
            || self.is_text(column)
            || 2 * words > self.lines.len()
            || column < 3 && words::heads_names(name) && (column == 0 || is_whole())
    }

    /// Takes the values away, and gives those of some columns in some ascending rows.
    pub(in crate::io) fn take_columns(
        &mut self,
        columns: &[usize],
        rows: &[usize],
    ) -> Result<Vec<Column>> {
        const BAND: usize = 16;
        let mut taken = Vec::with_capacity(columns.len());
        for &column in columns {
            let (empty, bytes) =
                Column::with_room(rows.len(), self.lines.len() - self.columns[column].zeros);
            self.budget.charge(bytes)?;
            taken.push(empty);
        }
        let mut all: Vec<_> = self.rows.drain(..).map(Some).collect();
        for (first, band) in (0..).step_by(BAND).zip(rows.chunks(BAND)) {
            let band: Vec<Column> = band.iter().filter_map(|&row| all[row].take()).collect();
            let band: Vec<_> = band.iter().map(|row| row.to_dense(self.columns.len())).collect();
            for (values, &column) in taken.iter_mut().zip(columns) {
                values.extend(first, band.iter().map(|row| row[column]));
            }
        }
        Ok(taken)
    }
}

/// Whether `5.242` may be five thousand: every number with the mark could be, and such numbers
/// stand among small whole ones both along a row and down a column.
#[derive(Default)]
struct Thousands {
    /// Whether a grouped number has been seen, and a plain one, as bits.
    columns: Vec<u8>,
    example: Option<(Place, String)>,
}

impl Thousands {
    /// `None` once a number shows that the mark is decimal.
    fn with(mut self, row: &super::Row, text: &[u8], values: &[f64], mark: char) -> Option<Self> {
        let has_mark = memchr::memchr(mark as u8, text).is_some();
        let (mut kinds, mut grouped) = (0, 0);
        for (column, &value) in values.iter().enumerate().filter(|(_, value)| value.abs() > 0.0) {
            let is_marked = has_mark && row.get(column).contains(mark);
            if is_marked && !could_be_thousands(row.get(column), mark) {
                return None;
            }
            grouped = if is_marked { column } else { grouped };
            let kind = u8::from(is_marked) + 2 * u8::from(!is_marked && value.abs() < 1e3);
            self.columns[column] |= kind;
            kinds |= kind;
        }
        if kinds == 3 && self.example.is_none() {
            self.example = Some((Place::cell(row.line, grouped), row.get(grouped).into()));
        }
        Some(self)
    }

    fn check(self) -> Result<()> {
        let Some((place, text)) = self.example.filter(|_| self.columns.contains(&3)) else {
            return Ok(());
        };
        let question =
            format!("{text} stands among whole numbers, so its mark may be one of thousands");
        Err(Fault::unclear(question, ["decimal=point", "decimal=comma"]).at(place))
    }
}
