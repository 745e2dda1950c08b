//! Networks as JSON: `{"genes": [names], "edges": [{regulator, target, probability, …}]}`.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Deserialize;

use super::edges::repeated_pair;
use super::error::{Fault, Result};
use super::write::digits;
use crate::Network;
use crate::expression::names::Numbering;
use crate::network::Link;

#[derive(Deserialize)]
struct Document<'a> {
    genes: Vec<String>,
    #[serde(borrow)]
    edges: Vec<Record<'a>>,
}

#[derive(Deserialize)]
struct Record<'a> {
    #[serde(borrow)]
    regulator: Cow<'a, str>,
    #[serde(borrow)]
    target: Cow<'a, str>,
    probability: f64,
    log_odds: f64,
    effect: f64,
}

pub(super) fn is_json(text: &str) -> bool {
    text.trim_start().strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"'))
}

pub(super) fn read(text: &str) -> Result<Network> {
    let malformed = |reason: &dyn std::fmt::Display| Fault::malformed("JSON network", reason);
    let document: Document<'_> = serde_json::from_str(text).map_err(|error| malformed(&error))?;
    let mut genes = Numbering::default();
    for gene in &document.genes {
        genes.number(gene);
    }
    let mut links = Vec::with_capacity(document.edges.len());
    for &Record { ref regulator, ref target, probability, log_odds, effect } in &document.edges {
        if !(0.0..=1.0).contains(&probability) {
            return Err(Fault::NotAProbability { value: probability }.into());
        }
        let (regulator, target) = (genes.number(regulator), genes.number(target));
        links.push(Link { regulator, target, probability, log_odds, effect });
    }
    if let Some((edge, _)) = repeated_pair(links.iter().map(|link| (link.regulator, link.target))) {
        let Record { regulator, target, .. } = &document.edges[edge];
        return Err(malformed(&format_args!("{regulator} → {target} occurs twice")).into());
    }
    Ok(Network::from_links(genes.names, links))
}

/// Writes an edge per line.
pub(super) fn write(network: &Network, output: &mut impl Write) -> io::Result<()> {
    let names: Vec<_> =
        network.genes().iter().map(serde_json::to_string).collect::<Result<_, _>>()?;
    write!(output, "{{\"genes\":[{}],\n\"edges\":[", names.join(","))?;
    let mut buffers = [zmij::Buffer::new(), zmij::Buffer::new(), zmij::Buffer::new()];
    for (position, link) in network.links().iter().enumerate() {
        let [probability, log_odds, effect] = &mut buffers;
        let parts = [
            if position == 0 { "\n{\"regulator\":" } else { ",\n{\"regulator\":" },
            &names[link.regulator as usize],
            ",\"target\":",
            &names[link.target as usize],
            ",\"probability\":",
            digits(probability, link.probability),
            ",\"log_odds\":",
            digits(log_odds, link.log_odds),
            ",\"effect\":",
            digits(effect, link.effect),
            "}",
        ];
        parts.iter().try_for_each(|part| output.write_all(part.as_bytes()))?;
    }
    output.write_all(b"\n]}\n")
}
