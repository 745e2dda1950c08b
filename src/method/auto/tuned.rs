//! The default method's rules: from what the data are worth to the regressions, and from round to round.

use bma_core::{Control, log_odds};
use bma_search::{CoefficientPrior, Engine, Problem, Sampler, Search};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::blend::Blend;
use super::shape::Shaped;
use super::{Auto, Choices, Learned, Part, TimeUse, direction, survey};
use crate::design::{Design, Frame, InferError, Layout, Term, Transform};
use crate::method::solver::one_term_each;
use crate::method::{Demand, Estimates, Job, JobSize, Profile, Round, Solver, Target};
use crate::network::Link;
use crate::priors::Baseline;

/// The regulators per target that the prior expects.
const EXPECTED_REGULATORS: f64 = 2.0;
const ROUNDS: usize = 5;

/// The prior of an edge before anything is learned.
fn even_prior(regulators: usize) -> f64 {
    (EXPECTED_REGULATORS / regulators as f64).min(0.25)
}

/// One way to regress the data.
#[derive(Debug)]
struct View {
    shaped: Shaped,
    /// The samples that a typical target's data count for.
    samples: f64,
    /// Its share of the evidence, and so of the sampler's steps.
    weight: f64,
}

/// Everything that the default method fixes before its first round.
#[derive(Debug)]
pub(crate) struct Tuned {
    settings: Auto,
    /// The regression on the same samples, and then any on the time point before.
    views: Vec<View>,
    time: Option<TimeUse>,
    blend: Option<Blend>,
    /// Whether the time points are means.
    is_pooled: bool,
    hidden_inputs: usize,
    /// The regulators' priors before learning, and whether the user chose them.
    start: Vec<f64>,
    start_is_given: bool,
    steps: u64,
    seed: u64,
}

/// Priors in proportion to `weights` that sum to `total`, none above one half.
fn in_proportion(weights: Vec<f64>, total: f64) -> Vec<f64> {
    let sum: f64 = weights.iter().sum();
    weights.into_iter().map(|weight| (total * weight / sum).min(0.5)).collect()
}

impl Tuned {
    fn new(auto: &Auto, job: &mut Job<'_, '_>) -> Result<Self, InferError> {
        let Job { layouts, priors, seed, control, .. } = *job;
        let mut views = Vec::new();
        for (layout, variables) in layouts.iter().zip(&mut job.variables) {
            let shaped = auto.shape(layout, variables, control)?;
            let tempered = auto.has(Part::Tempering).then(|| shaped.samples.max(4.0));
            let samples = auto.effective_samples.or(tempered).unwrap_or(variables.samples as f64);
            views.push(View { shaped, samples, weight: 1.0 });
        }
        let layout = &layouts[0];
        let (genes, regulators) = (layout.frame.genes.len(), layout.regulators.len());
        let lagged = views.get(1).map(|view| &view.shaped);
        let time =
            layout.frame.course.map(|course| TimeUse::new(&course, &views[0].shaped, lagged));
        let mut blend = None;
        if let (Some(time), [same, lagged]) = (&time, &mut views[..]) {
            (same.weight, lagged.weight) = (1.0 - time.lagged, time.lagged);
            let absent = log_odds(even_prior(regulators)) - 1.0;
            blend = Some(Blend::new(time, (layouts, &job.variables), same.shaped.signal, absent));
        }
        let terms = layouts.iter().map(|layout| layout.terms.len()).max().unwrap_or(0);
        let affordable = 400_000_000 / (genes * (terms + 300)).max(1);
        let mut tuned = Self {
            hidden_inputs: layouts.iter().map(Layout::hidden_inputs).sum(),
            steps: auto.steps.unwrap_or(affordable.clamp(1000, 10_000) as u64),
            is_pooled: layout.frame.course.is_some_and(|course| course.is_pooled()),
            settings: auto.clone(),
            start: Vec::new(),
            start_is_given: priors.stated().any(|stated| stated.is_some()),
            seed,
            views,
            time,
            blend,
        };
        // A regulator that the factors mostly explain is a little more likely to be behind them.
        let (layout, left) = (&layouts[tuned.main_view()], &tuned.main().shaped.left);
        let weight = |&gene: &usize| left[layout.terms_of(gene).start].max(1e-9).powf(-0.1);
        let weights = layout.regulators.iter().map(weight).collect();
        let own = in_proportion(weights, even_prior(regulators) * regulators as f64);
        tuned.start = priors.stated().zip(own).map(|(stated, own)| stated.unwrap_or(own)).collect();
        Ok(tuned)
    }

