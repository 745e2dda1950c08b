//! The schema of a file of edges: a list, a SIF file or a matrix.

use super::known;
use crate::io::error::{Fault, Result};
use crate::io::table::words::{self, Words, is_missing, is_word};
use crate::io::table::{Header, Row, Table};
use crate::io::{Best, Role, TableReader};
use crate::names::first_repeat;

const EXPECTED: &str = "a column of regulators and one of targets";
pub(super) const P_VALUE: Words =
    Words("pvalue pval pvals padj padjust pvaladj pvalsadj adjpval adjp qvalue qval fdr rank");
const SIGNED: Words =
    Words("cor corr correlation rho pearson spearman coef coefficient beta effect");
pub(super) const CITATION: Words = Words("id index pmid pmids pubmed reference references year");
pub(super) const LABEL: Words = Words("label edge isedge gold true truth sign type");

/// What the number beside a pair is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    Score,
    Prior,
    Label,
    /// A weight or a grade, and perhaps a sign.
    Known,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// Priors per regulator have no target.
    List {
        regulator: usize,
        target: Option<usize>,
        value: Option<usize>,
        /// A known edge's sign, or whether a network's edge was known.
        mark: Option<usize>,
    },
    /// A source, a type and any number of targets on each line.
    Sif,
    Matrix,
}

pub(super) fn holds_numbers(rows: &[Row], column: usize) -> bool {
    let cells = || rows.iter().map(|row| row.get(column)).filter(|cell| !is_missing(cell));
    2 * cells().filter(|cell| !is_word(cell)).count() > cells().count()
}

/// Whether the first row names the columns: by its words, or by a word above numbers.
fn has_header(table: &Table<'_>) -> bool {
    let (first, following) = (table.first(), table.following());
    let has = |words: Words| first.fields().any(|name| words.has(name));
    let recurs = |name: &str| following.iter().any(|row| row.fields().any(|other| other == name));
    let heads_numbers = |c: usize| is_word(first.get(c)) && holds_numbers(following, c);
    // pandas numbers unnamed columns from 0.
    let is_counted = first
        .fields()
        .skip(usize::from(first.get(0).is_empty()))
        .zip(0..)
        .all(|(name, n)| name == n.to_string());
    let has_number = first.fields().any(|name| table.number(name).is_some());
    // SRC and DST are genes too.
    let are_genes =
        first.fields().filter(|name| ["SRC", "DST", "Src", "Dst"].contains(name)).count() == 2;
    is_counted && !holds_numbers(following, usize::from(first.get(0).is_empty()))
        || !has_number
            && (has(words::REGULATOR) && (has(words::TARGET) || has(words::GENE)) && !are_genes
                || has(Words("regulator target source targetgene"))
                || first.get(0).is_empty()
                || table.has_short_header() && holds_numbers(following, 0)
                || (0..first.len()).any(heads_numbers)
                    && !first.fields().filter(|name| is_word(name)).any(recurs))
}

fn is_matrix(table: &Table<'_>, wanted: Wanted) -> bool {
    let (names, body) = (table.header(true).names, table.following());
    let is_list = words::SCORE.find(&names).is_some()
        || words::REGULATOR.find(&names).and(words::TARGET.find(&names)).is_some();
    let has_corner = names[0].is_empty() || words::TARGET.has(&names[0]);
    let is_named =
        has_corner || !holds_numbers(body, 0) && names[1..].iter().any(|name| is_word(name));
    let is_wide = names.len() > 2
        || has_corner
            && names.len() == 2
            && (wanted != Wanted::Prior || !["x", "0"].contains(&&*names[1]));
    // A first row that ends in a number is an edge with its score.
    let is_edge = !has_corner && names.last().is_some_and(|last| table.number(last).is_some());
    !is_list && !is_edge && is_named && is_wide && (1..names.len()).all(|c| holds_numbers(body, c))
}

