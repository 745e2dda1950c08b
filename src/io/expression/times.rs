//! Times as people write them: `4`, `30 min`, `2h`, `day 3`, `T0`.

use super::raw::Field;
use crate::io::error::{Fault, Result};
use crate::io::table::words::Words;

/// Units, each with its seconds.
const UNITS: [(Words, f64); 7] = [
    (Words("s sec secs second seconds"), 1.0),
    (Words("min mins minute minutes"), 60.0),
    (Words("h hr hrs hour hours hpi hpf"), 3600.0),
    (Words("d day days dpi dpf"), 86_400.0),
    (Words("w wk wks week weeks"), 604_800.0),
    (Words("mo month months"), 2_629_800.0),
    (Words("y yr yrs year years"), 31_557_600.0),
];

fn seconds(unit: &str) -> Option<f64> {
    UNITS.iter().find(|known| !unit.is_empty() && known.0.has(unit)).map(|known| known.1)
}

impl Field {
    /// A cell's number, and the word before or after it. The `T` of `T30min` does not count.
    fn reading(&self, sample: usize) -> Result<(f64, String)> {
        let text = self.cells[sample].as_str();
        let is_word = |c: char| c.is_alphabetic() || c.is_whitespace() || matches!(c, '_' | '\'');
        let rest = text.trim_start_matches(is_word);
        let digits = rest.trim_end_matches(is_word);
        let (before, after) = (&text[..text.len() - rest.len()], &rest[digits.len()..]);
        // The hyphen of `day-3` may or may not be a minus.
        let is_clear = before.is_empty() || !digits.starts_with('-');
        match self.numbers.parse(digits).filter(|_| is_clear) {
            Some(number) => {
                let word = if after.is_empty() { before } else { after };
                Ok((number, word.replace('_', " ").trim().to_lowercase()))
            }
            None => Err(self.fault(sample, Fault::NotATime { text: self.label(sample)?.into() })),
        }
    }

    /// Every sample's time. Where the cells have different words, these must be units, and the times
    /// are in the smallest of them.
    pub(super) fn times(&self) -> Result<Vec<f64>> {
        let all = (0..self.cells.len()).map(|sample| self.reading(sample));
        let all = all.collect::<Result<Vec<_>>>()?;
        // A bare 0 needs no unit.
        let worded = || all.iter().enumerate().filter(|(_, it)| it.0 != 0.0 || !it.1.is_empty());
        let Some((first, (_, word))) = worded().next() else { return Ok(vec![0.0; all.len()]) };
        let Some((other, _)) = worded().find(|(_, it)| it.1 != *word) else {
            return Ok(all.into_iter().map(|it| it.0).collect());
        };
        // Beside hours, `m` is no month.
        let has_hours = worded().any(|(_, it)| seconds(&it.1) == Some(3600.0));
        let unit = |word: &str| seconds(if has_hours && word == "m" { "min" } else { word });
        if let Some((unknown, _)) = worded().find(|(_, it)| unit(&it.1).is_none()) {
            let at = if unknown == first { other } else { unknown };
            let texts = [at, first].map(|sample| self.cells[sample].clone());
            return Err(self.fault(at, Fault::MixedTimes { texts }));
        }
        let least = worded().filter_map(|(_, it)| unit(&it.1)).fold(f64::MAX, f64::min);
        Ok(all.iter().map(|(number, word)| number * (unit(word).unwrap_or(0.0) / least)).collect())
    }
}
