//! Numbers for names.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// Numbers names in the order in which they first appear.
#[derive(Clone, Debug, Default)]
pub(crate) struct Numbering(IndexSet<String, FxBuildHasher>);

impl Numbering {
    pub(crate) fn get(&self, name: &str) -> Option<u32> {
        self.0.get_index_of(name).map(|number| number as u32)
    }

    pub(crate) fn get_or_add(&mut self, name: &str) -> u32 {
        self.get(name).unwrap_or_else(|| self.0.insert_full(name.to_owned()).0 as u32)
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn into_names(self) -> Vec<String> {
        self.0.into_iter().collect()
    }
}

/// Each name's place in the sorted order of the names.
pub(crate) fn name_ranks(names: &[String]) -> Vec<u32> {
    let mut order: Vec<usize> = (0..names.len()).collect();
    order.sort_by_key(|&name| &names[name]);
    let mut ranks = vec![0; names.len()];
    for (rank, name) in (0..).zip(order) {
        ranks[name] = rank;
    }
    ranks
}
