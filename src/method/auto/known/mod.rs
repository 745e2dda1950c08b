//! Known edges under the default method.
//!
//! Each pair of a known regulator and a gene has five kinds of evidence, none of which uses that gene's own
//! known edges. One round collects them, with whether the pair is listed, and learns how to weigh them.
//! The last round applies that, and only then counts that a pair is listed.

mod activities;
mod fits;
mod listing;
mod lists;
mod neighbours;
mod profiles;
mod report;
mod weighed;

use bma_core::{log_odds, probability};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::design::{InferError, Layout};
use crate::method::{Findings, Job};
use crate::network::Link;
use crate::priors::Sign;
use activities::Activities;
use lists::{Listed, Lists};
pub(super) use profiles::Profiles;
pub use report::KnownUse;
pub(crate) use weighed::Weighed;

/// The regression on mRNA, the regulator's degree, the regression on activities, what the gene inherits
/// from its neighbours, and its correlation with the activity.
const EVIDENCE: usize = 5;
/// The weight of an average gene among a gene's neighbours.
const SMOOTHING: f64 = 0.2;
/// About this many of the unremarkable pairs are examples, each standing for many.
const BACKGROUND: f64 = 50_000.0;

/// What is known of a regulator and a gene.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Pair {
    evidence: [f32; EVIDENCE],
    /// The share of all genes that the regulator lists.
    rate: f32,
    /// The edge's grade, if it is listed.
    grade: Option<f32>,
    /// Whether the gene has any known regulator.
    is_annotated: bool,
}

/// A pair to learn from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Example {
    pair: Pair,
    gene: u32,
    /// The number of pairs that it stands for.
    weight: f32,
    /// Its log-odds without known edges, and if those are not trusted.
    plain: f32,
    fallback: f32,
    /// Whether the cross-validation counts it.
    is_judged: bool,
}

impl Example {
    fn is_listed(&self) -> bool {
        self.pair.grade.is_some()
    }
}

#[derive(Debug)]
pub(super) struct Known {
    lists: Lists,
    activities: Activities,
    neighbours: Vec<Vec<(u32, f32)>>,
    /// As in the [`Profiles`].
    spreads: Vec<f64>,
    samples: f64,
    /// Each known regulator's place among all regulators.
    places: Vec<usize>,
    /// The mean and the median of their rates.
    mean_rate: f64,
    median_rate: f64,
}

/// The memory that known edges from this many regulators take for one view.
pub(super) fn bytes(layout: &Layout<'_>, regulators: usize) -> usize {
    let genes = layout.frame.genes.len();
    let rows = layout.frame.rows().min(profiles::most_rows(genes));
    let members = genes.min(activities::MOST_MEMBERS);
    let each_thread = rayon::current_num_threads() * members * (rows + members);
    let examples = (genes * regulators).min(20 * BACKGROUND as usize) * size_of::<Example>();
    let values = rows * (2 * genes + regulators) + regulators * (genes + regulators) + each_thread;
    if regulators == 0 { 0 } else { 8 * values + examples }
}

/// Like `x` up to about `scale`, and like its logarithm beyond.
fn squash(x: f64, scale: f64) -> f64 {
    scale * (x / scale).asinh()
}

/// Adds `shift` to log-odds far below 0, and less to those near it. No edge becomes, or ceases to be, more
/// likely than not.
fn reordered(log_odds: f64, shift: f64) -> f64 {
    if log_odds >= 0.0 {
        return log_odds;
    }
    let moved = log_odds - (-log_odds.exp_m1()).ln() + shift;
    moved.min(0.0) - (-moved.abs()).exp().ln_1p()
}

/// One known regulator of one target.
struct Candidate {
    /// Its place among the known regulators.
    at: usize,
    pair: Pair,
    listed: Option<Listed>,
    /// The edge without known edges, and its log-odds if those are not trusted.
    plain: Link,
    fallback: f64,
}

