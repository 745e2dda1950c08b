//! Simulated expression data with a known network.
//!
//! ```
//! use bma::simulate::Simulator;
//!
//! let simulated = Simulator::new(50).time_series(4, 11).seed(7).run()?;
//! assert_eq!(simulated.expression.sample_count(), 44);
//! assert!(simulated.reference.edges().count() >= 50);
//! # Ok::<(), bma::simulate::SimulateError>(())
//! ```
//!
//! Each gene's level `x` follows `dx/dt = decay · (production − x)`. Production
//! is `odds / (1 + odds)`, and each regulator multiplies the odds by `(1 + fold·h) / (1 + h)`, with
//! the Hill term `h = (level / half_saturation)ⁿ`: it activates if its fold change is above 1 and
//! represses if below. A few regulators are hubs, and feedback loops occur. What is reported is
//! `log₂(1 + 1000·x)` plus Gaussian measurement noise.
//!
//! Time is linear in samples × edges. A seed gives the same values on every platform and at any
//! number of threads.

mod kinetics;
mod measure;

use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::expression::{DataError, Expression, TimePoint};
use crate::network::Reference;
use crate::priors::{KnownEdges, Sign};
use kinetics::Kinetics;

/// The most values in one simulation.
const LIMIT: f64 = 1e9;

/// Why a simulation cannot run.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SimulateError {
    /// A setting is out of range.
    #[error("{setting} must be between {min} and {max}, not {value}")]
    Setting {
        /// The setting's name.
        setting: &'static str,
        /// What it was set to.
        value: f64,
        /// Its lowest allowed value.
        min: f64,
        /// Its highest allowed value.
        max: f64,
    },
    /// The values do not make a data set.
    #[error(transparent)]
    Data(#[from] DataError),
}

/// What to simulate.
///
/// | setting | default | range | meaning |
/// |---|---|---|---|
/// | genes | | 2 to 10⁶ | named `G1`, `G2`, … |
/// | [`regulators`](Self::regulators) | a fifth of the genes, at least 5 | 1 to genes | the first genes; only they regulate |
/// | [`mean_in_degree`](Self::mean_in_degree) | 2 | 1 to 50 | regulators per gene |
/// | [`steady_states`](Self::steady_states) | 100 | at least 1 | independent samples |
/// | [`time_series`](Self::time_series) | | at least 1 × 2 | series × points, in place of steady states |
/// | [`knockouts`](Self::knockouts) | 0 | up to the samples or series | how many of them lack one regulator |
/// | [`escape`](Self::escape) | 0 | 0 to 1 | the share of those that are labelled so, and are unaffected |
/// | [`noise`](Self::noise) | 0.2 | 0 to 100 | standard deviation of a measurement, in log₂ units |
/// | [`counts`](Self::counts) | none | 0.01 to 10⁶ | a typical gene's mean count, in place of log₂ values |
/// | [`batches`](Self::batches) | 1 | 1 to 100 | unlabelled batches |
/// | [`activity`](Self::activity) | 0 | 0 to 100 | how far a regulator's mRNA strays from its activity, in log₂ units |
/// | [`interval`](Self::interval) | 1 | 1 to 100 | the time between two points of a series |
/// | [`unlisted`](Self::unlisted) | 0 | 0 to 0.9 | the share of the regulators that their list lacks |
/// | [`seed`](Self::seed) | 0 | | fixes the network and the data |
///
/// Genes × samples may be at most 10⁹. The network depends only on the first three settings and the
/// seed, so one network can be observed in several experiments.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Simulator {
    genes: usize,
    regulators: Option<usize>,
    mean_in_degree: f64,
    /// Steady states or series.
    runs: usize,
    /// Points per series, or `None` for steady states.
    points: Option<usize>,
    knockouts: usize,
    escape: f64,
    noise: f64,
    counts: Option<f64>,
    batches: usize,
    activity: f64,
    interval: usize,
    unlisted: f64,
    seed: u64,
}

bma_core::internal::deserialize_checked!(
    Simulator {
        genes: usize,
        regulators: Option<usize>,
        mean_in_degree: f64,
        runs: usize,
        points: Option<usize>,
        knockouts: usize,
        escape: f64,
        noise: f64,
        counts: Option<f64>,
        batches: usize,
        activity: f64,
        interval: usize,
        unlisted: f64,
        seed: u64,
    },
    Simulator::check
);

