//! From values as a format gives them to a valid [`Expression`].

use rustc_hash::FxHashMap;

use super::raw::Raw;
use super::{ExpressionFile, Missing, Note, ReadReport};
use crate::design::FEWEST_SAMPLES;
use crate::expression::{Column, DataError, Expression, Merge, Values, keep_at};
use crate::io::Role;
use crate::io::error::{Fault, ReadError, Result};
use crate::io::table::words::is_missing;
use crate::names::Matcher;

impl ExpressionFile<'_> {
    /// Cleans and checks the values, and applies what is known of the samples.
    pub fn read(self) -> Result<(Expression, ReadReport), ReadError> {
        let path = self.path.clone();
        self.finish().map_err(|error| path.iter().fold(error, |error, path| error.in_file(path)))
    }

    fn finish(self) -> Result<(Expression, ReadReport)> {
        let Self { reader, mut raw, names: (genes, aliases), .. } = self;
        if raw.sample_count < FEWEST_SAMPLES {
            return Err(
                Fault::TooFewSamples { found: raw.sample_count, needed: FEWEST_SAMPLES }.into()
            );
        }
        let mut expression = match raw.viewed.take() {
            Some((matrix, places)) => Expression::view_columns(genes, matrix, places)?,
            None => {
                Expression::with_gaps(genes, std::mem::take(&mut raw.columns), raw.sample_count)?
            }
        };
        expression = expression.with_indexed_aliases(aliases).with_aliases(&reader.aliases);
        if let Some(names) = raw.sample_names() {
            expression = expression.with_sample_names(names)?;
        }
        let names = expression.sample_labels();
        let matcher = Matcher::new(&names, &[]);
        let find = |name: &String| {
            matcher.find(name).ok_or_else(|| Fault::NotFound {
                what: "sample",
                name: name.clone(),
                available: crate::names::examples(&names),
            })
        };
        let dropped: Vec<usize> = reader.drop_samples.iter().map(find).collect::<Result<_, _>>()?;
        raw.notes.extend((!dropped.is_empty()).then(|| Note::LeftOut(reader.drop_samples.clone())));
        let mut kept: Vec<usize> =
            (0..names.len()).filter(|sample| !dropped.contains(sample)).collect();
        expression = raw.keep_samples(expression, &kept)?;
        if reader.missing == Missing::DropSamples {
            let complete = expression.complete_samples();
            let whole: Vec<usize> =
                (0..kept.len()).filter(|&at| complete[at] && raw.is_complete(at)).collect();
            raw.notes.extend(
                (whole.len() < kept.len())
                    .then_some(Note::DroppedSamples(kept.len() - whole.len())),
            );
            expression = raw.keep_samples(expression, &whole)?;
            keep_at(&mut kept, &whole);
        }
        expression = raw.treat_genes(expression, reader.missing)?;
        let is_logged =
            || reader.values.unwrap_or_else(|| expression.kind_of_values()) == Values::Log;
        let normalizes = reader.normalize && !is_logged();
        if reader.merge_duplicates {
            let mut seen = FxHashMap::<&String, usize>::default();
            let merged: Vec<String> = (expression.genes().iter())
                .filter(|&name| *seen.entry(name).and_modify(|count| *count += 1).or_default() == 1)
                .cloned()
                .collect();
            raw.notes.extend((!merged.is_empty()).then_some(Note::Merged(merged)));
            expression =
                expression.merge_duplicates(if normalizes { Merge::Sum } else { Merge::Mean });
        }
        if kept.len() < FEWEST_SAMPLES {
            return Err(Fault::TooFewSamples { found: kept.len(), needed: FEWEST_SAMPLES }.into());
        }
        let varies = |(), column: &Column| {
            let [least, most] = column.range(expression.sample_count());
            least < most
        };
        let any_varies = |band: &[usize]| {
            expression.map_columns(band.iter().map(|&gene| (gene, ())), varies).contains(&true)
        };
        if !expression.bands(&Vec::from_iter(0..expression.genes().len())).any(any_varies) {
            return Err(DataError::Empty { what: "genes whose values vary" }.into());
        }
        let vouched =
            reader.table.roles.iter().filter(|role| role.1 == Role::Sample).map(|role| &role.0);
        let vouched: Vec<usize> =
            vouched.chain(&reader.keep_samples).filter_map(|name| matcher.find(name)).collect();
        let mut odd = expression.odd_samples();
        odd.retain(|sample| !vouched.contains(&kept[sample.index]));
        if !odd.is_empty() {
            odd.iter_mut().for_each(|sample| sample.name.clone_from(&names[kept[sample.index]]));
            return Err(Fault::OddSamples(odd).into());
        }

        let mut found = Vec::new();
        expression = raw.annotate(expression, &mut found)?;
        if reader.normalize && !normalizes {
            raw.notes.push(Note::AlreadyLogged);
        } else if normalizes {
            expression = expression.normalize()?;
            raw.notes.push(Note::Normalized);
        }
        let matcher = expression.matcher();
        for (what, wanted) in &reader.expected {
            found.push(matcher.all(what, wanted).map_err(DataError::from)?.1);
        }
        let columns = Vec::from_iter(raw.with_role(Role::Group));
        let group = |at: usize| {
            Vec::from_iter(
                columns
                    .iter()
                    .map(|it| Some(&*it.cells[at]).filter(|it| !is_missing(it)).unwrap_or("none")),
            )
            .join(" ")
        };
        let groups =
            (!columns.is_empty()).then(|| (0..expression.sample_count()).map(group).collect());
        let report = ReadReport {
            samples: expression.sample_count(),
            genes: expression.genes().len(),
            series: expression.timing().map(|timing| timing.conditions.len()),
            orientation: raw.schema.settings.orientation,
            found,
            groups,
            notes: raw.notes,
        };
        Ok((expression, report))
    }
}

