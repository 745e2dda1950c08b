//! Checking settings, however they were made.

/// A setting has a value that it may not have.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("{name} must be {range}, not {value:?}")]
#[non_exhaustive]
pub struct OutOfRange {
    /// The setting.
    pub name: &'static str,
    /// What it may be.
    pub range: &'static str,
    /// What it is.
    pub value: f64,
}

/// Fails unless `valid`.
pub fn require(
    valid: bool,
    name: &'static str,
    range: &'static str,
    value: f64,
) -> Result<(), OutOfRange> {
    if valid { Ok(()) } else { Err(OutOfRange { name, range, value }) }
}

/// Fails if a setting is given and is outside `bounds`, which `range` puts into words.
pub fn require_within(
    name: &'static str,
    value: impl Into<Option<f64>>,
    bounds: impl std::ops::RangeBounds<f64>,
    range: &'static str,
) -> Result<(), OutOfRange> {
    value.into().map_or(Ok(()), |value| require(bounds.contains(&value), name, range, value))
}

/// Implements `Deserialize` for settings with these fields. A field that is left out has its
/// default, an unknown one is an error, and the result must pass `check`.
#[doc(hidden)]
#[macro_export]
macro_rules! deserialize_checked {
    ($settings:ty { $($(#[$option:meta])* $field:ident: $kind:ty),* $(,)? }, $check:expr) => {
        const _: () = {
            type Checked = $settings;

            #[derive(serde::Deserialize)]
            #[serde(remote = "Checked", rename = "Settings")]
            #[serde(default = "Checked::default", deny_unknown_fields)]
            struct Fields {
                $($(#[$option])* $field: $kind),*
            }

            impl<'de> serde::Deserialize<'de> for Checked {
                fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                    let settings = Fields::deserialize(from)?;
                    $check(&settings).map_err(serde::de::Error::custom)?;
                    Ok(settings)
                }
            }
        };
    };
}
