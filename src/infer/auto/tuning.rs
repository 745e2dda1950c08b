//! The default method's rules: from the misfit to the regressions, and from round to round.

use bma_core::{Control, log_odds, probability};
use bma_search::{CoefficientPrior, Engine, Posterior, Problem, Sampler, Search};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Auto, Choices, Learned, Part, factors, misfit};
use crate::design::{Design, GROUP, Layout, Response, Variables};
use crate::infer::edge_priors::EdgePriors;
use crate::infer::solve::Regression;
use crate::infer::{InferError, Inference, Plan, Round};

/// The misfit at which the rules for ill-fitting data are half on.
const HALF_MISFIT: f64 = 0.001;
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
pub(in crate::infer) fn even_prior(regulators: usize) -> f64 {
    (EXPECTED_REGULATORS / regulators as f64).min(0.25)
}

/// What was measured on the variables, and done to them.
#[derive(Debug)]
pub(in crate::infer) struct Shaped {
    misfit: f64,
    /// From 0 for data that a sparse network fits to 1 for data that it does not.
    distrust: f64,
    /// The distrust of steady states, and the part of it that there are enough genes to act on.
    confounding: f64,
    strength: f64,
    /// The share of each regulator's variance that shrinking the factors left.
    left: Vec<f64>,
    /// The most samples that each gene's data count for.
    ceilings: Vec<f64>,
}

impl Auto {
    fn strength_of(&self, part: Part, strength: f64) -> f64 {
        if self.has(part) { strength } else { 0.0 }
    }

    /// Measures the misfit, and reshapes the variables accordingly.
    pub(in crate::infer) fn shape(
        &self,
        layout: &Layout<'_>,
        variables: &mut Variables<'_>,
        spare_bytes: usize,
        control: Control<'_>,
    ) -> Result<Shaped, InferError> {
        let misfit = misfit::measure(layout, variables, spare_bytes, control)?;
        let distrust = misfit.powi(2) / (misfit.powi(2) + HALF_MISFIT.powi(2));
        // In a time series the hidden inputs and each gene's own past take up what is shared.
        let confounding = if layout.frame.series.is_some() { 0.0 } else { distrust };
        // Among few genes the leading factors are the network itself.
        let strength = confounding * (layout.frame.genes.len() as f64 / 100.0).min(1.0).powi(2);
        let strength = if strength < 0.02 { 0.0 } else { strength };

        // 6/Σy⁴ is twice the samples for a normal gene, and six per non-zero sample for a sparse one.
        let fourth_powers =
            variables.responses().fourth_powers.iter().step_by(layout.columns_per_gene());
        let ceiling =
            |sum: &f64| if self.has(Part::HeavyTails) { 6.0 / sum } else { f64::INFINITY };
        let ceilings = fourth_powers.map(ceiling).collect();
        let mut left = vec![1.0; layout.regulators.len()];
        if self.strength_of(Part::HiddenFactors, strength) > 0.0 {
            left = factors::shrink(variables, strength, control)?;
        }
        if self.strength_of(Part::Activity, strength) > 0.0 && !layout.is_streamed() {
            factors::blend_activity(variables, &layout.regulators, strength, control)?;
        }
        Ok(Shaped { misfit, distrust, confounding, strength, left, ceilings })
    }
}

/// Everything that the default method fixes before its first round.
#[derive(Debug)]
pub(in crate::infer) struct Tuning {
    settings: Auto,
    shaped: Shaped,
    pub(in crate::infer) hidden_input_log_odds: f64,
    pub(in crate::infer) reverse_share: f64,
    /// The regulators' priors before learning, and whether the user chose them.
    start: Vec<f64>,
    start_is_given: bool,
    most_samples: f64,
    most_regulators: f64,
    /// The geometric mean over targets of [`crowding`], if targets are tempered apart.
    usual_crowding: Option<f64>,
    learns_from_all: bool,
    steps: u64,
}

/// A target's mean squared correlation with the other regulators, plus what chance gives. Where it
/// is high, any regulator explains something, and the same correlation means less.
fn crowding(layout: &Layout<'_>, design: &Design, gene: usize, response: &Response) -> f64 {
    let itself = layout.candidate_of(gene);
    let others =
        response.products.iter().enumerate().filter(|(candidate, _)| Some(*candidate) != itself);
    let count = response.products.len() - usize::from(itself.is_some());
    others.map(|(_, r)| r * r).sum::<f64>() / count.max(1) as f64 + 1.0 / design.samples as f64
}

fn usual_crowding(layout: &Layout<'_>, design: &Design) -> f64 {
    let genes: Vec<usize> =
        (0..layout.frame.genes.len()).filter(|&gene| design.varies(gene)).collect();
    let groups = genes
        .chunk_by(|a, b| a / GROUP == b / GROUP)
        .step_by(genes.len().div_ceil(64 * GROUP).max(1));
    let logs = groups.flat_map(|group| {
        let responses = group.iter().zip(design.responses(group));
        responses.map(|(&gene, response)| crowding(layout, design, gene, &response).ln())
    });
    let logs: Vec<f64> = logs.collect();
    (logs.iter().sum::<f64>() / logs.len().max(1) as f64).exp()
}

/// Priors in proportion to `weights` that sum to `total`, none above one half.
fn in_proportion(weights: Vec<f64>, total: f64) -> Vec<f64> {
    let sum: f64 = weights.iter().sum();
    weights.into_iter().map(|weight| (total * weight / sum).min(0.5)).collect()
}

