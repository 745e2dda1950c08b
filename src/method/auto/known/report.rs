//! What the known edges gave.

use std::fmt;

use serde::Serialize;

use super::{Known, Weighed};

/// How the default method used the known edges, and how well it finds them when they are held out.
/// It prints in plain words.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct KnownUse {
    /// The known edges whose target is in the data and varies.
    pub edges: usize,
    /// The number of regulators in those edges.
    pub regulators: usize,
    /// How many of the known regulators are not measured, or do not vary.
    pub unmeasured: usize,
    /// The number of genes with a known regulator.
    pub targets: usize,
    /// The probability that the list has anything to do with the data. At 0 it changes no edge that is
    /// more likely than not.
    pub trust: f64,
    /// The share of the known edges that the data bear out.
    pub supported: f64,
    /// The cross-validated average precision of new edges: how well a gene's known regulators are
    /// found when they are held out. It is judged on the genes that have one, or on all genes if
    /// the list has fewer than five regulators.
    pub precision: f64,
    /// The average precision of ranking regulators by their number of known targets (their degree).
    pub degree_precision: f64,
    /// The average precision from the data alone, without known edges.
    pub plain_precision: f64,
    /// Whether the data add nothing to the ranking by degree.
    pub data_add_nothing: bool,
}

impl Known {
    pub(in crate::method::auto) fn report(&self, weighed: &Weighed) -> KnownUse {
        let [precision, degree_precision, plain_precision] = weighed.precisions;
        let lists = &self.lists;
        KnownUse {
            edges: lists.targets.iter().map(Vec::len).sum(),
            regulators: lists.regulators.len(),
            unmeasured: lists.regulators.iter().filter(|&&gene| self.spreads[gene] == 0.0).count(),
            targets: lists.annotated.len(),
            trust: weighed.trust,
            supported: weighed.trust * weighed.supported,
            precision,
            degree_precision,
            plain_precision,
            data_add_nothing: weighed.trust < 0.5 || precision < degree_precision + 0.02,
        }
    }
}

impl fmt::Display for KnownUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { edges, regulators, unmeasured, targets, .. } = self;
        write!(f, "known edges: {edges}, from {regulators} regulators")?;
        if *unmeasured > 0 {
            write!(f, " ({unmeasured} not measured)")?;
        }
        write!(f, " to {targets} genes; the data bear out about {:.0}%", 100.0 * self.supported)?;
        let Self { precision, degree_precision, plain_precision, .. } = self;
        write!(
            f,
            "\ncross-validated average precision of new edges: {precision:.3}; by degree alone \
             {degree_precision:.3}; from the data alone {plain_precision:.3}"
        )?;
        match (self.data_add_nothing, self.trust < 0.5) {
            (true, true) => f.write_str(
                "\nthe data add nothing to the known edges, and do not agree with them: the likely edges \
                 are those of the data alone",
            ),
            (true, false) => f.write_str(
                "\nthe data add nothing, or little, to the known edges: new edges mostly follow each \
                 regulator's number of known targets",
            ),
            (false, _) => Ok(()),
        }
    }
}
