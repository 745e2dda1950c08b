//! A chain's estimates and their errors.
//!
//! A variable's odds of being in the model are the mean of its odds over the time that it is out.
//! So each has two sums: its *inflow*, the integral of those odds, and that time. Unlike the time
//! that it is in, neither depends much on how often it happened to be chosen over a rival.

use bma_core::Likelihood;
use bma_core::internal::{OddsSums, log_sum_exp, vectorized};
use std::mem::replace;

use super::state::State;
use crate::models::{Models, Scored};
use crate::reservoir::Reservoir;
use crate::search::Job;
use crate::sums::{Moments, Sums, rest_of};

#[derive(Debug)]
pub(super) struct Tally {
    /// Its `inclusion` is the inflow of the batches that have ended and of exact additions.
    sums: Sums,
    /// The scan's share of the sums, not yet moved to double precision, and its number of states.
    scanned: OddsSums,
    undrained: u32,
    /// Per variable, the time in which it was a member or was scored exactly, and the second part
    /// alone. That stays accurate when it is tiny.
    covered: Vec<f64>,
    out: Vec<f64>,
    batches: Option<Batches>,
    models: Reservoir,
}

/// Per variable, sums over batches of the squares and the product of its inflow and its time out.
#[derive(Debug)]
struct Batches {
    count: usize,
    /// The two, as they stood before this batch.
    before: [Vec<f64>; 2],
    products: [Vec<f64>; 3],
}

/// The arrays are arguments of their own so that the loop is known not to overlap them.
#[inline(always)]
fn add_batch(
    now: impl Iterator<Item = (f64, f64)>,
    inflows: &mut [f64],
    outs: &mut [f64],
    ff: &mut [f64],
    fo: &mut [f64],
    oo: &mut [f64],
) {
    let (before, products) = (inflows.iter_mut().zip(outs), ff.iter_mut().zip(fo).zip(oo));
    for (((inflow, out), before), ((ff, fo), oo)) in now.zip(before).zip(products) {
        let (f, o) = (inflow - replace(before.0, inflow), out - replace(before.1, out));
        (*ff, *fo, *oo) = (*ff + f * f, *fo + f * o, *oo + o * o);
    }
}

impl Tally {
    pub(super) fn new(job: &Job<'_>, stream: u64, with_errors: bool) -> Self {
        let size = job.problem.size();
        let zeros = || vec![0.0; size];
        let batches = || Batches {
            count: 0,
            before: [zeros(), zeros()],
            products: [zeros(), zeros(), zeros()],
        };
        Self {
            sums: Sums::new(size),
            scanned: OddsSums::new(size),
            undrained: 0,
            covered: zeros(),
            out: zeros(),
            batches: with_errors.then(batches),
            // Revisits are separate items, so the sample needs more room than a list of models.
            models: Reservoir::new(job.sample_size.max(1 << 13).min(4 * job.sample_size), stream),
        }
    }

    /// Counts the time in a state since it was last counted.
    pub(super) fn add(&mut self, job: &Job<'_>, likelihood: &Likelihood, state: &mut State<'_>) {
        let exposure = std::mem::take(&mut state.exposure);
        if exposure == 0.0 {
            return;
        }
        let (samples, fit, time) = (job.problem.samples, state.odds.fit(), exposure * state.unit);
        let (size, unexplained) = (fit.members().len(), fit.unexplained());
        let own = Moments::new(likelihood, samples, size, unexplained);
        self.sums.add_model(size, time);
        if job.sample_size > 0 && time > 0.0 {
            let scored = Scored::new(likelihood, size, unexplained, state.log_prior);
            self.models.offer(scored, time.ln(), fit.members());
        }
        fit.members().iter().for_each(|&member| self.covered[member] += time);
        for (position, &forced) in job.problem.forced.iter().enumerate() {
            self.sums.add_variable(forced, time, fit.member_residual(position), own);
        }
        for addition in &state.additions {
            let (variable, residual) = (addition.variable, addition.residual);
            let left = (unexplained - residual.gain()).max(0.0);
            let moments = Moments::of(own.shrinkage, samples, left);
            self.sums.add_variable(variable, exposure * addition.rate, residual, moments);
            self.covered[variable] += time;
            self.out[variable] += time;
        }
        // A shorter time cannot change a single-precision sum, and would make subnormals.
        if time > 1e-15 {
            let gain_factor = own.shrinkage.mean_square * (1.0 - 1.0 / (samples - 3.0));
            let square = job.detailed.then_some((gain_factor, own.noise));
            self.scanned.add(&state.odds, time, own.shrinkage.mean, square);
            self.undrained += 1;
            if self.undrained == 256 {
                self.drain();
            }
        }
    }

