//! The modules of `bma` depend one way, as docs/architecture.md lists them.

use std::path::Path;

/// Each may use only those before it.
const LAYERS: [&str; 14] = [
    "names",
    "expression",
    "network",
    "priors",
    "design",
    "method",
    "run",
    "infer",
    "reduce",
    "regulons",
    "assess",
    "simulate",
    "io",
    "plot",
];
const OUTSIDE: [&str; 3] = ["lib", "error", "tests"];

/// The lines of a module that are not comments, each with its place and its depth below the root.
fn code(path: &Path, depth: usize) -> Vec<(String, usize, String)> {
    if path.is_dir() {
        let entries = path.read_dir().unwrap().map(|entry| entry.unwrap().path());
        return entries
            .flat_map(|path| code(&path, depth + usize::from(!path.ends_with("mod.rs"))))
            .collect();
    }
    let text = std::fs::read_to_string(path).unwrap();
    let lines = text.lines().zip(1..).filter(|(line, _)| !line.trim_start().starts_with("//"));
    lines
        .map(|(line, number)| (format!("{}:{number}", path.display()), depth, line.into()))
        .collect()
}

/// Paths have to name their module, not a re-export at the root, so that this can follow them.
fn is_allowed(line: &str, depth: usize, layer: usize) -> bool {
    let line = line.replace("pub(in crate::io)", "").replace("crate::tests::", "");
    let is_below =
        |path: &str| LAYERS[..=layer].iter().any(|name| path.starts_with(&format!("{name}::")));
    line.split("crate::").skip(1).all(is_below) && !line.contains(&"super::".repeat(depth))
}

#[test]
fn each_module_uses_only_those_before_it() {
    assert!(is_allowed("use crate::names::Numbering;", 1, 1));
    for line in ["use crate::design::Frame;", "use crate::Network;", "use super::super::io;"] {
        assert!(!is_allowed(line, 2, 1), "{line}");
    }
    for entry in Path::new("src").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        if !OUTSIDE.contains(&name) {
            let layer = LAYERS
                .iter()
                .position(|&layer| layer == name)
                .expect("a new module needs its place");
            for (place, depth, line) in code(&path, 1) {
                assert!(is_allowed(&line, depth, layer), "{place}: {line}");
            }
        }
    }
}

#[test]
fn run_knows_no_method_by_name() {
    for (place, _, line) in code(Path::new("src/run"), 1) {
        let mut words = line.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase);
        assert!(
            !words.any(|word| ["auto", "tuned", "fastbma", "bmalr"].contains(&&*word)),
            "{place}"
        );
    }
}

#[test]
fn the_library_names_no_option_of_the_command() {
    for (place, _, line) in code(Path::new("src"), 0) {
        let is_option = |rest: &str| rest.starts_with(|c: char| c.is_ascii_lowercase());
        assert!(!line.split("--").skip(1).any(is_option), "{place}");
    }
}
