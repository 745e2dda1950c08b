//! The genes of all experiments, under one numbering.

use rustc_hash::FxHashMap;

use super::Frame;
use crate::expression::DataError;
use crate::names::{Found, Matcher};

/// Genes that vary in some experiment, or were perturbed in one, are numbered in the order of their
/// names. A gene that experiments spell differently goes by the first spelling.
#[derive(Debug)]
pub(crate) struct Roster {
    /// Every gene, those that are constant too, with their other identifiers.
    pub(crate) all: Vec<String>,
    aliases: Vec<(String, usize)>,
    /// The number of each of those, and the place among them of each number.
    numbers: Vec<Option<usize>>,
    places: Vec<usize>,
    /// Per experiment, the place of each of its genes.
    of_experiments: Vec<Vec<usize>>,
    /// The candidate regulators, ascending.
    pub(crate) regulators: Vec<usize>,
}

impl Roster {
    /// Takes one frame of each experiment. All genes are regulators.
    pub(crate) fn new(frames: &[&Frame<'_>], with_unmeasured: bool) -> Self {
        let (mut all, mut aliases) = (Vec::<String>::new(), Vec::new());
        let mut add = |names: &[String], more: &[(String, usize)]| {
            let mut found = Matcher::new(&all, &aliases).try_all("", names).0;
            let known = Matcher::new(&all, &[]);
            for (alias, gene) in more.iter().filter(|_| !all.is_empty()) {
                found[*gene] = found[*gene].or_else(|| known.find(alias));
            }
            let mut taken = FxHashMap::default();
            let place = |(at, (name, found)): (usize, (&String, Option<usize>))| {
                found.filter(|&place| *taken.entry(place).or_insert(at) == at).unwrap_or_else(
                    || {
                        all.push(name.clone());
                        all.len() - 1
                    },
                )
            };
            let places = Vec::from_iter(names.iter().zip(found).enumerate().map(place));
            aliases.extend(more.iter().map(|(alias, gene)| (alias.clone(), places[*gene])));
            let renamed = names.iter().zip(&places).filter(|&(name, &place)| *name != all[place]);
            aliases.extend(renamed.map(|(name, &place)| (name.clone(), place)));
            places
        };
        let of_frame =
            |frame: &&Frame<'_>| add(frame.expression.genes(), frame.expression.aliases());
        let of_experiments = Vec::from_iter(frames.iter().map(of_frame));
        let mut places = Vec::new();
        for (frame, own) in frames.iter().zip(&of_experiments) {
            places.extend(frame.genes.iter().map(|&gene| own[gene]));
            let perturbed = frame.expression.perturbations().iter().filter(|_| with_unmeasured);
            let mut perturbed = Vec::from_iter(perturbed.map(|it| it.gene.clone()));
            perturbed.dedup();
            places.extend(add(&perturbed, &[]));
        }
        places.sort_unstable_by_key(|&place| (&all[place], place));
        places.dedup();
        let mut numbers = vec![None; all.len()];
        places.iter().enumerate().for_each(|(number, &place)| numbers[place] = Some(number));
        let regulators = (0..places.len()).collect();
        Self { all, aliases, numbers, places, of_experiments, regulators }
    }

    /// The number of numbered genes.
    pub(crate) fn len(&self) -> usize {
        self.places.len()
    }

    pub(crate) fn name(&self, gene: usize) -> &str {
        &self.all[self.places[gene]]
    }

    /// It finds places in [`Self::all`].
    pub(crate) fn matcher(&self) -> Matcher<'_> {
        Matcher::new(&self.all, &self.aliases)
    }

    pub(crate) fn number_of(&self, place: usize) -> Option<usize> {
        self.numbers[place]
    }

    /// The number of each of a frame's genes.
    pub(super) fn numbers_in(&self, frame: &Frame<'_>) -> Vec<usize> {
        let places = &self.of_experiments[frame.experiment];
        frame.genes.iter().filter_map(|&gene| self.numbers[places[gene]]).collect()
    }

    /// A gene's place among the regulators.
    pub(crate) fn regulator(&self, gene: usize) -> Option<usize> {
        self.regulators.binary_search(&gene).ok()
    }

    /// The listed genes among the numbered, ascending, and how they were found.
    pub(crate) fn select(
        &self,
        what: &str,
        names: Option<&Vec<String>>,
    ) -> Result<(Vec<usize>, Found), DataError> {
        let Some(names) = names else { return Ok(((0..self.len()).collect(), Found::default())) };
        let (places, found) = self.matcher().all(what, names)?;
        let mut genes = Vec::from_iter(places.into_iter().filter_map(|place| self.numbers[place?]));
        genes.sort_unstable();
        Ok((genes, found))
    }
}
