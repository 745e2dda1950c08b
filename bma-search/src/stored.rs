//! The format `bma-fit/1`.
//!
//! These types are the format: their names, their fields and the order of both must never change.
//! The working types convert to and from them, and are free to.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{mixture, models};

type Checked<T> = Result<T, &'static str>;

#[derive(Serialize, Deserialize)]
enum Format {
    #[serde(rename = "bma-fit/1")]
    First,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fit {
    format: Format,
    names: Vec<String>,
    scales: Vec<Scale>,
    response: Scale,
    posterior: Posterior,
    mixture: Mixture,
}

#[derive(Serialize, Deserialize)]
struct Scale {
    origin: f64,
    offset: f64,
    length: f64,
    inverse_length: f64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Posterior {
    inclusion: Vec<f64>,
    log_odds: Vec<f64>,
    mean: Vec<f64>,
    standard_deviation: Option<Vec<f64>>,
    standard_error: Option<Vec<f64>>,
    sizes: Vec<f64>,
    models: Models,
    diagnostics: Diagnostics,
}

#[derive(Serialize, Deserialize)]
struct Models {
    variables: Vec<u32>,
    entries: Vec<Entry>,
    log_total: f64,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    start: usize,
    scored: Scored,
    weight: f64,
}

#[derive(Serialize, Deserialize)]
struct Scored {
    size: usize,
    unexplained: f64,
    log_prior: f64,
    score: f64,
}

#[derive(Serialize, Deserialize)]
struct Diagnostics {
    engine: Engine,
    g: Option<f64>,
    searches: usize,
    visited: u64,
    narrowed: bool,
    timed_out: bool,
    imprecise: bool,
    false_skip_rate: Option<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Engine {
    Auto(Sampler),
    Enumeration,
    Sampler(Sampler),
    Window(Window),
}

#[derive(Serialize, Deserialize)]
struct Sampler {
    steps: u64,
    chains: usize,
    seed: u64,
    precision: Option<(f64, u64)>,
}

#[derive(Serialize, Deserialize)]
struct Window {
    odds_ratio: f64,
    max_models: usize,
    seen: Seen,
    time_limit: Option<Duration>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Seen {
    Exact,
    Filter { bytes: usize },
}

#[derive(Serialize, Deserialize)]
struct Mixture {
    components: Vec<Component>,
    samples: f64,
    total_weight: f64,
}

#[derive(Serialize, Deserialize)]
struct Component {
    weight: f64,
    variables: Vec<usize>,
    factor: Cholesky,
    coefficients: Vec<(f64, f64)>,
    unexplained: f64,
    shrinkage: Shrinkage,
}

#[derive(Serialize, Deserialize)]
struct Cholesky {
    packed: Vec<f64>,
    inverse_diagonal: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
struct Shrinkage {
    mean: f64,
    mean_square: f64,
}

/// Conversions both ways between a working type and a stored one, field by field.
macro_rules! convert {
    ($working:path, $stored:ident: $($field:ident),*) => {
        impl From<$working> for $stored {
            fn from(working: $working) -> Self {
                Self { $($field: working.$field.into()),* }
            }
        }

        impl From<$stored> for $working {
            fn from(stored: $stored) -> Self {
                Self { $($field: stored.$field.into()),* }
            }
        }
    };
}

convert!(models::Scored, Scored: size, unexplained, log_prior, score);
convert!(models::Entry, Entry: start, scored, weight);
convert!(crate::Sampler, Sampler: steps, chains, seed, precision);
convert!(crate::Window, Window: odds_ratio, max_models, seen, time_limit);
convert!(bma_core::Shrinkage, Shrinkage: mean, mean_square);
convert!(crate::Diagnostics, Diagnostics:
    engine, g, searches, visited, narrowed, timed_out, imprecise, false_skip_rate);

fn each<A, B: From<A>>(all: Vec<A>) -> Vec<B> {
    all.into_iter().map(B::from).collect()
}

impl From<crate::Seen> for Seen {
    fn from(seen: crate::Seen) -> Self {
        match seen {
            crate::Seen::Exact => Self::Exact,
            crate::Seen::Filter { bytes } => Self::Filter { bytes },
        }
    }
}

impl From<Seen> for crate::Seen {
    fn from(seen: Seen) -> Self {
        match seen {
            Seen::Exact => Self::Exact,
            Seen::Filter { bytes } => Self::Filter { bytes },
        }
    }
}

impl From<crate::Engine> for Engine {
    fn from(engine: crate::Engine) -> Self {
        match engine {
            crate::Engine::Auto(sampler) => Self::Auto(sampler.into()),
            crate::Engine::Enumeration => Self::Enumeration,
            crate::Engine::Sampler(sampler) => Self::Sampler(sampler.into()),
            crate::Engine::Window(window) => Self::Window(window.into()),
        }
    }
}

impl From<Engine> for crate::Engine {
    fn from(engine: Engine) -> Self {
        match engine {
            Engine::Auto(sampler) => Self::Auto(sampler.into()),
            Engine::Enumeration => Self::Enumeration,
            Engine::Sampler(sampler) => Self::Sampler(sampler.into()),
            Engine::Window(window) => Self::Window(window.into()),
        }
    }
}

impl From<bma_core::Scale> for Scale {
    fn from(scale: bma_core::Scale) -> Self {
        let [origin, offset, length, inverse_length] = scale.to_parts();
        Self { origin, offset, length, inverse_length }
    }
}

impl From<Scale> for bma_core::Scale {
    fn from(Scale { origin, offset, length, inverse_length }: Scale) -> Self {
        Self::from_parts([origin, offset, length, inverse_length])
    }
}

impl From<crate::Posterior> for Posterior {
    fn from(posterior: crate::Posterior) -> Self {
        let models::Models { variables, entries, log_total } = posterior.models;
        Self {
            inclusion: posterior.inclusion,
            log_odds: posterior.log_odds,
            mean: posterior.mean,
            standard_deviation: posterior.standard_deviation,
            standard_error: posterior.standard_error,
            sizes: posterior.sizes,
            models: Models { variables, entries: each(entries), log_total },
            diagnostics: posterior.diagnostics.into(),
        }
    }
}

impl TryFrom<Posterior> for crate::Posterior {
    type Error = &'static str;

