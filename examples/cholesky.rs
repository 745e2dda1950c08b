//! Keeps a least-squares line up to date over a sliding window, without factoring afresh.

use bma::bma_core::{Cholesky, NotPositiveDefinite};

fn main() -> Result<(), NotPositiveDefinite> {
    // The slope is 2 until time 20, and −1 after it.
    let value = |time: f64| if time < 20.0 { 2.0 * time } else { 60.0 - time };

    // XᵀX for an intercept and a slope, starting from a tiny ridge.
    let mut factor = Cholesky::new();
    factor.append(&[], 1e-6)?;
    factor.append(&[0.0], 1e-6)?;
    let mut products = [0.0; 2];

    for time in (0..40).map(f64::from) {
        factor.update(&[1.0, time]);
        products = [products[0] + value(time), products[1] + time * value(time)];
        if time >= 10.0 {
            let old = time - 10.0;
            factor.downdate(&[1.0, old])?;
            products = [products[0] - value(old), products[1] - old * value(old)];
        }
        if time % 5.0 == 4.0 {
            let mut line = products;
            factor.solve(&mut line);
            println!("slope of the last ten points at time {time}: {:.2}", line[1]);
        }
    }
    Ok(())
}