/// A hundred genes.
impl Default for Simulator {
    fn default() -> Self {
        Self::new(100)
    }
}

/// Simulated data and the truth behind them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Simulated {
    /// The measurements, with their time points and knock-outs.
    pub expression: Expression,
    /// The true edges.
    pub reference: Reference,
    /// For each edge of the reference, in order, whether it activates its target.
    pub activates: Vec<bool>,
    /// The genes that were allowed to regulate, but for the [unlisted](Simulator::unlisted).
    pub regulators: Vec<String>,
}

impl Simulated {
    /// The true edges into a share of the genes, evenly spread, with their signs: a partial network to
    /// [start from](crate::Inference::known).
    pub fn known(&self, share: f64) -> KnownEdges {
        let edges = self.reference.edges().zip(&self.reference.pairs).zip(&self.activates);
        let kept = edges.filter(|((_, pair), _)| is_among(share, pair.1 as usize));
        KnownEdges::merged(kept.map(|(((from, to), _), &activates)| {
            (from, to, 1.0, if activates { Sign::Activates } else { Sign::Represses })
        }))
    }
}

/// Whether an item is among this share of all, evenly spread.
fn is_among(share: f64, item: usize) -> bool {
    ((item + 1) as f64 * share).floor() > (item as f64 * share).floor()
}

impl Simulator {
    /// The default settings for this many genes.
    pub fn new(genes: usize) -> Self {
        Self {
            genes,
            regulators: None,
            mean_in_degree: 2.0,
            runs: 100,
            points: None,
            knockouts: 0,
            escape: 0.0,
            noise: 0.2,
            counts: None,
            batches: 1,
            activity: 0.0,
            interval: 1,
            unlisted: 0.0,
            seed: 0,
        }
    }

    /// How many genes may regulate others. The `k`-th is chosen in proportion to `k^−0.7`.
    #[must_use]
    pub fn regulators(self, regulators: usize) -> Self {
        Self { regulators: Some(regulators), ..self }
    }

    /// The mean number of regulators of a gene, as far as there are that many.
    #[must_use]
    pub fn mean_in_degree(self, mean_in_degree: f64) -> Self {
        Self { mean_in_degree, ..self }
    }

    /// Samples that have settled after a small random change to every gene's production.
    #[must_use]
    pub fn steady_states(self, samples: usize) -> Self {
        Self { runs: samples, points: None, ..self }
    }

    /// Series at times 0, 1, 2, …. In each, a third of the genes have their production strongly
    /// changed for the first half of the series, and all fluctuate throughout.
    #[must_use]
    pub fn time_series(self, series: usize, points: usize) -> Self {
        Self { runs: series, points: Some(points), ..self }
    }

    /// Silences one regulator, each in turn, in this many of the first samples or series.
    #[must_use]
    pub fn knockouts(self, knockouts: usize) -> Self {
        Self { knockouts, ..self }
    }

    /// Leaves this share of each regulator's knock-outs, evenly spread, unaffected but for their label.
    #[must_use]
    pub fn escape(self, escape: f64) -> Self {
        Self { escape, ..self }
    }

    /// The standard deviation of the measurement noise.
    #[must_use]
    pub fn noise(self, noise: f64) -> Self {
        Self { noise, ..self }
    }

    /// Reports Poisson counts, with this mean for a typical gene, in samples of unequal depth.
    #[must_use]
    pub fn counts(self, mean: f64) -> Self {
        Self { counts: Some(mean), ..self }
    }

    /// Deals the samples or series in turn to batches, each of which shifts every gene. The data do
    /// not say so.
    #[must_use]
    pub fn batches(self, batches: usize) -> Self {
        Self { batches, ..self }
    }

    /// The standard deviation by which a regulator's mRNA differs from the activity that its targets see.
    #[must_use]
    pub fn activity(self, activity: f64) -> Self {
        Self { activity, ..self }
    }

    /// The time between two points of a series. Genes respond in 1 to 3.
    #[must_use]
    pub fn interval(self, interval: usize) -> Self {
        Self { interval, ..self }
    }

