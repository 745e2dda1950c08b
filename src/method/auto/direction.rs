//! Which way an edge runs, from which of its two genes leads (changes first).

use std::sync::Arc;

use bma_core::products;
use faer::Mat;

use crate::design::algebra::columns_of;
use crate::design::{Layout, Variables};

/// The intervals that are looked at, and the genes whose pairs show how much leads vary.
const ROWS: usize = 256;
const GENES: usize = 128;

/// Every gene at the start and at the end of the intervals, as unit vectors.
#[derive(Debug)]
pub(super) struct Leads {
    earlier: Mat<f64>,
    later: Arc<Mat<f64>>,
    /// The root mean square of [`lead`] over pairs of genes.
    spread: f64,
}

/// The lead: by how much the regulator's correlation with the later target exceeds the target's
/// with the later regulator, in the direction of their common sign.
fn lead(forward: f64, backward: f64) -> f64 {
    (forward - backward) * (forward + backward).signum()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    faer::RowRef::from_slice(a) * faer::ColRef::from_slice(b)
}

pub(super) fn bytes(layout: &Layout<'_>) -> usize {
    16 * ROWS.min(layout.frame.rows()) * layout.frame.genes.len()
}

impl Leads {
    /// `None` without successive time points.
    pub(super) fn new(layout: &Layout<'_>, variables: &Variables<'_>) -> Option<Self> {
        let stride = layout.frame.rows().div_ceil(ROWS);
        let earlier = variables.causes(layout, stride)?;
        let later = variables.responses().thinned(stride);
        let some = Vec::from_iter((0..later.ncols()).step_by(later.ncols().div_ceil(GENES).max(1)));
        let [from, to] = [&earlier, &*later].map(|all| columns_of(all.as_ref(), &some));
        let all = products(from.as_ref(), to.as_ref());
        let pairs = (0..some.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
        let squares = Vec::from_iter(pairs.map(|(a, b)| lead(all[(a, b)], all[(b, a)]).powi(2)));
        let spread = (squares.iter().sum::<f64>() / squares.len().max(1) as f64).sqrt();
        Some(Self { earlier, later, spread: spread.max(1e-3) })
    }

    /// For each regulator of a target, the log-odds that the edge runs towards the target. They add
    /// the lead, which can favour only one direction, and the regulator's partial correlation with
    /// the target's next value given its last, which can favour both.
    pub(super) fn towards(&self, target: usize) -> impl Fn(usize) -> f64 {
        let (before, after) = (self.earlier.col_as_slice(target), self.later.col_as_slice(target));
        let memory = dot(before, after);
        move |regulator| {
            let cause = self.earlier.col_as_slice(regulator);
            let (forward, together) = (dot(cause, after), dot(cause, before));
            let backward = dot(self.later.col_as_slice(regulator), before);
            let room = (1.0 - together * together) * (1.0 - memory * memory);
            let push = (forward - together * memory) / room.max(1e-9).sqrt();
            1.5 * lead(forward, backward) / self.spread + 3.0 * push * together.signum()
        }
    }
}
