//! Edge lists from any tool.

use std::io::{self, BufRead, Write};
use std::ops::Range;
use std::path::Path;

use super::error::{Fault, ReadError, Result};
use super::pairs::Pairs;
use super::table::Table;
use super::words::Words;
use super::{json, source, write};
use crate::expression::names::{Numbering, first_repeat};
use crate::network::Link;
use crate::{Network, Scores};

/// Stands in for infinity: no probability between 0 and 1 in double precision has larger log-odds.
const MAX_LOG_ODDS: f64 = 745.0;

/// An edge list with scores on any scale, which remembers its lines.
///
/// ```
/// use bma::io::EdgeList;
///
/// let list = EdgeList::from_reader("TF,target,importance\nA,B,12.5\nA,C,0.3\n".as_bytes())?;
/// let mut kept = Vec::new();
/// list.write_kept(&mut kept, |edge| edge == 0)?;
/// assert_eq!(kept, b"TF,target,importance\nA,B,12.5\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct EdgeList {
    table: Table,
    pairs: Pairs,
    scores: Scores,
    score_column: Option<usize>,
    /// Each edge's line in the text.
    spans: Vec<Range<usize>>,
    /// Each edge's log-odds and effect, or nothing if the list has no such columns.
    log_odds: Vec<f64>,
    effects: Vec<f64>,
}