/// Whether the middle column holds types of interaction: the known ones, or a few words that are
/// never genes between two columns that share theirs.
fn is_sif(rows: &[Row]) -> bool {
    let column = |c| {
        rows.iter()
            .map(|row| row.get(c))
            .filter(|it| !it.is_empty())
            .collect::<rustc_hash::FxHashSet<_>>()
    };
    let [sources, types, targets] = [0, 1, 2].map(column);
    let known = Words("activates inhibits regulates represses interacts interactswith pp pd pr");
    !targets.is_empty()
        && (types.iter().all(|kind| known.has(kind) || ["+", "-"].contains(kind))
            || types.len() < targets.len()
                && types.is_disjoint(&sources)
                && !targets.is_disjoint(&sources)
                && !holds_numbers(rows, 2))
}

pub(super) fn flag(number: Option<f64>, text: &str) -> Option<bool> {
    let sign = || ["+", "-", "−"].contains(&text).then_some(true);
    number.map_or_else(
        || words::yes_or_no(text).or_else(sign),
        |it| (it.fract() == 0.0).then_some(it != 0.0),
    )
}

impl Form {
    pub(super) fn of(
        table: &Table<'_>,
        options: &TableReader,
        wanted: Wanted,
        says_sif: bool,
    ) -> Result<(Self, Header)> {
        let is_free = options.roles.is_empty();
        if is_free && !says_sif && options.header != Some(false) && is_matrix(table, wanted) {
            return Ok((Self::Matrix, table.header(true)));
        }
        let header = table.header(options.header.unwrap_or_else(|| !says_sif && has_header(table)));
        let (names, sample) = (&header.names, table.sample(&header));
        if is_free && (says_sif || header.line.is_none() && is_sif(sample)) {
            return Ok((Self::Sif, Header { names: Vec::new(), ..header }));
        }
        let stated = options.stated_columns(names)?;
        let column = |role: Role| stated.iter().position(|&it| it == Some(role));
        let all = |column, test: fn(&str) -> bool| {
            !sample.is_empty() && sample.iter().all(|row| test(row.get(column)))
        };
        let has_corner =
            header.line.is_some() && (names[0].is_empty() || words::NAME.has(&names[0]));
        let is_numbered = all(0, |cell| !is_word(cell)) && all(1, is_word) && all(2, is_word);
        let first = usize::from(names.len() > 2 && (has_corner || is_numbered));
        let is_rows = |&c: &usize| {
            let is_unique = || first_repeat(sample.iter().map(|row| row.get(0))).is_none();
            c < first && (has_corner || !LABEL.has(&names[0]) && is_unique())
        };

        let by_word = |words: Words| words.find(names).filter(|&c| stated[c].is_none());
        let regulator = column(Role::Regulator).or_else(|| by_word(words::REGULATOR));
        let target = column(Role::Target).or_else(|| by_word(words::TARGET));
        let target = target.or_else(|| regulator.and(by_word(Words("gene genename genesymbol"))));
        let mut free = (first..names.len()).filter(|&c| {
            stated[c].is_none()
                && ![regulator, target].contains(&Some(c))
                && !words::SCORE.has(&names[c])
        });
        let regulator = regulator.or_else(|| free.next()).ok_or_else(|| table.lacks(EXPECTED))?;
        // Where a column is missing, scores must not slip into the place of the targets.
        let holds_scores = |&c: &usize| {
            let fractions = sample
                .iter()
                .filter(|row| table.number(row.get(c)).is_some_and(|x| x.fract() != 0.0));
            c + 1 == names.len()
                && (2 * fractions.count() > sample.len()
                    || wanted == Wanted::Prior && holds_numbers(sample, c))
        };
        let target = target
            .or_else(|| free.next())
            .filter(|c| column(Role::Target).is_some() || !holds_scores(c));
        if target.is_none() && wanted != Wanted::Prior {
            return Err(table.lacks(EXPECTED));
        }
        let others = (0..names.len()).filter(|c| {
            stated[*c].is_none() && ![Some(regulator), target].contains(&Some(*c)) && !is_rows(c)
        });
        let value = column(Role::Score).or(column(Role::Label));
        if wanted == Wanted::Known {
            let [value, mark] =
                known::columns(table, &header, others.collect(), [value, column(Role::Sign)]);
            return Ok((Self::List { regulator, target, value, mark }, header));
        }
        let mark = others.clone().find(|&c| wanted == Wanted::Score && names[c] == "known");
        let value = match (value, wanted) {
            (Some(stated), _) => Some(stated),
            (None, Wanted::Label) => label_column(table, &header, others.collect())?,
            (None, _) => {
                let numeric: Vec<usize> = others
                    .filter(|&c| {
                        holds_numbers(sample, c) && !CITATION.has(&names[c]) && Some(c) != mark
                    })
                    .collect();
                let is_score = |&c: &usize| !P_VALUE.has(&names[c]) && !Words("p").has(&names[c]);
                by_word(words::SCORE)
                    .or(numeric.iter().copied().find(is_score))
                    .or(numeric.first().copied())
            }
        };
        Ok((Self::List { regulator, target, value, mark }, header))
    }
}

