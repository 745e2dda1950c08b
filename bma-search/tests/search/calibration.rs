use bma_search::faer::{Mat, Side};
use bma_search::*;

use crate::normals;

/// Stated probabilities, each with whether the event happened, agree within four standard errors in
/// every fifth of the scale.
fn assert_calibrated(events: &[(f64, bool)]) {
    for bin in 0..5 {
        let inside = events.iter().filter(|(p, _)| (p * 5.0).min(4.0) as usize == bin);
        let (excess, variance) = inside.fold((0.0, 0.0), |(excess, variance), &(p, happened)| {
            (excess + f64::from(happened) - p, variance + p * (1.0 - p))
        });
        assert!(
            variance > 2.0 && excess.abs() < 4.0 * f64::sqrt(variance),
            "bin {bin}: {excess} with variance {variance}"
        );
    }
}

#[test]
fn on_data_from_the_prior_probabilities_and_intervals_mean_what_they_say() {
    let (samples, size, g, trials) = (20, 5, 25.0f64, 3000);
    let regression = Regression::new()
        .coefficient_prior(CoefficientPrior::G(g))
        .model_prior(ModelPrior::Inclusion(0.5));
    let (mut normal, mut inclusions, mut signs, mut covered) =
        (normals(1), Vec::new(), Vec::new(), 0);
    for _ in 0..trials {
        let x = Mat::from_fn(samples + 1, size, |_, j| normal() * (j + 1) as f64);
        let members: Vec<usize> = (0..size).filter(|_| normal() > 0.0).collect();
        let means: Vec<f64> =
            (0..size).map(|j| x.col(j).subrows(0, samples).sum() / samples as f64).collect();
        let centred =
            Mat::from_fn(samples + 1, members.len(), |i, j| x[(i, members[j])] - means[members[j]]);
        // β ~ N(0, g·σ²·(XᵀX)⁻¹), with σ = 1.
        let seen = centred.subrows(0, samples);
        let mut beta = Mat::from_fn(members.len(), 1, |_, _| g.sqrt() * normal());
        (seen.transpose() * seen)
            .llt(Side::Lower)
            .unwrap()
            .L()
            .transpose()
            .solve_upper_triangular_in_place(&mut beta);
        let y: Vec<f64> =
            (&centred * &beta).col(0).iter().map(|signal| 3.0 + signal + normal()).collect();

        let fit = regression.fit(x.subrows(0, samples), &y[..samples]).unwrap();
        for (j, estimate) in fit.estimates().iter().enumerate() {
            let position = members.iter().position(|&member| member == j);
            inclusions.push((estimate.inclusion_probability, position.is_some()));
            signs.extend(position.map(|at| (estimate.positive_probability, beta[(at, 0)] > 0.0)));
        }
        let prediction = fit.predict(x.subrows(samples, 1), 0.9).unwrap()[0];
        covered += usize::from((prediction.lower..prediction.upper).contains(&y[samples]));
    }
    assert_calibrated(&inclusions);
    assert_calibrated(&signs);
    let coverage = covered as f64 / f64::from(trials);
    assert!((coverage - 0.9).abs() < 0.017, "90% intervals cover {coverage}");
}
