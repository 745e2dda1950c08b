//! Turning scores on any scale into weights in [0, 1].

use std::fmt;
use std::str::FromStr;

use rayon::prelude::*;

use super::ReduceError;
use crate::network::Predictions;

/// How scores that are not probabilities become weights. It parses from its name in lower case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Rescale {
    /// Score / highest score: for importances, which are never negative.
    #[default]
    Max,
    /// |Score| / highest |score|: for correlations and coefficients, whose sign is not strength.
    Absolute,
    /// The share of edges that score no higher: for any scale.
    Rank,
}

impl fmt::Display for Rescale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Max => "max",
            Self::Absolute => "absolute",
            Self::Rank => "rank",
        })
    }
}

impl FromStr for Rescale {
    type Err = ReduceError;

    fn from_str(name: &str) -> Result<Self, ReduceError> {
        ([Self::Max, Self::Absolute, Self::Rank].into_iter())
            .find(|rescale| rescale.to_string().eq_ignore_ascii_case(name))
            .ok_or_else(|| ReduceError::UnknownRescale(name.to_owned()))
    }
}

pub(super) fn weights(
    edges: Predictions,
    rescale: Option<Rescale>,
) -> Result<Vec<f64>, ReduceError> {
    let scores = || edges.iter().map(|edge| edge.score);
    let largest = scores().map(f64::abs).fold(0f64.next_up(), f64::max);
    let weights: Vec<f64> = match rescale {
        None => scores().collect(),
        Some(Rescale::Max) => scores().map(|score| score / largest).collect(),
        Some(Rescale::Absolute) => scores().map(|score| score.abs() / largest).collect(),
        Some(Rescale::Rank) => {
            let mut sorted: Vec<f64> = scores().collect();
            sorted.par_sort_unstable_by(f64::total_cmp);
            let no_higher = |score| sorted.partition_point(|&other| other <= score);
            scores().map(|score| no_higher(score) as f64 / sorted.len() as f64).collect()
        }
    };
    let outside = edges.iter().enumerate().find(|&(edge, _)| !(0.0..=1.0).contains(&weights[edge]));
    let Some((edge, found)) = outside else { return Ok(weights) };
    Err(ReduceError::NotProbability {
        edge,
        regulator: edges.genes()[found.pair.0 as usize].clone(),
        target: edges.genes()[found.pair.1 as usize].clone(),
        score: found.score,
        remedy: if scores().any(|score| score < 0.0) { Rescale::Absolute } else { Rescale::Max },
    })
}
