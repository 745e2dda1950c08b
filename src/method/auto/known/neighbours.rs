//! Regressing each gene on the genes whose regulators are known, to inherit those.

use bma_core::{Control, CrossProducts, log_odds, products};

use super::lists::Lists;
use super::profiles::Profiles;
use crate::design::InferError;
use crate::design::algebra::columns_of;

/// The most correlated genes that are a gene's candidates, and how many of them the prior expects.
const CANDIDATES: usize = 48;
const EXPECTED: f64 = 2.0;
/// What a neighbour counts for if it has none of the gene's known regulators.
const STRANGER: f64 = 0.3;

/// For each gene, the other annotated genes that rise and fall with it, each with its inclusion probability.
pub(super) fn find(
    profiles: &Profiles,
    lists: &Lists,
    control: Control<'_>,
) -> Result<Vec<Vec<(u32, f32)>>, InferError> {
    let annotated = columns_of(profiles.values.as_ref(), &lists.annotated);
    let prior = log_odds((EXPECTED / lists.annotated.len() as f64).min(0.25));
    let of_gene = |gene: usize, all: &[f64]| {
        let is_candidate = |&at: &usize| lists.annotated[at] != gene && all[at] != 0.0;
        let mut best = Vec::from_iter((0..all.len()).filter(is_candidate));
        if best.is_empty() {
            return Ok(Vec::new());
        } else if best.len() > CANDIDATES {
            best.select_nth_unstable_by(CANDIDATES, |&a, &b| {
                all[b].abs().total_cmp(&all[a].abs()).then(a.cmp(&b))
            });
            best.truncate(CANDIDATES);
            best.sort_unstable();
        }
        let columns = columns_of(annotated.as_ref(), &best);
        let gram = products(columns.as_ref(), columns.as_ref());
        let candidates =
            CrossProducts::from_fn(best.len(), |i, j| if i == j { 1.0 } else { gram[(i, j)] });
        let correlations = Vec::from_iter(best.iter().map(|&at| all[at]));
        let found = profiles.regress(
            gene,
            (&candidates, &correlations),
            &vec![prior; best.len()],
            control,
        )?;
        let alike = best.iter().zip(found.inclusion_probabilities()).filter(|it| all[*it.0] > 0.0);
        Ok(alike
            .map(|(&at, &probability)| (lists.annotated[at] as u32, probability as f32))
            .collect())
    };
    profiles.compare(&Vec::from_iter(0..profiles.values.ncols()), &annotated, of_gene)
}

/// For each known regulator, the weight of the gene's neighbours that have it, and of all of them. A
/// neighbour weighs more the more of the gene's other known regulators it has.
pub(super) fn inherit(lists: &Lists, gene: usize, neighbours: &[(u32, f32)]) -> Vec<(f64, f64)> {
    let has = |gene: usize, regulator| {
        lists.of_genes[gene].binary_search_by_key(&regulator, |it| it.other).is_ok()
    };
    let own = &lists.of_genes[gene];
    let likeness =
        |shared: usize, of: usize| STRANGER.powf((of - shared) as f64 / of.max(1) as f64);
    let (mut all, mut total, mut of_own) =
        (vec![0.0; lists.regulators.len()], 0.0, vec![(0.0, 0.0); own.len()]);
    for &(neighbour, probability) in neighbours {
        let (neighbour, probability) = (neighbour as usize, f64::from(probability));
        let shared = own.iter().filter(|it| has(neighbour, it.other)).count();
        let weight = probability * likeness(shared, own.len());
        lists.of_genes[neighbour].iter().for_each(|it| all[it.other] += weight);
        total += weight;
        for (listed, (with, total)) in own.iter().zip(&mut of_own) {
            let has_it = has(neighbour, listed.other);
            let weight = probability * likeness(shared - usize::from(has_it), own.len() - 1);
            (*with, *total) = (*with + weight * f64::from(has_it), *total + weight);
        }
    }
    let mut all = Vec::from_iter(all.into_iter().map(|with| (with, total)));
    own.iter().zip(of_own).for_each(|(listed, sums)| all[listed.other] = sums);
    all
}
