//! Finding a "sample" that is not one: gene lengths, p-values, row numbers or a failed library.
//!
//! Real samples can be far from the rest, so distance alone never counts. A strong perturbation, a
//! rare cell type or a deep library keeps the kind of number and the order of the genes' levels.

use std::fmt;

use super::{ExpressionView, Picks};

/// The genes that are looked at, and the samples that show what is usual for them.
const GENES: usize = 250;
const USUAL_SAMPLES: usize = 128;
const FEWEST_GENES: usize = 5;
/// The distance from a gene's centre that counts as far, in robust standard deviations.
const FAR: f64 = 4.0;

/// A sample that is nothing like the others. It prints as a phrase.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OddSample {
    /// Its index.
    pub index: usize,
    /// Its name, or else its number from 1.
    pub name: String,
    /// What sets it apart.
    pub reason: &'static str,
}

impl fmt::Display for OddSample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sample {:?} {}", self.name, self.reason)
    }
}

pub(crate) fn quantile(values: &[f64], share: f64) -> f64 {
    let mut values = values.to_vec();
    let at = ((values.len() - 1) as f64 * share).round() as usize;
    *values.select_nth_unstable_by(at, f64::total_cmp).1
}

fn correlation(a: &[f64], b: &[f64]) -> f64 {
    let [of_a, of_b] = [a, b].map(bma_core::Scale::of);
    a.iter().zip(b).map(|(&a, &b)| of_a.apply(a) * of_b.apply(b)).sum()
}

fn is_whole(value: f64) -> bool {
    value as i64 as f64 == value
}

/// What is usual. Values that span orders of magnitude are compared as `ln(1 + x)`.
struct Usual {
    is_logged: bool,
    /// Per gene; the spread is 0 if the gene is mostly at one value.
    centres: Vec<f64>,
    spreads: Vec<f64>,
    /// The genes that are well above 0 in nearly all samples, if they are most of the data.
    always_on: Vec<usize>,
    /// The share of the samples that have only whole numbers.
    whole: f64,
    /// How well a typical sample follows the genes' centres.
    agreement: f64,
}

impl Usual {
    fn new(samples: &[Vec<f64>]) -> Self {
        let typical = |of: &dyn Fn(&[f64]) -> f64| {
            quantile(&Vec::from_iter(samples.iter().map(|it| of(it))), 0.5)
        };
        let is_positive = typical(&|values| quantile(values, 0.0)) >= 0.0;
        let whole = samples.iter().filter(|it| it.iter().all(|&value| is_whole(value))).count();
        let mut usual = Self {
            is_logged: is_positive && typical(&|values| quantile(values, 1.0)) > 50.0,
            centres: Vec::new(),
            spreads: Vec::new(),
            always_on: Vec::new(),
            whole: whole as f64 / samples.len() as f64,
            agreement: 0.0,
        };
        let (mut detected, mut of_always_on) = (0, 0);
        for gene in 0..samples[0].len() {
            let values: Vec<f64> =
                samples.iter().map(|sample| usual.scaled(sample[gene])).collect();
            let (centre, count) =
                (quantile(&values, 0.5), values.iter().filter(|&&x| x != 0.0).count());
            let spread =
                1.48 * quantile(&Vec::from_iter(values.iter().map(|x| (x - centre).abs())), 0.5);
            let is_high = if usual.whole > 0.5 {
                centre >= usual.scaled(10.0)
            } else {
                centre > 3.0 * spread
            };
            if is_positive && is_high && 10 * (count + 1) >= 9 * values.len() {
                usual.always_on.push(gene);
                of_always_on += count;
            }
            detected += count;
            usual.centres.push(centre);
            usual.spreads.push(spread);
        }
        if usual.always_on.len() < FEWEST_GENES || 2 * of_always_on < detected {
            usual.always_on.clear();
        }
        usual.agreement = typical(&|values| correlation(&usual.all_scaled(values), &usual.centres));
        usual
    }

    fn scaled(&self, value: f64) -> f64 {
        if self.is_logged { value.abs().ln_1p().copysign(value) } else { value }
    }

    fn all_scaled(&self, values: &[f64]) -> Vec<f64> {
        values.iter().map(|&value| self.scaled(value)).collect()
    }

    /// The values between which a gene is not far from its centre.
    fn range(&self, gene: usize) -> [f64; 2] {
        let unscaled =
            |value: f64| if self.is_logged { value.abs().exp_m1().copysign(value) } else { value };
        [-FAR, FAR].map(|side| unscaled(self.centres[gene] + side * self.spreads[gene]))
    }

