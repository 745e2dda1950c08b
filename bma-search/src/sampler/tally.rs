//! A chain's estimates and their errors.

use bma_core::internal::{OddsSums, log_sum_exp};

use super::state::State;
use crate::models::Models;
use crate::reservoir::Reservoir;
use crate::search::Job;
use crate::sums::{Moments, Sums};

#[derive(Debug)]
pub(super) struct Tally {
    sums: Sums,
    /// The scan's share of the sums, not yet moved to double precision, and its number of states.
    scanned: OddsSums,
    undrained: u32,
    /// Per variable, over the states in which it was scored exactly: their weight, its weighted
    /// probability of being in, and of being out. The last stays accurate when it is tiny.
    exact: Vec<[f64; 3]>,
    batches: Option<Batches>,
    models: Reservoir,
}

/// Sums over batches of the squares and products of their weight W and their weighted inclusion Q.
#[derive(Debug)]
struct Batches {
    count: usize,
    total_before: f64,
    weight_squares: f64,
    /// Per variable: the inclusion before this batch, ΣQ² and ΣQW.
    variables: Vec<[f64; 3]>,
}

impl Tally {
    pub(super) fn new(job: &Job<'_>, stream: u64, with_errors: bool) -> Self {
        let size = job.problem.size();
        let batches = || Batches {
            count: 0,
            total_before: 0.0,
            weight_squares: 0.0,
            variables: vec![[0.0; 3]; size],
        };
        Self {
            sums: Sums::new(size),
            scanned: OddsSums::new(size),
            undrained: 0,
            exact: vec![[0.0; 3]; size],
            batches: with_errors.then(batches),
            // Revisits are separate items, so the sample needs more room than a list of models.
            models: Reservoir::new(job.sample_size.max(1 << 13).min(4 * job.sample_size), stream),
        }
    }

    /// Counts the visits to a state since it was last counted.
    pub(super) fn add(&mut self, job: &Job<'_>, state: &mut State<'_>) {
        let weight = f64::from(std::mem::take(&mut state.visits)) * state.weight;
        if weight == 0.0 {
            return;
        }
        let (samples, scored) = (job.problem.samples, state.scored);
        let moments = |size, unexplained| Moments::new(&job.likelihood, samples, size, unexplained);
        let own = moments(scored.size, scored.unexplained);
        self.sums.add_model(scored.size, weight);
        if job.sample_size > 0 || scored.score > self.models.best_floor() {
            self.models.offer(scored, weight.ln(), state.odds.fit().members());
        }
        for (position, flip) in state.flips.iter().enumerate() {
            let (with, without) = flip.probabilities();
            let moments = if position < scored.size {
                own
            } else {
                moments(scored.size + 1, (scored.unexplained - flip.residual.gain()).max(0.0))
            };
            self.sums.add_variable(flip.variable, weight * with, flip.residual, moments);
            let exact = &mut self.exact[flip.variable];
            *exact = [exact[0] + weight, exact[1] + weight * with, exact[2] + weight * without];
        }
        // A state this light cannot change a single-precision sum, and would make subnormals.
        if weight > 1e-12 {
            let gain_factor = own.shrinkage.mean_square * (1.0 - 1.0 / (samples - 3.0));
            self.scanned.add(&state.odds, weight, job.detailed.then_some((gain_factor, own.noise)));
            self.undrained += 1;
            if self.undrained == 256 {
                self.drain(job);
            }
        }
    }

    fn drain(&mut self, job: &Job<'_>) {
        // The scan gives odds only under a power law, where all models shrink alike.
        let shrinkage = job.likelihood.shrinkage(0, 1.0).mean;
        let Sums { inclusion, mean, square, .. } = &mut self.sums;
        let sums = inclusion.iter_mut().zip(mean).zip(square);
        for (((inclusion, mean), square), scanned) in sums.zip(self.scanned.drain()) {
            *inclusion += scanned[0];
            *mean += shrinkage * scanned[1];
            *square += scanned[2];
        }
        self.undrained = 0;
    }

    pub(super) fn end_batch(&mut self, job: &Job<'_>) {
        self.drain(job);
        let Some(batches) = &mut self.batches else { return };
        let weight = self.sums.total - batches.total_before;
        batches.count += 1;
        batches.total_before = self.sums.total;
        batches.weight_squares += weight * weight;
        for ([before, squares, products], &now) in
            batches.variables.iter_mut().zip(&self.sums.inclusion)
        {
            let inclusion = now - std::mem::replace(before, now);
            *squares += inclusion * inclusion;
            *products += inclusion * weight;
        }
    }

    /// The standard errors of the pooled ratios ΣQ/ΣW: from the scatter of batches or, if that is
    /// larger, of whole chains, as it is when they have not mixed.
    pub(super) fn standard_errors(chains: &[&Self]) -> Vec<f64> {
        let total: f64 = chains.iter().map(|chain| chain.sums.total).sum();
        let batches = || chains.iter().filter_map(|chain| chain.batches.as_ref());
        let unbiased = |count: usize| count as f64 / (count.max(2) - 1) as f64;
        let batch_factor = unbiased(batches().map(|batches| batches.count).sum());
        let error = |variable: usize| {
            let inclusion = |chain: &&Self| chain.sums.inclusion[variable];
            let ratio = chains.iter().map(inclusion).sum::<f64>() / total;
            let of_batches = batches().map(|batches| {
                let [_, squares, products] = batches.variables[variable];
                squares - 2.0 * ratio * products + ratio * ratio * batches.weight_squares
            });
            let of_chains = chains.iter().map(|c| (inclusion(c) - ratio * c.sums.total).powi(2));
            let variance = (batch_factor * of_batches.sum::<f64>())
                .max(unbiased(chains.len()) * of_chains.sum::<f64>());
            variance.sqrt() / total
        };
        (0..chains[0].exact.len()).map(error).collect()
    }

    pub(super) fn pool(mut chains: impl Iterator<Item = Self>) -> (Sums, Models) {
        let mut all = chains.next().expect("there is at least one chain");
        for chain in chains {
            all.sums.merge(&chain.sums, |variable| variable);
            all.models.merge(chain.models);
            let pairs = all.exact.as_flattened_mut().iter_mut().zip(chain.exact.as_flattened());
            pairs.for_each(|(sum, more)| *sum += more);
        }
        let Self { mut sums, exact, models, .. } = all;
        let exclusion = exact.iter().zip(&sums.inclusion).map(|([weight, with, without], all)| {
            let scanned = (sums.total - weight) - (all - with);
            without + if scanned > 1e-11 * sums.total { scanned } else { 0.0 }
        });
        sums.exclusion = Some(exclusion.collect());

        // The best models' scores are exact, and their share of the weight scales those to
        // probabilities.
        let mut models = models.into_models(|variable| variable);
        let mut best: Vec<_> = models.entries.iter().map(|e| (e.scored.score, e.weight)).collect();
        best.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (mut scores, mut share) = (Vec::new(), 0.0);
        for (score, weight) in best {
            if share < 0.5 {
                scores.push(score);
                share += weight;
            }
        }
        models.log_total = log_sum_exp(&scores) - if share > 0.0 { share.ln() } else { 0.0 };
        (sums, models)
    }
}
