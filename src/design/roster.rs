//! The genes of all experiments, under one numbering.

use rustc_hash::FxHashMap;

use super::Frame;
use crate::expression::DataError;
use crate::names::{Found, Matcher};
use crate::priors::{Entry, KnownEdges, Placed};

/// Genes that vary in some experiment, were perturbed in one or are known regulators are numbered in the
/// order of their names. A gene that experiments spell differently goes by the first spelling.
#[derive(Debug)]
pub(crate) struct Roster {
    /// Every gene's name, constant genes included, and other identifiers. A *place* is an index
    /// here.
    pub(crate) all: Vec<String>,
    aliases: Vec<(String, usize)>,
    /// The number of the gene at each place, if it has one, and the place of each number.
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
        let (numbers, regulators) = (Vec::new(), Vec::new());
        let mut roster = Self { all, aliases, numbers, places, of_experiments, regulators };
        roster.renumber();
        roster
    }

    fn renumber(&mut self) {
        let Self { all, places, numbers, .. } = self;
        places.sort_unstable_by_key(|&place| (&all[place], place));
        places.dedup();
        *numbers = vec![None; all.len()];
        places.iter().enumerate().for_each(|(number, &place)| numbers[place] = Some(number));
        self.regulators = (0..places.len()).collect();
    }

    /// Numbers the regulators of known edges too, measured or not. Gives the edges that are of use, by
    /// target and then by regulator, and how their genes were found.
    pub(crate) fn admit(&mut self, known: &KnownEdges) -> Result<(Vec<Entry>, Found), DataError> {
        let mut is_measured = vec![false; self.all.len()];
        self.of_experiments.iter().flatten().for_each(|&place| is_measured[place] = true);
        let varies = |place: usize| is_measured[place] && self.numbers[place].is_some();
        let Placed { mut edges, regulators, found } =
            known.place("genes of the known edges", &self.matcher(), varies)?;
        for own in edges.chunk_by_mut(|a, b| a.regulator == b.regulator) {
            let listed = own[0].regulator as usize;
            let place = regulators[listed].unwrap_or_else(|| {
                self.all.push(known.genes()[listed].clone());
                self.all.len() - 1
            });
            self.places.push(place);
            own.iter_mut().for_each(|edge| edge.regulator = place as u32);
        }
        self.renumber();
        let number = |place: u32| self.numbers[place as usize].unwrap_or_default() as u32;
        for edge in &mut edges {
            (edge.regulator, edge.target) = (number(edge.regulator), number(edge.target));
        }
        edges.sort_by_key(|edge| (edge.target, edge.regulator));
        edges.dedup_by_key(|edge| (edge.target, edge.regulator));
        Ok((edges, found))
    }

    /// The number of numbered genes.
    pub(crate) fn len(&self) -> usize {
        self.places.len()
    }

    pub(crate) fn name(&self, gene: usize) -> &str {
        &self.all[self.places[gene]]
    }

    /// A matcher from names to places in [`Self::all`].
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
