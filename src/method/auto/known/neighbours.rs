//! Regressing each gene on the genes with known regulators, which may be its regulators too.

use bma_core::{Control, CrossProducts, log_odds, products};

use super::lists::Lists;
use super::profiles::Profiles;
use crate::design::InferError;
use crate::design::algebra::columns_of;

/// The most correlated genes that are a gene's candidates, and how many of them the prior expects.
const CANDIDATES: usize = 48;
const EXPECTED: f64 = 2.0;

/// Each gene's neighbours: the other annotated genes that rise and fall with it, each with its
/// inclusion probability.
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

/// The summed weight of a gene's neighbours: per known regulator of theirs, and in all.
pub(super) fn inherit(lists: &Lists, neighbours: &[(u32, f32)]) -> (Vec<f64>, f64) {
    let (mut each, mut total) = (vec![0.0; lists.regulators.len()], 0.0);
    for &(gene, weight) in neighbours {
        lists.of_genes[gene as usize].iter().for_each(|it| each[it.other] += f64::from(weight));
        total += f64::from(weight);
    }
    (each, total)
}
