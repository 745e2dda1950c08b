//! The models in the window, and those that the current round has found.

use std::ops::Range;

use super::Window;
use super::seen::Memory;
use crate::Problem;
use crate::models::{Entry, Models, Scored, word};
use crate::search::Job;

/// Scores this close are equal but for rounding.
const TIE: f64 = 1e-8;

#[derive(Clone, Copy, Debug)]
pub(super) struct Kept {
    pub(super) hash: u64,
    pub(super) scored: Scored,
    start: usize,
}

/// A neighbour that passed the test. Most are beaten before the round ends, so its variables are
/// not written out yet.
#[derive(Debug)]
struct Found {
    hash: u64,
    scored: Scored,
    parent: u32,
    flipped: u32,
}

#[derive(Debug)]
pub(super) struct Frontier {
    pub(super) seen: Memory,
    pub(super) narrowed: bool,
    /// The lowest score that is still in the window. It only rises.
    pub(super) floor: f64,
    best: f64,
    width: f64,
    cap: usize,
    /// The models kept, those not yet expanded last.
    kept: Vec<Kept>,
    expanded: usize,
    variables: Vec<u32>,
    found: Vec<Found>,
    /// The length at which `found` is next weeded.
    weed_at: usize,
    counts: Vec<u32>,
}

impl Frontier {
    pub(super) fn new(window: &Window, job: &Job<'_>) -> Self {
        let forced = &job.problem.forced;
        let unexplained = job.problem.fit(forced.iter().copied()).unexplained();
        let scored = Scored::new(&job.likelihood, forced.len(), unexplained, 0.0);
        let width =
            if window.odds_ratio == f64::MAX { f64::INFINITY } else { window.odds_ratio.ln() };
        let mut seen = Memory::new(window.seen);
        seen.insert(0, scored.size);
        Self {
            seen,
            narrowed: false,
            floor: scored.score - width - TIE,
            best: scored.score,
            width: width + TIE,
            cap: window.max_models,
            kept: vec![Kept { hash: 0, scored, start: 0 }],
            expanded: 0,
            variables: forced.iter().map(|&variable| variable as u32).collect(),
            found: Vec::with_capacity(256),
            weed_at: window.max_models + 1024,
            counts: vec![0; job.problem.size()],
        }
    }

    /// The models to expand in this round, in trie order.
    pub(super) fn active(&self) -> Range<usize> {
        self.expanded..self.kept.len()
    }

    #[inline]
    pub(super) fn model(&self, index: usize) -> (Kept, &[u32]) {
        let model = self.kept[index];
        (model, &self.variables[model.start..][..model.scored.size])
    }

    /// Considers the neighbour of `parent` that differs in `flipped`. It is scored only if new.
    #[inline]
    pub(super) fn offer(
        &mut self,
        parent: usize,
        flipped: usize,
        size: usize,
        score: impl FnOnce() -> Option<Scored>,
    ) {
        let hash = self.kept[parent].hash ^ word(flipped as u64);
        if self.seen.contains(hash, size) {
            return;
        }
        let Some(scored) = score().filter(|scored| scored.score >= self.floor) else { return };
        self.seen.insert(hash, size);
        self.found.push(Found { hash, scored, parent: parent as u32, flipped: flipped as u32 });
        if scored.score > self.best {
            self.best = scored.score;
            self.floor = self.floor.max(self.best - self.width);
        }
        if self.found.len() >= self.weed_at {
            self.weed();
            self.weed_at = self.found.len() + self.cap / 2 + 1024;
        }
    }

    /// Raises the floor to the cap, and forgets the new models under it.
    fn weed(&mut self) {
        if self.kept.len() + self.found.len() > self.cap {
            let kept = self.kept.iter().map(|model| model.scored.score);
            let found = self.found.iter().map(|model| model.scored.score);
            let mut scores: Vec<f64> =
                kept.chain(found).filter(|&score| score >= self.floor).collect();
            if scores.len() > self.cap {
                let first_out = *scores.select_nth_unstable_by(self.cap, |a, b| b.total_cmp(a)).1;
                self.floor = self.floor.max((first_out + TIE).min(self.best - TIE));
            }
        }
        self.found.retain(|model| model.scored.score >= self.floor);
        let kept = self.kept.iter().map(|model| model.hash);
        let found = self.found.iter().map(|model| model.hash);
        self.seen.retain(self.kept.len() + self.found.len(), kept.chain(found));
    }

    /// Drops the models under the floor and makes the new survivors active.
    pub(super) fn end_round(&mut self, problem: &Problem<'_>) {
        self.weed();
        self.narrowed |= self.floor > self.best - self.width + TIE;
        let mut variables = Vec::with_capacity(self.variables.len() + 4 * self.found.len());
        let mut kept = Vec::with_capacity(self.kept.len() + self.found.len());
        for (model, own) in (0..self.kept.len()).map(|index| self.model(index)) {
            if model.scored.score >= self.floor {
                kept.push(Kept { start: variables.len(), ..model });
                variables.extend_from_slice(own);
            }
        }
        let (expanded, first_new) = (kept.len(), variables.len());
        for &Found { hash, scored, parent, flipped } in &self.found {
            kept.push(Kept { hash, scored, start: variables.len() });
            let (parent, inherited) = self.model(parent as usize);
            variables.extend(inherited.iter().filter(|&&variable| variable != flipped));
            variables.extend((scored.size > parent.scored.size).then_some(flipped));
        }
        self.found.clear();

        // With the commonest variables first, nearly every model shares all but its last with the
        // one before it, and so needs no stored scan of its own.
        self.counts.fill(0);
        variables[first_new..].iter().for_each(|&variable| self.counts[variable as usize] += 1);
        for model in &kept[expanded..] {
            variables[model.start..][problem.forced.len()..model.scored.size].sort_unstable_by_key(
                |&variable| u64::from(!self.counts[variable as usize]) << 32 | u64::from(variable),
            );
        }
        let own = |model: &Kept| &variables[model.start..][..model.scored.size];
        kept[expanded..].sort_unstable_by(|a, b| own(a).cmp(own(b)));
        (self.kept, self.variables, self.expanded) = (kept, variables, expanded);
    }

    pub(super) fn into_models(self) -> Models {
        let entry = |&Kept { scored, start, .. }: &Kept| Entry {
            start,
            scored,
            weight: (scored.score - self.best).exp(),
        };
        let mut entries: Vec<Entry> = self.kept.iter().map(entry).collect();
        let total: f64 = entries.iter().map(|entry| entry.weight).sum();
        entries.iter_mut().for_each(|entry| entry.weight /= total);
        Models { variables: self.variables, entries, log_total: self.best + total.ln() }
    }
}
