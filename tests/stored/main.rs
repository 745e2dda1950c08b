//! What earlier releases stored opens whole. Each folder holds what that release wrote, and must
//! never be written again: 0.1.0 is commit 4463f81, run on its `expression.tsv`. The logs in
//! `revisions` follow the methods.

mod checkpoints;

use std::fmt::Debug;

use bma::bma_search::Fit;
use bma::faer::mat;
use bma::infer::{Auto, Learned};
use bma::{Expression, Inference, Network};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

fn path(name: &str) -> String {
    format!("{}/tests/stored/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn stored_json(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(path(&format!("{name}.json"))).unwrap()).unwrap()
}

/// Opens a value from a format that names its fields and from one that only orders them, and checks
/// that writing it again loses nothing.
fn opened<T: Serialize + DeserializeOwned + PartialEq + Debug>(name: &str) -> T {
    let bytes = std::fs::read(path(&format!("{name}.postcard"))).unwrap();
    let value: T = serde_json::from_value(stored_json(name)).unwrap();
    assert_eq!(postcard::from_bytes::<T>(&bytes).unwrap(), value);
    assert_eq!(serde_json::to_value(&value).unwrap(), stored_json(name));
    assert_eq!(postcard::to_allocvec(&value).unwrap(), bytes);
    value
}

#[test]
fn a_network_opens_whole() {
    let network: Network = opened("0.1.0/network");
    assert_eq!(Network::read(path("0.1.0/network.json")).unwrap(), network);
    assert_eq!((network.edges().len(), network.genes().last().unwrap().as_str()), (30, "flat"));
}

#[test]
fn a_fit_prints_and_predicts_as_it_did() {
    for engine in ["enumerate", "sample", "window"] {
        let fit: Fit = opened(&format!("0.1.0/fit_{engine}"));
        let predicted = fit.predict(mat![[8.0, 7.5, 9.0]].as_ref(), 0.9).unwrap();
        let expected = std::fs::read_to_string(path(&format!("0.1.0/fit_{engine}.txt"))).unwrap();
        assert_eq!(format!("{fit}\n{predicted:.6?}\n"), expected);
    }
}

#[test]
fn a_damaged_fit_is_refused() {
    for (pointer, value) in [
        ("/format", json!("bma-fit/2")),
        ("/names", json!(["a"])),
        ("/posterior/mean", json!([])),
        ("/posterior/models/variables/0", json!(3)),
        ("/posterior/models/entries/0/start", json!(u64::MAX)),
        ("/mixture/components/0/variables/0", json!(3)),
        ("/mixture/components/0/factor/packed", json!([1.0])),
    ] {
        let mut stored = stored_json("0.1.0/fit_window");
        *stored.pointer_mut(pointer).unwrap() = value;
        assert!(serde_json::from_value::<Fit>(stored).is_err(), "{pointer}");
    }
}

#[test]
fn learned_settings_are_still_used() {
    let learned: Learned = opened("0.1.0/learned");
    let expression = Expression::read(path("0.1.0/expression.tsv")).unwrap();
    let inference = Inference::new().method(Auto::new().learned(learned.clone()));
    let choices = inference.run_with(&expression, bma::Control::new()).unwrap().1.choices.unwrap();
    assert_eq!((choices.rounds, choices.learned), (0, learned));
}
