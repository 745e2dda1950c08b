//! The logarithm and the exponential without branches or calls, so that loops over them vectorise.
//! Both are good to a few units in the last place.

use std::f64::consts::{LOG2_E, SQRT_2};

/// `ln 2` in two parts, of which the first times any exponent is exact.
const LN_2: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];
/// Adding this rounds to a whole number, and leaves it in the low bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

/// `Σ terms[i]·xⁱ` for an even number of terms, as two chains that do not wait for each other.
#[inline(always)]
fn series<const TERMS: usize>(x: f64, terms: [f64; TERMS]) -> f64 {
    let (square, mut even, mut odd) = (x * x, terms[TERMS - 2], terms[TERMS - 1]);
    for pair in (0..TERMS / 2 - 1).rev() {
        (even, odd) = (even * square + terms[2 * pair], odd * square + terms[2 * pair + 1]);
    }
    even + x * odd
}

/// The natural logarithm of a positive, normal number.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    /// `2·atanh(z)/z` in powers of z².
    const TERMS: [f64; 10] = {
        let (mut terms, mut at) = ([0.0; 10], 0);
        while at < 10 {
            terms[at] = 2.0 / (2 * at + 1) as f64;
            at += 1;
        }
        terms
    };
    // Splits x into a power of two and a number from √½ to √2.
    let biased = x.to_bits().wrapping_add(2f64.to_bits() - SQRT_2.to_bits()) >> 52;
    let rest = f64::from_bits(x.to_bits().wrapping_sub(biased.wrapping_sub(1023) << 52));
    let exponent = f64::from_bits(ROUNDER.to_bits() | biased) - (ROUNDER + 1023.0);
    let z = (rest - 1.0) / (rest + 1.0);
    exponent * LN_2[0] + (exponent * LN_2[1] + z * series(z * z, TERMS))
}

/// `eˣ` for x up to 700. It is 0 below −600, where products would soon be subnormal and slow.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    const TERMS: [f64; 14] = {
        let (mut terms, mut at) = ([1.0; 14], 1);
        while at < 14 {
            terms[at] = terms[at - 1] / at as f64;
            at += 1;
        }
        terms
    };
    let rounded = x * LOG2_E + (ROUNDER + 1023.0);
    let exponent = rounded - (ROUNDER + 1023.0);
    let rest = x - exponent * LN_2[0] - exponent * LN_2[1];
    let power = series(rest, TERMS) * f64::from_bits(rounded.to_bits() << 52);
    if x > -600.0 { power } else { 0.0 }
}
