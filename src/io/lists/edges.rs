//! Edge lists from any tool.

use std::io::{self, BufRead, Write};
use std::path::Path;

use super::listed::{Input, Listed, Opened, with_edges};
use super::pairs::{Wanted, best_scores};
use crate::io::error::{Fault, ReadError, Result};
use crate::io::{Best, Schema, TableReader, write};
use crate::names::first_repeat;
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
    listed: Listed,
    scores: Scores,
}

impl EdgeList {
    /// Reads a file, or standard input for `-`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        TableReader::new().edge_list(path)
    }

    /// Reads a table of pairs. A matrix, or a network in JSON, counts as the list of its edges, and a
    /// header alone is a list with no edge. Scores keep their signs, and p-values become `−log₁₀ p`.
    pub fn from_reader(mut input: impl BufRead) -> Result<Self, ReadError> {
        Self::new(Input(&mut input, false).open(&TableReader::new())?, &TableReader::new(), true)
    }

    /// Scores are put in order, unless they have signs and are kept with their text.
    fn new(opened: Opened<'_>, options: &TableReader, keep_text: bool) -> Result<Self> {
        let mut listed = Listed::read(opened, options, Wanted::Score, keep_text)?;
        let mut scores = Scores {
            genes: std::mem::take(&mut listed.genes),
            edges: std::mem::take(&mut listed.edges),
        };
        if let Some(heading) = &listed.heading {
            let values = || scores.edges.iter().map(|edge| edge.2);
            let (least, most) =
                (values().fold(f64::MAX, f64::min), values().fold(f64::MIN, f64::max));
            let as_given = (keep_text && least < 0.0).then_some(Best::Highest);
            let best =
                options.best.or(as_given).map_or_else(|| best_scores(heading, values()), Ok)?;
            for (.., score) in &mut scores.edges {
                *score = match best {
                    Best::Highest => *score,
                    Best::Absolute => score.abs(),
                    Best::Lowest if least >= 0.0 && most <= 1.0 => {
                        -score.max(f64::MIN_POSITIVE).log10()
                    }
                    Best::Lowest => most / 2.0 - *score / 2.0 + 1.0,
                };
            }
            listed.schema.settings.best = Some(best);
        }
        Ok(Self { listed, scores })
    }

    /// How the file was read.
    pub fn schema(&self) -> &Schema {
        &self.listed.schema
    }

    /// The edges in the order of their lines. Without a column of scores, each scores 1.
    pub fn scores(&self) -> &Scores {
        &self.scores
    }

    /// Whether there is a column of scores.
    pub fn is_weighted(&self) -> bool {
        self.listed.heading.is_some()
    }

    /// The line, from 1, of the edge at this index, for a message.
    pub fn line(&self, edge: usize) -> Option<usize> {
        (edge < self.scores.edges.len()).then(|| self.listed.place(edge).line)?
    }

    /// What separates the fields of the lines that are written.
    pub fn delimiter(&self) -> u8 {
        self.listed.text.delimiter
    }

    /// Takes the scores as probabilities; no pair may occur twice. Unless the list has the columns
    /// `log_odds` and `effect`, the former are computed and the latter are 0. A column `known` marks known edges.
    pub fn to_network(&self) -> Result<Network, ReadError> {
        let (Scores { genes, edges }, details) = (&self.scores, &self.listed.details);
        if self.schema().settings.best == Some(Best::Lowest) {
            return Err(Fault::unclear(
                "the scores are p-values or ranks, not probabilities",
                ["score=COLUMN"],
            )
            .into());
        }
        if let Some(edge) = edges.iter().position(|edge| !(0.0..=1.0).contains(&edge.2)) {
            return Err(Fault::NotAProbability { value: edges[edge].2 }.at(self.listed.place(edge)));
        }
        let link = |(edge, &(regulator, target, probability)): (usize, &_)| match details.get(edge)
        {
            Some(&(log_odds, effect)) => Link { regulator, target, probability, log_odds, effect },
            None => Link::from_probability(regulator, target, probability),
        };
        let network = Network::checked(genes.clone(), edges.iter().enumerate().map(link).collect());
        let pairs = self.listed.marks.as_ref().map(|marks| {
            edges.iter().zip(marks).filter(|it| *it.1 > 0.0).map(|(edge, _)| (edge.0, edge.1))
        });
        network.map(|network| network.with_known(pairs)).map_err(|error| {
            match first_repeat(edges.iter().map(|edge| (edge.0, edge.1))) {
                Some((first, second)) => {
                    let what = format!(
                        "{} → {}",
                        genes[edges[first].0 as usize], genes[edges[first].1 as usize]
                    );
                    let [first, second] = [first, second]
                        .map(|edge| format!("line {}", self.line(edge).unwrap_or(0)));
                    Fault::Duplicate { what, first, second }.into()
                }
                None => Fault::malformed("network", error).into(),
            }
        })
    }

    /// Writes the header and the lines of the edges that `keep` accepts by index, byte for byte.
    pub fn write_kept(&self, output: impl Write, keep: impl Fn(usize) -> bool) -> io::Result<()> {
        let text = &self.listed.text;
        write::buffered(output, |output| {
            output.write_all(&text.above)?;
            let mut kept = self.lines().enumerate().filter(|&(edge, _)| keep(edge));
            kept.try_for_each(|(_, (line, _))| {
                output.write_all(line).and_then(|()| output.write_all(text.line_end))
            })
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
        let text = &self.listed.text;
        write::buffered(output, |output| {
            output.write_all(&text.above[..text.header_end.unwrap_or(text.above.len())])?;
            let mut extend = |line: &[u8], lacking: u32, fields: [&str; N]| {
                output.write_all(line)?;
                for field in std::iter::repeat_n("", lacking as usize).chain(fields) {
                    write!(
                        output,
                        "{}{}",
                        char::from(text.delimiter),
                        write::as_text(field, text.delimiter)
                    )?;
                }
                output.write_all(text.line_end)
            };
            text.header_end.iter().try_for_each(|_| extend(b"", 0, names))?;
            let mut lines = self.lines().enumerate();
            lines.try_for_each(|(edge, (line, lacking))| {
                extend(line, lacking, mark(edge).each_ref().map(AsRef::as_ref))
            })
        })
    }

    fn lines(&self) -> impl Iterator<Item = (&[u8], u32)> {
        let text = &self.listed.text;
        text.ends.iter().scan(0, |start, &(end, lacking)| {
            Some((&text.lines[std::mem::replace(start, end)..end], lacking))
        })
    }
}

impl TableReader {
    /// Reads an edge list that remembers its lines.
    pub fn edge_list(&self, path: impl AsRef<Path>) -> Result<EdgeList, ReadError> {
        with_edges(path.as_ref(), |input| EdgeList::new(input.open(self)?, self, true))
    }

    /// Reads what [`Scores::read`] does, and says how.
    pub fn scores(&self, path: impl AsRef<Path>) -> Result<(Scores, Schema), ReadError> {
        with_edges(path.as_ref(), |input| self.ranked(input))
    }

    /// As [`Self::scores`], from a stream.
    pub fn scores_from(&self, mut input: impl BufRead) -> Result<(Scores, Schema), ReadError> {
        self.ranked(Input(&mut input, false))
    }

    fn ranked(&self, input: Input<'_>) -> Result<(Scores, Schema)> {
        let list = match input.open(self)? {
            Opened::Json(network) => {
                return Ok((
                    (&*network).into(),
                    Schema { format: "JSON network", ..Schema::default() },
                ));
            }
            table => EdgeList::new(table, self, false)?,
        };
        let is_network = !list.listed.details.is_empty()
            && list.listed.heading.as_deref() == Some("probability");
        Ok((
            if is_network { Scores::from(&list.to_network()?) } else { list.scores },
            list.listed.schema,
        ))
    }

    /// Reads what [`Network::read`] does.
    pub fn network(&self, path: impl AsRef<Path>) -> Result<Network, ReadError> {
        with_edges(path.as_ref(), |input| self.probabilities(input))
    }

    fn probabilities(&self, input: Input<'_>) -> Result<Network> {
        match input.open(self)? {
            Opened::Json(network) => Ok(*network),
            table => EdgeList::new(table, self, false)?.to_network(),
        }
    }
}

impl Scores {
    /// Reads any edge list or matrix, for ranking: correlations by their size, and p-values lowest
    /// first. It stops at other scores with signs, for which [`TableReader::best`] must be set. In a
    /// network that [`Network::write`] wrote, the log-odds break ties, as in `Scores::from(&network)`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        Ok(TableReader::new().scores(path)?.0)
    }

    /// Reads what [`Self::read`] does.
    pub fn from_reader(input: impl BufRead) -> Result<Self, ReadError> {
        Ok(TableReader::new().scores_from(input)?.0)
    }

    /// Writes a tab-separated table with the columns `regulator target score`.
    pub fn write(&self, output: impl Write) -> io::Result<()> {
        write::table(
            output,
            &["regulator", "target", "score"],
            self.edges().map(|(from, to, score)| ([from, to], [score])),
        )
    }
}

impl Network {
    /// Reads a network as [`Self::write`] wrote it, or any edge list or matrix whose scores are
    /// probabilities. TSV, CSV and JSON give back every number exactly; only JSON also keeps the
    /// genes that have no edge.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        TableReader::new().network(path)
    }

    /// Reads what [`Self::read`] does.
    pub fn from_reader(mut input: impl BufRead) -> Result<Self, ReadError> {
        TableReader::new().probabilities(Input(&mut input, false))
    }
}
