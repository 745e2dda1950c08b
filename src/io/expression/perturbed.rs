//! From the labels of perturbed samples to genes.

use super::Note;
use super::raw::Raw;
use crate::expression::{Change, Expression};
use crate::io::Role;
use crate::io::error::Result;
use crate::io::table::words::{Words, is_missing};
use crate::names::Found;

const CONTROL: Words = Words(
    "none wt wildtype control ctrl nontargeting nontargetingcontrol ntc nt negctrl negativecontrol \
     scramble scrambled safeharbor untreated unperturbed",
);
/// What stands before a guide's number.
const GUIDE: [&str; 4] = ["sgrna", "guide", "sg", "g"];

/// The gene of a guide such as `TP53_2`, `TP53-g1` or `TP53_sg3`.
fn without_guide(label: &str) -> Option<&str> {
    let (gene, guide) = label.rsplit_once(['_', '-', '.'])?;
    let word = guide.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_known = word.is_empty() || GUIDE.iter().any(|known| word.eq_ignore_ascii_case(known));
    (is_known && word.len() < guide.len() && !gene.is_empty()).then_some(gene)
}

fn is_control(label: &str) -> bool {
    is_missing(label) || CONTROL.has(without_guide(label).unwrap_or(label))
}

impl Raw {
    fn labels(&self) -> impl Iterator<Item = (usize, &str, Change)> {
        self.samples.iter().filter(|field| field.role.is_perturbation()).flat_map(|field| {
            let change = if field.role == Role::Overexpressed { Change::Up } else { Change::Down };
            field.cells.iter().enumerate().map(move |(sample, cell)| (sample, &**cell, change))
        })
    }

    /// A text for each sample, which is the same for those that had the same done to them.
    pub(super) fn treatments(&self, count: usize) -> Vec<String> {
        let mut all = vec![String::new(); count];
        for (sample, label, change) in self.labels().filter(|it| !is_control(it.1)) {
            all[sample] += &format!("\0{label}{change:?}");
        }
        all
    }

    pub(super) fn add_perturbations(
        &mut self,
        mut expression: Expression,
        found: &mut Vec<Found>,
    ) -> Result<Expression> {
        let (matcher, mut all) = (expression.matcher(), Vec::new());
        for (sample, cell, change) in self.labels() {
            let is_list = matcher.find(cell).is_none();
            for name in cell.split(|c| is_list && matches!(c, ';' | ',' | '+' | '|')).map(str::trim)
            {
                let gene = matcher.find(name);
                if gene.is_some_and(|gene| expression.genes()[gene] == name) || !is_control(name) {
                    // The worm's `lin-4` is no guide against `lin`, but `lin_4` would be.
                    let is_gene = |stem: &&str| {
                        matcher.find(stem).is_some() || name[stem.len()..].contains(['_', 'g'])
                    };
                    let stem = without_guide(name).filter(|_| gene.is_none()).filter(is_gene);
                    all.push((stem.unwrap_or(name), sample, change));
                }
            }
        }
        let matched =
            matcher.try_all("perturbed genes", &Vec::from_iter(all.iter().map(|it| it.0))).1;
        found.extend((!matched.unmatched.is_empty() || !matched.is_exact()).then_some(matched));
        for change in [Change::Down, Change::Up] {
            let of_kind = all.iter().filter(|it| it.2 == change).map(|it| (it.0, it.1));
            expression = expression.with_perturbations(change, of_kind)?;
        }
        let count = all.len();
        self.notes.extend((count > 0).then_some(Note::Knockouts(count)));
        Ok(expression)
    }
}