impl Known {
    pub(super) fn new(job: &Job<'_, '_>, profiles: &Profiles) -> Result<Self, InferError> {
        let lists = Lists::new(job.known.unwrap_or_default(), profiles);
        let mut rates = Vec::from_iter((0..lists.regulators.len()).map(|at| lists.rate(at)));
        rates.sort_unstable_by(f64::total_cmp);
        let Some(&median_rate) = rates.get(rates.len() / 2) else {
            return Err(InferError::Conflict("no known target varies beyond the covariates"));
        };
        Ok(Self {
            activities: Activities::new(profiles, &lists, job.control)?,
            neighbours: neighbours::find(profiles, &lists, job.control)?,
            spreads: profiles.spreads.clone(),
            samples: profiles.samples,
            places: lists
                .regulators
                .iter()
                .filter_map(|&gene| job.roster.regulator(gene))
                .collect(),
            mean_rate: rates.iter().sum::<f64>() / rates.len() as f64,
            median_rate,
            lists,
        })
    }

    /// The known regulators of one target, but for those that the priors exclude or force. `plain` are its
    /// edges without known edges.
    fn candidates(&self, findings: &Findings<'_>, plain: &[Link]) -> Vec<Candidate> {
        let (Self { lists, .. }, target) = (self, findings.target);
        let (inherited, total) = neighbours::inherit(lists, &self.neighbours[target]);
        let (priors, learned) = (findings.prior_log_odds(), &findings.baseline.regulators);
        let usual = self.places.iter().map(|&place| findings.round.priors[place]).sum::<f64>();
        let usual = log_odds(usual / self.places.len() as f64);
        let mut plain = plain.iter().filter(|link| link.regulator != link.target).peekable();
        let mut listed = lists.of_genes[target].iter().copied().peekable();
        let candidate = |(at, following): (usize, &activities::Following)| {
            let (regulator, place) = (lists.regulators[at] as u32, self.places[at]);
            while plain.next_if(|link| link.regulator < regulator).is_some() {}
            let (found, listed) = (
                plain.next_if(|it| it.regulator == regulator),
                listed.next_if(|it| it.other == at),
            );
            let prior = Some(priors[place]).filter(|prior| prior.is_finite())?;
            let unseen = Link {
                regulator,
                target: target as u32,
                probability: 0.0,
                log_odds: prior,
                effect: 0.0,
            };
            let plain = found.copied().unwrap_or(unseen);
            // What the user's priors say beyond the method's own is evidence too.
            let own =
                if findings.priors.stated_for(place).is_some() { usual } else { learned[place] };
            let own = if own.is_finite() { own } else { prior };
            let others = lists.targets[at].len() - usize::from(listed.is_some());
            let (degree, share) =
                ((others as f64 + 0.5) / lists.measured as f64, lists.share(others));
            let among_neighbours = (inherited[at] + SMOOTHING * share) / (total + SMOOTHING);
            let evidence = [
                squash(plain.log_odds - own, 3.0),
                degree.ln(),
                squash(following.gain.into(), 3.0),
                log_odds(among_neighbours.min(0.9999)) - log_odds(share.min(0.99)),
                squash(f64::from(following.correlation) * self.samples.sqrt(), 3.0),
            ];
            let (evidence, rate) = (evidence.map(|it| it as f32), lists.rate(at) as f32);
            let pair = Pair {
                evidence,
                rate,
                grade: listed.map(|it| it.grade as f32),
                is_annotated: !lists.of_genes[target].is_empty(),
            };
            let by_degree = (degree / self.mean_rate).ln() - (own - usual);
            let fallback =
                reordered(plain.log_odds, if by_degree.is_finite() { by_degree } else { 0.0 });
            Some(Candidate { at, pair, listed, plain, fallback })
        };
        self.activities.of_genes[target].iter().enumerate().filter_map(candidate).collect()
    }

