//! Networks in the formats that other tools read.

use std::fmt;
use std::io::{self, Write};
use std::path::Path;
use std::str::FromStr;

use super::write::{TableWriter, as_text, buffered, digits, quoted};
use super::{OutputFile, WriteError};
use crate::network::Network;

/// A file format for networks. Each lists the edges best first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// `regulator target probability log_odds effect`, tab-separated, and then `known`, as 1 or 0, if
    /// the network [marks that](Network::marks_known).
    #[default]
    Tsv,
    /// The same, comma-separated.
    Csv,
    /// The form that serde gives a [`Network`].
    Json,
    /// GraphML, for Cytoscape, Gephi, igraph and networkx.
    GraphMl,
    /// Cytoscape's `regulator activates|inhibits|regulates target`, without scores.
    Sif,
    /// Regulator, target and probability, with no header.
    Dream,
    /// `Gene1 Gene2 EdgeWeight`, tab-separated, with `−ln(1 − p)` as the weight.
    Beeline,
    /// `TF target importance`, tab-separated, with `−ln(1 − p)` as the importance.
    Pyscenic,
}

/// A name that is no [`Format`]'s.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown format {0:?}; the formats are {names}", names = Format::ALL.map(Format::name).join(", "))]
pub struct UnknownFormat(String);

impl Format {
    /// Every format.
    pub const ALL: [Self; 8] = [
        Self::Tsv,
        Self::Csv,
        Self::Json,
        Self::GraphMl,
        Self::Sif,
        Self::Dream,
        Self::Beeline,
        Self::Pyscenic,
    ];

    /// The name that [`str::parse`] takes, in any case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tsv => "tsv",
            Self::Csv => "csv",
            Self::Json => "json",
            Self::GraphMl => "graphml",
            Self::Sif => "sif",
            Self::Dream => "dream",
            Self::Beeline => "beeline",
            Self::Pyscenic => "pyscenic",
        }
    }

    /// The format that a file's extension names, looking past `.gz`; TSV if it names none.
    pub fn from_path(path: impl AsRef<Path>) -> Self {
        super::extension(path.as_ref()).and_then(|name| name.parse().ok()).unwrap_or_default()
    }
}

impl FromStr for Format {
    type Err = UnknownFormat;

