//! Remembering which models the window has met.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

/// How the window remembers the models that it has met.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Seen {
    /// A set of 64-bit hashes.
    #[default]
    Exact,
    /// fastBMA's table of bits, which ignores collisions. It takes constant memory and never visits
    /// a model twice, but may skip one. See [`Diagnostics::false_skip_rate`](crate::Diagnostics).
    Filter {
        /// The size of the table. The paper's is 524,288.
        bytes: usize,
    },
}

const ROWS: u64 = 64;

#[derive(Debug)]
pub(super) enum Memory {
    Exact(FxHashSet<u64>),
    Filter { words: Vec<u64>, set: u64 },
}

impl Memory {
    pub(super) fn new(seen: Seen) -> Self {
        match seen {
            Seen::Exact => {
                Self::Exact(FxHashSet::with_capacity_and_hasher(400, Default::default()))
            }
            Seen::Filter { bytes } => Self::Filter { words: vec![0; bytes / 8], set: 0 },
        }
    }

    /// The word and the mask of a model's bit: the row, from hash and size, is the bit in a word.
    #[inline]
    fn place(words: &[u64], hash: u64, size: usize) -> (usize, u64) {
        let column = (u128::from(hash) * words.len() as u128) >> 64;
        (column as usize, 1 << (hash.wrapping_add(size as u64) % ROWS))
    }

    #[inline]
    pub(super) fn contains(&self, hash: u64, size: usize) -> bool {
        match self {
            Self::Exact(hashes) => hashes.contains(&hash),
            Self::Filter { words, .. } => {
                let (word, mask) = Self::place(words, hash, size);
                words[word] & mask != 0
            }
        }
    }

    #[inline]
    pub(super) fn insert(&mut self, hash: u64, size: usize) {
        match self {
            Self::Exact(hashes) => _ = hashes.insert(hash),
            Self::Filter { words, set } => {
                let (word, mask) = Self::place(words, hash, size);
                words[word] |= mask;
                *set += 1;
            }
        }
    }

    /// Forgets all but these, if that frees much. The others are under the floor for good.
    pub(super) fn retain(&mut self, count: usize, needed: impl Iterator<Item = u64>) {
        if let Self::Exact(hashes) = self
            && hashes.len() > 2 * count + 4096
        {
            hashes.clear();
            hashes.extend(needed);
        }
    }

    pub(super) fn false_skip_rate(&self) -> Option<f64> {
        let Self::Filter { words, set } = self else { return None };
        // Filling a share f of the bits takes −ln(1 − f) new models per bit.
        let filled = *set as f64 / (words.len() as u64 * ROWS) as f64;
        Some(1.0 + filled / (-filled).ln_1p())
    }
}
