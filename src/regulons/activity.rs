//! Each regulator's activity in each sample, from its targets.

use bma_core::internal::{deserialize_checked, require_within};
use bma_core::{Control, MAX_MAGNITUDE};
use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, MatRef, Side};
use serde::Serialize;

use super::sums::{Sums, check_cancelled};
use crate::design::algebra::product;
use crate::expression::{DataError, ExpressionView, Values};
use crate::names::Matcher;
use crate::priors::{Entry, KnownEdges, Sign};

/// The ridge penalty on the regulons' correlations, so that overlapping regulons share the credit.
const RIDGE: f64 = 0.5;
const MOST_REGULATORS: usize = 20_000;
const MOST_SCORES: usize = 1 << 31;

/// The settings for scoring [`Activities`].
///
/// | setting | default | meaning |
/// |---|---|---|
/// | [`min_targets`](Self::min_targets) | 3 | a regulator with fewer targets in the data gets no score |
/// | [`values`](Self::values) | found from the data | counts are scaled to one library size, and all but log values are logged |
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Activity {
    min_targets: usize,
    values: Option<Values>,
}

deserialize_checked!(Activity { min_targets: usize, values: Option<Values> }, |it: &Activity| {
    require_within("the least number of targets", it.min_targets as f64, 1.0.., "at least 1")
});

impl Default for Activity {
    fn default() -> Self {
        Self { min_targets: 3, values: None }
    }
}

/// A standardised score for each regulator in each sample: positive where the targets that it activates are
/// higher, and those that it represses lower, than in the average sample.
///
/// Each sample's genes are regressed on all regulators' signed weights at once, beside the genes' means, and
/// the score is a coefficient over its standard error, which allows for how much the targets vary. If a regulator's targets were genes like any
/// other, its scores would be about standard normal. An edge of unknown sign counts as activating. A single
/// sample is taken as it is, as for log fold changes.
#[derive(Clone, Debug, PartialEq)]
pub struct Activities {
    pub(super) regulators: Vec<String>,
    pub(super) samples: Vec<String>,
    pub(super) scores: Mat<f64>,
}

fn refuse_above(what: &'static str, count: usize, limit: usize) -> Result<(), DataError> {
    let (count, limit) = (count as u64, limit as u64);
    if count > limit { Err(DataError::TooLarge { what, count, limit }) } else { Ok(()) }
}

/// The genes that vary, or all of a single sample, in the order of their names.
fn genes_to_use(expression: &ExpressionView<'_>) -> Result<Vec<usize>, DataError> {
    let samples = expression.sample_count();
    let (ranges, mut genes) =
        (expression.map_genes(|it| it.range(samples)), expression.genes_by_name());
    for &gene in &genes {
        if let Some(value) = ranges[gene].into_iter().find(|value| value.abs() > MAX_MAGNITUDE) {
            return Err(DataError::Huge { gene: expression.genes()[gene].clone(), value });
        }
    }
    genes.retain(|&gene| samples == 1 || ranges[gene][0] < ranges[gene][1]);
    Ok(genes)
}

/// Each regulator's targets, as places among the genes that are used, ascending, with signed weights.
type Targets = Vec<Vec<(usize, f64)>>;

impl Activity {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets how many targets a regulator needs. One with a weight under 1, such as a probability, counts as
    /// that part of a target.
    #[must_use]
    pub fn min_targets(self, min_targets: usize) -> Self {
        Self { min_targets, ..self }
    }

    /// Says what the values are.
    #[must_use]
    pub fn values(self, values: Values) -> Self {
        Self { values: Some(values), ..self }
    }

    /// Scores the regulators of a network, which may be known or [inferred](crate::Network), at most 20,000.
    /// They need not be measured.
    pub fn run(
        &self,
        expression: &ExpressionView<'_>,
        network: &KnownEdges,
    ) -> Result<Activities, DataError> {
        self.run_with(expression, network, Control::new())
    }

    /// As [`Self::run`], with progress and cancellation.
    pub fn run_with(
        &self,
        expression: &ExpressionView<'_>,
        network: &KnownEdges,
        control: Control<'_>,
    ) -> Result<Activities, DataError> {
        expression.check()?;
        let genes = genes_to_use(expression)?;
        let (regulators, targets) = self.regulons(expression, &genes, network)?;
        refuse_above("regulators", targets.len(), MOST_REGULATORS)?;
        refuse_above(
            "scores",
            targets.len().saturating_mul(expression.sample_count()),
            MOST_SCORES,
        )?;
        let values = self.values.unwrap_or_else(|| expression.kind_of_values());
        let scores =
            regress(Sums::new(expression, values, &genes, &targets, control)?, &targets, control)?;
        Ok(Activities { regulators, samples: expression.sample_labels(), scores })
    }

    fn regulons(
        &self,
        expression: &ExpressionView<'_>,
        genes: &[usize],
        network: &KnownEdges,
    ) -> Result<(Vec<String>, Targets), DataError> {
        let mut places = vec![None; expression.genes().len()];
        genes.iter().enumerate().for_each(|(place, &gene)| places[gene] = Some(place));
        let matcher = expression.matcher();
        let edges =
            network.place("genes of the network", &matcher, |gene| places[gene].is_some())?.edges;
        let whole = edges.iter().map(|edge| edge.weight).fold(0.0, f64::max).min(1.0);
        let is_large = |own: &&[Entry]| {
            let count: f64 = own.iter().map(|edge| (edge.weight / whole).min(1.0)).sum();
            count.round() >= self.min_targets as f64
        };
        let regulon = |own: &[Entry]| {
            let most = own.iter().map(|edge| edge.weight).fold(0.0, f64::max);
            let target = |edge: &Entry| {
                let sign = if edge.sign == Sign::Represses { -1.0 } else { 1.0 };
                Some((places[edge.target as usize]?, sign * edge.weight / most))
            };
            let mut targets = Vec::from_iter(own.iter().filter_map(target));
            targets.sort_unstable_by_key(|target| target.0);
            (network.genes()[own[0].regulator as usize].clone(), targets)
        };
        let all = edges.chunk_by(|a, b| a.regulator == b.regulator).filter(is_large);
        let (regulators, targets): (Vec<_>, _) = all.map(regulon).unzip();
        match regulators.is_empty() {
            true => Err(DataError::FewTargets { least: self.min_targets }),
            false => Ok((regulators, targets)),
        }
    }
}

