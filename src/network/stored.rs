//! The stored form of a network. The names and the order of its fields are fixed.
//!
//! Version 2 adds `known` to each edge. It is written only for a network that marks known edges, so
//! that every release opens the others.

use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Edge, Link, Network, NetworkError};
use crate::names::Numbering;

const PLAIN: u32 = 1;
const MARKED: u32 = 2;

impl Serialize for Network {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut stored = serializer.serialize_struct("Network", 3)?;
        stored.serialize_field("version", &if self.marks_known() { MARKED } else { PLAIN })?;
        stored.serialize_field("genes", &self.genes)?;
        stored.serialize_field("edges", &Edges(self))?;
        stored.end()
    }
}

/// Streams the edges, so that writing needs no second copy of them.
struct Edges<'a>(&'a Network);

impl Serialize for Edges<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = |Edge { regulator, target, probability, log_odds, effect, known }| {
            let known = self.0.marks_known().then_some(known);
            StoredEdge { regulator, target, probability, log_odds, effect, known }
        };
        serializer.collect_seq(self.0.edges().map(stored))
    }
}

#[derive(Deserialize)]
struct Stored {
    version: Version,
    genes: Vec<String>,
    edges: Vec<StoredEdge<Box<str>>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Edge")]
struct StoredEdge<Name> {
    regulator: Name,
    target: Name,
    probability: f64,
    log_odds: f64,
    effect: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    known: Option<bool>,
}

/// An unknown version fails as soon as it is read, before a later format's fields can confuse the
/// message.
#[derive(Deserialize)]
#[serde(try_from = "u32")]
struct Version(u32);

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(found: u32) -> Result<Self, String> {
        match found {
            PLAIN | MARKED => Ok(Self(found)),
            _ => Err(format!(
                "the network has format version {found}, and this release reads up to version {MARKED}"
            )),
        }
    }
}

struct EitherVersion;

impl<'de> Visitor<'de> for EitherVersion {
    type Value = Stored;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a network")
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Stored, A::Error> {
        Stored::deserialize(MapAccessDeserializer::new(fields))
    }

    /// Where fields have no names, only the version says how many an edge has.
    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Stored, A::Error> {
        fn next<'de, T: Deserialize<'de>, A: SeqAccess<'de>>(from: &mut A) -> Result<T, A::Error> {
            from.next_element()?.ok_or_else(|| A::Error::custom("the network is cut short"))
        }
        let (version, genes): (Version, _) = (next(&mut fields)?, next(&mut fields)?);
        let unmarked = |(regulator, target, probability, log_odds, effect)| StoredEdge {
            regulator,
            target,
            probability,
            log_odds,
            effect,
            known: None,
        };
        let edges = match version.0 {
            PLAIN => next::<Vec<_>, A>(&mut fields)?.into_iter().map(unmarked).collect(),
            _ => next(&mut fields)?,
        };
        Ok(Stored { version, genes, edges })
    }
}

impl<'de> Deserialize<'de> for Network {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let fields = &["version", "genes", "edges"];
        let stored = deserializer.deserialize_struct("Network", fields, EitherVersion)?;
        stored.check().map_err(D::Error::custom)
    }
}

impl Stored {
    fn check(self) -> Result<Network, NetworkError> {
        let (mut numbers, mut known) = (Numbering::default(), Vec::new());
        for (index, gene) in (0..).zip(&self.genes) {
            if numbers.get_or_add(gene) != index {
                return Err(NetworkError::DuplicateGene(gene.clone()));
            }
        }
        let number =
            |name: &str| numbers.get(name).ok_or_else(|| NetworkError::UnknownGene(name.into()));
        let link = |edge: StoredEdge<Box<str>>| {
            let StoredEdge { probability, log_odds, effect, .. } = edge;
            let (regulator, target) = (number(&edge.regulator)?, number(&edge.target)?);
            known.extend((edge.known == Some(true)).then_some((regulator, target)));
            Ok(Link { regulator, target, probability, log_odds, effect })
        };
        let links = self.edges.into_iter().map(link).collect::<Result<_, _>>()?;
        Ok(Network::checked(self.genes, links)?
            .with_known((self.version.0 == MARKED).then_some(known)))
    }
}
