//! The default method's solver: its priors, effective sample sizes and rounds of learning.

use bma_core::{Control, log_odds};
use bma_search::{CoefficientPrior, Problem, Sampler};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::experiment::{Experiment, View, reaches};
use super::known::{self, Example, Known, Profiles, Weighed};
use super::shape::Shaped;
use super::{Auto, Choices, Effort, Learned, Part, average, combine, direction, perturbed, survey};
use crate::design::{Design, Frame, InferError, Layout, Roster, Term, Transform};
use crate::method::solver::one_term_each;
use crate::method::{
    Combined, Demand, Estimates, Findings, Job, JobSize, Lessons, Profile, Round, Solver, Target,
};
use crate::names::Matcher;
use crate::priors::Baseline;

/// The regulators per target that the prior expects.
const EXPECTED_REGULATORS: f64 = 2.0;
const ROUNDS: i32 = 5;
/// A target's sampling stops at a standard error of this over the square root of its most steps.
const PRECISION: f64 = 0.45;
/// The sampler's steps in a round that learns, over all targets.
const LEARNING_STEPS: u64 = 50_000;

/// The prior of an edge before anything is learned.
fn even_prior(regulators: usize) -> f64 {
    (EXPECTED_REGULATORS / regulators as f64).min(0.25)
}

/// Everything that the default method fixes before its first round.
#[derive(Debug)]
pub(crate) struct Tuned {
    settings: Auto,
    experiments: Vec<Experiment>,
    /// The experiment from which the rounds learn, and whether each regulator varies in it.
    teacher: usize,
    is_taught: Vec<bool>,
    hidden_inputs: usize,
    known: Option<Known>,
    /// The regulators' priors before learning, and whether the user chose them.
    start: Vec<f64>,
    start_is_given: bool,
    /// The most steps for one target, in the last round and in the others.
    steps: u64,
    learning_steps: u64,
    seed: u64,
}

/// Priors in proportion to `weights` that sum to `total`, none above one half.
fn in_proportion(weights: Vec<f64>, total: f64) -> Vec<f64> {
    let sum: f64 = weights.iter().sum();
    weights.into_iter().map(|weight| (total * weight / sum).min(0.5)).collect()
}

impl Tuned {
    fn new(auto: &Auto, job: &mut Job<'_, '_>) -> Result<Self, InferError> {
        let Job { roster, layouts, priors, seed, control, .. } = *job;
        let regulators = roster.regulators.len();
        // Regulators that no experiment has together do not compete.
        let together = layouts
            .iter()
            .map(Layout::regulators)
            .max()
            .filter(|_| layouts.iter().any(|it| it.frame.experiment > 0));
        let even = even_prior(together.unwrap_or(regulators));
        let (absent, mut experiments) = (log_odds(even) - 1.0, Vec::new());
        let profiles = job.known.map(|_| Profiles::gather(job));
        for own in layouts.chunk_by(|a, b| a.frame.experiment == b.frame.experiment) {
            let first = experiments.last().map_or(0, |last: &Experiment| last.places.end);
            let views = (first, own, &mut job.variables[first..first + own.len()]);
            experiments.push(Experiment::new(auto, views, (roster, absent), control)?);
        }
        let best = experiments.iter().map(|it| it.weight).fold(0.0, f64::max);
        experiments
            .iter_mut()
            .for_each(|it| it.weight = if best > 0.0 { it.weight / best } else { 1.0 });
        let merit =
            |it: &Experiment| it.weight * (it.trust_in_hubs + 0.01) * it.views[it.main()].samples;
        let teacher = (0..experiments.len())
            .max_by(|&a, &b| merit(&experiments[a]).total_cmp(&merit(&experiments[b])));
        let terms = layouts.iter().map(|layout| layout.terms.len()).max().unwrap_or(0);
        let affordable = 400_000_000 / (roster.len() * (terms + 300)).max(1);
        let steps = auto.steps.unwrap_or(affordable.clamp(1000, 10_000) as u64);
        let known =
            profiles.map(|it| Known::new(job, &it.joined(job, &experiments)?)).transpose()?;
        let mut tuned = Self {
            known,
            hidden_inputs: layouts.iter().map(Layout::hidden_inputs).sum(),
            steps,
            learning_steps: (LEARNING_STEPS / roster.len().max(1) as u64).min(steps / 10).max(16),
            settings: auto.clone(),
            start: Vec::new(),
            start_is_given: priors.stated().any(|stated| stated.is_some()),
            teacher: teacher.unwrap_or(0),
            is_taught: Vec::new(),
            seed,
            experiments,
        };
        // A regulator that the shrunk factors mostly explain may drive them: raise its prior a
        // little.
        let (layout, left) = (&layouts[tuned.main_view()], &tuned.main().shaped.left);
        let reaches = match auto.has(Part::Hubs) {
            true => reaches(&tuned.experiments, roster),
            false => vec![1.0; regulators],
        };
        let locals = Vec::from_iter(roster.regulators.iter().map(|&gene| layout.local(gene)));
        let weight = |gene: usize| left[layout.terms_of(gene).start].max(1e-9).powf(-0.1);
        let weights = locals.iter().zip(reaches).map(|(it, reach)| it.map_or(1.0, weight) * reach);
        let own = in_proportion(weights.collect(), even * regulators as f64);
        tuned.start = priors.stated().zip(own).map(|(stated, own)| stated.unwrap_or(own)).collect();
        tuned.is_taught = locals.iter().map(Option::is_some).collect();
        Ok(tuned)
    }

