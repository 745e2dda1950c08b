//! One gene's values, dense or sparse.

use std::borrow::Cow;
use std::ops::Range;

use rayon::iter::Either;

/// One gene's values over all samples.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Column {
    Dense(Vec<f64>),
    /// The non-zero values, by ascending sample.
    Sparse {
        samples: Vec<u32>,
        values: Vec<f64>,
    },
}

impl Column {
    /// The stored values: all of them, or all but the zeros.
    pub(crate) fn stored(&self) -> &[f64] {
        match self {
            Self::Dense(values) | Self::Sparse { values, .. } => values,
        }
    }

    pub(crate) fn stored_mut(&mut self) -> &mut [f64] {
        match self {
            Self::Dense(values) | Self::Sparse { values, .. } => values,
        }
    }

    /// Replaces each stored value by a function of its sample and itself.
    pub(crate) fn change(&mut self, function: impl Fn(usize, f64) -> f64) {
        for position in 0..self.stored().len() {
            let sample = self.sample_at(position);
            let value = &mut self.stored_mut()[position];
            *value = function(sample, *value);
        }
    }

    /// The least and the greatest value, among this many samples.
    pub(crate) fn range(&self, samples: usize) -> [f64; 2] {
        let zero = (self.stored().len() < samples).then_some(&0.0);
        let widen = |[least, most]: [f64; 2], &value: &f64| [least.min(value), most.max(value)];
        self.stored().iter().chain(zero).fold([f64::MAX, f64::MIN], widen)
    }

    /// The sample to which the stored value at this position belongs.
    pub(crate) fn sample_at(&self, position: usize) -> usize {
        match self {
            Self::Dense(_) => position,
            Self::Sparse { samples, .. } => samples[position] as usize,
        }
    }

