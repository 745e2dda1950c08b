//! Centring a variable and scaling it to unit length.

/// The largest magnitude of a value that is sure to give finite results.
pub const MAX_MAGNITUDE: f64 = 1e100;

/// The shift and divisor that give a variable mean 0 and length 1.
///
/// The mean is held in two parts, so values near 10⁹ that vary by 10⁻³ keep all their digits.
///
/// ```
/// let scale = bma_core::Scale::of(&[1.0, 2.0, 3.0]);
/// assert_eq!(scale.mean(), 2.0);
/// assert_eq!(scale.apply(3.0), 1.0 / 2f64.sqrt());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Scale {
    origin: f64,
    offset: f64,
    length: f64,
    inverse_length: f64,
}

impl Scale {
    /// Measures finite values no larger than [`MAX_MAGNITUDE`].
    pub fn of(values: &[f64]) -> Self {
        Self::measure(values.iter().map(|&value| (value, 1.0)))
    }

    /// Measures values with positive weights. [`Self::apply`] leaves it to the caller to multiply
    /// each result by the square root of its weight.
    pub fn weighted(values: &[f64], weights: &[f64]) -> Self {
        Self::measure(values.iter().copied().zip(weights.iter().copied()))
    }

    fn measure(pairs: impl Iterator<Item = (f64, f64)> + Clone) -> Self {
        let Some((origin, _)) = pairs.clone().next() else { return Self::default() };
        let (mut sum, mut total, mut reach) = (0.0, 0.0, 0.0f64);
        for (value, weight) in pairs.clone() {
            sum += weight * (value - origin);
            total += weight;
            reach = reach.max((value - origin).abs());
        }
        let offset = sum / total;
        // A spread of a few units in the last place is rounding, not variation.
        if reach <= (4.0 * f64::EPSILON * origin.abs()).max(1.0 / MAX_MAGNITUDE) {
            return Self { origin, offset, ..Self::default() };
        }
        let squares = pairs.map(|(value, weight)| weight * (value - origin - offset).powi(2));
        let length = squares.sum::<f64>().sqrt();
        Self { origin, offset, length, inverse_length: 1.0 / length }
    }

    /// Standardises `values` in place, and returns their scale.
    pub fn standardize(values: &mut [f64]) -> Self {
        let scale = Self::of(values);
        values.iter_mut().for_each(|value| *value = scale.apply(*value));
        scale
    }

    /// The standardised value: 0 if the variable is constant.
    #[inline]
    pub fn apply(&self, value: f64) -> f64 {
        (value - self.origin - self.offset) * self.inverse_length
    }

    #[doc(hidden)]
    pub fn to_parts(self) -> [f64; 4] {
        [self.origin, self.offset, self.length, self.inverse_length]
    }

    #[doc(hidden)]
    pub fn from_parts([origin, offset, length, inverse_length]: [f64; 4]) -> Self {
        Self { origin, offset, length, inverse_length }
    }

    /// The mean.
    pub fn mean(&self) -> f64 {
        self.origin + self.offset
    }

    /// The root of the summed squared deviations from the mean: 0 if the variable is constant.
    pub fn length(&self) -> f64 {
        self.length
    }

    /// Whether the values differ by no more than rounding.
    pub fn is_constant(&self) -> bool {
        self.length == 0.0
    }
}
