//! A random network and the equations that it follows.
//!
//! Everything here is IEEE arithmetic or `libm`, never the platform's own mathematics, whose last
//! digits differ.

use rand::distr::weighted::WeightedIndex;
use rand::{Rng, RngExt};

/// Euler steps in a unit of time.
const STEPS_PER_POINT: usize = 8;
/// A network that oscillates never settles, and is sampled where it stands after this many sweeps.
const MAX_SWEEPS: usize = 200;
/// Standard deviations of the change in a gene's log-odds of production.
const STEADY_STATE_SPREAD: f64 = 0.6;
const STIMULUS_SPREAD: f64 = 1.5;
/// The standard deviation that fluctuations add to a log level in one unit of time.
const FLUCTUATION: f64 = 0.1;

struct Input {
    regulator: usize,
    half_saturation: f64,
    hill_coefficient: u32,
    fold_change: f64,
}

impl Input {
    fn factor(&self, levels: &[f64]) -> f64 {
        let ratio = levels[self.regulator] / self.half_saturation;
        let bound = (1..self.hill_coefficient).fold(ratio, |power, _| power * ratio);
        (1.0 + self.fold_change * bound) / (1.0 + bound)
    }
}

struct Gene {
    inputs: Vec<Input>,
    basal_odds: f64,
    decay: f64,
}

impl Gene {
    fn production(&self, levels: &[f64], perturbation: f64) -> f64 {
        let basal = self.basal_odds * perturbation;
        let odds = self.inputs.iter().fold(basal, |odds, input| odds * input.factor(levels));
        odds / (1.0 + odds)
    }
}

pub(super) struct Kinetics {
    genes: Vec<Gene>,
    /// The levels at which the unperturbed network is at rest.
    wild_type: Vec<f64>,
}

impl Kinetics {
    pub(super) fn draw(
        genes: usize,
        regulators: usize,
        mean_in_degree: f64,
        rng: &mut impl Rng,
    ) -> Self {
        let wild_type: Vec<f64> = (0..genes).map(|_| rng.random_range(0.15..0.6)).collect();
        let popularity = WeightedIndex::new((1..=regulators).map(|k| libm::pow(k as f64, -0.7)))
            .expect("there is a regulator, and every weight is positive");
        let gene = |target: usize| {
            let available = regulators - usize::from(target < regulators);
            let mut in_degree = 1;
            // Geometric; the cap keeps the product of the factors finite.
            while in_degree < 200 && rng.random::<f64>() * mean_in_degree > 1.0 {
                in_degree += 1;
            }
            let mut inputs: Vec<Input> = Vec::new();
            while inputs.len() < available.min(in_degree) {
                let regulator = rng.sample(&popularity);
                if regulator != target && inputs.iter().all(|input| input.regulator != regulator) {
                    let strength = libm::exp(rng.random_range(1.5..3.2));
                    inputs.push(Input {
                        regulator,
                        half_saturation: wild_type[regulator] * rng.random_range(0.7..1.4),
                        hill_coefficient: rng.random_range(1..=3),
                        fold_change: if rng.random_bool(0.6) { strength } else { 1.0 / strength },
                    });
                }
            }
            // Centring each factor on 1 puts the steep part of its curve near the wild type.
            for input in &mut inputs {
                let shift = libm::pow(input.fold_change, 0.5 / f64::from(input.hill_coefficient));
                input.half_saturation *= shift;
            }
            let at_rest: f64 = inputs.iter().map(|input| input.factor(&wild_type)).product();
            let basal_odds = wild_type[target] / (1.0 - wild_type[target]) / at_rest;
            Gene { inputs, basal_odds, decay: rng.random_range(0.3..1.0) }
        };
        Self { genes: (0..genes).map(gene).collect(), wild_type }
    }

    /// Regulator, target and whether the edge activates.
    pub(super) fn edges(&self) -> impl Iterator<Item = (u32, u32, bool)> {
        (0..).zip(&self.genes).flat_map(|(target, gene)| {
            gene.inputs
                .iter()
                .map(move |input| (input.regulator as u32, target, input.fold_change > 1.0))
        })
    }

    pub(super) fn steady_state(&self, silenced: Option<usize>, rng: &mut impl Rng) -> Vec<f64> {
        let perturbations = self.perturbations(silenced, || STEADY_STATE_SPREAD * normal(rng));
        self.settle(&perturbations)
    }

    pub(super) fn time_series(
        &self,
        (points, interval): (usize, usize),
        silenced: Option<usize>,
        rng: &mut impl Rng,
    ) -> Vec<Vec<f64>> {
        let resting = self.perturbations(silenced, || 0.0);
        let stimulated = self.perturbations(silenced, || {
            if rng.random_ratio(1, 3) { STIMULUS_SPREAD * normal(rng) } else { 0.0 }
        });
        let mut levels = self.settle(&resting);
        let mut samples = vec![levels.clone()];
        let step = 1.0 / STEPS_PER_POINT as f64;
        // Uniform kicks of the right variance add up to nearly Gaussian ones, and cost far less.
        let kick = FLUCTUATION * libm::sqrt(3.0 * step);
        let mut next = levels.clone();
        for point in 1..points {
            let perturbations = if point <= points / 2 { &stimulated } else { &resting };
            for _ in 0..STEPS_PER_POINT * interval {
                for (index, gene) in self.genes.iter().enumerate() {
                    let (level, production) =
                        (levels[index], gene.production(&levels, perturbations[index]));
                    let drifted = level + step * gene.decay * (production - level);
                    next[index] = drifted * (1.0 + rng.random_range(-kick..kick));
                }
                std::mem::swap(&mut levels, &mut next);
            }
            samples.push(levels.clone());
        }
        samples
    }

    /// The factor on each gene's odds of production.
    fn perturbations(&self, silenced: Option<usize>, mut log: impl FnMut() -> f64) -> Vec<f64> {
        let mut factors: Vec<f64> = self.genes.iter().map(|_| libm::exp(log())).collect();
        if let Some(gene) = silenced {
            factors[gene] = 0.0;
        }
        factors
    }

    /// Damped Gauss-Seidel sweeps from the wild type.
    fn settle(&self, perturbations: &[f64]) -> Vec<f64> {
        let start = |(&level, &factor): (&f64, &f64)| if factor == 0.0 { 0.0 } else { level };
        let mut levels: Vec<f64> = self.wild_type.iter().zip(perturbations).map(start).collect();
        for _ in 0..MAX_SWEEPS {
            let mut largest_gap = 0f64;
            for (index, gene) in self.genes.iter().enumerate() {
                let gap = gene.production(&levels, perturbations[index]) - levels[index];
                levels[index] += 0.7 * gap;
                largest_gap = largest_gap.max(gap.abs());
            }
            if largest_gap < 1e-5 {
                break;
            }
        }
        levels
    }
}

/// A standard normal variate by Box and Muller's method. `rand_distr`'s ziggurat calls the
/// platform's `exp` and `ln`.
pub(super) fn normal(rng: &mut impl Rng) -> f64 {
    let radius = libm::sqrt(-2.0 * libm::log(1.0 - rng.random::<f64>()));
    radius * libm::cos(std::f64::consts::TAU * rng.random::<f64>())
}
