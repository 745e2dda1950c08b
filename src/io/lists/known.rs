//! Known edges in files: pairs, with or without signs, weights or grades, or a matrix.

use std::io::{self, BufRead, Write};
use std::path::Path;

use rustc_hash::FxHashSet;

use super::listed::{Input, Listed, with_edges};
use super::pairs::{CITATION, Form, LABEL, P_VALUE, Wanted, best_scores, holds_numbers};
use crate::io::error::{Fault, ReadError, Result};
use crate::io::table::words::{self, Words, is_missing, is_word};
use crate::io::table::{Header, Table};
use crate::io::{Best, Schema, TableReader, write};
use crate::names::Matcher;
use crate::priors::{KnownEdges, Sign};

/// In order of preference.
const SIGN: Words = Words("sign mor tfmode effect mode regulation direction isstimulation");
/// DoRothEA's letters and the usual words, the surest first. The k-th has the weight 1/k.
const GRADES: [Words; 5] = [
    Words("a confirmed high"),
    Words("b s strong medium"),
    Words("c w weak low"),
    Words("d"),
    Words("e"),
];
/// Stands for the weight of an edge that has none, until the lowest is known.
const UNGRADED: f64 = f64::MIN_POSITIVE;

fn sign_of(text: &str) -> Option<Sign> {
    let text = text.to_lowercase();
    let starts = |stems: &[&str]| stems.iter().any(|stem| text.starts_with(stem));
    match text.as_str() {
        "+" => Some(Sign::Activates),
        "-" | "−" => Some(Sign::Represses),
        "+-" | "-+" | "+/-" | "dual" | "unknown" => Some(Sign::Unknown),
        _ if starts(&["activ", "up", "stimul", "induc", "positive"]) => Some(Sign::Activates),
        _ if starts(&["repress", "down", "inhibit", "negative"]) => Some(Sign::Represses),
        _ => None,
    }
}

fn grade_of(text: &str) -> Option<f64> {
    let grade = GRADES.iter().position(|words| !text.is_empty() && words.has(text));
    grade.map(|at| 1.0 / (at + 1) as f64).or(words::yes_or_no(text).map(f64::from))
}

/// The columns of the weights and of the signs among the `others`, unless they are `stated`.
pub(super) fn columns(
    table: &Table<'_>,
    header: &Header,
    mut others: Vec<usize>,
    stated: [Option<usize>; 2],
) -> [Option<usize>; 2] {
    let (names, sample) = (&header.names, table.sample(header));
    let mostly = |column: usize, test: &dyn Fn(&str) -> bool| {
        let cells = || sample.iter().map(|row| row.get(column)).filter(|cell| !is_missing(cell));
        2 * cells().filter(|cell| test(cell)).count() > cells().count()
    };
    let sizes = |column: usize| {
        sample.iter().filter_map(move |row| Some(table.number(row.get(column))?.abs()))
    };
    let headed = |words: Words, among: &[usize]| {
        let own = Vec::from_iter(among.iter().map(|&c| names[c].clone()));
        words.find(&own).map(|at| among[at])
    };
    let is_signs = |&c: &usize| mostly(c, &|text| sign_of(text).is_some());
    let sign = stated[1].or(others.iter().copied().find(is_signs)).or(headed(SIGN, &others));
    others.retain(|&c| Some(c) != sign && !CITATION.has(&names[c]) && names[c] != "known");

    let numeric = Vec::from_iter(others.iter().copied().filter(|&c| holds_numbers(sample, c)));
    // Under another heading, numbers may be distances or counts. Under none, large ones are papers.
    let most = |c: usize| if names[c].is_empty() { 1000.0 } else { 1.0 };
    let only = numeric
        .first()
        .copied()
        .filter(|&c| numeric.len() == 1 && sizes(c).all(|it| it <= most(c)));
    let named = [words::SCORE, Words("likelihood"), P_VALUE]
        .into_iter()
        .find_map(|it| headed(it, &numeric));
    let weight = named.or(only);
    let is_graded = |&c: &usize| {
        let is_flag = mostly(c, &|text| words::yes_or_no(text).is_some());
        mostly(c, &|text| grade_of(text).is_some())
            && (!is_flag || LABEL.has(&names[c]) || names.len() == 3)
    };
    match (stated[0], weight, others.iter().copied().find(is_graded)) {
        (None, Some(weight), Some(grade)) if sizes(weight).all(|it| it == 1.0) => {
            [Some(grade), sign.or(Some(weight))]
        }
        (stated, weight, grade) => [stated.or(weight).or(grade), sign],
    }
}

/// What the words in one file's columns mean.
pub(super) struct Reading {
    is_matrix: bool,
    /// Beside RegulonDB's S and W, a C is for confirmed.
    c_confirms: bool,
    /// Whether the signs are flags, of which a no means repression.
    flags_activation: bool,
}

