//! The heaviest parent sets of one target.

/// The heaviest sets offered so far. Of equal weights, the lexicographically first stays.
#[derive(Clone, Debug)]
pub(crate) struct Best {
    capacity: usize,
    sets: Vec<(f64, Vec<usize>)>,
    floor: f64,
}

impl Best {
    pub(super) fn new(capacity: usize) -> Self {
        Self { capacity, sets: Vec::new(), floor: f64::MIN_POSITIVE }
    }

    #[inline(always)]
    pub(crate) fn offer(&mut self, weight: f64, parents: impl FnOnce() -> Vec<usize>) {
        if weight >= self.floor && self.capacity > 0 {
            self.sets.push((weight, parents()));
            if self.sets.len() / 2 > self.capacity {
                self.sets = self.take_sorted();
                self.floor = self.sets[self.capacity - 1].0;
            }
        }
    }

    pub(crate) fn take_sorted(&mut self) -> Vec<(f64, Vec<usize>)> {
        let mut sets = std::mem::take(&mut self.sets);
        sets.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        sets.truncate(self.capacity);
        sets
    }
}
