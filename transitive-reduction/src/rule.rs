//! Weights as lengths, and how short a path must be to remove an edge.

use crate::{Error, Verdict};

/// Lengths that differ by less than this share are equal: far above the rounding of a sum.
const ROUNDING: f64 = 1e-12;

/// The length of an edge of probability 0. It is finite, so that such edges still connect nodes,
/// and longer than 2³² edges of the least positive probability.
const IMPOSSIBLE: f64 = 1e13;

/// What a path that is no better than an edge does to it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Ties {
    /// Nothing: only a strictly better path removes an edge.
    #[default]
    Keep,
    /// An equally good path removes it.
    Remove,
    /// So does a path with at least `1 − t` times its probability, or at most `1 + t` times its
    /// distance. `t` has the range of a weight.
    Within(f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scale {
    Probability,
    Distance,
}

impl Scale {
    pub(crate) fn holds(self, weight: f64) -> bool {
        (0.0..=if self == Self::Probability { 1.0 } else { f64::MAX }).contains(&weight)
    }

    pub(crate) fn description(self) -> &'static str {
        match self {
            Self::Probability => "between 0 and 1",
            Self::Distance => "finite and at least 0",
        }
    }

    /// Never −0, so that lengths order as their bits do.
    pub(crate) fn length(self, weight: f64) -> f64 {
        match self {
            Self::Probability => weight.ln().abs().min(IMPOSSIBLE),
            Self::Distance => weight.abs(),
        }
    }

    pub(crate) fn weight(self, length: f64) -> f64 {
        match self {
            Self::Probability => (-length).exp(),
            Self::Distance => length,
        }
    }

    /// A path is strictly better than an edge if it is shorter than this.
    pub(crate) fn strict_limit(self, length: f64) -> f64 {
        length - self.rounding(length)
    }

    /// Near probability 1 the rounding of the weight itself outgrows any share of the length.
    fn rounding(self, length: f64) -> f64 {
        ROUNDING * (length + if self == Self::Probability { 1.0 } else { 0.0 })
    }

    fn is_weaker(self, weight: f64, than: f64) -> bool {
        if self == Self::Probability { weight < than } else { weight > than }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rule {
    pub(crate) scale: Scale,
    pub(crate) ties: Ties,
    pub(crate) floor: Option<f64>,
    pub(crate) protect: Option<f64>,
}

impl Rule {
    pub(crate) fn new(scale: Scale) -> Self {
        Self { scale, ties: Ties::Keep, floor: None, protect: None }
    }

    pub(crate) fn checked(self) -> Result<Self, Error> {
        let settings = [
            ("tolerance", Some(self.tolerance())),
            ("floor", self.floor),
            ("protected level", self.protect),
        ];
        for (setting, value) in settings {
            if let Some(value) = value.filter(|&value| !self.scale.holds(value)) {
                return Err(Error::Setting { setting, value, expected: self.scale.description() });
            }
        }
        Ok(self)
    }

    /// What is known of an edge before any search.
    pub(crate) fn first_verdict(&self, weight: f64) -> Verdict {
        if self.floor.is_some_and(|floor| self.scale.is_weaker(weight, floor)) {
            Verdict::Ignored
        } else if self.protect.is_some_and(|level| !self.scale.is_weaker(weight, level)) {
            Verdict::Protected
        } else {
            Verdict::Needed
        }
    }

    /// A path ties with an edge, within the tolerance, if it is shorter than this.
    pub(crate) fn tie_limit(&self, length: f64) -> f64 {
        let tolerated = match self.scale {
            Scale::Probability if length == IMPOSSIBLE => f64::INFINITY,
            Scale::Probability => length - (-self.tolerance()).ln_1p(),
            Scale::Distance => length * (1.0 + self.tolerance()),
        };
        (tolerated + self.scale.rounding(tolerated)).next_up()
    }

    fn tolerance(&self) -> f64 {
        if let Ties::Within(tolerance) = self.ties { tolerance } else { 0.0 }
    }
}
