//! The default method's rules: from the misfit to the regressions, and from round to round.

use bma_core::{Control, log_odds, probability};
use bma_search::{CoefficientPrior, Engine, Problem, Sampler, Search};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::shape::Shaped;
use super::{Auto, Choices, Learned, Part, misfit};
use crate::design::{
    Design, FEWEST_SAMPLES, Frame, GROUP, InferError, Layout, Regression, Term, Transform,
};
use crate::method::solver::one_term_each;
use crate::method::{Demand, Effort, Estimates, Job, JobSize, Profile, Round, Solver, Target};
use crate::network::Link;
use crate::priors::{Baseline, MatchedPriors};

/// More misfit than this tempers no further, so that overwhelming evidence still counts.
const WORST_MISFIT: f64 = 0.025;
/// The regulators per target that the prior expects, and how many more the data may add on average
/// before they are tempered further.
const EXPECTED_REGULATORS: f64 = 2.0;
const EXCESS_REGULATORS: f64 = 0.76;
const ROUNDS: usize = 5;
/// Up to this many pairs of a target and a candidate, learning uses all genes, whichever are asked for.
const CHEAP_TO_LEARN: usize = 10_000_000;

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
    reverse_share: f64,
    /// The regulators' priors before learning, and whether the user chose them.
    start: Vec<f64>,
    start_is_given: bool,
    most_samples: f64,
    most_regulators: f64,
    /// The geometric mean over targets of [`crowding`], if targets are tempered apart.
    usual_crowding: Option<f64>,
    learns_from_all: bool,
    steps: u64,
    seed: u64,
}

/// A target's mean squared correlation with the other regulators, plus what chance gives. Where it
/// is high, any regulator explains something, and the same correlation means less.
fn crowding(layout: &Layout<'_>, regression: &Regression) -> f64 {
    let (itself, all) = (layout.terms_of(regression.target), &regression.correlations);
    let others = all[..itself.start].iter().chain(&all[itself.end..]);
    others.map(|r| r * r).sum::<f64>() / (all.len() - itself.len()).max(1) as f64
        + 1.0 / regression.samples as f64
}

