//! Finding the regulator, the target and the value in a list of pairs.

use super::error::Result;
use super::layout::Preview;
use super::table::{Header, Row, Table};
use super::words::{self, Words, is_missing, is_word};

const EXPECTED: &str = "a column of regulators and one of targets";
/// Header words that are no gene's name, as `TF` and `to` are.
const UNMISTAKABLE: Words = Words::new("regulator target source targetgene");

#[derive(Clone, Debug)]
pub(super) struct Pairs {
    pub(super) header: Header,
    pub(super) regulator: usize,
    pub(super) target: usize,
    /// The other columns, row names apart.
    pub(super) others: Vec<usize>,
}

impl Pairs {
    pub(super) fn of(table: &Table) -> Result<Self> {
        let header = if has_header(table) { table.header() } else { table.no_header() };
        let (names, sample) = (&header.names, table.sample(&header));
        let all = |column, test: fn(&str) -> bool| {
            !sample.is_empty() && sample.iter().all(|row| test(row.get(column)))
        };
        let has_corner =
            header.line.is_some() && (names[0].is_empty() || words::NAME.has(&names[0]));
        let starts_with_number =
            all(0, |cell| !is_word(cell)) && all(1, is_word) && all(2, is_word);
        let first = usize::from(names.len() > 2 && (has_corner || starts_with_number));
        let is_sif = names.len() == 3 && all(1, |cell| words::INTERACTION.has(cell));

        let (regulator, target) = (words::REGULATOR.find(names), words::TARGET.find(names));
        let is_free = |&column: &usize| {
            let is_taken = [regulator, target, is_sif.then_some(1)].contains(&Some(column));
            !is_taken && !words::SCORE.has(&names[column])
        };
        let mut free = (first..names.len()).filter(is_free);
        let regulator = regulator.or_else(|| free.next());
        let Some((regulator, target)) = regulator.zip(target.or_else(|| free.next())) else {
            return Err(table.lacks(EXPECTED));
        };
        // Where a column is missing, scores must not slip into the place of the targets.
        let is_fraction =
            |row: &&Preview| table.number(row.get(target)).is_some_and(|x| x.fract() != 0.0);
        if target + 1 == names.len() && 2 * sample.iter().filter(is_fraction).count() > sample.len()
        {
            return Err(table.lacks(EXPECTED));
        }
        let is_score = |&column: &usize| {
            column >= first || !has_corner && !all(0, |c| c.parse::<u64>().is_ok())
        };
        let others = (0..names.len())
            .filter(is_score)
            .filter(|c| ![regulator, target].contains(c))
            .collect();
        Ok(Self { header, regulator, target, others })
    }

    /// The column of scores: one that a header word names, or else the first that holds numbers.
    pub(super) fn score(&self, table: &Table) -> Option<usize> {
        let named = words::SCORE.find(&self.header.names);
        let is_score =
            |&c: &usize| self.is_numeric(table, c) && !words::NOT_SCORE.has(&self.header.names[c]);
        named.or_else(|| self.others.iter().copied().find(is_score))
    }

    /// Whether a column's first cells are more often numbers, well written or not, than words.
    pub(super) fn is_numeric(&self, table: &Table, column: usize) -> bool {
        holds_numbers(table.sample(&self.header), column)
    }

    /// Visits each row with its regulator and target.
    pub(super) fn for_each(
        &self,
        table: &Table,
        mut visit: impl FnMut(&Row, &str, &str) -> Result<()>,
    ) -> Result<()> {
        table.for_each_row(&self.header, self.regulator.max(self.target) + 1, |row| {
            visit(row, row.name(self.regulator)?, row.name(self.target)?)
        })
    }
}

pub(super) fn holds_numbers(rows: &[Preview], column: usize) -> bool {
    let cells = || rows.iter().map(|row| row.get(column)).filter(|cell| !is_missing(cell));
    2 * cells().filter(|cell| !is_word(cell)).count() > cells().count()
}

/// Whether the first row names the columns: by its words, or by a word above numbers.
pub(super) fn has_header(table: &Table) -> bool {
    let (first, following) = (&table.first().fields, table.following());
    let has = |words: Words| first.iter().any(|name| words.has(name));
    let recurs = |name: &String| following.iter().any(|row| row.fields.contains(name));
    let heads_numbers = |c: usize| is_word(&first[c]) && holds_numbers(following, c);
    let numbers_rows = || table.has_short_header() && holds_numbers(following, 0);
    let has_number = first.iter().any(|name| table.number(name).is_some());
    has(words::REGULATOR) && has(words::TARGET)
        || !has_number && (has(UNMISTAKABLE) || numbers_rows() || first[0].is_empty())
        || !has_number
            && (0..first.len()).any(heads_numbers)
            && !first.iter().filter(|name| is_word(name)).any(recurs)
}
