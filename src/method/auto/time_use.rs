//! How far the default method relies on time.

use std::fmt;

use serde::Serialize;

use super::shape::{Shaped, rise};
use crate::design::Course;
use crate::expression::Replicates;

/// The weight of the lagged regression (on the time point before) where it fits badly, and well.
const BAD_FIT: f64 = 0.2;
const GOOD_FIT: f64 = 0.8;

/// How the default method took a time course, and what it relied on. It prints in plain words.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TimeUse {
    /// What the series were taken to be. Cells in pseudotime count as destructive sampling.
    pub replicates: Replicates,
    /// Whether the order is a pseudotime.
    pub pseudotime: bool,
    /// The average number of samples whose mean makes one time point.
    pub pooled: f64,
    /// Whether a trend over time was regressed out, as it did not look like regulation.
    pub detrended: bool,
    /// Whether each series' own baseline was regressed out, as it did not look like regulation.
    pub centred: bool,
    /// How clearly the order of the time points beats a shuffled one, from 0 to 1.
    pub order: f64,
    /// The weight of the regression on the time point before, from 0 to 1. The rest goes to the
    /// regression on the same time point.
    pub lagged: f64,
    /// How much it counts for an edge's direction which of its genes changes first, from 0 to 1.
    pub direction: f64,
}

impl TimeUse {
    /// `lagged` is the shape of the lagged regression, if there is one.
    pub(super) fn new(course: &Course, same: &Shaped, lagged: Option<&Shaped>) -> Self {
        let Course { replicates, pooled, detrended, centred, order, .. } = *course;
        let [lagged, direction] = lagged.map_or([0.0; 2], |lagged| {
            // The lagged model fits badly if genes move together within an interval. Means of
            // samples always do, so for them ask whether time explains anything that the samples
            // alone do not.
            let strong = same.signal.powi(4);
            let (misfit, trust) = if course.is_pooled() {
                // Among many genes, a few means cannot tell the curves apart.
                let few = 1.0 - rise(same.relative.len() as f64, 50.0);
                let misfit = 1.0 - few * rise((course.unexplained - 1.0).max(0.0), 1.5);
                (misfit, 1.0 - 0.75 * misfit * strong)
            } else {
                (lagged.together, 1.0)
            };
            // With many intervals, the lagged regression has the better answer to direction.
            let open = (1.0 - lagged.samples / 100.0).max(0.0);
            let lagged = trust * (GOOD_FIT - (GOOD_FIT - BAD_FIT) * misfit);
            [order * lagged, order * open * (1.0 - (0.4 + 0.6 * strong) * misfit)]
        });
        let pseudotime = course.is_pseudotime;
        Self { replicates, pseudotime, pooled, detrended, centred, order, lagged, direction }
    }

    /// How little the lagged regression is trusted: 0 at the weight of a good fit, 1 at a bad
    /// one's.
    pub(super) fn doubt(&self) -> f64 {
        ((GOOD_FIT - self.lagged) / (GOOD_FIT - BAD_FIT)).min(1.0)
    }
}

impl fmt::Display for TimeUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pooled = self.pooled;
        match self.replicates {
            _ if self.pseudotime => write!(f, "time: cells in pseudotime, {pooled:.0} to a bin")?,
            Replicates::Individuals if pooled < 1.05 => {
                write!(f, "time: each series is one individual")?
            }
            Replicates::Individuals => write!(
                f,
                "time: each series is one individual; {pooled:.1} samples make a time point"
            )?,
            Replicates::Destructive => {
                write!(f, "time: no individual is followed; {pooled:.0} samples make a time point")?
            }
        }
        if self.detrended {
            write!(f, "; a trend over time was regressed out")?;
        }
        if self.centred {
            let are_series = self.pseudotime || self.replicates == Replicates::Individuals;
            let whose = if are_series { "series'" } else { "condition's" };
            write!(f, "; each {whose} baseline was regressed out")?;
        }
        if self.lagged == 0.0 {
            return write!(
                f,
                "\nthe order was not used: it is too short, or no better than a shuffled one"
            );
        }
        let [same, lagged] = [1.0 - self.lagged, self.lagged].map(|weight| 100.0 * weight);
        write!(
            f,
            "\nthe evidence is {same:.0}% from the same time, {lagged:.0}% from the time before"
        )?;
        if self.direction > 0.1 {
            write!(f, "; direction is also from which gene leads")?;
        }
        Ok(())
    }
}