fn usual_crowding(layout: &Layout<'_>, design: &Design<'_>) -> f64 {
    let genes: Vec<usize> =
        (0..layout.frame.genes.len()).filter(|&gene| design.varies(gene)).collect();
    let groups = genes
        .chunk_by(|a, b| a / GROUP == b / GROUP)
        .step_by(genes.len().div_ceil(64 * GROUP).max(1));
    let logs =
        groups.flat_map(|group| design.regressions(group)).map(|it| crowding(layout, &it).ln());
    let logs: Vec<f64> = logs.collect();
    (logs.iter().sum::<f64>() / logs.len().max(1) as f64).exp()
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
        let (is_series, samples) = (layout.frame.series.is_some(), design.samples as f64);
        // A regulator that the factors mostly explain is a little more likely to be behind them.
        let weights = shaped.left.iter().map(|left| left.max(1e-9).powf(-0.1)).collect();
        let mut start = in_proportion(weights, even_prior(regulators) * regulators as f64);
        let mut start_is_given = false;
        for (start, stated) in start.iter_mut().zip(priors.stated()) {
            start_is_given |= stated.is_some();
            *start = stated.unwrap_or(*start);
        }
        let listed = priors.expected_edges() / genes.max(1) as f64;
        let tempered = if is_series { 0.7 } else { 0.5 }
            / (1.0 / samples + (shaped.misfit * shaped.distrust).min(WORST_MISFIT));
        let tempers = auto.has(Part::Tempering);
        // Priors and knock-outs say something about direction, which sharing would undo.
        let blind = !priors.is_given() && layout.frame.expression.knockouts().is_empty();
        let unresolved =
            if genes < 100 && blind { shaped.confounding - shaped.strength } else { 0.0 };
        let affordable = 400_000_000 / (genes * (layout.terms.len() + 300)).max(1);
        Self {
            hidden_input_log_odds: log_odds(
                (EXPECTED_REGULATORS / layout.hidden_inputs() as f64).min(0.5),
            ),
            reverse_share: if unresolved < 0.02 {
                0.0
            } else {
                auto.strength_of(Part::SharedDirections, unresolved / 2.0)
            },
            most_samples: auto.effective_samples.unwrap_or(if tempers {
                tempered.max(4.0)
            } else {
                samples
            }),
            most_regulators: start.iter().sum::<f64>().max(EXPECTED_REGULATORS)
                + listed
                + EXCESS_REGULATORS,
            usual_crowding: (tempers && !is_series).then(|| usual_crowding(layout, design)),
            learns_from_all: genes * layout.terms.len() <= CHEAP_TO_LEARN,
            steps: auto.steps.unwrap_or(affordable.clamp(1000, 10_000) as u64),
            settings: auto.clone(),
            seed,
            start,
            start_is_given,
            shaped,
        }
    }

    fn learns_hubs(&self) -> bool {
        self.settings.has(Part::Hubs) && !self.start_is_given
    }

    fn learns_samples(&self) -> bool {
        self.settings.has(Part::Tempering) && self.settings.effective_samples.is_none()
    }

    fn ridge(&self) -> f64 {
        self.settings.strength_of(Part::Ridge, self.shaped.strength)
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
            revision: 1,
            transform: (!auto.has(Part::SquareRoot)).then_some(Transform::None),
            uneven_steps: auto.has(Part::UnevenSteps),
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
        Ok(Demand {
            bytes: misfit::bytes(layout),
            separate_responses: !layout.is_streamed(),
            few_edges: false,
        })
    }

    fn prepare<'a>(auto: &Auto, mut job: Job<'_, 'a>) -> Result<(Self, Design<'a>), InferError> {
        let Job { layout, priors, seed, spare_bytes, control, .. } = job;
        let shaped = auto.shape(layout, &mut job.variables, spare_bytes, control)?;
        let design = job.into_design()?;
        Ok((Self::new(auto, shaped, seed, layout, &design, priors), design))
    }

    fn solve(
        &self,
        target: &Target<'_>,
        round: &Round,
        control: Control<'_>,
    ) -> Result<Estimates, InferError> {
        let Target { layout, regression, log_odds } = target;
        let relative = |usual: f64| usual / crowding(layout, regression);
        let samples = round.effective_samples * self.usual_crowding.map_or(1.0, relative);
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
        let learns =
            self.settings.learned.is_none() && (self.learns_hubs() || self.learns_samples());
        if learns && !self.start.is_empty() { ROUNDS } else { 0 }
    }

    fn effort(&self, last: bool) -> Effort {
        let needs_all_targets = if last { self.reverse_share > 0.0 } else { self.learns_from_all };
        Effort { cost: self.steps(last), needs_all_targets }
    }

    fn first_round(&self, layout: &Layout<'_>, _: Round) -> Result<Round, InferError> {
        let (mut priors, mut effective_samples) = (self.start.clone(), self.most_samples);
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
        let mut next =
            Round { index: round.index + 1, last: round.index + 1 == ROUNDS, ..round.clone() };
        if self.learns_samples() {
            let room = (self.most_regulators * targets / total).powi(2);
            next.effective_samples = (round.effective_samples * room).clamp(4.0, self.most_samples);
        }
        // In confounded data the genes that are chosen most are proxies of what is hidden, not hubs.
        let learns_hubs = self.learns_hubs() && self.shaped.confounding <= 0.9;
        if learns_hubs {
            let trust = (1.0 - self.shaped.confounding).powi(2);
            // Few targets cannot tell a hub from luck.
            let smoothing = (0.2 + 10.0 / targets) * (total / sums.len() as f64).max(1.0);
            let weights = self
                .start
                .iter()
                .zip(sums)
                .map(|(start, sum)| start * (sum + smoothing).powf(trust));
            next.priors = in_proportion(weights.collect(), self.start.iter().sum());
        }
        next.last |= !learns_hubs && next.effective_samples == round.effective_samples;
        next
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

    fn revise(&self, links: &mut [Link]) {
        if self.reverse_share > 0.0 {
            share_between_directions(links, self.reverse_share);
        }
    }

    fn choices(&self, layout: &Layout<'_>, last: &Round) -> Option<Choices> {
        let names = layout.regulators.iter().map(|&gene| layout.frame.name(gene).to_owned());
        let strength = |part| self.settings.strength_of(part, self.shaped.strength);
        Some(Choices {
            misfit: self.shaped.misfit,
            hidden_factors: strength(Part::HiddenFactors),
            ridge: self.ridge(),
            activity: if layout.is_streamed() { 0.0 } else { strength(Part::Activity) },
            reverse_share: self.reverse_share,
            hidden_inputs: layout.hidden_inputs(),
            rounds: last.index,
            steps: self.steps,
            learned: Learned {
                effective_samples: last.effective_samples,
                priors: names.zip(last.priors.iter().copied()).collect(),
            },
        })
    }
}

/// Moves each edge's probability this share of the way to that of its reverse.
fn share_between_directions(links: &mut [Link], share: f64) {
    let before: FxHashMap<(u32, u32), f64> =
        links.iter().map(|link| ((link.regulator, link.target), link.log_odds)).collect();
    for link in links {
        let Some(&reverse) = before.get(&(link.target, link.regulator)) else { continue };
        let mix = |sign: f64| {
            (1.0 - share) * probability(sign * link.log_odds) + share * probability(sign * reverse)
        };
        let (with, without) = (mix(1.0), mix(-1.0));
        link.probability = with / (with + without);
        link.log_odds =
            Some((with / without).ln()).filter(|mixed| mixed.is_finite()).unwrap_or(link.log_odds);
    }
}
