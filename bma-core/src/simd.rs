//! The choice of instruction set, and storage that its loads can use at full speed.

use std::ops::{Deref, DerefMut};

/// Rows are padded to a multiple of this many values: four of the widest `f32` vectors.
pub(crate) const PADDING: usize = 64;

/// The instruction set that the kernels use on this machine, such as `"avx2"`.
///
/// Results are reproducible to the last bit within one instruction set.
pub fn instruction_set() -> &'static str {
    match pulp::Arch::new() {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        pulp::Arch::V4(_) => "avx512",
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        pulp::Arch::V3(_) => "avx2",
        #[cfg(target_arch = "aarch64")]
        pulp::Arch::Neon(_) => "neon",
        _ => "scalar",
    }
}

/// Calls an `#[inline(always)]` closure compiled for that instruction set. The bound matters: pulp
/// would call a closure of another kind through a function that is compiled for the baseline.
#[inline]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// The same for an instruction set that has been chosen, which lets a kernel call itself.
#[inline(always)]
pub fn vectorized_as<T>(simd: impl pulp::Simd, work: impl FnOnce() -> T) -> T {
    simd.vectorize(work)
}

/// A slice that starts on a cache line, so that no vector load straddles two.
#[derive(Debug, Default)]
pub struct Aligned<T> {
    storage: Vec<T>,
    start: usize,
}

impl<T: Copy> Aligned<T> {
    /// `len` copies of `value`.
    pub fn filled(value: T, len: usize) -> Self {
        let slack = 64 / size_of::<T>();
        let mut storage = vec![value; len + slack];
        let start = storage.as_ptr().align_offset(64).min(slack);
        storage.truncate(start + len);
        Self { storage, start }
    }
}

impl Aligned<f32> {
    /// `values` in single precision, followed by `padding` up to the kernels' row length.
    pub(crate) fn padded(values: &[f64], padding: f32) -> Self {
        let mut row = Self::filled(padding, values.len().next_multiple_of(PADDING));
        vectorized(
            #[inline(always)]
            || {
                row.iter_mut()
                    .zip(values)
                    .for_each(|(single, &value)| *single = flush(value) as f32)
            },
        );
        row
    }
}

/// The largest magnitude in each run of [`PADDING`] values.
#[inline(always)]
pub(crate) fn peaks(values: &[f32]) -> impl Iterator<Item = f32> {
    // Magnitudes are in the order of their bits, and a maximum of integers vectorises.
    let peak = |run: &[f32; PADDING]| run.iter().fold(0, |most, it| most.max(it.abs().to_bits()));
    values.as_chunks().0.iter().map(peak).map(f32::from_bits)
}

/// Zero for values so small that their products would be subnormal, and slow, in `f32`.
#[inline]
pub(crate) fn flush(value: f64) -> f64 {
    if value.abs() < 1e-18 { 0.0 } else { value }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.storage[self.start..]
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..]
    }
}