/// The variance of some targets over that of all genes, shrunk towards 1 if samples are few.
fn noisiness(targets: &[(usize, f64)], (variances, usual): (&[f64], f64), samples: usize) -> f64 {
    let total = |of: &dyn Fn(usize) -> f64| -> f64 {
        targets.iter().map(|&(gene, weight)| weight * weight * of(gene)).sum()
    };
    let ratio = if usual > 0.0 { total(&|gene| variances[gene]) / total(&|_| usual) } else { 1.0 };
    (ratio * samples as f64 + 4.0) / (samples as f64 + 4.0)
}

/// The scores, by ridge regression of each sample on the regulons, once a constant and the genes' means
/// are projected out of both.
fn regress(
    Sums { weighted: mut scores, plain, means, variances }: Sums,
    regulons: &Targets,
    control: Control<'_>,
) -> Result<Mat<f64>, DataError> {
    let (genes, count) = (means.len() as f64, regulons.len());
    let centre = means.iter().sum::<f64>() / genes;
    let spread = means.iter().map(|mean| (mean - centre).powi(2)).sum::<f64>().sqrt();
    let counts = plain.len() > 1 && spread > 1e-9 * plain[0][1].sqrt();
    // A vector's components along the constant and the centred means, from its sum and its product
    // with the means.
    let parts = |sum: f64, along: f64| {
        [sum / genes.sqrt(), if counts { (along - centre * sum) / spread } else { 0.0 }]
    };
    let dot = |a: [f64; 2], b: [f64; 2]| a[0] * b[0] + a[1] * b[1];

    let (mut of_genes, mut shared) = (vec![Vec::new(); means.len()], Vec::new());
    for (regulator, targets) in regulons.iter().enumerate() {
        targets.iter().for_each(|&(gene, weight)| of_genes[gene].push((regulator, weight)));
        let along = targets.iter().map(|&(gene, weight)| weight * means[gene]).sum();
        shared.push(parts(targets.iter().map(|target| target.1).sum(), along));
    }
    let mut gram = Mat::from_fn(count, count, |a, b| -dot(shared[a], shared[b]));
    for own in &of_genes {
        own.iter().for_each(|a| own.iter().for_each(|b| gram[(b.0, a.0)] += a.1 * b.1));
    }
    let reciprocal_root =
        |square: f64, least: f64| if square > least { square.sqrt().recip() } else { 0.0 };
    let units = Vec::from_iter((0..count).map(|at| reciprocal_root(gram[(at, at)], 1e-9)));
    let ridged =
        |a: usize, b: usize| units[a] * gram[(a, b)] * units[b] + if a == b { RIDGE } else { 0.0 };
    gram = Mat::from_fn(count, count, ridged);
    let mut solver =
        gram.llt(Side::Lower).expect("a ridge makes cross-products positive definite").inverse();
    let usual = variances.iter().sum::<f64>() / genes;
    for at in 0..count {
        let variance = solver[(at, at)] - RIDGE * solver.col(at).squared_norm_l2();
        let scale = reciprocal_root(
            variance * noisiness(&regulons[at], (&variances, usual), plain.len()),
            1e-12,
        );
        solver
            .col_as_slice_mut(at)
            .iter_mut()
            .zip(&units)
            .for_each(|(it, unit)| *it *= scale * unit);
    }

    let freedom = (genes - 1.0 - f64::from(counts)).max(1.0);
    let of_sample = |&[sum, squares, along]: &[f64; 3]| {
        let own = parts(sum, along);
        (own, freedom.sqrt() * reciprocal_root(squares - dot(own, own), 1e-12 * squares))
    };
    for (first, samples) in (0..).step_by(2048).zip(plain.chunks(2048)) {
        check_cancelled(control)?;
        let samples = Vec::from_iter(samples.iter().map(of_sample));
        let block = Mat::from_fn(samples.len(), count, |row, at| {
            (scores[(first + row, at)] - dot(samples[row].0, shared[at])) * samples[row].1
        });
        scores
            .subrows_mut(first, samples.len())
            .copy_from(product(block.as_ref(), solver.as_ref()));
    }
    Ok(scores)
}

impl Activities {
    /// Scores the regulators of a network with the default [settings](Activity).
    pub fn new(expression: &ExpressionView<'_>, network: &KnownEdges) -> Result<Self, DataError> {
        Activity::new().run(expression, network)
    }

    /// The regulators that have enough targets, in the order of their names.
    pub fn regulators(&self) -> &[String] {
        &self.regulators
    }

    /// The samples' names, or else their numbers from 1.
    pub fn samples(&self) -> &[String] {
        &self.samples
    }

    /// A row per sample and a column per regulator.
    pub fn scores(&self) -> MatRef<'_, f64> {
        self.scores.as_ref()
    }

    /// One regulator's score in each sample.
    pub fn of(&self, regulator: &str) -> Option<&[f64]> {
        Some(self.scores.col_as_slice(Matcher::new(&self.regulators, &[]).find(regulator)?))
    }
}
