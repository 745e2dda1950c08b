//! One experiment under the default method: its regressions, its perturbations and its weight.

use std::fmt;
use std::ops::Range;

use bma_core::Control;
use serde::Serialize;

use super::blend::Blend;
use super::perturbed::{Evidence, Perturbed};
use super::shape::Shaped;
use super::shifts::MOVED;
use super::{Auto, Part, TimeUse};
use crate::design::{InferError, Layout, Roster, Variables};
use crate::expression::Values;
use crate::names::examples;
use crate::network::Link;

/// One way to regress an experiment.
#[derive(Debug)]
pub(super) struct View {
    pub(super) shaped: Shaped,
    /// The effective sample size of a typical target.
    pub(super) samples: f64,
    /// Its share of the experiment's evidence, and so of the sampler's steps.
    pub(super) weight: f64,
}

#[derive(Debug)]
pub(super) struct Experiment {
    /// The indices of its views, among those of all experiments.
    pub(super) places: Range<usize>,
    /// The same-time regression, and then the lagged one (on the time point before), if any.
    pub(super) views: Vec<View>,
    time: Option<TimeUse>,
    blend: Option<Blend>,
    pub(super) perturbed: Option<Perturbed>,
    /// How far its regressions count beside the other experiments', from 0 to 1.
    pub(super) weight: f64,
    /// The trust, from 0 to 1, that the regulators its main regression chooses most are true hubs.
    pub(super) trust_in_hubs: f64,
}

/// What one experiment gave the default method. It prints in plain words.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Contribution {
    /// What its values were taken to be, if that chose the transform.
    pub values: Option<Values>,
    /// The effective sample size: the number of independent samples with as much information.
    pub effective_samples: f64,
    /// How its times were used, if it has any.
    pub time: Option<TimeUse>,
    /// The number of its perturbations of regulators that were taken to have worked.
    pub perturbations: usize,
    /// The expected number of genes that a perturbation moved, summed over those that worked.
    pub effects: f64,
    /// The perturbed regulators that are measured, and did not move.
    pub unmoved: Vec<String>,
    /// The perturbed regulators that rose when they were said to be lowered, or the reverse.
    pub contrary: Vec<String>,
    /// The weight of its regressions, from 0 to 1. It is 0 if its genes do not predict each other
    /// while another experiment's do.
    pub weight: f64,
    /// Its share of the evidence for the edges that are more likely than not.
    pub share: f64,
}

impl Experiment {
    /// `first` is the place of the first of its views. `absent` is the log-odds of an edge that a
    /// regression did not consider.
    pub(super) fn new(
        auto: &Auto,
        (first, layouts, variables): (usize, &[Layout<'_>], &mut [Variables<'_>]),
        (roster, absent): (&Roster, f64),
        control: Control<'_>,
    ) -> Result<Self, InferError> {
        let mut views = Vec::new();
        for (layout, variables) in layouts.iter().zip(&mut *variables) {
            let shaped = auto.shape(layout, variables, control)?;
            let tempered = auto.has(Part::Tempering).then(|| shaped.samples.max(4.0));
            let samples = auto.effective_samples.or(tempered).unwrap_or(variables.samples as f64);
            views.push(View { shaped, samples, weight: 1.0 });
        }
        let (course, same) = (layouts[0].frame.course, &views[0].shaped);
        let perturbed = Perturbed::new((&layouts[0], &variables[0]), roster, same.hidden, control)?;
        let time = course.map(|it| TimeUse::new(&it, same, views.get(1).map(|it| &it.shaped)));
        let mut blend = None;
        if let (Some(time), [same, lagged]) = (&time, &mut views[..]) {
            (same.weight, lagged.weight) = (1.0 - time.lagged, time.lagged);
            blend = Some(Blend::new(time, (layouts, variables), same.shaped.signal, absent));
        }
        let (places, weight) = (
            first..first + views.len(),
            views.iter().map(|it| it.shaped.related).fold(0.0, f64::max),
        );
        let mut experiment =
            Self { places, views, time, blend, perturbed, weight, trust_in_hubs: 0.0 };

        // In confounded data the genes that are chosen most are proxies of what is hidden, not hubs.
        // Where the signal is weak, they are merely upstream of many genes.
        let Shaped { signal, hidden, .. } = experiment.views[experiment.main()].shaped;
        let by_time = match (experiment.views.len(), experiment.main()) {
            // The lagged view already tells which genes are upstream.
            (2, 0) => signal,
            // A few means cannot tell a hub from luck.
            (2, 1) if course.is_some_and(|course| course.is_pooled()) => 0.0,
            _ => 1.0,
        };
        // Perturbed regulators have shown their number of targets already.
        let tried = experiment.trials().map(|it| it.worked).sum::<f64>()
            / layouts[0].regulators().max(1) as f64;
        experiment.trust_in_hubs =
            signal * (1.0 - hidden).powi(2) * by_time * (1.0 - tried).max(0.0);
        Ok(experiment)
    }

