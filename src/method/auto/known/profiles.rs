//! Each gene's values over all experiments, on which genes are compared with known targets.

use bma_core::{Control, CrossProducts, LeastSquares, products};
use bma_search::{CoefficientPrior, Posterior, Problem};
use faer::Mat;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::design::algebra::{columns_of, normalize, par_columns};
use crate::design::{Columns, InferError, Layout};
use crate::method::Job;
use crate::method::auto::experiment::Experiment;
use crate::method::auto::{Effort, average, factors};

const EFFORT: Effort = Effort { steps: 60, precision: None };
/// The genes that one thread takes at a time.
const TILE: usize = 48;

/// The most rows that are kept, evenly spread: fewer among very many genes.
pub(super) fn most_rows(genes: usize) -> usize {
    ((1 << 25) / genes.max(1)).clamp(1024, 4096)
}

/// A column of length 1 per gene of the roster, or of zeros if it was not measured.
pub(in crate::method::auto) struct Profiles {
    pub(super) values: Mat<f64>,
    /// Each gene's standard deviation in the units of the transformed data, or 0.
    pub(super) spreads: Vec<f64>,
    /// The effective sample size, over all experiments.
    pub(super) samples: f64,
    ridge: f64,
    seed: u64,
}

/// Each experiment's genes, before any of their factors is shrunk.
pub(in crate::method::auto) struct Gathered<'a>(Vec<Columns<'a>>);

impl Profiles {
    pub(in crate::method::auto) fn gather<'a>(job: &Job<'_, 'a>) -> Gathered<'a> {
        let mut firsts = Vec::from_iter(job.layouts.iter().zip(&job.variables));
        firsts.dedup_by_key(|view| view.0.frame.experiment);
        let each = (most_rows(job.roster.len()) / firsts.len()).max(64);
        let thinned = |genes: &Columns<'a>| genes.thinned_copy(genes.rows().div_ceil(each));
        Gathered(firsts.into_iter().map(|view| thinned(view.1.responses())).collect())
    }

    pub(super) fn is_measured(&self, gene: usize) -> bool {
        self.spreads[gene] > 0.0
    }

    /// Calls `work` in parallel with each of some genes and its correlations with `others`.
    pub(super) fn compare<T: Send>(
        &self,
        genes: &[usize],
        others: &Mat<f64>,
        work: impl Fn(usize, &[f64]) -> Result<T, InferError> + Sync,
    ) -> Result<Vec<T>, InferError> {
        let of_tile = |tile: &[usize]| {
            let all = products(others.as_ref(), columns_of(self.values.as_ref(), tile).as_ref());
            let of_gene = |(at, &gene): (usize, &usize)| work(gene, all.col_as_slice(at));
            tile.iter().enumerate().map(of_gene).collect::<Result<Vec<_>, _>>()
        };
        let tiles: Vec<_> =
            genes.par_chunks(TILE).with_max_len(1).map(of_tile).collect::<Result<_, _>>()?;
        Ok(tiles.into_iter().flatten().collect())
    }

    /// Averages the regressions of one gene on some candidates, given its correlations with them.
    pub(super) fn regress(
        &self,
        gene: usize,
        (candidates, correlations): (&CrossProducts, &[f64]),
        priors: &[f64],
        control: Control<'_>,
    ) -> Result<Posterior, InferError> {
        let least_squares = LeastSquares::new(candidates, correlations).with_ridge(self.ridge);
        let problem = Problem::new(least_squares, self.samples, priors)?;
        let seed = xxh3_64_with_seed(&(gene as u64).to_le_bytes(), self.seed);
        average(&problem, CoefficientPrior::G(self.samples.sqrt()), (EFFORT, seed), control)
    }
}

impl Gathered<'_> {
    /// Stacks the experiments' rows, each experiment weighted by its effective sample size.
    pub(in crate::method::auto) fn joined(
        self,
        job: &Job<'_, '_>,
        experiments: &[Experiment],
    ) -> Result<Profiles, InferError> {
        let genes = job.roster.len();
        let mut values = Mat::zeros(self.0.iter().map(Columns::rows).sum(), genes);
        let (mut spreads, mut samples, mut hidden, mut first) = (vec![0.0; genes], 0.0, 0.0, 0);
        for (mut columns, experiment) in self.0.into_iter().zip(experiments) {
            let (layout, view): (&Layout<'_>, _) =
                (&job.layouts[experiment.places.start], &experiment.views[0]);
            let root = (layout.frame.rows() as f64).sqrt();
            for (&gene, length) in layout.numbers.iter().zip(&columns.lengths) {
                spreads[gene] = if spreads[gene] > 0.0 { spreads[gene] } else { length / root };
            }
            factors::level(&mut columns, job.control)?;
            // The effective sample size is set for one pair of genes; a group is more reliable.
            let worth = experiment.weight * (1.5 * view.samples).min(columns.rows() as f64);
            let own = columns.thinned(1);
            for (local, &gene) in layout.numbers.iter().enumerate() {
                let into = values.col_as_slice_mut(gene)[first..].iter_mut();
                into.zip(own.col_as_slice(local)).for_each(|(to, from)| *to = worth.sqrt() * from);
            }
            (samples, hidden) = (samples + worth, hidden + worth * view.shaped.hidden);
            first += own.nrows();
        }
        par_columns(&mut values).for_each(normalize);
        let ridge = 0.8 * hidden / samples;
        Ok(Profiles { values, spreads, samples: samples.max(4.0), ridge, seed: job.seed })
    }
}
