//! Known edges under the default method.
//!
//! A known regulator is one that has known targets, and a pair is *listed* if it is a known edge.
//! Each pair of a known regulator and a gene has five kinds of evidence, none of which uses that
//! gene's own known edges. One round collects them, with whether the pair is listed, and learns how
//! to weigh them. The last round applies the weights, and only then counts that a pair is listed.

mod activities;
mod edges;
mod examples;
mod fits;
mod listing;
mod lists;
mod neighbours;
mod pairs;
mod profiles;
mod report;
mod weighed;

use crate::design::{InferError, Layout};
use crate::method::Job;
use activities::Activities;
pub(crate) use examples::Example;
use lists::Lists;
pub(super) use profiles::Profiles;
pub use report::KnownUse;
pub(crate) use weighed::Weighed;

/// About this many pairs that do not look like edges are drawn as examples, each standing for many.
const BACKGROUND: f64 = 50_000.0;

#[derive(Debug)]
pub(super) struct Known {
    lists: Lists,
    activities: Activities,
    neighbours: Vec<Vec<(u32, f32)>>,
    /// Each gene's standard deviation, and the effective sample size, from the [`Profiles`].
    spreads: Vec<f64>,
    samples: f64,
    /// Each known regulator's place among all regulators.
    places: Vec<usize>,
    /// The mean and the median share of all genes that one regulator has as known targets.
    mean_rate: f64,
    median_rate: f64,
}

/// The memory that known edges from this many regulators take for one view.
pub(super) fn bytes(layout: &Layout<'_>, regulators: usize) -> usize {
    let genes = layout.frame.genes.len();
    let rows = layout.frame.rows().min(profiles::most_rows(genes));
    let members = genes.min(activities::MOST_MEMBERS);
    let each_thread = rayon::current_num_threads() * members * (rows + members);
    let examples = (genes * regulators).min(20 * BACKGROUND as usize) * size_of::<Example>();
    let values = rows * (2 * genes + regulators) + regulators * (genes + regulators) + each_thread;
    if regulators == 0 { 0 } else { 8 * values + examples }
}

impl Known {
    pub(super) fn new(job: &Job<'_, '_>, profiles: &Profiles) -> Result<Self, InferError> {
        let lists = Lists::new(job.known.unwrap_or_default(), profiles);
        let mut rates = Vec::from_iter((0..lists.regulators.len()).map(|at| lists.rate(at)));
        rates.sort_unstable_by(f64::total_cmp);
        let Some(&median_rate) = rates.get(rates.len() / 2) else {
            return Err(InferError::Conflict("no known target varies beyond the covariates"));
        };
        Ok(Self {
            activities: Activities::new(profiles, &lists, job.control)?,
            neighbours: neighbours::find(profiles, &lists, job.control)?,
            spreads: profiles.spreads.clone(),
            samples: profiles.samples,
            places: lists
                .regulators
                .iter()
                .filter_map(|&gene| job.roster.regulator(gene))
                .collect(),
            mean_rate: rates.iter().sum::<f64>() / rates.len() as f64,
            median_rate,
            lists,
        })
    }
}
