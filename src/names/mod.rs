//! Matching names between inputs, and saying why they do not match.

mod numbering;

use std::collections::hash_map::Entry;
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use numbering::{Numbering, name_ranks};

const EXAMPLES: usize = 3;

/// Where wanted names stand among the names of the data.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct NameMatch {
    /// One entry per wanted name.
    pub(crate) positions: Vec<Option<usize>>,
    /// The names not found, each once.
    pub(crate) unmatched: Vec<String>,
}

impl NameMatch {
    /// The indices of the names found, in the order asked for, each once.
    pub(crate) fn indices(&self) -> impl Iterator<Item = usize> {
        let mut seen = FxHashSet::default();
        self.positions.iter().flatten().copied().filter(move |&index| seen.insert(index))
    }
}

/// None of the wanted names was found. It holds a few names of each side.
#[derive(Debug)]
pub(crate) struct NoMatch {
    pub(crate) what: String,
    pub(crate) wanted: Vec<String>,
    pub(crate) present: Vec<String>,
    pub(crate) hint: Option<String>,
}

/// Looks up `wanted`, which messages call `what` (a plural). It is an error if there are names and
/// none is found.
pub(crate) fn match_names(
    what: &str,
    wanted: &[impl AsRef<str>],
    genes: &[String],
) -> Result<NameMatch, NoMatch> {
    let (index, mut unmatched) = (index_of(genes), Numbering::default());
    let positions: Vec<_> = wanted.iter().map(|name| index.get(name.as_ref()).copied()).collect();
    for (name, _) in wanted.iter().zip(&positions).filter(|(_, position)| position.is_none()) {
        unmatched.get_or_add(name.as_ref());
    }
    let unmatched = unmatched.into_names();
    if !wanted.is_empty() && positions.iter().all(Option::is_none) {
        return Err(no_match(what, &unmatched, genes));
    }
    Ok(NameMatch { positions, unmatched })
}

pub(crate) fn no_match(what: &str, wanted: &[String], present: &[String]) -> NoMatch {
    NoMatch {
        what: what.to_owned(),
        wanted: examples(wanted),
        present: examples(present),
        hint: hint(wanted, present),
    }
}

/// The first few names, and an ellipsis if there are more.
pub(crate) fn examples(names: &[String]) -> Vec<String> {
    let more = (names.len() > EXAMPLES).then(|| "…".to_owned());
    names.iter().take(EXAMPLES).cloned().chain(more).collect()
}

fn hint(wanted: &[String], present: &[String]) -> Option<String> {
    let alike = |simplify: fn(&str) -> String| {
        let simple: FxHashMap<_, _> = present.iter().map(|name| (simplify(name), name)).collect();
        wanted.iter().find_map(|name| Some(format!("{name} and {}", simple.get(&simplify(name))?)))
    };
    if let Some(pair) = alike(str::to_lowercase) {
        return Some(format!("the names differ in case, as in {pair}"));
    }
    if let Some(pair) = alike(|name| without_version(name).to_owned()) {
        return Some(format!("the names differ by a version suffix, as in {pair}"));
    }
    let (wanted, present) = (Identifier::of_most(wanted), Identifier::of_most(present));
    (wanted != present).then(|| {
        format!("they look like {}, and the data has {}", wanted.plural(), present.plural())
    })
}

fn without_version(name: &str) -> &str {
    name.rsplit_once('.').filter(|(_, version)| is_digits(version)).map_or(name, |(stem, _)| stem)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// A naming scheme for genes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Identifier {
    Ensembl,
    Numeric,
    LocusTag,
    Symbol,
}

impl Identifier {
    fn of(name: &str) -> Self {
        let stem = without_version(name);
        let prefix = stem.trim_end_matches(|c: char| c.is_ascii_digit());
        let digits = stem.len() - prefix.len();
        let yeast =
            matches!(stem.as_bytes(), [b'Y', _, b'L' | b'R', b'0'..=b'9', _, _, b'W' | b'C', ..]);
        match digits {
            _ if is_digits(name) => Self::Numeric,
            9.. if prefix.starts_with("ENS") => Self::Ensembl,
            _ if digits >= 4 || yeast => Self::LocusTag,
            _ => Self::Symbol,
        }
    }

    /// The scheme that more than half of the names follow; symbols if there is none.
    pub(crate) fn of_most(names: &[String]) -> Self {
        let count = |scheme| names.iter().filter(|name| Self::of(name) == scheme).count();
        [Self::Ensembl, Self::Numeric, Self::LocusTag]
            .into_iter()
            .find(|&scheme| 2 * count(scheme) > names.len())
            .unwrap_or(Self::Symbol)
    }

    fn plural(self) -> &'static str {
        match self {
            Self::Ensembl => "Ensembl IDs",
            Self::Numeric => "numeric (Entrez) IDs",
            Self::LocusTag => "locus tags",
            Self::Symbol => "symbols",
        }
    }
}

pub(crate) fn index_of(names: &[String]) -> FxHashMap<&str, usize> {
    names.iter().map(String::as_str).zip(0..).collect()
}

/// The two positions of the first item that occurs again.
pub(crate) fn first_repeat<T: Hash + Eq>(
    items: impl IntoIterator<Item = T>,
) -> Option<(usize, usize)> {
    let mut seen = FxHashMap::default();
    items.into_iter().enumerate().find_map(|(second, item)| match seen.entry(item) {
        Entry::Occupied(first) => Some((*first.get(), second)),
        Entry::Vacant(slot) => {
            slot.insert(second);
            None
        }
    })
}
