//! A bounded summary of a stream of weighted models.

use rustc_hash::FxHashMap;

use crate::models::{Models, Scored, word};

/// How many of the best models are listed, whatever the sample holds.
const BEST: usize = 100;

#[derive(Clone, Debug)]
struct Item {
    priority: f64,
    log_weight: f64,
    scored: Scored,
    variables: Vec<u32>,
}

/// The items of highest priority.
#[derive(Debug)]
struct Top {
    capacity: usize,
    items: Vec<Item>,
    /// The highest priority that was turned away.
    floor: f64,
}

impl Top {
    fn new(capacity: usize) -> Self {
        Self {
            capacity,
            items: Vec::new(),
            floor: if capacity == 0 { f64::INFINITY } else { f64::NEG_INFINITY },
        }
    }

    fn push(&mut self, item: Item) {
        self.items.push(item);
        if self.items.len() > 2 * self.capacity {
            self.trim();
        }
    }

    fn trim(&mut self) {
        if self.items.len() > self.capacity {
            let by_priority = |a: &Item, b: &Item| b.priority.total_cmp(&a.priority);
            let first_out = self.items.select_nth_unstable_by(self.capacity, by_priority).1;
            self.floor = self.floor.max(first_out.priority);
            self.items.truncate(self.capacity);
        }
    }

    fn merge(&mut self, other: Self) {
        self.floor = self.floor.max(other.floor);
        self.items.extend(other.items);
        self.trim();
    }
}

/// The best models, and a priority sample (Duffield et al. 2007): every heavy model with its own
/// weight, and some light ones with weights that make sums over the sample unbiased.
#[derive(Debug)]
pub(crate) struct Reservoir {
    best: Top,
    sample: Top,
    draws: u64,
}

impl Reservoir {
    pub(crate) fn new(capacity: usize, stream: u64) -> Self {
        Self {
            best: Top::new(BEST.min(capacity.max(1))),
            sample: Top::new(capacity),
            draws: word(stream),
        }
    }

    /// Offers a model with its weight in the stream.
    #[inline]
    pub(crate) fn offer(&mut self, scored: Scored, log_weight: f64, members: &[usize]) {
        self.draws = self.draws.wrapping_add(1);
        if self.may_keep(self.draws, log_weight, scored.score) {
            self.consider(self.draws, scored, log_weight, members);
        }
    }

    /// Offers models that weigh what they score. `model` is called only for those that may be kept.
    #[inline(always)]
    pub(crate) fn offer_all(
        &mut self,
        scores: &[f64],
        model: impl Fn(usize) -> (Scored, Vec<usize>),
    ) {
        let first = self.draws.wrapping_add(1);
        self.draws = self.draws.wrapping_add(scores.len() as u64);
        let mut kept = 0u64;
        for (at, &score) in scores.iter().enumerate() {
            let may = self.may_keep(first.wrapping_add(at as u64), score, score) & (score > -1e299);
            kept |= u64::from(may) << at;
        }
        while kept != 0 {
            let (scored, members) = model(kept.trailing_zeros() as usize);
            self.consider(
                first.wrapping_add(kept.trailing_zeros().into()),
                scored,
                scored.score,
                &members,
            );
            kept &= kept - 1;
        }
    }

    /// −ln u is at most (leading zeros + 1)·ln 2, which spares the logarithm nearly always.
    #[inline(always)]
    fn may_keep(&self, draw: u64, log_weight: f64, score: f64) -> bool {
        let reach = f64::from((word(draw) | 1).leading_zeros() + 1) * std::f64::consts::LN_2;
        (log_weight + reach > self.sample.floor) | (score > self.best.floor)
    }

    #[inline(never)]
    fn consider(&mut self, draw: u64, scored: Scored, log_weight: f64, members: &[usize]) {
        let uniform = (word(draw) | 1) as f64 / 2f64.powi(64);
        let priorities = [log_weight - uniform.ln(), scored.score];
        for (top, priority) in [&mut self.sample, &mut self.best].into_iter().zip(priorities) {
            if priority > top.floor {
                let variables = members.iter().map(|&member| member as u32).collect();
                top.push(Item { priority, log_weight, scored, variables });
            }
        }
    }

    /// Lets this reservoir turn away at once what `other` has already found too light.
    pub(crate) fn raise_floors_to(&mut self, other: &Self) {
        (self.best.floor, self.sample.floor) = (other.best.floor, other.sample.floor);
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.best.merge(other.best);
        self.sample.merge(other.sample);
    }

    /// The distinct models, with weights that sum to 1 and their variables renamed.
    pub(crate) fn into_models(mut self, rename: impl Fn(u32) -> u32) -> Models {
        self.sample.trim();
        self.best.trim();
        let Top { items, floor, .. } = self.sample;
        let most = items.iter().map(|item| item.log_weight).fold(floor, f64::max);
        let sampled = items.iter().map(|item| (item, (item.log_weight.max(floor) - most).exp()));
        let (mut models, mut places) = (Models::default(), FxHashMap::default());
        for (item, weight) in sampled.chain(self.best.items.iter().map(|item| (item, 0.0))) {
            let hash =
                item.variables.iter().fold(0, |hash, &variable| hash ^ word(variable.into()));
            let place = *places.entry(hash).or_insert_with(|| {
                models.push(item.variables.iter().map(|&old| rename(old)), item.scored, 0.0);
                models.entries.len() - 1
            });
            models.entries[place].weight += weight;
        }
        let total: f64 = models.entries.iter().map(|entry| entry.weight).sum();
        models.entries.iter_mut().for_each(|entry| entry.weight /= total.max(f64::MIN_POSITIVE));
        models
    }
}