    fn main(&self) -> &View {
        &self.views[self.main_view()]
    }

    /// In confounded data the genes that are chosen most are proxies of what is hidden, not hubs.
    /// Where the signal is weak, they are the ancestors of many genes.
    fn trust_in_hubs(&self) -> f64 {
        let Shaped { signal, hidden, .. } = self.main().shaped;
        let trust = signal * (1.0 - hidden).powi(2);
        match (self.views.len(), self.main_view()) {
            // Time says who the ancestors are.
            (2, 0) => signal * trust,
            // A few means cannot tell a hub from luck.
            (2, 1) if self.is_pooled => 0.0,
            _ => trust,
        }
    }

    fn ridge(&self, view: &View) -> f64 {
        self.settings.strength_of(Part::Ridge, view.shaped.hidden)
    }

    fn advice(&self, layout: &Layout<'_>) -> Vec<&'static str> {
        let is_steady = layout.frame.expression.time_points().is_none();
        [
            (layout.regulators.len() == layout.frame.genes.len(), "a list of regulators"),
            (self.main().shaped.hidden > 0.5, "known batches as covariates"),
            (self.main().samples < 30.0, "samples from more varied conditions"),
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
            revision: 3,
            transform: (!auto.has(Part::SquareRoot)).then_some(Transform::None),
            weighs_time: true,
        }
    }

    fn terms(auto: &Auto, frame: &Frame<'_>, regulators: &[usize]) -> Vec<Term> {
        [one_term_each(frame, regulators), auto.hidden_inputs(frame)].concat()
    }

    fn default_prior(regulators: usize, _: bool) -> f64 {
        even_prior(regulators)
    }

    fn demand(_: &Auto, layout: &Layout<'_>, _: JobSize) -> Result<Demand, InferError> {
        let leads = if layout.frame.series.is_some() { direction::bytes(layout) } else { 0 };
        Ok(Demand { bytes: survey::bytes(layout) + leads, few_edges: false })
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
        let view = &self.views[target.view];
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
        let stream = if round.last { 0 } else { round.index as u64 + 1 };
        let seed = xxh3_64_with_seed(target.name().as_bytes(), self.seed).wrapping_add(stream);
        let engine = if problem.model_count() <= 8.0 * steps as f64 {
            Engine::Enumeration
        } else {
            Sampler::new().chains(1).steps(steps).seed(seed).into()
        };
        // A gene's own past leaves little, beside which the effects are large.
        let scale = if target.layout.frame.series.is_some() { 4.0 } else { 1.0 };
        let prior = self.settings.g.unwrap_or(CoefficientPrior::G(scale * typical.sqrt()));
        Ok(Search::new()
            .engine(engine)
            .coefficient_prior(prior)
            .brief()
            .run(&problem, control)?
            .into())
    }

    fn combine(&self, layout: &Layout<'_>, views: Vec<Vec<Link>>) -> Vec<Link> {
        let mut views = views.into_iter();
        let [same, lagged] = [(); 2].map(|()| views.next().unwrap_or_default());
        match &self.blend {
            Some(blend) => blend.edges(same, lagged, &layout.regulators),
            None => same,
        }
    }

    fn main_view(&self) -> usize {
        usize::from(self.views[0].weight < 0.5)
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
        let (mut priors, mut effective_samples) = (self.start.clone(), self.main().samples);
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
            hidden_input: log_odds((EXPECTED_REGULATORS / self.hidden_inputs as f64).min(0.5)),
            ..plain
        }
    }

    fn choices(&self, layout: &Layout<'_>, last: &Round) -> Option<Choices> {
        let names = layout.regulators.iter().map(|&gene| layout.frame.name(gene).to_owned());
        let Shaped { misfit, hidden, .. } = self.main().shaped;
        Some(Choices {
            misfit,
            time: self.time.clone(),
            hidden_factors: self.settings.strength_of(Part::HiddenFactors, hidden),
            ridge: self.ridge(self.main()),
            hidden_inputs: self.hidden_inputs,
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
