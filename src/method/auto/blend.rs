//! Blending each edge's evidence from the same-time regression and from the lagged one.

use std::f64::consts::LN_2;

use bma_core::probability;

use super::TimeUse;
use super::direction::Leads;
use crate::design::{Layout, Variables};
use crate::network::Link;

#[derive(Debug)]
pub(super) struct Blend {
    lagged: f64,
    direction: f64,
    leads: Option<Leads>,
    /// The most log-odds that the same-time regression gives an edge that might run the other way.
    cap: f64,
    /// The log-odds of an edge that a regression did not consider.
    absent: f64,
    /// Each gene's scale in the same-time regression over that in the lagged one, if their
    /// transforms differ.
    units: Option<Vec<f64>>,
}

/// `ln(1 / (1 + e⁻ˣ))`.
pub(super) fn ln_logistic(x: f64) -> f64 {
    x.min(0.0) - (-x.abs()).exp().ln_1p()
}

impl Blend {
    /// The views are the same-time one, which has this `signal`, and the lagged one.
    pub(super) fn new(
        time: &TimeUse,
        (layouts, variables): (&[Layout<'_>], &[Variables<'_>]),
        signal: f64,
        absent: f64,
    ) -> Self {
        let TimeUse { lagged, direction, .. } = *time;
        let leads = (direction > 0.0).then(|| Leads::new(&layouts[1], &variables[1])).flatten();
        // The same-time regression tells direction only from a strong signal, and need not where
        // time does.
        let odds = |share: f64| share / (1.0 - share).max(1e-3);
        let cap = f64::min(2.0 * odds(time.doubt()), odds(signal * signal) / time.order);
        let [same, other] = [0, 1].map(|view| &variables[view].responses().lengths);
        let ratio = |(a, b): (&f64, &f64)| if a * b > 0.0 { a / b } else { 1.0 };
        let differ = layouts[0].frame.scaling.transform != layouts[1].frame.scaling.transform;
        let units = differ.then(|| same.iter().zip(other).map(ratio).collect());
        Self { lagged, direction, leads, cap, absent, units }
    }

    /// Blends one target's two lists of edges, each in the order of the regulators. Only if the
    /// target `can_regulate` might its edges run the other way.
    pub(super) fn edges(
        &self,
        layout: &Layout<'_>,
        [same, lagged]: [Vec<Link>; 2],
        can_regulate: bool,
    ) -> Vec<Link> {
        let local = |gene: u32| layout.local(gene as usize).unwrap_or_default();
        let Some(target) = lagged.first().map(|link| local(link.target)) else { return same };
        let towards = self.leads.as_ref().filter(|_| can_regulate).map(|it| it.towards(target));
        let rescaled = |link: Link| {
            let unit = self.units.as_ref().map(|all| all[target] / all[local(link.regulator)]);
            Link { effect: link.effect * unit.unwrap_or(1.0), ..link }
        };
        let blend = |same: Option<Link>, lagged: Option<Link>| {
            let [now, before] = [same, lagged].map(|it| it.map_or(self.absent, |it| it.log_odds));
            let surer = if now > before { same.or(lagged) } else { lagged.or(same) }?;
            if surer.log_odds == f64::MAX || surer.regulator == surer.target {
                return Some(surer);
            }
            let now = if can_regulate { now + ln_logistic(self.cap - now) } else { now };
            let mut log_odds = (1.0 - self.lagged) * now + self.lagged * before;
            if let Some(towards) = &towards {
                log_odds += self.direction * (LN_2 + ln_logistic(towards(local(surer.regulator))));
            }
            Some(Link { probability: probability(log_odds), log_odds, ..surer })
        };
        let mut same = same.into_iter().peekable();
        let mut lagged = lagged.into_iter().map(rescaled).peekable();
        let next = || {
            let first =
                same.peek().into_iter().chain(lagged.peek()).map(|it| it.regulator).min()?;
            let is_first = |link: &Link| link.regulator == first;
            blend(same.next_if(is_first), lagged.next_if(is_first))
        };
        std::iter::from_fn(next).collect()
    }
}
