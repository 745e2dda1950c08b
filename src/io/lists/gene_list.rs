//! Lists of regulators or targets, and tables of two identifiers per gene.

use std::io::BufRead;
use std::path::Path;

use crate::io::error::{Fault, ReadError, Result};
use crate::io::table::words::{self, Words, is_missing, is_word, yes_or_no};
use crate::io::table::{Header, Row, Table, source};
use crate::io::{Role, Schema, TableReader};
use crate::names::{Identifier, Numbering};

/// How far down a header may stand, below a title.
const HEADER_ROWS: usize = 6;

/// Gene names in the order of a file, each once.
///
/// ```
/// let list = bma::io::GeneList::from_reader("Regulator\nGAL4\nGAL80\n".as_bytes())?;
/// assert_eq!(list.names, ["GAL4", "GAL80"]);
/// # Ok::<(), bma::io::ReadError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GeneList {
    /// The names.
    pub names: Vec<String>,
    /// Names with their other identifier, if the file has a column of those.
    pub aliases: Vec<(String, String)>,
}

impl GeneList {
    /// Reads a file, or standard input for `-`. Of an edge list it takes the regulators.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        Ok(TableReader::new().genes(path, Role::Regulator)?.0)
    }

    /// Reads a name per line, names on one line, or a column of a table: the one whose header says
    /// that it holds genes, or else the first after any row numbers.
    pub fn from_reader(mut input: impl BufRead) -> Result<Self, ReadError> {
        Ok(read(&mut input, &TableReader::new(), Role::Regulator)?.0)
    }
}

impl TableReader {
    /// Reads a list of genes, and says how. Of an edge list it takes the side that `role` names;
    /// [`Role::GeneIds`] asks for a table of two identifiers per gene.
    pub fn genes(
        &self,
        path: impl AsRef<Path>,
        role: Role,
    ) -> Result<(GeneList, Schema), ReadError> {
        source::with_path(path.as_ref(), |input| read(input, self, role))
    }
}

/// The column of genes that a row names as a header would.
fn heading(fields: &[String], is_first: bool, role: Role) -> Option<usize> {
    let sides = if role == Role::Target {
        [words::TARGET, words::REGULATOR]
    } else {
        [words::REGULATOR, words::TARGET]
    };
    // `TF`, `SRC` and `to` are genes too. R calls an unnamed column `x`, and pandas leaves the corner empty.
    let is_short = |name: &str| name.len() < 4 || name.ends_with(char::is_numeric);
    let is_edges = sides.iter().all(|side| side.find(fields).is_some());
    let by_side = sides
        .into_iter()
        .filter_map(|side| side.find(fields))
        .find(|&c| is_edges || !is_short(&fields[c]));
    let weak = fields.iter().position(|name| name == "x" || Words("tf tfs").has(name));
    let weak =
        weak.or((fields.len() == 2 && fields[0].is_empty()).then_some(1)).filter(|_| is_first);
    by_side.or(words::GENE.find(fields)).or(weak).or(words::NAME.find(fields))
}

