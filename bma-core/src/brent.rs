//! Brent's method for the maximum of a function of one variable.

use std::ops::RangeInclusive;

/// Where a function is largest, and its value there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Maximum {
    /// The argument.
    pub at: f64,
    /// The function's value.
    pub value: f64,
}

/// Finds a local maximum in `range` to within `tolerance`, without derivatives.
///
/// It steps to the top of the parabola through the three best points, and by the golden section
/// when that fails to make progress (Brent 1973). If the function still rises at the upper end of
/// the range, or falls from the lower, that end is the answer, exactly.
///
/// ```
/// let top = bma_core::maximize(f64::sin, 0.0..=3.0, 1e-6);
/// assert!((top.at - std::f64::consts::FRAC_PI_2).abs() < 1e-6);
/// ```
pub fn maximize(
    mut function: impl FnMut(f64) -> f64,
    range: RangeInclusive<f64>,
    tolerance: f64,
) -> Maximum {
    const GOLDEN: f64 = 0.381_966_011_250_105;
    let (mut low, mut high) = range.into_inner();
    let mut probe = |at: f64| Maximum { at, value: function(at) };
    let mut best = probe(low + GOLDEN * (high - low));
    let least = (tolerance / 2.0).max(f64::EPSILON * low.abs().max(high.abs()));
    for (end, inward) in [(high, -least), (low, least)] {
        let end = probe(end);
        if end.value >= best.value && end.value >= probe((end.at + inward).clamp(low, high)).value {
            return end;
        }
    }
    let (mut second, mut third) = (best, best);
    let (mut step, mut earlier_step) = (0.0f64, 0.0f64);
    while (best.at - low).max(high - best.at) > 2.0 * least {
        let near = (best.at - second.at) * (best.value - third.value);
        let far = (best.at - third.at) * (best.value - second.value);
        let vertex =
            ((best.at - second.at) * near - (best.at - third.at) * far) / (2.0 * (far - near));
        let larger_side = if 2.0 * best.at < low + high { high - best.at } else { low - best.at };
        if vertex.abs() < earlier_step.abs() / 2.0 && (low..high).contains(&(best.at + vertex)) {
            let crowded = (best.at + vertex - low).min(high - best.at - vertex) < 2.0 * least;
            (earlier_step, step) =
                (step, if crowded { least.copysign(larger_side) } else { vertex });
        } else {
            (earlier_step, step) = (larger_side, GOLDEN * larger_side);
        }
        let next = probe(best.at + step.abs().max(least).copysign(step));
        if next.value >= best.value {
            *(if next.at < best.at { &mut high } else { &mut low }) = best.at;
            (third, second, best) = (second, best, next);
        } else {
            *(if next.at < best.at { &mut low } else { &mut high }) = next.at;
            if next.value >= second.value || second.at == best.at {
                (third, second) = (second, next);
            } else if next.value >= third.value || third.at == best.at || third.at == second.at {
                third = next;
            }
        }
    }
    best
}