impl Tuning {
    pub(in crate::infer) fn new(
        auto: &Auto,
        shaped: Shaped,
        settings: &Inference,
        layout: &Layout<'_>,
        design: &Design,
        priors: &EdgePriors,
    ) -> Self {
        let (genes, regulators) = (layout.frame.genes.len(), layout.regulators.len());
        let (is_series, samples) = (layout.frame.series.is_some(), design.samples as f64);
        // A regulator that the factors mostly explain is a little more likely to be behind them.
        let weights = shaped.left.iter().map(|left| left.max(1e-9).powf(-0.1)).collect();
        let mut start = in_proportion(weights, even_prior(regulators) * regulators as f64);
        let mut start_is_given = false;
        for (start, given) in start.iter_mut().zip(&priors.regulators) {
            let given = given.filter(|_| !settings.rank_only).map(probability);
            start_is_given |= given.or(settings.default_prior).is_some();
            *start = given.or(settings.default_prior).unwrap_or(*start);
        }
        let listed =
            if settings.rank_only { 0.0 } else { priors.expected_edges() / genes.max(1) as f64 };
        let tempered = if is_series { 0.7 } else { 0.5 }
            / (1.0 / samples + (shaped.misfit * shaped.distrust).min(WORST_MISFIT));
        let tempers = auto.has(Part::Tempering);
        // Priors and knock-outs say something about direction, which sharing would undo.
        let blind = settings.priors.is_none() && layout.frame.expression.knockouts().is_empty();
        let unresolved =
            if genes < 100 && blind { shaped.confounding - shaped.strength } else { 0.0 };
        let affordable = 400_000_000 / (genes * (layout.candidate_count() + 300)).max(1);
        Self {
            hidden_input_log_odds: log_odds(
                (EXPECTED_REGULATORS / layout.hidden_inputs.len() as f64).min(0.5),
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
            learns_from_all: genes * layout.candidate_count() <= CHEAP_TO_LEARN,
            steps: auto.steps.unwrap_or(affordable.clamp(1000, 10_000) as u64),
            settings: auto.clone(),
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

    pub(in crate::infer) fn most_rounds(&self) -> usize {
        let learns =
            self.settings.learned.is_none() && (self.learns_hubs() || self.learns_samples());
        if learns && !self.start.is_empty() { ROUNDS } else { 0 }
    }

    pub(in crate::infer) fn steps(&self, last: bool) -> u64 {
        if last { self.steps } else { (self.steps / 10).clamp(16, 400) }
    }

    pub(in crate::infer) fn needs_all_targets(&self, last: bool) -> bool {
        if last { self.reverse_share > 0.0 } else { self.learns_from_all }
    }

    /// What learning has added to the log-odds of a candidate's edges.
    pub(in crate::infer) fn hub_shift(&self, candidate: usize, regulator_log_odds: &[f64]) -> f64 {
        let shift =
            self.start.get(candidate).map(|&start| regulator_log_odds[candidate] - log_odds(start));
        shift.filter(|shift| shift.is_finite()).unwrap_or(0.0)
    }

    pub(in crate::infer) fn first_round(&self, layout: &Layout<'_>) -> Result<Round, InferError> {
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
        Ok(Round { index: 0, last: self.most_rounds() == 0, priors, effective_samples })
    }

    /// The round after one in which `targets` gave each regulator these summed probabilities.
    pub(in crate::infer) fn next_round(
        &self,
        round: &Round,
        sums: &[f64],
        targets: usize,
    ) -> Round {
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

    fn ridge(&self) -> f64 {
        self.settings.strength_of(Part::Ridge, self.shaped.strength)
    }

    pub(in crate::infer) fn solve(
        &self,
        plan: &Plan<'_>,
        regression: &Regression<'_>,
        round: &Round,
        control: Control<'_>,
    ) -> Result<Posterior, InferError> {
        let (gene, design) = (regression.gene, regression.design());
        let relative =
            |usual: f64| usual / crowding(&plan.layout, design, gene, &regression.response);
        let samples = round.effective_samples * self.usual_crowding.map_or(1.0, relative);
        // Tempering must leave room for the forced variables and one more.
        let forced =
            regression.log_odds.iter().filter(|&&log_odds| log_odds == f64::INFINITY).count();
        let samples = samples
            .min(self.shaped.ceilings[gene])
            .max(forced as f64 + 4.0)
            .min(design.samples as f64);
        let least_squares = regression.least_squares().with_ridge(self.ridge());
        let problem = Problem::new(least_squares, samples, &regression.log_odds)?;

        let steps = self.steps(round.last);
        let stream = if round.last { 0 } else { round.index as u64 + 1 };
        let seed = xxh3_64_with_seed(plan.layout.frame.name(gene).as_bytes(), plan.settings.seed)
            .wrapping_add(stream);
        let engine = if problem.model_count() <= 8.0 * steps as f64 {
            Engine::Enumeration
        } else {
            Sampler::new().chains(1).steps(steps).seed(seed).into()
        };
        let prior =
            self.settings.prior.unwrap_or(CoefficientPrior::G(round.effective_samples.sqrt()));
        Ok(Search::new().engine(engine).coefficient_prior(prior).brief().run(&problem, control)?)
    }

    pub(in crate::infer) fn choices(&self, layout: &Layout<'_>, last: &Round) -> Choices {
        let names = layout.regulators.iter().map(|&gene| layout.frame.name(gene).to_owned());
        let strength = |part| self.settings.strength_of(part, self.shaped.strength);
        Choices {
            misfit: self.shaped.misfit,
            hidden_factors: strength(Part::HiddenFactors),
            ridge: self.ridge(),
            activity: if layout.is_streamed() { 0.0 } else { strength(Part::Activity) },
            reverse_share: self.reverse_share,
            hidden_inputs: layout.hidden_inputs.len(),
            rounds: last.index,
            steps: self.steps,
            learned: Learned::new(
                last.effective_samples,
                names.zip(last.priors.iter().copied()).collect(),
            ),
        }
    }
}
