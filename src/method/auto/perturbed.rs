//! What the effects of a regulator's perturbation say about its edges.

use bma_core::{Control, log_odds, probability};
use faer::Mat;
use rayon::prelude::*;

use super::shape::{HALF_GENES, rise};
use super::shifts::{Shifts, Trial};
use crate::design::algebra::par_columns;
use crate::design::{InferError, Layout, Roster, Variables};
use crate::expression::quantile;

/// The chance that perturbing a regulator visibly moves its target, and that the edge activates.
const SHOWS: f64 = 0.8;
const ACTIVATES: f64 = 0.75;
/// The chance that A's perturbation moves C, given that A moves B and B moves C.
const PASSED_ON: f64 = 0.5;
/// The most intermediate genes that are tried as the path of an indirect effect on one target.
const MEDIATORS: usize = 32;

/// One regulator's perturbation, as evidence.
#[derive(Debug)]
pub(super) struct Evidence {
    pub(super) trial: Trial,
    /// The chance that it worked.
    pub(super) worked: f64,
    /// The expected number of genes that it moved: in all, and not through another perturbed gene.
    pub(super) effects: f64,
    pub(super) direct: f64,
}

/// The perturbations of one experiment.
#[derive(Debug)]
pub(super) struct Perturbed {
    /// In the order of their genes.
    pub(super) trials: Vec<Evidence>,
    /// Per gene of the frame and trial: the log of the likelihood ratio of an edge, and the effect
    /// if there is clearly one.
    pairs: Vec<Vec<[f32; 2]>>,
    /// How clearly the effects stand out from the noise, from 0 to 1.
    pub(super) clarity: f64,
}

/// The temporary memory for weighing the perturbations.
pub(super) fn bytes(layout: &Layout<'_>) -> usize {
    let all = layout.frame.expression.perturbations();
    let trials = all.chunk_by(|a, b| a.gene == b.gene).count();
    let groups = if trials > 0 { layout.frame.rows() * trials / all.len() } else { 0 };
    8 * (groups + 2 * trials) * layout.frame.genes.len() + 8 * trials * layout.terms.len()
}

/// The Bayes factor for an effect, as a function of a score. With no effect the score is Student's
/// t; with one it is `width` times as wide, with heavy tails.
fn bayes_factor(freedom: f64, width: f64) -> impl Fn(f64) -> f64 {
    let scale = |df: f64| libm::lgamma(0.5 * df + 0.5) - libm::lgamma(0.5 * df) - 0.5 * df.ln();
    let ratio = (scale(3.0) - scale(freedom)).exp() / width;
    move |score| {
        let square = (score * score).min(1e4);
        let null = (1.0 + square / freedom).powf(0.5 * freedom + 0.5);
        (ratio * null / (1.0 + square / (3.0 * width * width)).powi(2)).min(1e15)
    }
}

fn posterior(rate: f64, factor: f64) -> f64 {
    rate * factor / (rate * factor + 1.0 - rate)
}

/// The share of the genes that each trial moves, by expectation-maximisation.
fn rates(factors: &Mat<f64>) -> Vec<f64> {
    let (trials, genes) = (factors.nrows(), factors.ncols() as f64);
    let mut rates = vec![0.05; trials];
    for _ in 0..10 {
        let mut sums = vec![0.0; trials];
        for gene in 0..factors.ncols() {
            let all = sums.iter_mut().zip(&rates).zip(factors.col_as_slice(gene));
            all.for_each(|((sum, &rate), &factor)| *sum += posterior(rate, factor));
        }
        let smoothing = 0.2 * sums.iter().sum::<f64>() / trials as f64 + 0.01;
        rates = sums.iter().map(|sum| ((sum + smoothing) / genes).min(0.7)).collect();
    }
    rates
}

/// The chance that each trial worked, from its log-likelihood ratio. The share of trials that work
/// is learned, but capped at a half, so that a failed trial does not count against its edges.
fn chances_to_work(evidence: &[f64]) -> Vec<f64> {
    let chances = |share: f64| evidence.iter().map(move |it| probability(log_odds(share) + it));
    let learn = |share: f64, _| {
        ((chances(share).sum::<f64>() + 0.3) / (evidence.len() + 1) as f64).min(0.5)
    };
    chances((0..30).fold(0.5, learn))
        .map(|chance| if chance < 0.2 { 0.0 } else { chance })
        .collect()
}

