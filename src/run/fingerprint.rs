//! Hashes of everything that can change a result. They stay the same from release to release.

use serde::Serialize;
use serde_json::{Value, json};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use super::{Inference, Plan};
use crate::expression::{Column, ExpressionView};
use crate::priors::MatchedPriors;

fn hash_of(value: &impl Serialize) -> u128 {
    xxh3_128(&postcard::to_allocvec(value).unwrap_or_default())
}

/// The settings that are in force, by name. One that a later release adds, and that is off, so
/// changes nothing.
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
) -> u128 {
    // No `..`, so that a new setting cannot be forgotten. The matched priors stand for the first four.
    let Inference {
        regulators: _,
        priors: _,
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

/// The same for any order of the genes and any way of storing the values.
fn data_hash(expression: &ExpressionView<'_>) -> u128 {
    let hash_values = |column: &Column| {
        let mut hash = Xxh3::new();
        for (sample, value) in column.entries().filter(|entry| entry.1 != 0.0) {
            hash.update([sample as u64, value.to_bits()].map(u64::to_le_bytes).as_flattened());
        }
        hash.digest128()
    };
    let names = expression.genes();
    let mut genes: Vec<_> = names.iter().zip(expression.map_genes(hash_values)).collect();
    let mut knockouts: Vec<_> =
        expression.knockouts().iter().map(|it| (&names[it.gene], it.sample)).collect();
    genes.sort_unstable();
    knockouts.sort_unstable();
    let covariates: Vec<_> = expression.covariates().iter().map(|it| &it.values).collect();
    hash_of(&(expression.sample_count(), genes, expression.timing(), covariates, knockouts))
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
            data: *self.data_hash.get_or_init(|| data_hash(&self.layout().frame.expression)),
            settings: self.settings_hash,
        }
    }

    /// A hash of the data, of the settings that can change the result, of the method's revision and
    /// of the instruction set. Plans with equal fingerprints give equal outcomes.
    pub fn fingerprint(&self) -> u128 {
        hash_of(&self.identity())
    }
}
