//! The one way in which a name of one input finds its gene, or sample, in another.

use std::fmt;
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{Identifier, NoMatch, Numbering, examples, without_version};

/// How a name was found, the surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum How {
    Exact,
    Case,
    Version,
    Alias,
}

/// How much of a list of names was found, and how. It prints as a phrase.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Found {
    /// What the names are, such as "regulators".
    pub what: String,
    /// How many were found.
    pub count: usize,
    /// How many of those differ in case.
    pub by_case: usize,
    /// How many differ by a version suffix.
    pub by_version: usize,
    /// How many were found through the gene's other identifier.
    pub by_alias: usize,
    /// The names that were not found.
    pub unmatched: Vec<String>,
}

impl Found {
    pub(crate) fn is_exact(&self) -> bool {
        self.by_case + self.by_version + self.by_alias == 0
    }
}

impl fmt::Display for Found {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} {} found", self.count, self.count + self.unmatched.len(), self.what)?;
        let ways = [
            (self.by_case, "regardless of case"),
            (self.by_version, "regardless of version"),
            (self.by_alias, "through their other identifier"),
        ];
        for (count, how) in ways.into_iter().filter(|&(count, _)| count > 0) {
            write!(f, ", {count} {how}")?;
        }
        if !self.unmatched.is_empty() {
            write!(f, " (not {})", examples(&self.unmatched).join(", "))?;
        }
        Ok(())
    }
}

/// Names, each with what it stands for, by their lower case without a version.
type Stems<'a> = FxHashMap<String, Vec<(&'a str, usize)>>;

fn stem(name: &str) -> String {
    without_version(name).to_lowercase()
}

/// Finds a name exactly; then regardless of case, or of a version suffix; then among the aliases in
/// the same ways. A name that fits two is not found.
pub(crate) struct Matcher<'a> {
    names: &'a [String],
    aliases: &'a [(String, usize)],
    exact: FxHashMap<&'a str, usize>,
    /// The stems of the names and of the aliases, made when a lookup first needs them.
    stems: OnceLock<[Stems<'a>; 2]>,
}