impl EdgeList {
    /// Reads a file, or standard input for `-`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        source::with_path(path.as_ref(), |input| Self::from_reader(input))
    }

    /// Reads a table of pairs, or a network in JSON, which then counts as its TSV. A header alone
    /// is a list with no edge.
    pub fn from_reader(mut input: impl BufRead) -> Result<Self, ReadError> {
        let text = source::text(&mut input, None)?;
        if !json::is_json(&text) {
            return Self::from_text(text);
        }
        let mut table = Vec::new();
        json::read(&text)?.write(&mut table, super::Format::Tsv)?;
        Self::from_reader(table.as_slice())
    }

    fn from_text(text: String) -> Result<Self> {
        let table = Table::new(text)?;
        let pairs = Pairs::of(&table)?;
        let named = |word| Words::new(word).find(&pairs.header.names);
        let columns = [pairs.score(&table), named("logodds"), named("effect")];
        let columns = [columns[0], columns[1], columns[2].filter(|&c| pairs.is_numeric(&table, c))];
        let (mut genes, mut edges, mut spans) = (Numbering::default(), Vec::new(), Vec::new());
        let (mut log_odds, mut effects) = (Vec::new(), Vec::new());
        if !table.sample(&pairs.header).is_empty() {
            pairs.for_each(&table, |row, regulator, target| {
                let number = |column: Option<usize>, name| {
                    column.map(|column| table.required_number(row, column, name)).transpose()
                };
                let score = number(columns[0], "the score")?.unwrap_or(1.0);
                edges.push((genes.number(regulator), genes.number(target), score));
                log_odds.extend(number(columns[1], "the log-odds")?);
                effects.extend(number(columns[2], "the effect")?);
                spans.push(row.span.clone());
                Ok(())
            })?;
        }
        let scores = Scores { genes: genes.names, edges };
        Ok(Self { table, pairs, scores, score_column: columns[0], spans, log_odds, effects })
    }

    /// The edges in the order of their lines. Without a column of scores, each scores 1.
    pub fn scores(&self) -> &Scores {
        &self.scores
    }

    /// The edges alone, without the text.
    pub fn into_scores(self) -> Scores {
        self.scores
    }

    /// Whether there is a column of scores.
    pub fn is_weighted(&self) -> bool {
        self.score_column.is_some()
    }

    /// Whether there is a `log_odds` column. If so, [`Self::to_network`] ranks edges that
    /// [`Self::scores`] leaves tied at probability 1.
    pub fn has_log_odds(&self) -> bool {
        !self.log_odds.is_empty()
    }

    /// The line, from 1, of the edge at this index, for a message.
    pub fn line(&self, edge: usize) -> Option<usize> {
        Some(1 + source::line_ends(&self.table.text.as_bytes()[..self.spans.get(edge)?.start]))
    }

    /// Takes the scores as probabilities; no pair may occur twice. Log-odds that the list lacks are
    /// computed, and effects are 0.
    pub fn to_network(&self) -> Result<Network, ReadError> {
        let line = |edge| self.line(edge).unwrap_or_default();
        let Scores { genes, edges } = &self.scores;
        if let Some((first, second)) = repeated_pair(edges.iter().map(|edge| (edge.0, edge.1))) {
            let (regulator, target, _) = edges[first];
            let what = format!("{} → {}", genes[regulator as usize], genes[target as usize]);
            let [first, second] = [first, second].map(|edge| format!("line {}", line(edge)));
            return Err(Fault::Duplicate { what, first, second }.into());
        }
        let links = edges.iter().enumerate().map(|(edge, &(regulator, target, probability))| {
            if !(0.0..=1.0).contains(&probability) {
                return Err(Fault::NotAProbability { value: probability }.on_line(line(edge)));
            }
            let log_odds = self.log_odds.get(edge).copied().unwrap_or_else(|| {
                libm::log(probability / (1.0 - probability)).clamp(-MAX_LOG_ODDS, MAX_LOG_ODDS)
            });
            let effect = self.effects.get(edge).copied().unwrap_or(0.0);
            Ok(Link { regulator, target, probability, log_odds, effect })
        });
        Ok(Network::from_links(genes.clone(), links.collect::<Result<_>>()?))
    }

    /// Writes the header and the lines of the edges that `keep` accepts by index, byte for byte.
    pub fn write_kept(&self, output: impl Write, keep: impl Fn(usize) -> bool) -> io::Result<()> {
        write::buffered(output, |output| {
            output.write_all(self.head().as_bytes())?;
            for (_, span) in self.spans.iter().enumerate().filter(|&(edge, _)| keep(edge)) {
                output.write_all(self.table.text[span.clone()].as_bytes())?;
                output.write_all(self.line_end(span.end).as_bytes())?;
            }
            Ok(())
        })
    }

    /// Writes every line with further columns: `names` in the header, if there is one, and for
    /// each edge the fields that `mark` gives for its index.
    pub fn write_marked<S: AsRef<str>, const N: usize>(
        &self,
        output: impl Write,
        names: [&str; N],
        mark: impl Fn(usize) -> [S; N],
    ) -> io::Result<()> {
        let (text, delimiter) = (&self.table.text, self.table.layout.delimiter);
        write::buffered(output, |output| {
            let mut extend = |span: Range<usize>, fields: [&str; N]| {
                output.write_all(text[span.clone()].as_bytes())?;
                for field in fields {
                    write!(output, "{}{}", char::from(delimiter), write::quoted(field, delimiter))?;
                }
                output.write_all(self.line_end(span.end).as_bytes())
            };
            if self.pairs.header.line.is_some() {
                extend(0..self.table.first().span.end, names)?;
            }
            self.spans.iter().enumerate().try_for_each(|(edge, span)| {
                let start =
                    if edge == 0 && self.pairs.header.line.is_none() { 0 } else { span.start };
                extend(start..span.end, mark(edge).each_ref().map(AsRef::as_ref))
            })
        })
    }

    /// Everything above the first edge.
    fn head(&self) -> &str {
        &self.table.text[..self.spans.first().map_or(self.table.text.len(), |span| span.start)]
    }

    fn line_end(&self, at: usize) -> &'static str {
        ["\r\n", "\r"]
            .into_iter()
            .find(|end| self.table.text[at..].starts_with(end))
            .unwrap_or("\n")
    }
}

/// The positions of a pair that occurs twice. Sorting settles the usual case, that none does, in a
/// fraction of the time and memory that hashing millions of pairs takes.
pub(super) fn repeated_pair(
    pairs: impl Iterator<Item = (u32, u32)> + Clone,
) -> Option<(usize, usize)> {
    let mut keys: Vec<_> = pairs.clone().map(|(a, b)| u64::from(a) << 32 | u64::from(b)).collect();
    keys.sort_unstable();
    if keys.is_sorted_by(|a, b| a < b) { None } else { first_repeat(pairs) }
}

impl Network {
    /// Reads a network as [`Self::write`] wrote it, or any edge list whose scores are
    /// probabilities. TSV, CSV and JSON give back every number exactly; only JSON also keeps the
    /// genes that have no edge.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        source::with_path(path.as_ref(), |input| Self::from_reader(input))
    }

    /// Reads what [`Self::read`] does.
    pub fn from_reader(mut input: impl BufRead) -> Result<Self, ReadError> {
        let text = source::text(&mut input, None)?;
        if json::is_json(&text) {
            json::read(&text)
        } else {
            EdgeList::from_text(text)?.to_network()
        }
    }
}
