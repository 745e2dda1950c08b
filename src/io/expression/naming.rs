//! Choosing what names the genes, and leaving out features that are none.

use rustc_hash::FxHashMap;

use super::Note;
use super::raw::{Field, Raw};
use super::reader::Evidence;
use crate::expression::keep_at;
use crate::io::Role;
use crate::io::error::{Fault, Result};
use crate::io::table::words::{self, Words, is_missing};
use crate::names::{Identifier, Matcher, first_repeat};

/// The genes' names, and their other identifiers, each with its gene's index.
pub(super) type Names = (Vec<String>, Vec<(String, usize)>);

impl Raw {
    /// Leaves out antibodies, guides and the like, if some features are said to be genes.
    fn keep_genes(&mut self) {
        let says_type = |field: &&mut Field| {
            field.role == Role::FeatureType
                || !field.is_stated && Words("featuretype featuretypes").has(&field.name)
        };
        let Some(types) = self.genes.iter_mut().find(says_type) else { return };
        let genes: Vec<usize> = (0..types.cells.len())
            .filter(|&at| Words("geneexpression").has(&types.cells[at]))
            .collect();
        types.role = Role::FeatureType;
        if !genes.is_empty() && genes.len() < self.gene_count() {
            self.notes.push(Note::OtherFeatures(self.gene_count() - genes.len()));
            keep_at(&mut self.columns, &genes);
            self.viewed.iter_mut().for_each(|viewed| keep_at(&mut viewed.1, &genes));
            self.genes.iter_mut().for_each(|field| field.pick(&genes));
        }
    }

    /// The genes go by the identifier that the user chose, or else the one that their lists use, or
    /// else the file's own.
    pub(super) fn name_genes(&mut self, evidence: &Evidence<'_>) -> Result<Names> {
        self.keep_genes();
        if self.genes.iter().all(|field| field.role != Role::GeneNames) {
            let cells = (1..=self.gene_count()).map(|number| format!("G{number}")).collect();
            self.genes.insert(
                0,
                Field { cells, ..Field::new("header", "", None, Some(Role::GeneNames)) },
            );
        }
        self.add_translation(evidence);
        let counts: Vec<usize> =
            self.genes.iter().map(|field| evidence.listed_among(&field.cells)).collect();
        for (field, &count) in self.genes.iter_mut().zip(&counts) {
            let is_identifier = words::GENE.has(&field.name) || count > 0;
            if field.role == Role::Unused
                && !field.is_stated
                && !field.cells.is_empty()
                && is_identifier
            {
                field.role = Role::GeneIds;
            }
        }
        let merit = |&at: &usize| {
            let Field { role, is_stated, .. } = self.genes[at];
            (
                is_stated && role == Role::GeneNames,
                !is_stated,
                counts[at],
                role == Role::GeneNames,
                std::cmp::Reverse(at),
            )
        };
        let named: Vec<usize> = (0..counts.len())
            .filter(|&at| matches!(self.genes[at].role, Role::GeneNames | Role::GeneIds))
            .collect();
        let chosen = named.iter().copied().max_by_key(merit).unwrap_or(0);
        named.iter().for_each(|&at| {
            self.genes[at].role = if at == chosen { Role::GeneNames } else { Role::GeneIds }
        });

        let others = || self.genes.iter().filter(|field| field.role == Role::GeneIds);
        let mut names = self.genes[chosen].cells.clone();
        if let Some(ids) = others()
            .find(|ids| first_repeat(&ids.cells).is_none() && !ids.cells.contains(&String::new()))
        {
            let renamed = complete(&mut names, &ids.cells, evidence.reader.merge_duplicates);
            self.notes.extend((!renamed.is_empty()).then_some(Note::Renamed(renamed)));
        }
        check(&names, &self.genes[chosen], evidence.reader.merge_duplicates)?;
        let aliases = others().flat_map(|field| field.cells.iter().cloned().zip(0..));
        Ok((names, aliases.filter(|(alias, _)| !is_missing(alias)).collect()))
    }

    /// Adds the other side of the user's table of identifiers, which names the genes if it has symbols.
    fn add_translation(&mut self, evidence: &Evidence<'_>) {
        let pairs = &evidence.reader.gene_names;
        let translate = |field: &Field| Matcher::new(&field.cells, &[]).aliases_from(pairs);
        let Some(found) =
            self.genes.iter().filter(|_| !pairs.is_empty()).map(translate).max_by_key(Vec::len)
        else {
            return;
        };
        let mut field = Field {
            cells: vec![String::new(); self.gene_count()],
            ..Field::new("table of names", "", None, Some(Role::GeneIds))
        };
        let given: Vec<String> = found.iter().map(|pair| pair.0.clone()).collect();
        self.notes.push(Note::Translated(
            found.iter().map(|pair| pair.1).collect::<rustc_hash::FxHashSet<_>>().len(),
        ));
        found.into_iter().rev().for_each(|(name, gene)| field.cells[gene] = name);
        if !given.is_empty() && Identifier::of_most(&given) == Identifier::Symbol {
            (field.role, field.is_stated) = (Role::GeneNames, true);
        }
        self.genes.push(field);
    }
}

/// Gives a gene with no symbol its ID, and the second of one symbol both. Nearly every genome has a
/// few of those, whose new names it returns.
fn complete(names: &mut [String], ids: &[String], keep_duplicates: bool) -> Vec<String> {
    let (mut seen, mut renamed) = (FxHashMap::default(), Vec::new());
    for (name, id) in names.iter_mut().zip(ids) {
        if is_missing(name) {
            name.clone_from(id);
        } else if !keep_duplicates && *seen.entry(name.clone()).or_insert(id) != id {
            *name = format!("{name}_{id}");
            renamed.push(name.clone());
        }
    }
    renamed
}

fn check(names: &[String], field: &Field, keep_duplicates: bool) -> Result<()> {
    if let Some(gene) = names.iter().position(String::is_empty) {
        return Err(field.fault(gene, Fault::Unnamed));
    }
    let Some((first, second)) = first_repeat(names).filter(|_| !keep_duplicates) else {
        return Ok(());
    };
    let describe = |gene: usize| {
        field.places.get(gene).map_or(format!("position {}", gene + 1), ToString::to_string)
    };
    Err(Fault::DuplicateGene {
        name: names[first].clone(),
        first: describe(first),
        second: describe(second),
    }
    .into())
}