    fn teacher(&self) -> &Experiment {
        &self.experiments[self.teacher]
    }

    fn main(&self) -> &View {
        &self.teacher().views[self.teacher().main()]
    }

    fn ridge(&self, view: &View) -> f64 {
        self.settings.strength_of(Part::Ridge, view.shaped.hidden)
    }

    fn advice(&self, layouts: &[Layout<'_>], roster: &Roster) -> Vec<&'static str> {
        let is_observed = |layout: &Layout<'_>| {
            let expression = &layout.frame.expression;
            expression.time_points().is_none() && expression.perturbations().is_empty()
        };
        [
            (roster.regulators.len() == roster.len(), "a list of regulators"),
            (self.main().shaped.hidden > 0.5, "known batches as covariates"),
            (self.main().samples < 30.0, "samples from more varied conditions"),
            (layouts.iter().all(is_observed), "perturbations, for the edges' direction"),
        ]
        .into_iter()
        .filter_map(|(applies, advice)| applies.then_some(advice))
        .collect()
    }

    /// The number of rounds that learn the hubs. Each moves the priors by about `trust_in_hubs`
    /// times what the one before did.
    fn rounds_for_hubs(&self) -> usize {
        let learns = self.settings.learned.is_none()
            && self.settings.has(Part::Hubs)
            && !self.start_is_given
            && (1..=Sampler::MOST_SCANNED).contains(&self.start.len());
        let trust = self.teacher().trust_in_hubs;
        (1..=ROUNDS).take_while(|&round| learns && trust.powi(round) > 0.02).count()
    }

    /// The rounds learn the hubs, then how to weigh any known edges, and then give the edges.
    fn round(&self, index: usize, priors: Vec<f64>, effective_samples: f64) -> Round {
        let last = index == self.learning_rounds();
        let gives_examples = !last && index == self.rounds_for_hubs();
        Round { index, last, gives_examples, priors, effective_samples, weighed: None }
    }

    fn steps(&self, last: bool) -> u64 {
        if last { self.steps } else { self.learning_steps }
    }
}

impl Solver for Tuned {
    type Settings = Auto;

    fn profile(auto: &Auto) -> Profile {
        Profile {
            name: "auto",
            revision: 5,
            at_once: 1,
            transform: (!auto.has(Part::SquareRoot)).then_some(Transform::None),
            weighs_evidence: true,
        }
    }