    /// Makes sure that the list of models has this one.
    pub(super) fn note_model(&mut self, job: &Job<'_>, state: &State<'_>) {
        let (members, unexplained) = (state.members(), state.odds.fit().unexplained());
        let scored = Scored::new(&job.likelihood, members.len(), unexplained, state.log_prior);
        self.models.offer(scored, f64::NEG_INFINITY, members);
    }

    fn drain(&mut self) {
        let Sums { inclusion, mean, square, .. } = &mut self.sums;
        self.scanned.drain_into([inclusion, mean, square]);
        self.undrained = 0;
    }

    pub(super) fn has_batches(&self) -> bool {
        self.batches.is_some()
    }

    pub(super) fn end_batch(&mut self) {
        let Self { sums, scanned, covered, out, batches, .. } = self;
        let Some(Batches { count, before, products }) = batches else { return };
        *count += 1;
        let ([inflows, outs], [ff, fo, oo]) = (before, products);
        let (exact, scanned, total) = (&sums.inclusion, scanned.odds(), sums.total);
        vectorized(
            #[inline(always)]
            || {
                let inflow =
                    exact.iter().zip(scanned).map(|(exact, &more)| exact + f64::from(more));
                let out = covered.iter().zip(&*out).map(|(&all, &out)| out + rest_of(total, all));
                add_batch(inflow.zip(out), inflows, outs, ff, fo, oo);
            },
        );
    }

    /// The standard errors of the pooled probabilities: from the scatter of batches or, if that is
    /// larger, of whole chains, as it is when they have not mixed. Those of odds under
    /// `least` are given as 0.
    pub(super) fn standard_errors(chains: &[&Self], least: f64) -> Vec<f64> {
        let batches = Vec::from_iter(chains.iter().filter_map(|chain| chain.batches.as_ref()));
        let unbiased = |count: usize| count as f64 / (count.max(2) - 1) as f64;
        let batch_factor = unbiased(batches.iter().map(|batches| batches.count).sum());
        let error = |variable: usize| {
            let own =
                |batches: &&Batches| (batches.before[0][variable], batches.before[1][variable]);
            let (inflow, out) =
                batches.iter().map(own).fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
            if inflow == 0.0 {
                return 0.0;
            }
            let (with, without) = (inflow / (inflow + out), out / (inflow + out));
            let of_batches = batches.iter().map(|batches| {
                let [ff, fo, oo] = batches.products.each_ref().map(|all| all[variable]);
                without * without * ff - 2.0 * with * without * fo + with * with * oo
            });
            let of_chains = batches.iter().map(own).map(|(f, o)| (without * f - with * o).powi(2));
            let variance = (batch_factor * of_batches.sum::<f64>())
                .max(unbiased(chains.len()) * of_chains.sum::<f64>());
            variance.sqrt() / (inflow + out)
        };
        let mut errors = vec![0.0; chains[0].out.len()];
        for Batches { before: [inflows, outs], .. } in &batches {
            for (variable, (inflow, out)) in inflows.iter().zip(outs).enumerate() {
                if *inflow >= least * out && errors[variable] == 0.0 {
                    errors[variable] = error(variable);
                }
            }
        }
        errors
    }

    pub(super) fn pool(job: &Job<'_>, chains: impl Iterator<Item = Self>) -> (Sums, Models) {
        let mut chains = chains.map(|mut chain| {
            chain.drain();
            chain
        });
        let mut all = chains.next().expect("there is at least one chain");
        for chain in chains {
            all.sums.merge(&chain.sums, |variable| variable);
            all.models.merge(chain.models);
            for (ours, theirs) in [(&mut all.covered, chain.covered), (&mut all.out, chain.out)] {
                ours.iter_mut().zip(theirs).for_each(|(sum, more)| *sum += more);
            }
        }
        let Self { mut sums, covered, mut out, models, .. } = all;
        let Sums { total, ref mut inclusion, ref mut mean, ref mut square, .. } = sums;
        let of_variables = inclusion.iter_mut().zip(mean).zip(square).zip(&mut out).zip(&covered);
        vectorized(
            #[inline(always)]
            || {
                for ((((inflow, mean), square), out), &covered) in of_variables {
                    let own = *out + rest_of(total, covered);
                    // The two add up to the whole time only on average.
                    let factor = total / (*inflow + own).max(1e-100);
                    (*inflow, *out) = (factor * *inflow, factor * own);
                    (*mean, *square) = (factor * *mean, factor * *square);
                }
            },
        );
        sums.exclusion = Some(out);
        (sums, Self::scaled(job, models.into_models(|variable| variable)))
    }

    /// The best models' scores are exact, and their share of the time scales those to probabilities.
    fn scaled(job: &Job<'_>, mut models: Models) -> Models {
        for entry in &mut models.entries {
            let Scored { size, unexplained, log_prior, .. } = entry.scored;
            entry.scored = Scored::new(&job.likelihood, size, unexplained, log_prior);
        }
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
        models
    }
}
