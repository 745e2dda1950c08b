//! Edge lists from any tool.

use std::io::{self, BufRead, Write};
use std::ops::Range;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::error::{Fault, ReadError, Result};
use super::pairs::Pairs;
use super::table::Table;
use super::words::Words;
use super::{source, write};
use crate::names::{Numbering, first_repeat};
use crate::network::{Link, Network, Scores};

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
    /// The edges whose lines stop short of the last column, and by how many fields.
    short_rows: FxHashMap<usize, usize>,
    /// Each edge's log-odds and effect, or nothing if the list has no such columns.
    details: Vec<(f64, f64)>,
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
        if !is_json(&text) {
            return Self::from_text(text);
        }
        let mut table = Vec::new();
        from_json(&text)?.write(&mut table, super::Format::Tsv)?;
        Self::from_reader(table.as_slice())
    }

    fn from_text(text: String) -> Result<Self> {
        let table = Table::new(text)?;
        let pairs = Pairs::of(&table)?;
        let named = |word| Words::new(word).find(&pairs.header.names);
        let score_column = pairs.score(&table);
        let exact_columns = named("logodds").zip(named("effect"));
        let (mut genes, mut edges, mut spans) = (Numbering::default(), Vec::new(), Vec::new());
        let (mut details, mut short_rows) = (Vec::new(), FxHashMap::default());
        if !table.sample(&pairs.header).is_empty() {
            pairs.for_each(&table, |row, regulator, target| {
                let number = |column, name| table.required_number(row, column, name);
                let score = score_column.map_or(Ok(1.0), |column| number(column, "the score"))?;
                edges.push((genes.get_or_add(regulator), genes.get_or_add(target), score));
                if let Some((log_odds, effect)) = exact_columns {
                    details
                        .push((number(log_odds, "the log-odds")?, number(effect, "the effect")?));
                }
                if let lacking @ 1.. = pairs.header.names.len().saturating_sub(row.len()) {
                    short_rows.insert(spans.len(), lacking);
                }
                spans.push(row.span.clone());
                Ok(())
            })?;
        }
        let scores = Scores { genes: genes.into_names(), edges };
        Ok(Self { table, pairs, scores, score_column, spans, short_rows, details })
    }

    /// The edges in the order of their lines. Without a column of scores, each scores 1.
    pub fn scores(&self) -> &Scores {
        &self.scores
    }

    /// Whether there is a column of scores.
    pub fn is_weighted(&self) -> bool {
        self.score_column.is_some()
    }

    /// The line, from 1, of the edge at this index, for a message.
    pub fn line(&self, edge: usize) -> Option<usize> {
        Some(1 + source::line_ends(&self.table.text.as_bytes()[..self.spans.get(edge)?.start]))
    }

    /// Takes the scores as probabilities; no pair may occur twice. Unless the list has the columns
    /// `log_odds` and `effect`, the former are computed and the latter are 0.
    pub fn to_network(&self) -> Result<Network, ReadError> {
        let line = |edge| self.line(edge).unwrap_or_default();
        let Scores { genes, edges } = &self.scores;
        if let Some(edge) = edges.iter().position(|edge| !(0.0..=1.0).contains(&edge.2)) {
            return Err(Fault::NotAProbability { value: edges[edge].2 }.on_line(line(edge)));
        }
        let link = |(&(regulator, target, probability), &(log_odds, effect)): (&_, &_)| Link {
            regulator,
            target,
            probability,
            log_odds,
            effect,
        };
        let network = if self.details.is_empty() {
            Network::from_edges(self.scores.edges())
        } else {
            Network::checked(genes.clone(), edges.iter().zip(&self.details).map(link).collect())
        };
        network.map_err(|error| match first_repeat(edges.iter().map(|edge| (edge.0, edge.1))) {
            Some((first, second)) => {
                let (regulator, target, _) = edges[first];
                let what = format!("{} → {}", genes[regulator as usize], genes[target as usize]);
                let [first, second] = [first, second].map(|edge| format!("line {}", line(edge)));
                Fault::Duplicate { what, first, second }.into()
            }
            None => Fault::malformed("network", error).into(),
        })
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
            let mut extend = |span: Range<usize>, lacking, fields: [&str; N]| {
                output.write_all(text[span.clone()].as_bytes())?;
                for field in std::iter::repeat_n("", lacking).chain(fields) {
                    write!(output, "{}{}", char::from(delimiter), write::quoted(field, delimiter))?;
                }
                output.write_all(self.line_end(span.end).as_bytes())
            };
            if self.pairs.header.line.is_some() {
                extend(0..self.table.first().span.end, 0, names)?;
            }
            self.spans.iter().enumerate().try_for_each(|(edge, span)| {
                let start =
                    if edge == 0 && self.pairs.header.line.is_none() { 0 } else { span.start };
                let lacking = self.short_rows.get(&edge).copied().unwrap_or(0);
                extend(start..span.end, lacking, mark(edge).each_ref().map(AsRef::as_ref))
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

fn is_json(text: &str) -> bool {
    text.trim_start().strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"'))
}

fn from_json(text: &str) -> Result<Network> {
    Ok(serde_json::from_str(text).map_err(|error| Fault::malformed("JSON network", error))?)
}

impl Scores {
    /// Reads any edge list, for ranking. In a network that [`Network::write`] wrote, the log-odds
    /// break ties, as they do in `Scores::from(&network)`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        source::with_path(path.as_ref(), |input| Self::from_reader(input))
    }

    /// Reads what [`Self::read`] does.
    pub fn from_reader(input: impl BufRead) -> Result<Self, ReadError> {
        let list = EdgeList::from_reader(input)?;
        Ok(if list.details.is_empty() { list.scores } else { Self::from(&list.to_network()?) })
    }

    /// Writes a tab-separated table with the columns `regulator target score`.
    pub fn write(&self, output: impl Write) -> io::Result<()> {
        write::buffered(output, |output| {
            let mut table = write::TableWriter::new(output, b'\t');
            table.row(&["regulator", "target", "score"], &[])?;
            self.edges().try_for_each(|(from, to, score)| table.row(&[from, to], &[score]))
        })
    }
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
        if is_json(&text) { from_json(&text) } else { EdgeList::from_text(text)?.to_network() }
    }
}
