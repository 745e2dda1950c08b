//! From options to the library's settings, which bring their own defaults and checks.

use ciborium::Value;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Result;

/// Makes settings from `name: value` pairs. A value of `None` leaves the default.
macro_rules! settings {
    ($($name:ident: $value:expr),* $(,)?) => {
        $crate::settings::from_fields([$((stringify!($name), $crate::settings::value(&$value)?)),*])
    };
}
pub(crate) use settings;

/// Unlike JSON's values, CBOR's keep the infinities and NaNs that the checks have to see.
pub(crate) fn value(of: &impl Serialize) -> Result<Value> {
    Value::serialized(of).map_err(message)
}

pub(crate) fn from_fields<T: DeserializeOwned>(
    fields: impl IntoIterator<Item = (&'static str, Value)>,
) -> Result<T> {
    let given = fields.into_iter().filter(|(_, value)| !value.is_null());
    Value::Map(given.map(|(name, value)| (name.into(), value)).collect())
        .deserialized()
        .map_err(message)
}

fn message(ciborium::value::Error::Custom(text): ciborium::value::Error) -> crate::Failure {
    text.into()
}
