//! The stored form of a network, `"version": 1`. The names and the order of its fields are fixed.

use serde::de::Error as _;
use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Edge, Link, Network, NetworkError};
use crate::names::Numbering;

const VERSION: u32 = 1;

impl Serialize for Network {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut stored = serializer.serialize_struct("Network", 3)?;
        stored.serialize_field("version", &VERSION)?;
        stored.serialize_field("genes", &self.genes)?;
        stored.serialize_field("edges", &Edges(self))?;
        stored.end()
    }
}

/// Streams the edges, so that writing needs no second copy of them.
struct Edges<'a>(&'a Network);

impl Serialize for Edges<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = |Edge { regulator, target, probability, log_odds, effect }| StoredEdge {
            regulator,
            target,
            probability,
            log_odds,
            effect,
        };
        serializer.collect_seq(self.0.edges().map(stored))
    }
}

#[derive(Deserialize)]
#[serde(rename = "Network")]
struct Stored {
    #[serde(rename = "version", deserialize_with = "known_version")]
    _version: (),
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
}

/// Fails as soon as the version is read, before a later format's fields can confuse the message.
fn known_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<(), D::Error> {
    match u32::deserialize(deserializer)? {
        VERSION => Ok(()),
        found => Err(D::Error::custom(format_args!(
            "the network has format version {found}, and this release reads version {VERSION}"
        ))),
    }
}

impl<'de> Deserialize<'de> for Network {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Stored::deserialize(deserializer)?.check().map_err(D::Error::custom)
    }
}

impl Stored {
    fn check(self) -> Result<Network, NetworkError> {
        let mut numbers = Numbering::default();
        for (index, gene) in (0..).zip(&self.genes) {
            if numbers.get_or_add(gene) != index {
                return Err(NetworkError::DuplicateGene(gene.clone()));
            }
        }
        let number =
            |name: &str| numbers.get(name).ok_or_else(|| NetworkError::UnknownGene(name.into()));
        let link = |StoredEdge { regulator, target, probability, log_odds, effect }: StoredEdge<
            Box<str>,
        >| {
            let (regulator, target) = (number(&regulator)?, number(&target)?);
            Ok(Link { regulator, target, probability, log_odds, effect })
        };
        Network::checked(self.genes, self.edges.into_iter().map(link).collect::<Result<_, _>>()?)
    }
}
