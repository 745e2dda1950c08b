//! What the columns of the regressions are. Genes are numbered as in the [`Frame`](super::Frame).

use std::ops::Range;

/// A candidate in every target's regression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Term {
    /// A regulator in the sample that a row explains.
    Now(usize),
    /// A regulator at the time point before that sample.
    Earlier(usize),
    /// A perturbation that nobody measured: 1 in these rows and 0 elsewhere.
    HiddenInput(Range<usize>),
    /// The target at the time point before, where that is not one of the terms above.
    OwnPast,
}

impl Term {
    /// The gene whose edge this term is evidence for, in any target's regression.
    pub(crate) fn regulator(&self) -> Option<usize> {
        match *self {
            Self::Now(gene) | Self::Earlier(gene) => Some(gene),
            Self::HiddenInput(_) | Self::OwnPast => None,
        }
    }
}

/// Any column that is made from the data.
#[derive(Clone, Debug)]
pub(crate) enum Variable {
    Term(Term),
    /// A gene as a target. It is 0 in the rows that its regression leaves out.
    Response(usize),
    /// What stands for [`Term::OwnPast`] in this gene's regression, with the same zeros.
    Past(usize),
    Covariate(usize),
    /// This power of the sample's sequencing depth.
    Depth(i32),
}

impl Variable {
    pub(super) fn gene(&self) -> Option<usize> {
        self.target().or(if let Self::Term(term) = self { term.regulator() } else { None })
    }

    /// The gene to whose regression alone this belongs.
    pub(super) fn target(&self) -> Option<usize> {
        if let Self::Response(gene) | Self::Past(gene) = *self { Some(gene) } else { None }
    }
}