impl Raw {
    fn keep_samples(&mut self, expression: Expression, kept: &[usize]) -> Result<Expression> {
        if kept.len() < expression.sample_count() {
            let names = expression.sample_labels().into_iter().enumerate();
            self.dropped
                .extend(names.filter(|it| kept.binary_search(&it.0).is_err()).map(|it| it.1));
            self.samples.iter_mut().for_each(|field| field.pick(kept));
            keep_at(&mut self.after_blank, kept);
            self.first_gap = None;
        }
        Ok(expression.keep_samples(|sample| kept.binary_search(&sample).is_ok())?)
    }

    fn treat_genes(&mut self, expression: Expression, policy: Missing) -> Result<Expression> {
        let (samples, gaps) = (expression.sample_count(), expression.gap_counts());
        let count: usize = gaps.iter().sum();
        let Some((gene, _, value)) = (count > 0).then(|| expression.first_gap()).flatten() else {
            return Ok(expression);
        };
        let least = if policy == Missing::Impute { samples } else { 1 };
        let gone: Vec<String> = expression
            .genes()
            .iter()
            .zip(&gaps)
            .filter(|it| *it.1 >= least)
            .map(|it| it.0.clone())
            .collect();
        let imputed = count.saturating_sub(gone.len() * samples);
        self.notes.extend((!gone.is_empty()).then_some(Note::DroppedGenes(gone)));
        match policy {
            Missing::DropGenes => Ok(expression.drop_incomplete_genes()?),
            Missing::Impute => {
                self.notes.extend((imputed > 0).then_some(Note::Imputed(imputed)));
                Ok(expression.impute()?)
            }
            Missing::Error | Missing::DropSamples => {
                let (place, text) =
                    self.first_gap.take().unwrap_or((Default::default(), value.to_string()));
                Err(Fault::MissingValue { gene: expression.genes()[gene].clone(), text, count }
                    .at(place))
            }
        }
    }
}
