//! Matching names between inputs, and saying why they do not match.

mod matcher;
mod numbering;

use std::collections::hash_map::Entry;
use std::hash::Hash;

use rustc_hash::FxHashMap;

pub use matcher::Found;
pub(crate) use matcher::Matcher;
pub(crate) use numbering::{Numbering, name_ranks};

const EXAMPLES: usize = 3;

/// None of the wanted names was found. It holds a few names of each side.
#[derive(Debug)]
pub(crate) struct NoMatch {
    pub(crate) what: String,
    pub(crate) wanted: Vec<String>,
    pub(crate) present: Vec<String>,
    pub(crate) hint: Option<String>,
}

impl NoMatch {
    pub(crate) fn new(what: &str, wanted: &[String], present: &[String]) -> Self {
        let kinds = [wanted, present].map(|names| Identifier::of_most(names).plural());
        let hint = (kinds[0] != kinds[1])
            .then(|| format!("they look like {}, and the data has {}", kinds[0], kinds[1]));
        Self { what: what.into(), wanted: examples(wanted), present: examples(present), hint }
    }
}

/// The first few names, and an ellipsis if there are more.
pub(crate) fn examples(names: &[String]) -> Vec<String> {
    let more = (names.len() > EXAMPLES).then(|| "…".to_owned());
    names.iter().take(EXAMPLES).cloned().chain(more).collect()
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

    /// Whether a name ends in five digits or more, apart from any version.
    fn is_accession(name: &str) -> bool {
        without_version(name).bytes().rev().take_while(u8::is_ascii_digit).count() >= 5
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