    /// The index of its main view: the one with more weight.
    pub(super) fn main(&self) -> usize {
        usize::from(self.views[0].weight < 0.5)
    }

    pub(super) fn clarity(&self) -> f64 {
        self.perturbed.as_ref().map_or(0.0, |it| it.clarity)
    }

    pub(super) fn trials(&self) -> impl Iterator<Item = &Evidence> + Clone {
        self.perturbed.iter().flat_map(|perturbed| &perturbed.trials)
    }

    /// A target's edges from its regressions, given those of each of its views.
    pub(super) fn edges(
        &self,
        layout: &Layout<'_>,
        can_regulate: bool,
        views: &mut [Vec<Link>],
    ) -> Vec<Link> {
        let same = std::mem::take(&mut views[0]);
        match &self.blend {
            Some(blend) => blend.edges(layout, [same, std::mem::take(&mut views[1])], can_regulate),
            None => same,
        }
    }

    pub(super) fn contribution(
        &self,
        layout: &Layout<'_>,
        roster: &Roster,
        share: f64,
    ) -> Contribution {
        let unmoved = self.trials().filter(|it| it.trial.moved.is_some_and(|score| score <= MOVED));
        let name = |it: &Evidence| roster.name(it.trial.gene).to_owned();
        let worked = self.trials().filter(|it| it.worked > 0.5);
        Contribution {
            values: layout.frame.scaling.values,
            effective_samples: self.views[self.main()].samples,
            time: self.time.clone(),
            perturbations: worked.clone().count(),
            effects: worked.map(|it| it.effects).sum::<f64>() + 0.0,
            unmoved: unmoved.map(name).collect(),
            contrary: self.trials().filter(|it| it.trial.is_contrary).map(name).collect(),
            weight: self.weight,
            share,
        }
    }
}

/// Each regulator's number of targets over the usual number, by its perturbations' direct effects.
pub(super) fn reaches(experiments: &[Experiment], roster: &Roster) -> Vec<f64> {
    let mut logs = vec![(0.0, 0.0f64); roster.regulators.len()];
    for experiment in experiments {
        let sum = |of: fn(&Evidence) -> f64| experiment.trials().map(of).sum::<f64>();
        let usual = sum(|it| it.worked * it.direct) / sum(|it| it.worked).max(f64::MIN_POSITIVE);
        // Hidden causes pass for effects, and a few effects cannot tell a hub from luck.
        let trust = experiment.clarity() * (1.0 - experiment.views[0].shaped.hidden).powi(2);
        let smoothing = 0.2 * usual + 1.0;
        for it in experiment.trials() {
            let Some(at) = roster.regulator(it.trial.gene) else { continue };
            logs[at].0 += it.worked * trust * ((it.direct + smoothing) / (usual + smoothing)).ln();
            logs[at].1 += it.worked;
        }
    }
    logs.into_iter().map(|(sum, count)| (sum / count.max(1.0)).exp()).collect()
}

/// Every line starts with a line break, so that the text can be appended to a report.
impl fmt::Display for Contribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.time.iter().try_for_each(|time| write!(f, "\n{time}"))?;
        let Self { perturbations, effects, unmoved, contrary, .. } = self;
        if *perturbations > 0 {
            write!(
                f,
                "\nperturbations that worked: {perturbations}, with about {effects:.0} effects on other genes"
            )?;
        }
        for (genes, what) in [
            (unmoved, "did not move, whose labels count for less"),
            (contrary, "moved against their labels, and were taken as measured"),
        ] {
            if !genes.is_empty() {
                let (count, names) = (genes.len(), examples(genes).join(", "));
                write!(f, "\nperturbed genes that {what}: {count} ({names})")?;
            }
        }
        Ok(())
    }
}