    fn try_from(stored: Posterior) -> Checked<Self> {
        let (Models { variables, entries, log_total }, count) =
            (stored.models, stored.inclusion.len());
        let optional = stored.standard_deviation.iter().chain(&stored.standard_error);
        if optional.chain([&stored.log_odds, &stored.mean]).any(|all| all.len() != count) {
            return Err("the stored estimates are not all of one length");
        }
        let fits = |entry: &Entry| entry.start.saturating_add(entry.scored.size) <= variables.len();
        if !entries.iter().all(fits) || variables.iter().any(|&index| index as usize >= count) {
            return Err("a stored model has variables that do not exist");
        }
        Ok(Self {
            inclusion: stored.inclusion,
            log_odds: stored.log_odds,
            mean: stored.mean,
            standard_deviation: stored.standard_deviation,
            standard_error: stored.standard_error,
            sizes: stored.sizes,
            models: models::Models { variables, entries: each(entries), log_total },
            diagnostics: stored.diagnostics.into(),
        })
    }
}

impl From<mixture::Component> for Component {
    fn from(component: mixture::Component) -> Self {
        let (packed, inverse_diagonal) = component.factor.into_parts();
        Self {
            weight: component.weight,
            variables: component.variables,
            factor: Cholesky { packed, inverse_diagonal },
            coefficients: component.coefficients,
            unexplained: component.unexplained,
            shrinkage: component.shrinkage.into(),
        }
    }
}

impl Component {
    fn check(self, variable_count: usize) -> Checked<mixture::Component> {
        let Self { weight, variables, factor, coefficients, unexplained, shrinkage } = self;
        let fits = |factor: &bma_core::Cholesky| {
            [factor.order(), coefficients.len()] == [variables.len(); 2]
                && variables.iter().all(|&variable| variable < variable_count)
        };
        let factor = bma_core::Cholesky::from_parts(factor.packed, factor.inverse_diagonal)
            .filter(fits)
            .ok_or("a stored model's parts do not fit its variables")?;
        let shrinkage = shrinkage.into();
        Ok(mixture::Component { weight, variables, factor, coefficients, unexplained, shrinkage })
    }
}

impl From<crate::Fit> for Fit {
    fn from(fit: crate::Fit) -> Self {
        let mixture::Mixture { components, samples, total_weight } = fit.mixture;
        Self {
            format: Format::First,
            names: fit.names,
            scales: each(fit.scales),
            response: fit.response.into(),
            posterior: fit.posterior.into(),
            mixture: Mixture { components: each(components), samples, total_weight },
        }
    }
}

impl TryFrom<Fit> for crate::Fit {
    type Error = &'static str;

    fn try_from(stored: Fit) -> Checked<Self> {
        let (Mixture { components, samples, total_weight }, count) =
            (stored.mixture, stored.names.len());
        if [stored.scales.len(), stored.posterior.inclusion.len()] != [count; 2] {
            return Err("the stored fit does not have one estimate per name");
        }
        if !(samples >= 4.0 && total_weight > 0.0) {
            return Err("the stored fit has too few observations");
        }
        let components = components.into_iter().map(|component| component.check(count));
        let components = components.collect::<Checked<_>>()?;
        Ok(Self {
            names: stored.names,
            scales: each(stored.scales),
            response: stored.response.into(),
            posterior: stored.posterior.try_into()?,
            mixture: mixture::Mixture { components, samples, total_weight },
        })
    }
}