/// Numbers under an unknown heading may be years or counts of papers, and one of several columns of
/// yes and no may say anything. Fractions count as labels, to catch a prediction given as a reference.
fn label_column(table: &Table<'_>, header: &Header, others: Vec<usize>) -> Result<Option<usize>> {
    let (names, sample) = (&header.names, table.sample(header));
    let is_flag = |text: &str| {
        table.number(text).is_none_or(|it| it.abs() <= 1.0)
            && flag(table.number(text), text).is_some()
    };
    let holds_flags =
        |&c: &usize| 2 * sample.iter().filter(|row| is_flag(row.get(c))).count() > sample.len();
    let has_fraction = |c: usize| {
        sample.iter().any(|row| table.number(row.get(c)).is_some_and(|it| it.fract() != 0.0))
    };
    let is_prediction =
        |&c: &usize| (names[c].is_empty() || names[c] == "probability") && has_fraction(c);
    let named = others
        .iter()
        .copied()
        .find(|c| LABEL.has(&names[*c]) && holds_flags(c) || is_prediction(c));
    match (named, others.iter().copied().find(holds_flags)) {
        (None, Some(c)) if header.line.is_some() && others.len() > 1 => {
            if sample.iter().all(|row| flag(table.number(row.get(c)), row.get(c)) != Some(false)) {
                return Ok(None);
            }
            let question =
                format!("column {:?} may say which pairs are edges, or something else", names[c]);
            Err(Fault::unclear(
                question,
                ["label", "unused"].map(|role| format!("{role}={}", names[c])),
            )
            .into())
        }
        (named, flags) => Ok(named.or(flags)),
    }
}

/// Which scores are the best, if the heading and the scores leave no doubt.
pub(super) fn best_scores(
    heading: &str,
    scores: impl Iterator<Item = f64> + Clone,
) -> Result<Best> {
    let is_known = words::SCORE.has(heading) || Words("logodds").has(heading);
    let (count, small) = (scores.clone().count(), scores.clone().filter(|&it| it < 0.05).count());
    let doubt = match scores.clone().find(|&it| it < 0.0) {
        _ if P_VALUE.has(heading) => return Ok(Best::Lowest),
        Some(_) if SIGNED.has_part_of(heading) => return Ok(Best::Absolute),
        Some(score) if !Words("logodds").has(heading) => {
            format!("a score is {score}, and its sign may mean repression")
        }
        _ if Words("p").has(heading) => {
            "the scores, headed p, may be probabilities or p-values".into()
        }
        // Lists start with their best.
        _ if !is_known
            && count >= 4
            && 2 * small > count
            && scores.clone().is_sorted()
            && !scores.is_sorted_by(|a, b| a >= b) =>
        {
            "the scores are small and rise down the list, as p-values do".into()
        }
        _ => return Ok(Best::Highest),
    };
    Err(Fault::unclear(doubt, ["best=highest", "best=absolute", "best=lowest"]).into())
}
