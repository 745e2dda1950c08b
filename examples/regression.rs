//! Finds what sets the price of a flat, in made-up data, and prices a new one.

use bma::bma_search::{CoefficientPrior, Regression};
use bma::faer::{Mat, mat};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

fn main() -> bma::Result<()> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let ranges = [30.0..140.0, 0.0..12.0, 0.5..15.0, 0.0..90.0, 1.0..200.0];
    let flats = Mat::from_fn(80, 5, |_, column| random.random_range(ranges[column].clone()));
    let price = |row| 50.0 + 3.0 * flats[(row, 0)] - 6.0 * flats[(row, 2)] - 0.2 * flats[(row, 3)];
    let prices: Vec<f64> =
        (0..80).map(|row| price(row) + random.random_range(-40.0..40.0)).collect();

    let fit = Regression::new()
        .names(["area", "floor", "distance", "age", "house number"])
        .coefficient_prior(CoefficientPrior::HyperG(3.0))
        .fit(flats.as_ref(), &prices)?;
    println!("{fit}");

    let price = fit.predict(mat![[75.0, 3.0, 4.0, 20.0, 17.0]].as_ref(), 0.9)?[0];
    println!(
        "\na new flat: {:.0}, and 90% sure of {:.0} to {:.0}",
        price.mean, price.lower, price.upper
    );
    Ok(())
}