    fn from_str(name: &str) -> Result<Self, UnknownFormat> {
        let found = Self::ALL.into_iter().find(|format| format.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| UnknownFormat(name.into()))
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Network {
    /// Writes a file, whole or not at all, in the format that its extension names.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), WriteError> {
        let format = Format::from_path(&path);
        OutputFile::create(path)?.write_with(|output| self.write(output, format))
    }

    /// Writes the edges, each number with the fewest digits that give it back exactly. SIF cannot
    /// hold a name with a tab or a line break, nor GraphML one with other control characters: that
    /// is an error before anything is written.
    pub fn write(&self, output: impl Write, format: Format) -> io::Result<()> {
        buffered(output, |output| match format {
            Format::Tsv => self.write_table(output, b'\t'),
            Format::Csv => self.write_table(output, b','),
            Format::Dream => {
                self.write_scores(output, &[], self.links().map(|link| link.probability))
            }
            Format::Beeline => {
                self.write_scores(output, &["Gene1", "Gene2", "EdgeWeight"], self.importances())
            }
            Format::Pyscenic => {
                self.write_scores(output, &["TF", "target", "importance"], self.importances())
            }
            Format::Json => {
                serde_json::to_writer(&mut *output, self)?;
                writeln!(output)
            }
            Format::GraphMl => self.write_graphml(output),
            Format::Sif => self.write_sif(output),
        })
    }

    fn write_table(&self, output: impl Write, delimiter: u8) -> io::Result<()> {
        let names: Vec<_> = self.genes().iter().map(|name| as_text(name, delimiter)).collect();
        let mut table = TableWriter::new(output);
        table.delimiter = delimiter;
        let numbers = 3 + usize::from(self.marks_known());
        let header = ["regulator", "target", "probability", "log_odds", "effect", "known"];
        table.row(&header[..2 + numbers], &[])?;
        self.links().try_for_each(|link| {
            let pair = [link.regulator, link.target].map(|gene| &names[gene as usize]);
            let all = [link.probability, link.log_odds, link.effect, self.is_known(&link).into()];
            table.quoted_row(pair, &all[..numbers])
        })
    }

    /// For other programs, which need the names as they are.
    fn write_scores(
        &self,
        output: impl Write,
        header: &[&str],
        scores: impl Iterator<Item = f64>,
    ) -> io::Result<()> {
        let (names, mut table) = (
            Vec::from_iter(self.genes().iter().map(|name| quoted(name, b'\t'))),
            TableWriter::new(output),
        );
        if !header.is_empty() {
            table.row(header, &[])?;
        }
        let pairs = self
            .links()
            .map(|link| [link.regulator, link.target].map(|gene| &names[gene as usize]));
        pairs.zip(scores).try_for_each(|(pair, score)| table.quoted_row(pair, &[score]))
    }

    fn write_sif(&self, output: impl Write) -> io::Result<()> {
        check_names(self.genes(), "sif", |c| matches!(c, '\t' | '\n' | '\r'))?;
        let mut table = TableWriter::new(output);
        // SIF has no quoting.
        self.edges().try_for_each(|edge| {
            table.quoted_row([edge.regulator, interaction(edge.effect), edge.target], &[])
        })
    }

    fn write_graphml(&self, output: &mut impl Write) -> io::Result<()> {
        let is_allowed = |c| matches!(c, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..);
        check_names(self.genes(), "graphml", |c| !is_allowed(c))?;
        writeln!(output, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(output, r#"<graphml xmlns="http://graphml.graphdrawing.org/xmlns">"#)?;
        for (key, owner, kind) in [
            ("name", "node", "string"),
            ("interaction", "edge", "string"),
            ("probability", "edge", "double"),
            ("log_odds", "edge", "double"),
            ("effect", "edge", "double"),
        ]
        .into_iter()
        .chain(self.marks_known().then_some(("known", "edge", "boolean")))
        {
            writeln!(
                output,
                r#"<key id="{key}" for="{owner}" attr.name="{key}" attr.type="{kind}"/>"#
            )?;
        }
        writeln!(output, r#"<graph id="network" edgedefault="directed">"#)?;
        // An ID must be an XML name token, so a name that is none is kept only as the node's `name`.
        let is_token = |name: &str| {
            name.chars().all(|c| {
                c.is_ascii_alphanumeric() || "._:-".contains(c) || ('α'..='ω').contains(&c)
            })
        };
        let id = |(gene, name): (usize, &String)| match is_token(name) {
            true => name.clone(),
            false => (0..)
                .map(|n| format!("n{gene}{}", "_".repeat(n)))
                .find(|id| self.gene_index(id).is_none())
                .unwrap_or_default(),
        };
        let names: Vec<String> = self.genes().iter().enumerate().map(id).collect();
        for (id, name) in names.iter().zip(self.genes()) {
            writeln!(
                output,
                r#"<node id="{id}"><data key="name">{}</data></node>"#,
                quick_xml::escape::escape(name)
            )?;
        }
        let mut buffer = zmij::Buffer::new();
        for link in self.links() {
            let [source, target] = [link.regulator, link.target].map(|gene| &names[gene as usize]);
            write!(output, r#"<edge source="{source}" target="{target}">"#)?;
            write!(output, r#"<data key="interaction">{}</data>"#, interaction(link.effect))?;
            for (key, value) in [
                ("probability", link.probability),
                ("log_odds", link.log_odds),
                ("effect", link.effect),
            ] {
                write!(output, r#"<data key="{key}">{}</data>"#, digits(&mut buffer, value))?;
            }
            if self.marks_known() {
                write!(output, r#"<data key="known">{}</data>"#, self.is_known(&link))?;
            }
            writeln!(output, "</edge>")?;
        }
        writeln!(output, "</graph>\n</graphml>")
    }
}

pub(super) fn check_names(
    names: impl IntoIterator<Item = impl AsRef<str>>,
    format: &str,
    is_forbidden: impl Fn(char) -> bool,
) -> io::Result<()> {
    names.into_iter().find(|name| name.as_ref().contains(&is_forbidden)).map_or(Ok(()), |name| {
        let message = format!("the {format} format cannot hold the gene name {:?}", name.as_ref());
        Err(io::Error::new(io::ErrorKind::InvalidData, message))
    })
}

fn interaction(effect: f64) -> &'static str {
    match effect {
        _ if effect > 0.0 => "activates",
        _ if effect < 0.0 => "inhibits",
        _ => "regulates",
    }
}
