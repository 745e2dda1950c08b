//! Scoring the neighbours of one model after another.

use bma_core::{COLLINEAR, Extremes, Scan, Subset, Threshold};

use super::frontier::Frontier;
use crate::search::Job;

/// The fit of the model last expanded, and the scan of each of its proper beginnings.
#[derive(Debug)]
pub(super) struct Walker<'a> {
    fit: Subset<'a>,
    scans: Vec<(Scan, Extremes)>,
    threshold: Threshold,
    promising: Vec<u32>,
}

impl<'a> Walker<'a> {
    pub(super) fn new(job: &Job<'a>) -> Self {
        let exponent = job.likelihood.envelope().exponent;
        // Most variables have the prior of the one before.
        let mut last = (f64::NAN, 0.0);
        let merit = job.problem.log_odds.iter().map(|&log_odds| {
            if log_odds != last.0 {
                last = (
                    log_odds,
                    if log_odds.is_finite() { (log_odds / exponent).exp() } else { 0.0 },
                );
            }
            last.1
        });
        Self {
            fit: Subset::new(job.problem.least_squares),
            scans: vec![(Scan::new(job.problem.least_squares), Extremes::default())],
            threshold: Threshold::new(&merit.collect::<Vec<_>>()),
            promising: Vec::new(),
        }
    }

    fn move_to(&mut self, job: &Job<'a>, variables: &[u32]) {
        let before = self.fit.members();
        let shared = before.iter().zip(variables).take_while(|&(&a, &b)| a == b as usize).count();
        let shared = shared.min(before.len().min(variables.len()).saturating_sub(1));
        self.fit.truncate(shared);
        for (depth, &variable) in variables.iter().enumerate().skip(shared) {
            self.fit.push(variable as usize);
            if depth + 1 < variables.len() {
                if self.scans.len() == depth + 1 {
                    self.scans.push((Scan::new(job.problem.least_squares), Extremes::default()));
                }
                let (parents, rest) = self.scans.split_at_mut(depth + 1);
                rest[0].0.follow(&parents[depth].0, &self.fit);
                rest[0].1.forget();
            }
        }
    }

    /// Offers the frontier each neighbour of this model that may be in the window.
    pub(super) fn expand(&mut self, job: &Job<'a>, frontier: &mut Frontier, index: usize) {
        let (problem, (model, variables)) = (job.problem, frontier.model(index));
        let (scored, size) = (model.scored, variables.len());
        self.move_to(job, variables);
        let fit = &mut self.fit;
        for position in problem.forced.len()..size {
            let score = || Some(scored.deleting(job.scoring(), fit, position));
            frontier.offer(index, fit.members()[position], size - 1, score);
        }
        if size >= problem.max_size {
            return;
        }
        // score + prior − penalty − exponent·ln(1 − gain/whole) ≥ floor, solved for the gain.
        let law = job.likelihood.envelope();
        let slack = scored.score - frontier.floor + problem.growth_log_odds(size) - law.penalty;
        let whole = law.offset + fit.unexplained();
        let line = (whole, whole * (slack / law.exponent).exp());
        let (scan, extremes) = &mut self.scans[size.saturating_sub(1)];
        self.threshold.screen_child((scan, extremes), fit, line, &mut self.promising);
        for variable in self.promising.iter().map(|&variable| variable as usize) {
            if problem.log_odds[variable].is_finite() && !fit.members().contains(&variable) {
                frontier.offer(index, variable, size + 1, || {
                    let residual = fit.residual(variable);
                    (residual.variance >= COLLINEAR)
                        .then(|| scored.adding(job.scoring(), variable, residual.gain()))
                });
            }
        }
    }
}
