//! Goes from a matrix in memory to GraphML, with progress, a cancel flag and no files.

use std::sync::atomic::AtomicBool;

use bma::io::Format;
use bma::{Control, Expression, Inference, Progress};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

fn main() -> bma::Result<()> {
    // A row per sample, in which a drives b and b drives c.
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let values = (0..100).flat_map(|_| {
        let [a, b, c, d]: [f64; 4] = random.random();
        [a, a + b, c - a - b, d]
    });
    let expression = Expression::from_row_major(["a", "b", "c", "d"], &values.collect::<Vec<_>>())?;

    // Any other thread can end the run by setting this.
    let stop = AtomicBool::new(false);
    let show = |Progress { done, total }| eprintln!("{}%", 100 * done / total.max(1));
    let control = Control::new().cancel_flag(&stop).on_progress(&show);
    let (network, report) =
        Inference::new().regulators(["a", "b"]).run_with(&expression, control)?;
    eprintln!("{report}");

    let confident = network.reduce().at_false_discovery_rate(0.05)?;
    confident.write(std::io::stdout(), Format::GraphMl)?;
    Ok(())
}
