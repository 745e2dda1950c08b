//! Removes indirect edges from a small network, and says why each went.

use bma::Network;
use bma::reduce::Reducer;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let network = Network::from_edges([
        ("GAL3", "GAL80", 0.95),
        ("GAL80", "GAL4", 0.90),
        ("GAL4", "GAL1", 0.99),
        ("GAL4", "GAL3", 0.85),
        ("GAL80", "GAL1", 0.60),
        ("GAL3", "GAL1", 0.40),
    ])?;

    for edge in network.reduce().edges() {
        println!("{} -> {} ({:.3}) stays", edge.regulator, edge.target, edge.probability);
    }
    for explanation in Reducer::new().run(&network)?.explanations() {
        println!("{explanation}");
    }
    Ok(())
}
