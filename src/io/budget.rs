//! Keeping a reader within the memory budget.

use super::error::{Fault, Result};
use crate::run::{SURELY_FREE, machine_budget};

/// The longest line: enough for the names of a million cells.
const LONGEST_LINE: usize = 32_000_000;

#[derive(Clone, Debug)]
pub(super) struct Budget {
    /// The machine is asked only once a file is large.
    limit: Option<usize>,
    used: usize,
}

impl Budget {
    pub(super) fn new(limit: Option<usize>) -> Self {
        Self { limit, used: 0 }
    }

    /// A dozen lines are held to find a table's layout, and a field can take five times its text.
    pub(super) fn longest_line(&self) -> usize {
        self.limit.map_or(LONGEST_LINE, |limit| (limit / 64).clamp(1 << 16, LONGEST_LINE))
    }

    /// Counts bytes that are about to be kept.
    #[inline]
    pub(super) fn charge(&mut self, bytes: usize) -> Result<()> {
        self.used = self.used.saturating_add(bytes);
        if self.limit.is_none() && self.used > SURELY_FREE {
            self.limit = Some(machine_budget());
        }
        self.limit
            .filter(|&limit| self.used > limit)
            .map_or(Ok(()), |budget| Err(Fault::Memory { budget }.into()))
    }
}
