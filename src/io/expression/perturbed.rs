//! From the labels of perturbed samples to genes.

use super::Note;
use super::raw::Raw;
use crate::expression::{Change, Expression};
use crate::io::Role;
use crate::io::error::Result;
use crate::io::table::words::{Words, is_missing};
use crate::names::{Found, Matcher};

const CONTROL: Words = Words(
    "none wt wildtype control ctrl nontargeting nontargetingcontrol ntc nt negctrl negativecontrol \
     scramble scrambled safeharbor untreated unperturbed mock dmso vehicle emptyvector gfp egfp lacz luciferase",
);
const METHOD: Words = Words("ko kd oe del knockout knockdown sirna shrna crispri crispra");
/// What stands before a guide's number.
const GUIDE: [&str; 4] = ["sgrna", "guide", "sg", "g"];

/// The gene of a guide such as `TP53_2`, `TP53-g1` or `TP53_sg3`.
fn without_guide(label: &str) -> Option<&str> {
    let (gene, guide) = label.rsplit_once(['_', '-', '.'])?;
    let word = guide.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_known = word.is_empty() || GUIDE.iter().any(|known| word.eq_ignore_ascii_case(known));
    (is_known && word.len() < guide.len() && !gene.is_empty()).then_some(gene)
}

/// A label without a word for what was done, as in `TP53_KO` or `siTP53`.
fn without_method(label: &str) -> &str {
    let suffixed = label.rsplit_once(['_', '-', ' ']).filter(|it| METHOD.has(it.1)).map(|it| it.0);
    let prefixed = || ["si", "sh", "sg", "Δ"].into_iter().find_map(|it| label.strip_prefix(it));
    suffixed.or_else(prefixed).unwrap_or(label)
}

/// The genes that one label names. What is no gene of the data stays whole, but for a guide's number.
fn genes_of<'l>(label: &'l str, matcher: &Matcher<'_>) -> Vec<&'l str> {
    let guided = without_guide(label).unwrap_or(label);
    let readings =
        [vec![label], vec![guided], vec![without_method(guided)], label.split('_').collect()];
    let is_known = |genes: &Vec<&str>| genes.iter().all(|gene| matcher.find(gene).is_some());
    // The worm's `lin-4` is no guide against `lin`, but `lin_4` would be.
    let unknown = if label[guided.len()..].contains(['_', 'g']) { guided } else { label };
    readings.into_iter().find(is_known).unwrap_or_else(|| vec![unknown])
}

fn is_control(label: &str) -> bool {
    let stem = without_guide(label).unwrap_or(label);
    is_missing(label) || CONTROL.has(stem) || CONTROL.has(without_method(stem))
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
                    all.extend(genes_of(name, &matcher).into_iter().map(|it| (it, sample, change)));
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
        let count = expression.perturbations().len();
        self.notes.extend((count > 0).then_some(Note::Knockouts(count)));
        Ok(expression)
    }
}
