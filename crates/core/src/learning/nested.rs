//! How a model is stored inside another.

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::NamedKind;

/// A model that is stored together with the name of its kind, so that a reader who does not know the type can find it.
///
/// Every serialisable [`NamedKind`] is one.
pub trait Nested: Sized {
    /// Writes the pair of the kind's name and the model.
    ///
    /// # Errors
    /// Those of the format.
    fn serialize_nested<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error>;

    /// Reads that pair.
    ///
    /// # Errors
    /// The model is of another kind, or is not valid.
    fn deserialize_nested<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error>;
}

impl<M: NamedKind + Serialize + DeserializeOwned> Nested for M {
    fn serialize_nested<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (M::KIND, self).serialize(serializer)
    }

    fn deserialize_nested<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match <(String, M)>::deserialize(deserializer)? {
            (kind, model) if kind == M::KIND => Ok(model),
            (kind, _) => Err(D::Error::custom(format!("the inner model is a {kind:?}, not a {:?}", M::KIND))),
        }
    }
}
