//! The default method's rules: from what the data are worth to the regressions, and from round to round.

use bma_core::{Control, log_odds};
use bma_search::{CoefficientPrior, Engine, Problem, Sampler, Search};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::shape::Shaped;
use super::{Auto, Choices, Learned, Part, survey};
use crate::design::{Design, FEWEST_SAMPLES, Frame, InferError, Layout, Term, Transform};
use crate::method::solver::one_term_each;
use crate::method::{Demand, Estimates, Job, JobSize, Profile, Round, Solver, Target};
use crate::priors::{Baseline, MatchedPriors};

/// The regulators per target that the prior expects.
const EXPECTED_REGULATORS: f64 = 2.0;
const ROUNDS: usize = 5;

/// The prior of an edge before anything is learned.
fn even_prior(regulators: usize) -> f64 {
    (EXPECTED_REGULATORS / regulators as f64).min(0.25)
}

/// Everything that the default method fixes before its first round.
#[derive(Debug)]
pub(crate) struct Tuned {
    settings: Auto,
    shaped: Shaped,
    hidden_input_log_odds: f64,
    /// The regulators' priors before learning, and whether the user chose them.
    start: Vec<f64>,
    start_is_given: bool,
    samples: f64,
    steps: u64,
    seed: u64,
}

/// Priors in proportion to `weights` that sum to `total`, none above one half.
fn in_proportion(weights: Vec<f64>, total: f64) -> Vec<f64> {
    let sum: f64 = weights.iter().sum();
    weights.into_iter().map(|weight| (total * weight / sum).min(0.5)).collect()
}

impl Tuned {
    fn new(
        auto: &Auto,
        shaped: Shaped,
        seed: u64,
        layout: &Layout<'_>,
        design: &Design<'_>,
        priors: &MatchedPriors,
    ) -> Self {
        let (genes, regulators) = (layout.frame.genes.len(), layout.regulators.len());
        // A regulator that the factors mostly explain is a little more likely to be behind them.
        let left = |&gene: &usize| shaped.left[layout.terms_of(gene).start].max(1e-9);
        let weights = layout.regulators.iter().map(|gene| left(gene).powf(-0.1)).collect();
        let mut start = in_proportion(weights, even_prior(regulators) * regulators as f64);
        let mut start_is_given = false;
        for (start, stated) in start.iter_mut().zip(priors.stated()) {
            start_is_given |= stated.is_some();
            *start = stated.unwrap_or(*start);
        }
        let tempered = auto.has(Part::Tempering).then(|| shaped.samples.max(4.0));
        let affordable = 400_000_000 / (genes * (layout.terms.len() + 300)).max(1);
        Self {
            hidden_input_log_odds: log_odds(
                (EXPECTED_REGULATORS / layout.hidden_inputs() as f64).min(0.5),
            ),
            samples: auto.effective_samples.or(tempered).unwrap_or(design.samples as f64),
            steps: auto.steps.unwrap_or(affordable.clamp(1000, 10_000) as u64),
            settings: auto.clone(),
            seed,
            start,
            start_is_given,
            shaped,
        }
    }

    /// In confounded data the genes that are chosen most are proxies of what is hidden, not hubs.
    /// Where the signal is weak, they are the ancestors of many genes.
    fn trust_in_hubs(&self) -> f64 {
        self.shaped.signal * (1.0 - self.shaped.hidden).powi(2)
    }

    fn ridge(&self) -> f64 {
        self.settings.strength_of(Part::Ridge, self.shaped.hidden)
    }

    fn advice(&self, layout: &Layout<'_>) -> Vec<&'static str> {
        let is_steady = layout.frame.series.is_none();
        [
            (layout.regulators.len() == layout.frame.genes.len(), "a list of regulators"),
            (self.shaped.hidden > 0.5, "known batches as covariates"),
            (self.samples < 30.0, "samples from more varied conditions"),
            (
                is_steady && layout.frame.expression.knockouts().is_empty(),
                "perturbations, for the edges' direction",
            ),
        ]
        .into_iter()
        .filter_map(|(applies, advice)| applies.then_some(advice))
        .collect()
    }

    fn steps(&self, last: bool) -> u64 {
        if last { self.steps } else { (self.steps / 10).clamp(16, 400) }
    }
}

impl Solver for Tuned {
    type Settings = Auto;

    fn profile(auto: &Auto) -> Profile {
        Profile {
            name: "auto",
            revision: 2,
            transform: (!auto.has(Part::SquareRoot)).then_some(Transform::None),
            // One place in each model goes to the gene's own past.
            fewest_intervals: FEWEST_SAMPLES + 1,
        }
    }

    fn terms(auto: &Auto, frame: &Frame<'_>, regulators: &[usize]) -> Vec<Term> {
        [one_term_each(frame, regulators), auto.hidden_inputs(frame)].concat()
    }

    fn default_prior(regulators: usize, _: bool) -> f64 {
        even_prior(regulators)
    }