    /// Every listed pair, and the others the more surely the more they look like edges.
    pub(super) fn examples(&self, findings: &Findings<'_>, plain: &[Link]) -> Vec<Example> {
        let (lists, gene) = (&self.lists, findings.target as u32);
        let least = BACKGROUND / (lists.measured * lists.regulators.len()) as f64;
        let is_judged = lists.regulators.len() < 5 || !lists.of_genes[findings.target].is_empty();
        let example = |Candidate { at, pair, plain, fallback, .. }| {
            let guess = probability(listing::weighted(&listing::USUAL_WEIGHTS, &pair.evidence));
            let chance = if pair.grade.is_some() { 1.0 } else { (8.0 * guess + least).min(1.0) };
            let draw = xxh3_64([gene, at as u32].map(u32::to_le_bytes).as_flattened());
            let [weight, plain, fallback] =
                [1.0 / chance, plain.log_odds, fallback].map(|it| it as f32);
            (draw as f64 <= chance * u64::MAX as f64).then_some(Example {
                pair,
                gene,
                weight,
                plain,
                fallback,
                is_judged,
            })
        };
        self.candidates(findings, plain).into_iter().filter_map(example).collect()
    }

    /// One target's edges, given those that it has without known edges.
    pub(super) fn edges(
        &self,
        findings: &Findings<'_>,
        mut plain: Vec<Link>,
        weighed: &Weighed,
    ) -> Vec<Link> {
        let candidates = self.candidates(findings, &plain);
        let is_weighed = |link: &Link| {
            candidates.binary_search_by_key(&link.regulator, |it| it.plain.regulator).is_ok()
        };
        plain.retain(|link| !is_weighed(link));
        // A regulator that a sound list lacks has hardly more targets than its typical one.
        let usual = findings.round.priors.iter().sum::<f64>() / findings.round.priors.len() as f64;
        let shift =
            weighed.trust * (self.median_rate / weighed.listing.coverage / usual).ln().min(0.0);
        for link in plain.iter_mut().filter(|link| link.log_odds < 0.0 && shift < 0.0) {
            link.log_odds = reordered(link.log_odds, shift);
            link.probability = probability(link.log_odds);
        }
        let link = |it: &Candidate| {
            let log_odds = weighed.log_odds(&it.pair, it.fallback);
            let probability = probability(log_odds);
            Link {
                log_odds,
                probability,
                effect: self.effect(it, probability, weighed.trust),
                ..it.plain
            }
        };
        plain.extend(candidates.iter().map(link));
        plain
    }

    /// The probability that the mRNA does not account for comes with the slope on the activity, per standard
    /// deviation of that. Signed known edges give the sign where they can.
    fn effect(
        &self,
        Candidate { at, listed, plain, .. }: &Candidate,
        probability: f64,
        trust: f64,
    ) -> f64 {
        let target = plain.target as usize;
        let correlation = f64::from(self.activities.of_genes[target][*at].correlation);
        let gained = (probability - plain.probability).max(0.0);
        let slope = gained * correlation * self.spreads[target];
        let majority = self.activities.majorities[*at][target % activities::FOLDS];
        let is_clear = correlation.abs() * self.samples.sqrt() > 2.0;
        let sign = match listed.map(|it| it.sign).unwrap_or_default() {
            _ if trust < 0.5 && plain.effect != 0.0 => plain.effect,
            Sign::Unknown if majority == Sign::Unknown && plain.probability > gained => {
                plain.effect
            }
            Sign::Unknown if majority == Sign::Unknown => slope,
            Sign::Unknown if is_clear || plain.effect == 0.0 => majority.number() * correlation,
            Sign::Unknown => plain.effect,
            stated => stated.number(),
        };
        // Where the data show nothing, a token size carries the sign.
        if sign == 0.0 {
            0.0
        } else {
            (plain.effect.abs() + slope.abs()).max(1e-9 * self.spreads[target]).copysign(sign)
        }
    }
}