    fn terms(auto: &Auto, frame: &Frame<'_>, regulators: &[usize]) -> Vec<Term> {
        [one_term_each(frame, regulators), auto.hidden_inputs(frame)].concat()
    }

    fn default_prior(regulators: usize, _: bool) -> f64 {
        even_prior(regulators)
    }

    fn demand(_: &Auto, layout: &Layout<'_>, size: JobSize) -> Result<Demand, InferError> {
        let leads = if layout.frame.series.is_some() { direction::bytes(layout) } else { 0 };
        Ok(Demand {
            bytes: survey::bytes(layout)
                + leads
                + perturbed::bytes(layout)
                + known::bytes(layout, size.known_regulators),
            few_edges: false,
        })
    }

    fn prepare<'a>(
        auto: &Auto,
        mut job: Job<'_, 'a>,
    ) -> Result<(Self, Vec<Design<'a>>), InferError> {
        Ok((Self::new(auto, &mut job)?, job.into_designs()?))
    }

    fn solve(
        &self,
        target: &Target<'_>,
        round: &Round,
        control: Control<'_>,
    ) -> Result<Estimates, InferError> {
        let Target { regression, log_odds, .. } = target;
        let experiment = &self.experiments[target.layout.frame.experiment];
        let view = &experiment.views[target.view - experiment.places.start];
        let typical = round.effective_samples * (view.samples / self.main().samples);
        let relative = view.shaped.relative[regression.target];
        let samples = typical * if self.settings.has(Part::Tempering) { relative } else { 1.0 };
        // Tempering must leave room for the forced variables and one more.
        let forced = log_odds.iter().filter(|&&log_odds| log_odds == f64::INFINITY).count();
        let samples = samples
            .min(view.shaped.ceilings[regression.target])
            .max(forced as f64 + 4.0)
            .min(regression.samples as f64);
        let least_squares = regression.least_squares().with_ridge(self.ridge(view));
        let problem = Problem::new(least_squares, samples, log_odds)?;

        let share = if round.last { view.weight } else { 1.0 };
        let steps = ((share * self.steps(round.last) as f64) as u64).max(16);
        let stops_early = round.last && self.settings.steps.is_none();
        let precision = stops_early.then(|| PRECISION / (steps as f64).sqrt());
        let stream = if round.last || round.gives_examples { 0 } else { round.index as u64 + 1 };
        let seed = xxh3_64_with_seed(target.name().as_bytes(), self.seed).wrapping_add(stream);
        // A gene's own past leaves little variance, so effects are large beside it: raise g.
        let scale = if target.layout.frame.series.is_some() { 4.0 } else { 1.0 };
        let prior = self.settings.g.unwrap_or(CoefficientPrior::G(scale * typical.sqrt()));
        Ok(average(&problem, prior, (Effort { steps, precision }, seed), control)?.into())
    }

    fn combine(&self, mut findings: Findings<'_>) -> Combined {
        let plain = combine::combine(&self.experiments, &mut findings);
        match self.known.as_ref().zip(findings.round.weighed.as_ref()) {
            Some((known, weighed)) => {
                Combined { edges: known.edges(&findings, plain.edges, weighed), ..plain }
            }
            None => plain,
        }
    }

    fn needs_every_edge(&self) -> bool {
        let is_plain =
            matches!(&self.experiments[..], [it] if it.perturbed.is_none() && it.views.len() == 1);
        !is_plain || self.known.is_some()
    }

    fn examples(&self, mut findings: Findings<'_>) -> Vec<Example> {
        let plain = combine::combine(&self.experiments, &mut findings).edges;
        self.known.iter().flat_map(|known| known.examples(&findings, &plain)).collect()
    }

    fn main_view(&self) -> usize {
        self.teacher().places.start + self.teacher().main()
    }