    fn demand(_: &Auto, layout: &Layout<'_>, _: JobSize) -> Result<Demand, InferError> {
        Ok(Demand { bytes: survey::bytes(layout), few_edges: false })
    }

    fn prepare<'a>(auto: &Auto, mut job: Job<'_, 'a>) -> Result<(Self, Design<'a>), InferError> {
        let Job { layout, priors, seed, control, .. } = job;
        let shaped = auto.shape(layout, &mut job.variables, control)?;
        let design = job.into_design()?;
        Ok((Self::new(auto, shaped, seed, layout, &design, priors), design))
    }

    fn solve(
        &self,
        target: &Target<'_>,
        round: &Round,
        control: Control<'_>,
    ) -> Result<Estimates, InferError> {
        let Target { regression, log_odds, .. } = target;
        let relative = self.shaped.relative[regression.target];
        let samples = round.effective_samples
            * if self.settings.has(Part::Tempering) { relative } else { 1.0 };
        // Tempering must leave room for the forced variables and one more.
        let forced = log_odds.iter().filter(|&&log_odds| log_odds == f64::INFINITY).count();
        let samples = samples
            .min(self.shaped.ceilings[regression.target])
            .max(forced as f64 + 4.0)
            .min(regression.samples as f64);
        let least_squares = regression.least_squares().with_ridge(self.ridge());
        let problem = Problem::new(least_squares, samples, log_odds)?;

        let steps = self.steps(round.last);
        let stream = if round.last { 0 } else { round.index as u64 + 1 };
        let seed = xxh3_64_with_seed(target.name().as_bytes(), self.seed).wrapping_add(stream);
        let engine = if problem.model_count() <= 8.0 * steps as f64 {
            Engine::Enumeration
        } else {
            Sampler::new().chains(1).steps(steps).seed(seed).into()
        };
        let prior = self.settings.g.unwrap_or(CoefficientPrior::G(round.effective_samples.sqrt()));
        Ok(Search::new()
            .engine(engine)
            .coefficient_prior(prior)
            .brief()
            .run(&problem, control)?
            .into())
    }

    fn learning_rounds(&self) -> usize {
        let learns = self.settings.learned.is_none()
            && self.settings.has(Part::Hubs)
            && !self.start_is_given;
        if learns && !self.start.is_empty() && self.trust_in_hubs() > 0.02 { ROUNDS } else { 0 }
    }

    fn cost(&self, last: bool) -> u64 {
        self.steps(last)
    }

    fn first_round(&self, layout: &Layout<'_>, _: Round) -> Result<Round, InferError> {
        let (mut priors, mut effective_samples) = (self.start.clone(), self.samples);
        if let Some(learned) = &self.settings.learned {
            for (prior, &gene) in
                priors.iter_mut().zip(&layout.regulators).filter(|_| !self.start_is_given)
            {
                let name = layout.frame.name(gene);
                *prior = *learned
                    .priors
                    .get(name)
                    .ok_or_else(|| InferError::OtherRegulators(name.into()))?;
            }
            effective_samples =
                self.settings.effective_samples.unwrap_or(learned.effective_samples);
        }
        Ok(Round { index: 0, last: self.learning_rounds() == 0, priors, effective_samples })
    }

    fn learn(&self, round: &Round, sums: &[f64], targets: usize) -> Round {
        let (total, targets) = (sums.iter().sum::<f64>(), targets.max(1) as f64);
        // Few targets cannot tell a hub from luck.
        let smoothing = (0.2 + 10.0 / targets) * (total / sums.len() as f64).max(1.0);
        let weight =
            |(start, sum): (&f64, &f64)| start * (sum + smoothing).powf(self.trust_in_hubs());
        let weights = self.start.iter().zip(sums).map(weight).collect();
        Round {
            index: round.index + 1,
            last: round.index + 1 == ROUNDS,
            priors: in_proportion(weights, self.start.iter().sum()),
            effective_samples: round.effective_samples,
        }
    }

    fn baseline(&self, round: &Round) -> Baseline {
        let plain = Baseline::new(&round.priors);
        let shifts =
            plain.regulators.iter().zip(&self.start).map(|(now, &start)| now - log_odds(start));
        Baseline {
            learned: shifts.map(|shift| if shift.is_finite() { shift } else { 0.0 }).collect(),
            own_past: Some(f64::INFINITY),
            hidden_input: self.hidden_input_log_odds,
            ..plain
        }
    }

    fn choices(&self, layout: &Layout<'_>, last: &Round) -> Option<Choices> {
        let names = layout.regulators.iter().map(|&gene| layout.frame.name(gene).to_owned());
        Some(Choices {
            misfit: self.shaped.misfit,
            hidden_factors: self.settings.strength_of(Part::HiddenFactors, self.shaped.hidden),
            ridge: self.ridge(),
            hidden_inputs: layout.hidden_inputs(),
            advice: self.advice(layout),
            rounds: last.index,
            steps: self.steps,
            learned: Learned {
                effective_samples: last.effective_samples,
                priors: names.zip(last.priors.iter().copied()).collect(),
            },
        })
    }
}