    /// Leaves this share of the regulators, evenly spread, out of [`Simulated::regulators`].
    #[must_use]
    pub fn unlisted(self, unlisted: f64) -> Self {
        Self { unlisted, ..self }
    }

    /// The seed of the network and the data.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Draws a network and measures it.
    pub fn run(&self) -> Result<Simulated, SimulateError> {
        self.check()?;
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.seed);
        let kinetics =
            Kinetics::draw(self.genes, self.regulator_count(), self.mean_in_degree, &mut rng);
        let streams: Vec<_> =
            (0..self.runs).map(|_| Xoshiro256PlusPlus::from_rng(&mut rng)).collect();
        let batches = self.draw_batches(&mut rng);
        let samples: Vec<Vec<f64>> = (streams.into_par_iter().enumerate())
            .flat_map_iter(|(run, mut rng)| {
                let escapes = is_among(self.escape, run / self.regulator_count());
                let silenced = self.silenced(run).filter(|_| !escapes);
                let mut samples = match self.points {
                    Some(points) => {
                        kinetics.time_series((points, self.interval), silenced, &mut rng)
                    }
                    None => vec![kinetics.steady_state(silenced, &mut rng)],
                };
                let shifts = batches.get(run % self.batches).map(Vec::as_slice);
                samples.iter_mut().for_each(|levels| self.measure(levels, shifts, &mut rng));
                samples
            })
            .collect();

        let genes: Vec<String> = (1..=self.genes).map(|gene| format!("G{gene}")).collect();
        let column = |gene| samples.iter().map(|sample: &Vec<f64>| sample[gene]).collect();
        let columns = (0..self.genes).into_par_iter().map(column).collect();
        let mut expression = Expression::from_columns(genes.clone(), columns)?;
        if let Some(points) = self.points {
            let point =
                |i| TimePoint { series: i / points, time: (i % points * self.interval) as f64 };
            expression = expression.with_time_points((0..samples.len()).map(point).collect())?;
        }
        let silenced =
            |sample| Some((&genes[self.silenced(sample / self.points.unwrap_or(1))?], sample));
        let expression = expression.with_knockouts((0..samples.len()).filter_map(silenced))?;
        let (pairs, activates) =
            kinetics.edges().map(|(from, to, activates)| ((from, to, true), activates)).unzip();
        let listed = (0..self.regulator_count()).filter(|&at| !is_among(self.unlisted, at));
        let regulators = listed.map(|at| genes[at].clone()).collect();
        Ok(Simulated { expression, reference: Reference { genes, pairs }, activates, regulators })
    }

    fn regulator_count(&self) -> usize {
        self.regulators.unwrap_or((self.genes / 5).max(5).min(self.genes))
    }

    fn silenced(&self, run: usize) -> Option<usize> {
        (run < self.knockouts).then_some(run % self.regulator_count())
    }

    fn check(&self) -> Result<(), SimulateError> {
        let (genes, runs) = (self.genes as f64, self.runs as f64);
        let most_samples = (LIMIT / genes).floor();
        let design = match self.points {
            None => vec![("the number of samples", runs, 1.0, most_samples)],
            Some(points) => vec![
                ("the number of time points", points as f64, 2.0, most_samples),
                ("the number of series", runs, 1.0, (most_samples / points as f64).floor()),
            ],
        };
        let network = [
            ("the number of genes", genes, 2.0, 1e6),
            ("the number of regulators", self.regulator_count() as f64, 1.0, genes),
            ("the mean in-degree", self.mean_in_degree, 1.0, 50.0),
            ("the share that escapes", self.escape, 0.0, 1.0),
            ("the noise", self.noise, 0.0, 100.0),
            ("the mean count", self.counts.unwrap_or(1.0), 0.01, 1e6),
            ("the number of batches", self.batches as f64, 1.0, 100.0),
            ("the spread of activity", self.activity, 0.0, 100.0),
            ("the interval", self.interval as f64, 1.0, 100.0),
            ("the share of unlisted regulators", self.unlisted, 0.0, 0.9),
        ];
        let knockouts = [("the number of knock-outs", self.knockouts as f64, 0.0, runs)];
        for (setting, value, min, max) in network.into_iter().chain(design).chain(knockouts) {
            if !(min..=max).contains(&value) {
                return Err(SimulateError::Setting { setting, value, min, max });
            }
        }
        Ok(())
    }
}
