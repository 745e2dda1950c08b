//! The engines against brute force, and the probabilities against simulated truth.

mod calibration;
mod exact;
mod naive;
mod sampler;

use bma_search::faer::Mat;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

fn normals(seed: u64) -> impl FnMut() -> f64 {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    move || random.sample(StandardNormal)
}

/// Variables in their own units that share a factor, and a response to every third of them.
fn data(seed: u64, samples: usize, size: usize, shared: f64, effect: f64) -> (Mat<f64>, Vec<f64>) {
    let mut normal = normals(seed);
    let factor: Vec<f64> = (0..samples).map(|_| normal()).collect();
    let x =
        Mat::from_fn(samples, size, |i, j| (j + 1) as f64 * (shared * factor[i] + normal()) + 10.0);
    let signal = |i| (0..size.min(9)).step_by(3).map(|j| x[(i, j)] / (j + 1) as f64).sum::<f64>();
    let y = (0..samples).map(|i| effect * signal(i) + normal()).collect();
    (x, y)
}
