//! Lists of models.

use bma_core::{Likelihood, Subset};

use crate::Problem;

/// One model of a [`Posterior`](crate::Posterior).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Model<'a> {
    /// The indices of its variables, ascending.
    pub variables: &'a [u32],
    /// Its posterior probability.
    pub probability: f64,
    /// The logarithm of its Bayes factor against the empty model, plus its prior log-odds against
    /// the model of the forced variables alone.
    pub log_score: f64,
    /// The share of the response's variance that least squares explains with it.
    pub r_squared: f64,
}

/// A fixed pseudo-random word per index (SplitMix64). A model's hash is the XOR of its variables'.
#[inline(always)]
pub(crate) fn word(index: u64) -> u64 {
    let mut word = index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ (word >> 31)
}

/// What a model's score is made of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scored {
    pub(crate) size: usize,
    pub(crate) unexplained: f64,
    pub(crate) log_prior: f64,
    pub(crate) score: f64,
}

impl Scored {
    #[inline]
    pub(crate) fn new(
        likelihood: &Likelihood,
        size: usize,
        unexplained: f64,
        log_prior: f64,
    ) -> Self {
        let unexplained = unexplained.max(0.0);
        let score = likelihood.log_bayes_factor(size, unexplained) + log_prior;
        Self { size, unexplained, log_prior, score }
    }

    /// The model with a free variable added.
    #[inline]
    pub(crate) fn adding(
        &self,
        (problem, likelihood): (&Problem<'_>, &Likelihood),
        variable: usize,
        gain: f64,
    ) -> Self {
        let prior = self.log_prior + problem.step_log_odds(self.size, variable);
        Self::new(likelihood, self.size + 1, self.unexplained - gain, prior)
    }

    /// The model with the free variable at this position of its fit deleted.
    #[inline]
    pub(crate) fn deleting(
        &self,
        (problem, likelihood): (&Problem<'_>, &Likelihood),
        fit: &Subset<'_>,
        position: usize,
    ) -> Self {
        let step = problem.step_log_odds(self.size - 1, fit.members()[position]);
        let unexplained = self.unexplained + fit.member_residual(position).gain();
        Self::new(likelihood, self.size - 1, unexplained, self.log_prior - step)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Entry {
    pub(crate) start: usize,
    pub(crate) scored: Scored,
    /// Its share in averages over the list. A model drawn to stand for others has their share too.
    pub(crate) weight: f64,
}

/// Models with their variables in one array.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Models {
    pub(crate) variables: Vec<u32>,
    pub(crate) entries: Vec<Entry>,
    /// The logarithm of the summed `exp(score)` of all models, listed or not.
    pub(crate) log_total: f64,
}

impl Models {
    pub(crate) fn push(
        &mut self,
        variables: impl Iterator<Item = u32>,
        scored: Scored,
        weight: f64,
    ) {
        self.entries.push(Entry { start: self.variables.len(), scored, weight });
        self.variables.extend(variables);
    }

    #[inline]
    pub(crate) fn variables(&self, entry: &Entry) -> &[u32] {
        &self.variables[entry.start..][..entry.scored.size]
    }

    pub(crate) fn best(&self) -> Option<&Entry> {
        self.entries.iter().max_by(|a, b| a.scored.score.total_cmp(&b.scored.score))
    }

    /// Puts the models best first, and the variables of each in ascending order.
    pub(crate) fn sort(&mut self) {
        for entry in &self.entries {
            self.variables[entry.start..][..entry.scored.size].sort_unstable();
        }
        self.entries.sort_by(|a, b| b.scored.score.total_cmp(&a.scored.score));
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = Model<'_>> {
        self.entries.iter().map(|entry| Model {
            variables: self.variables(entry),
            probability: (entry.scored.score - self.log_total).exp().min(1.0),
            log_score: entry.scored.score,
            r_squared: 1.0 - entry.scored.unexplained,
        })
    }
}