impl Reading {
    pub(super) fn new(table: &Table<'_>, header: &Header, form: Form) -> Self {
        let (value, mark) =
            if let Form::List { value, mark, .. } = form { (value, mark) } else { (None, None) };
        let has_strength =
            |c| table.sample(header).iter().any(|row| ["S", "W"].contains(&row.get(c)));
        Self {
            is_matrix: form == Form::Matrix,
            c_confirms: value.is_some_and(has_strength),
            flags_activation: mark.is_some_and(|c| Words("isstimulation").has(&header.names[c])),
        }
    }

    pub(super) fn weight(&self, number: Option<f64>, text: &str) -> Option<f64> {
        let absent = is_missing(text).then_some(if self.is_matrix { 0.0 } else { UNGRADED });
        number
            .or(absent)
            .or_else(|| if self.c_confirms && text == "C" { Some(1.0) } else { grade_of(text) })
    }

    /// A word that is no sign leaves it open, but a number that cannot be read may hide one.
    pub(super) fn mark(&self, number: Option<f64>, text: &str) -> Option<f64> {
        match number.or_else(|| words::yes_or_no(text).map(f64::from)) {
            Some(0.0) if self.flags_activation => Some(-1.0),
            None if is_word(text) || is_missing(text) => {
                Some(sign_of(text).unwrap_or_default().number())
            }
            number => number,
        }
    }
}

impl TableReader {
    /// Reads what [`KnownEdges::read`] does, and says how.
    pub fn known(&self, path: impl AsRef<Path>) -> Result<(KnownEdges, Schema), ReadError> {
        with_edges(path.as_ref(), |input| self.known_of(input))
    }

    /// Without a header, only the genes can show that the targets come first.
    fn check_direction(&self, listed: &Listed) -> Result<()> {
        let (settings, regulators) = (&listed.schema.settings, Matcher::new(&self.regulators, &[]));
        let [first, second] =
            [|it: &(u32, u32, f64)| it.0, |it: &(u32, u32, f64)| it.1].map(|end| {
                let genes = FxHashSet::from_iter(listed.edges.iter().map(end));
                let is_listed =
                    |&&gene: &&u32| regulators.find(&listed.genes[gene as usize]).is_some();
                (genes.len(), genes.iter().filter(is_listed).count())
            });
        let is_reversed = match self.regulators.is_empty() {
            true => first.0 >= 20 && first.0 > 4 * second.0,
            false => 2 * first.1 < first.0 && 10 * second.1 > 9 * second.0,
        };
        let is_guess = self.roles.is_empty() && settings.header == Some(false);
        let answers = ["regulator=2", "regulator=1"];
        match is_guess && is_reversed && listed.schema.format == "edge list" {
            true => Err(Fault::unclear("the first column looks like the targets", answers).into()),
            false => Ok(()),
        }
    }

    fn known_of(&self, input: Input<'_>) -> Result<(KnownEdges, Schema)> {
        let listed = Listed::read(input.open(self)?, self, Wanted::Known, false)?;
        self.check_direction(&listed)?;
        let heading = listed.heading.as_deref().unwrap_or_default();
        let best = self.best.map_or_else(|| best_scores(heading, std::iter::empty()), Ok)?;
        let given = || listed.edges.iter().map(|edge| edge.2).filter(|&it| it != UNGRADED);
        let weight = |value: f64| match best {
            Best::Lowest if value <= 1.0 => {
                -value.abs().max(f64::MIN_POSITIVE).log10() + f64::EPSILON
            }
            Best::Lowest => value.recip(),
            _ => value.abs(),
        };
        let weakest = given().map(weight).filter(|&it| it > 0.0).reduce(f64::min).unwrap_or(1.0);
        let is_signed = given().any(|value| value < 0.0);
        let edge = |(at, &(from, to, value)): (usize, &(u32, u32, f64))| {
            let by_value = if is_signed && value != UNGRADED { value } else { 0.0 };
            let sign = Sign::of(listed.marks.as_ref().map_or(by_value, |marks| marks[at]));
            let [from, to] = [from, to].map(|gene| &listed.genes[gene as usize]);
            (from, to, if value == UNGRADED { weakest } else { weight(value) }, sign)
        };
        let known = KnownEdges::from_signed(listed.edges.iter().enumerate().map(edge))?;
        if known.edges().len() == 0 {
            return Err(Fault::from(crate::expression::DataError::Empty { what: "edges" }).into());
        }
        Ok((known, listed.schema))
    }
}

impl KnownEdges {
    /// Reads a file, or standard input for `-`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        Ok(TableReader::new().known(path)?.0)
    }

    /// Reads pairs of regulator and target, a matrix, or a network that [`Network::write`](crate::Network::write)
    /// wrote. Beside a pair may stand a weight or a grade, such as A to E, and a sign, as a number or a word.
    pub fn from_reader(mut input: impl BufRead) -> Result<Self, ReadError> {
        Ok(TableReader::new().known_of(Input(&mut input, false))?.0)
    }

    /// Writes `regulator target weight sign`, tab-separated, which [`Self::read`] gives back exactly.
    pub fn write(&self, output: impl Write) -> io::Result<()> {
        let rows =
            self.edges().map(|it| ([it.regulator, it.target], [it.weight, it.sign.number()]));
        write::table(output, &["regulator", "target", "weight", "sign"], rows)
    }
}
