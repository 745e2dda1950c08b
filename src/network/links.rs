//! Edges in columns.

/// An edge, its genes as indices.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Link {
    pub(crate) regulator: u32,
    pub(crate) target: u32,
    pub(crate) probability: f64,
    pub(crate) log_odds: f64,
    pub(crate) effect: f64,
}

impl Link {
    /// A link whose effect is 0.
    pub(crate) fn from_probability(regulator: u32, target: u32, probability: f64) -> Self {
        let inside = probability.clamp(0f64.next_up(), 1f64.next_down());
        let log_odds = libm::log(inside) - libm::log1p(-inside);
        Self { regulator, target, probability, log_odds, effect: 0.0 }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Links {
    pub(super) regulators: Vec<u32>,
    pub(super) targets: Vec<u32>,
    pub(super) probabilities: Vec<f64>,
    log_odds: Vec<f64>,
    effects: Vec<f64>,
}

impl Links {
    #[inline]
    pub(super) fn get(&self, position: usize) -> Link {
        Link {
            regulator: self.regulators[position],
            target: self.targets[position],
            probability: self.probabilities[position],
            log_odds: self.log_odds[position],
            effect: self.effects[position],
        }
    }

    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = Link> + Clone {
        (0..self.targets.len()).map(|position| self.get(position))
    }
}

impl From<Vec<Link>> for Links {
    /// Gives the rows' memory back as the columns fill, so that the edges are not held twice.
    fn from(mut rows: Vec<Link>) -> Self {
        let (genes, numbers) = (|count| vec![0; count], |count| vec![0.0; count]);
        let mut links = Self {
            regulators: genes(rows.len()),
            targets: genes(rows.len()),
            probabilities: numbers(rows.len()),
            log_odds: numbers(rows.len()),
            effects: numbers(rows.len()),
        };
        while let Some(link) = rows.pop() {
            let at = rows.len();
            (links.regulators[at], links.targets[at]) = (link.regulator, link.target);
            (links.probabilities[at], links.log_odds[at]) = (link.probability, link.log_odds);
            links.effects[at] = link.effect;
            if at.is_multiple_of(1 << 20) {
                rows.shrink_to_fit();
            }
        }
        links
    }
}
