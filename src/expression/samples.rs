//! What is known of the samples.

use super::{DataError, ExpressionView, check_unique, owned};
use crate::names::Numbering;

const MAX_CATEGORIES: usize = 500;

/// A known influence on expression, such as a batch or a treatment, with one value per sample.
#[derive(Clone, Debug, PartialEq)]
pub struct Covariate {
    /// Its name.
    pub name: String,
    /// Its value in each sample.
    pub values: Vec<f64>,
}

impl ExpressionView<'_> {
    /// Names the samples. Replicates may share a name.
    pub fn with_sample_names(
        mut self,
        names: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self, DataError> {
        let names = owned(names);
        DataError::check_length("sample names", self.sample_count, names.len())?;
        self.sample_names = Some(names);
        Ok(self)
    }

    /// Adds a numeric covariate, such as a dose.
    pub fn with_covariate(
        mut self,
        name: impl Into<String>,
        values: Vec<f64>,
    ) -> Result<Self, DataError> {
        let name = name.into();
        let what = format_args!("values of covariate {name:?}");
        DataError::check_length(what, self.sample_count, values.len())?;
        check_finite(&name, values.iter().copied().enumerate())?;
        self.covariates.push(Covariate { name, values });
        check_unique("covariate", self.covariates.iter().map(|covariate| &covariate.name))?;
        Ok(self)
    }

    /// Adds a covariate such as a batch, as a 0/1 covariate `name=category` for each category but
    /// the alphabetically first.
    pub fn with_categorical_covariate(
        mut self,
        name: &str,
        categories: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, DataError> {
        let mut numbering = Numbering::default();
        let codes: Vec<_> =
            categories.into_iter().map(|c| numbering.get_or_add(c.as_ref())).collect();
        let what = format_args!("values of covariate {name:?}");
        DataError::check_length(what, self.sample_count, codes.len())?;
        let mut levels: Vec<_> = numbering.into_names().into_iter().zip(0..).collect();
        if levels.len() > MAX_CATEGORIES {
            let (name, count) = (name.to_owned(), levels.len());
            return Err(DataError::TooManyCategories { name, count, limit: MAX_CATEGORIES });
        }
        levels.sort_unstable();
        for (category, level) in levels.into_iter().skip(1) {
            let indicator = codes.iter().map(|&code| f64::from(code == level)).collect();
            self = self.with_covariate(format!("{name}={category}"), indicator)?;
        }
        Ok(self)
    }

    /// The samples' names, if they have any.
    pub fn sample_names(&self) -> Option<&[String]> {
        self.sample_names.as_deref()
    }

    /// The samples' names, or else their numbers from 1.
    pub(crate) fn sample_labels(&self) -> Vec<String> {
        let numbers = || (1..=self.sample_count).map(|number| number.to_string()).collect();
        self.sample_names.clone().unwrap_or_else(numbers)
    }

    /// The known covariates.
    pub fn covariates(&self) -> &[Covariate] {
        &self.covariates
    }
}

pub(super) fn check_finite(
    name: &str,
    mut entries: impl Iterator<Item = (usize, f64)>,
) -> Result<(), DataError> {
    entries.find(|(_, value)| !value.is_finite()).map_or(Ok(()), |(sample, value)| {
        Err(DataError::NotFinite { name: name.to_owned(), sample, value })
    })
}
