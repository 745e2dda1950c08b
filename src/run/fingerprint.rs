//! Hashes of everything that can change a result. They stay the same from release to release.

use serde::Serialize;
use serde_json::{Value, json};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use super::{Inference, Plan};
use crate::expression::ExpressionView;
use crate::priors::{Entry, MatchedPriors};

fn hash_of(value: &impl Serialize) -> u128 {
    xxh3_128(&postcard::to_allocvec(value).unwrap_or_default())
}

/// The settings that are switched on, by name. A setting that a later release adds therefore leaves
/// the hash unchanged while it is off.
fn in_force(settings: &Value) -> String {
    let Value::Object(fields) = settings else { return settings.to_string() };
    let is_on = |value: &Value| ![json!(null), json!(false), json!([])].contains(value);
    let on = fields.iter().filter(|(_, value)| is_on(value));
    let mut on: Vec<String> =
        on.map(|(name, value)| format!("{name}:{}", in_force(value))).collect();
    on.sort_unstable();
    format!("{{{}}}", on.join(","))
}

pub(super) fn settings_hash(
    method: &impl Serialize,
    settings: &Inference,
    priors: &MatchedPriors,
    known: Option<&[Entry]>,
) -> u128 {
    // No `..`, so that a new setting cannot be forgotten. The matched lists stand for the first five.
    let Inference {
        regulators: _,
        priors: _,
        known: _,
        default_prior: _,
        rank_only: _,
        method: _,
        memory_budget: _,
        checkpoint: _,
        targets,
        top_candidates,
        transform,
        values,
        replicates,
        residuals,
        self_edges,
        min_probability,
        seed,
    } = settings;
    let named = json!({
        "method": method,
        "known": known.map(|edges| hash_of(&edges).to_string()),
        "targets": targets,
        "top_candidates": top_candidates,
        "transform": transform,
        "values": values,
        "replicates": replicates,
        "residuals": residuals,
        "self_edges": self_edges,
        "min_probability": min_probability,
        "seed": seed,
    });
    hash_of(&(in_force(&named), priors))
}

/// Each gene's name with a hash of its values, in the order of the names.
fn by_gene<'e>(
    expression: &'e ExpressionView<'_>,
    hash: impl Fn(&mut dyn Iterator<Item = (usize, f64)>) -> u128 + Sync,
) -> Vec<(&'e String, u128)> {
    let hashes = expression.map_genes(|it| hash(&mut it.entries().filter(|entry| entry.1 != 0.0)));
    let mut genes = Vec::from_iter(expression.genes().iter().zip(hashes));
    genes.sort_unstable();
    genes
}

/// A hash of the genes' names and values alone, which ignores the order of the samples.
pub(super) fn values_hash(expression: &ExpressionView<'_>) -> u128 {
    hash_of(&by_gene(expression, |all| {
        all.map(|(_, value)| xxh3_128(&value.to_le_bytes())).fold(0, u128::wrapping_add)
    }))
}

/// A hash of the values and of what is known of the samples. It ignores the order of the genes and
/// how the values are stored.
fn data_hash(expression: &ExpressionView<'_>) -> u128 {
    let genes = by_gene(expression, |all| {
        let mut hash = Xxh3::new();
        for (sample, value) in all {
            hash.update([sample as u64, value.to_bits()].map(u64::to_le_bytes).as_flattened());
        }
        hash.digest128()
    });
    let names = expression.genes();
    let mut knockouts: Vec<_> =
        expression.knockouts().iter().map(|it| (&names[it.gene], it.sample)).collect();
    knockouts.sort_unstable();
    let covariates: Vec<_> = expression.covariates().iter().map(|it| &it.values).collect();
    let known = (expression.timing(), covariates, knockouts, expression.perturbations());
    hash_of(&(expression.sample_count(), genes, known))
}

/// What decides a run's outcomes.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) struct Identity {
    pub(super) method: String,
    pub(super) revision: u32,
    pub(super) instruction_set: String,
    pub(super) data: u128,
    pub(super) settings: u128,
}

impl Plan<'_> {
    pub(super) fn identity(&self) -> Identity {
        Identity {
            method: self.profile.name.into(),
            revision: self.profile.revision,
            instruction_set: bma_core::internal::instruction_set().into(),
            data: *self.data_hash.get_or_init(|| {
                hash_of(&Vec::from_iter(
                    self.first_views().map(|it| data_hash(&it.0.frame.expression)),
                ))
            }),
            settings: self.settings_hash,
        }
    }

    /// A hash of the data, of the settings that can change the result, of the method's revision and
    /// of the instruction set. Plans with equal fingerprints give equal outcomes.
    pub fn fingerprint(&self) -> u128 {
        hash_of(&self.identity())
    }
}