fn read(input: &mut dyn BufRead, options: &TableReader, role: Role) -> Result<(GeneList, Schema)> {
    let mut table = Table::open(input, options)?;
    let (preview, titles) = (&table.dialect.preview, table.dialect.titles);
    // A header word heads nothing if it recurs below, or if names stand directly above it.
    let find_header = |(at, row): (usize, &Row)| {
        let column = heading(&Vec::from_iter(row.fields().map(String::from)), at == 0, role)?;
        let recurs = preview[at + 1..].iter().any(|other| other.get(column) == row.get(column));
        (!recurs && (at <= titles || row.after_blank)).then_some(at)
    };
    let found = preview.iter().take(HEADER_ROWS).enumerate().find_map(find_header);
    let is_named = options.roles.iter().any(|(name, _)| name.parse::<usize>().is_err());
    table.dialect.titles = found.filter(|_| options.header != Some(false)).unwrap_or(0);
    let header = table.header(options.header.unwrap_or(found.is_some() || is_named));
    let (names, body) = (&header.names, table.sample(&header));
    let stated = options.stated_columns(names)?;
    let column_of =
        |roles: &[Role]| stated.iter().position(|it| it.is_some_and(|it| roles.contains(&it)));
    let is_numbered = body.len() > 1
        && body[0].extent() > 1
        && body.iter().zip(1..).all(|(row, n)| row.get(0) == n.to_string());
    let is_one_line = header.line.is_none() && body.len() == 1 && role != Role::GeneIds;
    let column = column_of(&[Role::GeneNames, role])
        .or(heading(names, true, role).filter(|_| header.line.is_some()));
    let column = column.unwrap_or(usize::from(is_numbered));

    let others = || (0..names.len()).filter(|&c| c != column && stated[c].is_none());
    let cells = |c: usize| Vec::from_iter(body.iter().map(|row| row.get(c).to_owned()));
    let is_other_kind = |&c: &usize| {
        let kind = Identifier::of_most(&cells(c));
        kind != Identifier::of_most(&cells(column))
            && (kind == Identifier::Ensembl || role == Role::GeneIds)
    };
    let is_mapping =
        |&c: &usize| role == Role::GeneIds && (is_word(&cells(c)[0]) || names.len() == 2);
    let alias = column_of(&[Role::GeneIds]).filter(|&c| c != column);
    let alias = alias
        .or(others().find(|&c| words::GENE.has(&names[c]) && !words::NAME.has(&names[c])))
        .or(others().find(is_other_kind));
    let alias = alias.or(others().filter(|_| !body.is_empty()).find(is_mapping));
    if role == Role::GeneIds && alias.is_none() {
        return Err(table.lacks("two columns, each with an identifier of the gene"));
    }
    let is_flag = |&c: &usize| {
        Words("istf isregulator tf regulator").has(&names[c])
            && cells(c).iter().all(|it| it.len() < 2 || yes_or_no(it).is_some())
    };
    let label = column_of(&[Role::Label]).or(others().find(is_flag));
    let has_no = |&c: &usize| {
        cells(c).iter().all(|it| yes_or_no(it).is_some())
            && cells(c).iter().any(|it| yes_or_no(it) == Some(false))
    };
    if let Some(c) = others().find(has_no).filter(|_| label.is_none() && !is_one_line) {
        let question =
            format!("column {} says yes or no, perhaps to whether the gene counts", c + 1);
        return Err(Fault::unclear(
            question,
            ["label", "unused"].map(|role| format!("{role}={}", c + 1)),
        )
        .into());
    }

    let mut schema = table.schema("gene list", &header);
    let roles = [(Some(column), Role::GeneNames), (alias, Role::GeneIds), (label, Role::Label)];
    for (c, name) in names.iter().enumerate().filter(|_| !is_one_line) {
        schema.add(
            "column",
            c,
            name,
            roles.iter().find(|it| it.0 == Some(c)).map_or(Role::Unused, |it| it.1),
        );
    }
    let (mut genes, mut aliases) = (Numbering::default(), Vec::new());
    table.for_each_row(&Header { names: Vec::new(), ..header }, 0, |row, text, budget| {
        let counts = label
            .is_none_or(|c| yes_or_no(row.get(c)).unwrap_or(["1", "y", "Y"].contains(&row.get(c))));
        let wanted = row
            .fields()
            .enumerate()
            .filter(|&(c, name)| (is_one_line || c == column) && !name.is_empty());
        for (_, name) in wanted.filter(|_| counts && !text.starts_with(b"#")) {
            genes.get_or_add(name);
            let other =
                alias.map(|c| row.get(c)).filter(|other| !is_one_line && !is_missing(other));
            aliases.extend(other.map(|other| (name.to_owned(), other.to_owned())));
            budget.charge(128 + name.len() + other.map_or(0, str::len))?;
        }
        Ok(())
    })?;
    if genes.len() == 0 {
        return Err(Fault::HeaderOnly.into());
    }
    Ok((GeneList { names: genes.into_names(), aliases }, schema))
}