    /// Whether a sample that is far in most genes is also on another scale, and lacks the pattern of
    /// high and low genes that the others share.
    fn is_foreign(&self, values: &[f64]) -> bool {
        let values = self.all_scaled(values);
        let varying = (0..values.len()).filter(|&gene| self.spreads[gene] > 0.0);
        let scores: Vec<f64> =
            varying.map(|gene| (values[gene] - self.centres[gene]) / self.spreads[gene]).collect();
        let [low, middle, high] = [0.1, 0.5, 0.9].map(|share| quantile(&scores, share));
        let is_displaced = (low > FAR || high < -FAR) && middle.abs() >= 1.5 * FAR;
        if self.agreement < 0.7 {
            return is_displaced;
        }
        let [own, usual] =
            [&values, &self.centres].map(|all| [0.25, 0.5, 0.75].map(|share| quantile(all, share)));
        let (own_width, width) = (own[2] - own[0], usual[2] - usual[0]);
        let is_rescaled = (own[1] - usual[1]).abs() > 0.5 * width
            || !(0.6 * width..=width / 0.6).contains(&own_width);
        let follows = correlation(&values, &self.centres);
        // Among few genes, chance alone gives some correlation.
        is_displaced && follows < 0.85 * self.agreement
            || is_rescaled && values.len() >= 20 && follows < 0.4
    }
}

#[derive(Clone, Copy, Default)]
struct Tally {
    far: usize,
    fractions: usize,
    /// The zeros among the genes that are always on.
    zeros: usize,
    /// The genes whose value continues a count 1, 2, 3, … as row numbers do.
    counted: usize,
}

impl ExpressionView<'_> {
    /// The samples that are nothing like the others, and are likely to be something else: gene
    /// lengths, p-values, row numbers or a failed library. The readers refuse such samples. If
    /// there are many, they are taken for a group of real samples, and none is returned.
    pub fn odd_samples(&self) -> Vec<OddSample> {
        let (count, stride) = (self.sample_count, self.genes.len().div_ceil(GENES));
        let genes: Vec<usize> = (0..self.genes.len()).step_by(stride).collect();
        if genes.len() < FEWEST_GENES || count < 5 {
            return Vec::new();
        }
        let columns = self.columns_at(&genes, &mut [&mut Picks::Run(0..count)]);
        let sample = |index: usize| Vec::from_iter(columns.iter().map(|column| column.get(index)));
        let usual = Usual::new(&Vec::from_iter(
            (0..count).step_by(count.div_ceil(USUAL_SAMPLES)).map(sample),
        ));
        let (mut tallies, mut values, mut before) =
            (vec![Tally::default(); count], vec![0.0; count], vec![f64::NAN; count]);
        for (gene, column) in columns.iter().enumerate() {
            column.read(&Picks::Run(0..count), &mut values, |value| value);
            let ([least, most], is_on) =
                (usual.range(gene), usual.always_on.binary_search(&gene).is_ok());
            for ((tally, &value), before) in tallies.iter_mut().zip(&values).zip(&before) {
                tally.far += usize::from(least < most && (value < least || value > most));
                tally.fractions += usize::from(!is_whole(value));
                tally.zeros += usize::from(is_on && value == 0.0);
                tally.counted += usize::from(value == before + stride as f64);
            }
            std::mem::swap(&mut values, &mut before);
        }
        let varying = usual.spreads.iter().filter(|&&spread| spread > 0.0).count();
        let reason = |index: usize, tally: &Tally| match tally {
            _ if genes.len() >= 8 && tally.counted + 1 == genes.len() => {
                Some("counts the genes 1, 2, 3")
            }
            _ if usual.whole >= 0.75 && 10 * tally.fractions >= 6 * genes.len() => {
                Some("has fractions where the others have counts")
            }
            _ if tally.zeros > 0 && 10 * tally.zeros >= 8 * usual.always_on.len() => {
                Some("is 0 for nearly all the genes that the others express")
            }
            _ if varying >= FEWEST_GENES
                && 10 * tally.far >= 6 * varying
                && usual.is_foreign(&sample(index)) =>
            {
                Some(
                    "is on another scale than the others, and does not follow their high and low genes",
                )
            }
            _ => None,
        };
        let odd = tallies.iter().enumerate().filter_map(|(index, tally)| {
            let name = || {
                self.sample_names
                    .as_ref()
                    .map_or((index + 1).to_string(), |names| names[index].clone())
            };
            reason(index, tally).map(|reason| OddSample { index, name: name(), reason })
        });
        let odd: Vec<OddSample> = odd.collect();
        if odd.len() <= (count / 4).min(6).max(count / 50) { odd } else { Vec::new() }
    }
}