impl Perturbed {
    /// `None` if no regulator was perturbed. `hidden` is how far unmeasured causes move the genes.
    pub(super) fn new(
        (layout, variables): (&Layout<'_>, &Variables<'_>),
        roster: &Roster,
        hidden: f64,
        control: Control<'_>,
    ) -> Result<Option<Self>, InferError> {
        let frame = &layout.frame;
        let is_labelled = !frame.expression.perturbations().is_empty();
        if !is_labelled || frame.genes.is_empty() || frame.series.is_some() {
            return Ok(None);
        }
        let mut trials = Trial::all(layout, roster);
        if trials.is_empty() {
            return Ok(None);
        }
        let Shifts { mut scores, errors, freedom } =
            Shifts::new(&mut trials, layout, variables, control)?;
        let known = Vec::from_iter((0..errors.len()).filter(|&gene| errors[gene] > 0.0));
        if known.is_empty() {
            return Ok(None);
        }
        // A trial that shifts all genes is probably just noisy, above all where causes are hidden.
        let many = rise(known.len() as f64, HALF_GENES);
        let width = |trial: usize| {
            let all = Vec::from_iter(known.iter().map(|&gene| scores[(trial, gene)].abs()));
            let width = (1.48 * quantile(&all, 0.5)).max(1.0);
            width.powf(hidden).max((width / 1.5).powf(many))
        };
        let widths: Vec<f64> = (0..trials.len()).into_par_iter().map(width).collect();
        let (mut factors, factor) =
            (Mat::zeros(trials.len(), errors.len()), bayes_factor(freedom, 3.5 - 1.6 * hidden));
        let columns = par_columns(&mut scores).zip(par_columns(&mut factors)).zip(&errors);
        columns.filter(|it| *it.1 > 0.0).for_each(|((scores, factors), _)| {
            for ((score, out), width) in scores.iter_mut().zip(factors).zip(&widths) {
                *score /= width;
                *out = factor(*score);
            }
        });
        let rates = rates(&factors);
        let chance = |trial: usize, gene: usize| posterior(rates[trial], factors[(trial, gene)]);

        // A perturbation is believed as far as its own gene moved, or other genes did.
        let evidence = |(at, trial): (usize, &Trial)| {
            let rate = 0.01f64.max(1.0 / known.len() as f64).min(0.5);
            let each = known.iter().map(|&gene| (rate * factors[(at, gene)] + 1.0 - rate).ln());
            // One or two samples in which the gene did not move may have the wrong label.
            let most = if trial.moved.is_some() && trial.size < 3.0 { 0.0 } else { f64::MAX };
            each.sum::<f64>().clamp(-8.0, most) + 2.0 * trial.moved.unwrap_or(0.0).min(1e3) - 2.0
        };
        let worked =
            chances_to_work(&trials.par_iter().enumerate().map(evidence).collect::<Vec<_>>());
        // Where few effects stand out, most of what passes for one is the tail of the noise.
        let chances = known.iter().flat_map(|&gene| (0..trials.len()).map(move |at| (at, gene)));
        let [sum, squares] = chances
            .map(|(at, gene)| chance(at, gene))
            .fold([1.0, 0.0], |[a, b], it| [a + it, b + it * it]);
        let clarity = (squares / sum / (0.4 - 0.1 * hidden)).min(1.0).powi(2);
        let locals = Vec::from_iter(trials.iter().map(|trial| layout.local(trial.gene)));
        let of_target = |gene: usize| -> (Vec<[f32; 2]>, Vec<f32>) {
            let towards = |at: usize, gene: usize| scores[(at, gene)] * trials[at].change.signum();
            let mediator = |at: usize| Some((at, locals[at]?, chance(at, gene) * worked[at]));
            let mut mediators =
                Vec::from_iter((0..trials.len()).filter_map(mediator).filter(|it| it.2 > 0.05));
            mediators.sort_by(|a, b| b.2.total_cmp(&a.2));
            mediators.truncate(MEDIATORS);
            let pair = |(at, trial): (usize, &Trial)| {
                let (factor, effect) = (factors[(at, gene)], chance(at, gene));
                // An indirect effect has the sign of its two links' product, and is no greater than
                // the second link's effect.
                let through = |&(other, middle, onwards): &(usize, usize, f64)| {
                    let (first, second) = (towards(at, middle), towards(other, gene));
                    let fits = first * second * towards(at, gene) > 0.0;
                    let size = probability(3.0 * (second / towards(at, gene)).abs().ln() + 1.0);
                    if fits { chance(at, middle) * onwards * size } else { 0.0 }
                };
                let mediators = mediators.iter().filter(|_| effect > 0.01);
                let path = mediators.map(through).fold(0.0, f64::max).max(trial.confounded);
                let otherwise = ((0.15 + hidden) * rates[at] + PASSED_ON * path).min(0.9);
                let sign = if towards(at, gene) > 0.0 { ACTIVATES } else { 1.0 - ACTIVATES };
                let ratio = (2.0 * sign * SHOWS * factor + 1.0 - SHOWS)
                    / (otherwise * factor + 1.0 - otherwise);
                let ratio = if factor > 0.0 { clarity * worked[at] * ratio.ln() } else { 0.0 };
                let shift =
                    trial.per_sample(scores[(at, gene)] * widths[at]) * errors[gene] / trial.change;
                let shown = if effect * worked[at] > 0.5 { shift } else { 0.0 };
                ([ratio as f32, shown as f32], (effect * (1.0 - path)) as f32)
            };
            trials.iter().enumerate().map(pair).unzip()
        };
        let (mut pairs, mut direct) = (Vec::new(), vec![0.0; trials.len()]);
        for genes in Vec::from_iter(0..errors.len()).chunks(256) {
            for (of_gene, shares) in
                genes.par_iter().map(|&gene| of_target(gene)).collect::<Vec<_>>()
            {
                direct.iter_mut().zip(shares).for_each(|(sum, share)| *sum += f64::from(share));
                pairs.push(of_gene);
            }
        }
        let evidence = |(at, trial)| {
            let effects = known.iter().map(|&gene| chance(at, gene)).sum();
            Evidence { trial, worked: worked[at], effects, direct: direct[at] }
        };
        Ok(Some(Self {
            trials: trials.into_iter().enumerate().map(evidence).collect(),
            pairs,
            clarity,
        }))
    }

    /// Each trial, with the log-likelihood ratio of its edge to this gene of the frame, and its effect
    /// there if it clearly has one, else 0.
    pub(super) fn on(&self, gene: usize) -> impl Iterator<Item = (&Evidence, f64, f64)> {
        let all = self.trials.iter().zip(&self.pairs[gene]);
        all.map(|(trial, &[ratio, effect])| (trial, ratio.into(), effect.into()))
    }
}