    fn learning_rounds(&self) -> usize {
        self.rounds_for_hubs() + usize::from(self.known.is_some())
    }

    fn cost(&self, last: bool) -> u64 {
        self.steps(last)
    }

    fn first_round(&self, roster: &Roster, _: Round) -> Result<Round, InferError> {
        let (mut priors, mut effective_samples) = (self.start.clone(), self.main().samples);
        if let Some(learned) = &self.settings.learned {
            let (names, values): (Vec<_>, Vec<_>) = learned.priors.clone().into_iter().unzip();
            let matcher = Matcher::new(&names, &[]);
            for (prior, &gene) in
                priors.iter_mut().zip(&roster.regulators).filter(|_| !self.start_is_given)
            {
                let name = roster.name(gene);
                *prior = values
                    [matcher.find(name).ok_or_else(|| InferError::OtherRegulators(name.into()))?];
            }
            effective_samples =
                self.settings.effective_samples.unwrap_or(learned.effective_samples);
        }
        Ok(self.round(0, priors, effective_samples))
    }

    fn learn(&self, round: &Round, Lessons { targets, sums, examples }: &Lessons) -> Round {
        let next = |priors| self.round(round.index + 1, priors, round.effective_samples);
        if round.gives_examples {
            return Round { weighed: Some(Weighed::new(examples)), ..next(round.priors.clone()) };
        }
        let (total, targets) = (sums.iter().sum::<f64>(), *targets.max(&1) as f64);
        // Few targets cannot tell a hub from luck.
        let usual = total / self.is_taught.iter().filter(|&&it| it).count().max(1) as f64;
        let smoothing = (0.2 + 10.0 / targets) * usual.max(1.0);
        let sums = sums.iter().zip(&self.is_taught).map(|(&sum, &it)| if it { sum } else { usual });
        let weight = |(start, sum): (&f64, f64)| {
            start * (sum + smoothing).powf(self.teacher().trust_in_hubs)
        };
        let weights = self.start.iter().zip(sums).map(weight).collect();
        next(in_proportion(weights, self.start.iter().sum()))
    }

    fn baseline(&self, round: &Round) -> Baseline {
        let plain = Baseline::new(&round.priors);
        let shifts =
            plain.regulators.iter().zip(&self.start).map(|(now, &start)| now - log_odds(start));
        Baseline {
            learned: shifts.map(|shift| if shift.is_finite() { shift } else { 0.0 }).collect(),
            own_past: Some(f64::INFINITY),
            hidden_input: log_odds((EXPECTED_REGULATORS / self.hidden_inputs as f64).min(0.5)),
            ..plain
        }
    }

    fn choices(
        &self,
        (roster, layouts): (&Roster, &[Layout<'_>]),
        last: &Round,
        support: &[f64],
    ) -> Option<Choices> {
        let names = roster.regulators.iter().map(|&gene| roster.name(gene).to_owned());
        let total: f64 = support.iter().sum();
        let contribution = |(at, it): (usize, &Experiment)| {
            let share = if total > 0.0 {
                support[at] / total
            } else {
                f64::from(self.experiments.len() == 1)
            };
            it.contribution(&layouts[it.places.start], roster, share)
        };
        let Shaped { misfit, hidden, .. } = self.main().shaped;
        Some(Choices {
            misfit,
            experiments: self.experiments.iter().enumerate().map(contribution).collect(),
            hidden_factors: self.settings.strength_of(Part::HiddenFactors, hidden),
            ridge: self.ridge(self.main()),
            hidden_inputs: self.hidden_inputs,
            known: self.known.as_ref().zip(last.weighed.as_ref()).map(|it| it.0.report(it.1)),
            advice: self.advice(layouts, roster),
            rounds: last.index,
            steps: self.steps,
            learned: Learned {
                effective_samples: last.effective_samples,
                priors: names.zip(last.priors.iter().copied()).collect(),
            },
        })
    }
}