    /// The stored values, each with its sample.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (usize, f64)> {
        self.entries_in(0..usize::MAX)
    }

    /// The stored values of a range of samples.
    pub(crate) fn entries_in(&self, range: Range<usize>) -> impl Iterator<Item = (usize, f64)> {
        let [start, end] = [range.start, range.end].map(|bound| match self {
            Self::Dense(values) => bound.min(values.len()),
            Self::Sparse { samples, .. } => count_below(samples, bound),
        });
        (start..end).zip(&self.stored()[start..end]).map(|(at, &value)| (self.sample_at(at), value))
    }

    pub(crate) fn get(&self, sample: usize) -> f64 {
        match self {
            Self::Dense(values) => values[sample],
            Self::Sparse { samples, values } => {
                let at = count_below(samples, sample);
                if samples.get(at) == Some(&(sample as u32)) { values[at] } else { 0.0 }
            }
        }
    }

    /// Writes a function of the value in each picked sample.
    #[inline]
    pub(crate) fn read(&self, picks: &Picks, out: &mut [f64], function: impl Fn(f64) -> f64) {
        match (self, picks) {
            (Self::Dense(values), Picks::Run(run)) => {
                out.iter_mut().zip(&values[run.clone()]).for_each(|(out, &x)| *out = function(x));
            }
            (Self::Sparse { .. }, Picks::Run(run)) => {
                out.fill(function(0.0));
                self.entries_in(run.clone()).for_each(|(at, x)| out[at - run.start] = function(x));
            }
            // Picks this close are found sooner by walking than by searching.
            (Self::Sparse { samples, values }, Picks::List(picks))
                if 64 * picks.len() > samples.len() && picks.is_sorted() =>
            {
                let (zero, mut at) = (function(0.0), 0);
                for (out, &pick) in out.iter_mut().zip(picks) {
                    at += samples[at..].iter().take_while(|&&it| (it as usize) < pick).count();
                    *out = if samples.get(at) == Some(&(pick as u32)) {
                        function(values[at])
                    } else {
                        zero
                    };
                }
            }
            (_, Picks::List(samples)) => {
                out.iter_mut().zip(samples).for_each(|(out, &at)| *out = function(self.get(at)));
            }
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.stored().len() * if let Self::Dense(_) = self { 8 } else { 12 }
    }

    /// The column of the samples that have a new number. The numbers must keep the samples' order.
    pub(crate) fn renumbered(&self, numbers: &[Option<u32>]) -> Self {
        let kept = self.entries().filter_map(|(sample, value)| Some((numbers[sample]?, value)));
        match self {
            Self::Dense(all) => {
                let mut values = Vec::with_capacity(all.len());
                values.extend(all.iter().zip(numbers).filter(|it| it.1.is_some()).map(|it| it.0));
                Self::Dense(values)
            }
            Self::Sparse { .. } => {
                let (samples, values) = kept.unzip();
                Self::sparse(samples, values)
            }
        }
    }

    /// An empty column for this many samples, sparse if that halves its bytes, and those bytes.
    pub(crate) fn with_room(samples: usize, non_zero: usize) -> (Self, usize) {
        if 3 * non_zero + 16 < samples {
            (
                Self::Sparse {
                    samples: Vec::with_capacity(non_zero),
                    values: Vec::with_capacity(non_zero),
                },
                12 * non_zero,
            )
        } else {
            (Self::Dense(Vec::with_capacity(samples)), 8 * samples)
        }
    }

    /// Appends the values of the samples from `first` on.
    #[inline]
    pub(crate) fn extend(&mut self, first: u32, more: impl Iterator<Item = f64>) {
        match self {
            Self::Dense(values) => values.extend(more),
            Self::Sparse { samples, values } => {
                for (sample, value) in (first..).zip(more).filter(|entry| entry.1 != 0.0) {
                    samples.push(sample);
                    values.push(value);
                }
            }
        }
    }

    pub(crate) fn compact(values: &[f64]) -> Self {
        let mut column =
            Self::with_room(values.len(), values.iter().filter(|&&x| x != 0.0).count()).0;
        column.extend(0, values.iter().copied());
        column
    }

    pub(crate) fn to_dense(&self, sample_count: usize) -> Cow<'_, [f64]> {
        match self {
            Self::Dense(values) => Cow::Borrowed(values),
            Self::Sparse { samples, values } => {
                let mut dense = vec![0.0; sample_count];
                for (&sample, &value) in samples.iter().zip(values) {
                    dense[sample as usize] = value;
                }
                Cow::Owned(dense)
            }
        }
    }
}

/// How many of some ascending samples are under `bound`. The search starts where evenly spread ones
/// would put it, since each probe of a bisection of a long column misses the cache.
fn count_below(samples: &[u32], bound: usize) -> usize {
    let (end, is_below) =
        (samples.last().map_or(0, |&it| it as usize + 1), |it: &u32| (*it as usize) < bound);
    if bound >= end {
        return samples.len();
    }
    let (guess, mut reach) = ((samples.len() as u64 * bound as u64 / end as u64) as usize, 32);
    loop {
        let (low, high) = (guess.saturating_sub(reach), (guess + reach).min(samples.len() - 1));
        if (low == 0 || is_below(&samples[low])) && !is_below(&samples[high]) {
            return low + samples[low..high].partition_point(is_below);
        }
        reach *= 4;
    }
}

/// Some samples, in the order in which they are wanted.
#[derive(Clone, Debug)]
pub(crate) enum Picks {
    Run(Range<usize>),
    List(Vec<usize>),
}

impl Picks {
    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = usize> + Clone {
        match self {
            Self::Run(run) => Either::Left(run.clone()),
            Self::List(samples) => Either::Right(samples.iter().copied()),
        }
    }
}

impl FromIterator<usize> for Picks {
    fn from_iter<I: IntoIterator<Item = usize>>(samples: I) -> Self {
        let samples = Vec::from_iter(samples);
        match samples.first() {
            Some(&first) if samples.is_sorted_by(|a, b| a + 1 == *b) => {
                Self::Run(first..first + samples.len())
            }
            _ => Self::List(samples),
        }
    }
}