impl<'a> Matcher<'a> {
    /// Each alias comes with the index of its name.
    pub(crate) fn new(names: &'a [String], aliases: &'a [(String, usize)]) -> Self {
        let exact = names.iter().enumerate().rev().map(|(index, name)| (name.as_str(), index));
        Self { names, aliases, exact: exact.collect(), stems: OnceLock::new() }
    }

    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        self.find_how(name).map(|found| found.0)
    }

    fn find_how(&self, name: &str) -> Option<(usize, How)> {
        if self.names.is_empty() || self.exact.contains_key(name) {
            return Some((*self.exact.get(name)?, How::Exact));
        }
        let [names, aliases] = self.stems.get_or_init(|| {
            let mut stems = [Stems::default(), Stems::default()];
            let names = self.names.iter().zip(0..).map(|(name, index)| (0, name, index));
            for (kind, name, index) in names.chain(self.aliases.iter().map(|it| (1, &it.0, it.1))) {
                stems[kind].entry(stem(name)).or_default().push((name, index));
            }
            stems
        });
        let key = stem(name);
        let fits = |stems: &Stems<'a>| -> Vec<(How, usize)> {
            let all = stems.get(&key).into_iter().flatten();
            let mut fits: Vec<_> =
                all.filter_map(|&(other, index)| Some((likeness(name, other)?, index))).collect();
            fits.sort_unstable();
            fits.dedup();
            fits
        };
        let only = |fits: &[(How, usize)]| {
            fits.chunk_by(|a, b| a.0 == b.0)
                .next()
                .filter(|best| best.len() == 1)
                .map(|best| best[0])
        };
        match fits(names) {
            direct if direct.is_empty() => {
                only(&fits(aliases)).map(|(_, index)| (index, How::Alias))
            }
            direct => only(&direct).map(|(how, index)| (index, how)),
        }
    }

    /// The index of each wanted name. Of two different names that find the same one, only the surer
    /// does: `dl` is not `Dl` in a list that has both. `what` is a plural, for messages.
    pub(crate) fn try_all(
        &self,
        what: &str,
        wanted: &[impl AsRef<str>],
    ) -> (Vec<Option<usize>>, Found) {
        let ([positions], found) = self.by_side(what, wanted, [&vec![true; wanted.len()]]);
        (positions, found)
    }

    /// As [`Self::try_all`], but it is an error if there are names and none is found.
    pub(crate) fn all(
        &self,
        what: &str,
        wanted: &[impl AsRef<str>],
    ) -> Result<(Vec<Option<usize>>, Found), NoMatch> {
        let (positions, found) = self.try_all(what, wanted);
        self.require(&found).map(|()| (positions, found))
    }

    pub(crate) fn require(&self, found: &Found) -> Result<(), NoMatch> {
        let is_lost = found.count == 0 && !found.unmatched.is_empty();
        if is_lost { Err(NoMatch::new(&found.what, &found.unmatched, self.names)) } else { Ok(()) }
    }

    /// The indices of the genes of some edges, as regulators and as targets. The two sides are
    /// matched apart, since lists often name a regulator as a protein and its gene as a target.
    pub(crate) fn pairs(
        &self,
        what: &str,
        genes: &[String],
        pairs: impl Iterator<Item = (u32, Option<u32>)>,
    ) -> ([Vec<Option<usize>>; 2], Found) {
        let [mut regulates, mut is_target] = [(); 2].map(|()| vec![false; genes.len()]);
        for (regulator, target) in pairs {
            regulates[regulator as usize] = true;
            target.into_iter().for_each(|target| is_target[target as usize] = true);
        }
        // A gene with no edge still has to be placed.
        is_target
            .iter_mut()
            .zip(&regulates)
            .for_each(|(is_target, regulates)| *is_target |= !regulates);
        self.by_side(what, genes, [&regulates, &is_target])
    }

    fn by_side<const N: usize>(
        &self,
        what: &str,
        wanted: &[impl AsRef<str>],
        sides: [&[bool]; N],
    ) -> ([Vec<Option<usize>>; N], Found) {
        let all: Vec<_> = wanted.iter().map(|name| self.find_how(name.as_ref())).collect();
        let positions = sides.map(|is_on_side| {
            let on_side = || {
                (0..all.len())
                    .map(|at| Some((all[at].filter(|_| is_on_side[at])?, wanted[at].as_ref())))
            };
            let mut surest = FxHashMap::<usize, (How, &str)>::default();
            for ((index, how), name) in on_side().flatten() {
                surest
                    .entry(index)
                    .and_modify(|best| *best = (how, name).min(*best))
                    .or_insert((how, name));
            }
            let kept =
                on_side().map(|found| found.filter(|((index, _), name)| surest[index].1 == *name));
            kept.map(|found| Some(found?.0.0)).collect::<Vec<_>>()
        });
        let (mut found, mut unmatched) =
            (Found { what: what.into(), ..Found::default() }, Numbering::default());
        let mut seen = FxHashSet::default();
        for (at, name) in
            wanted.iter().map(AsRef::as_ref).enumerate().filter(|&(_, name)| seen.insert(name))
        {
            match all[at].filter(|_| positions.iter().any(|side| side[at].is_some())) {
                None => _ = unmatched.get_or_add(name),
                Some((_, how)) => {
                    found.count += 1;
                    found.by_case += usize::from(how == How::Case);
                    found.by_version += usize::from(how == How::Version);
                    found.by_alias += usize::from(how == How::Alias);
                }
            }
        }
        (positions, Found { unmatched: unmatched.into_names(), ..found })
    }

    /// From pairs of identifiers in either order, the one that is not a name here, with the index of
    /// the one that is.
    pub(crate) fn aliases_from(&self, pairs: &[(String, String)]) -> Vec<(String, usize)> {
        let alias = |(a, b): &(String, String)| match (self.find(a), self.find(b)) {
            (Some(index), None) => Some((b.clone(), index)),
            (None, Some(index)) => Some((a.clone(), index)),
            _ => None,
        };
        pairs.iter().filter_map(alias).collect()
    }
}

/// How two names of one stem match, if they do. `Nkx2.2` and `Nkx2.5` are two genes, so two
/// suffixes are versions only on an accession.
fn likeness(name: &str, other: &str) -> Option<How> {
    let is_bare = |name: &str| without_version(name) == name;
    if name == other {
        Some(How::Exact)
    } else if name.to_lowercase() == other.to_lowercase() {
        Some(How::Case)
    } else {
        (is_bare(name) || is_bare(other) || Identifier::is_accession(name)).then_some(How::Version)
    }
}
