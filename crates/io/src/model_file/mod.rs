//! The model file. `docs/model-files.md` gives its layout.

mod atomic;
mod labels;

use std::path::Path;

use postcard::{DecodeError, DeserializerError};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tamiz_core::{Fitted, Model, NamedKind, Schema};

pub use self::labels::{AnyLabel, Label, StoredLabels, StoredOutcome};
use crate::{Error, Result};

/// The version of the files that this crate writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 1;

/// The high byte and the line end show up a transfer that treated the file as text.
const MAGIC: &[u8; 8] = b"\x89TAMIZ\r\n";

/// A model that can be the body of a model file. Every serialisable [`NamedKind`] is one.
pub trait Body: Model + Sized {
    /// The name of its kind, which never changes.
    fn kind(&self) -> &'static str;

    /// Adds the model to the end of `bytes`.
    ///
    /// # Errors
    /// It cannot be serialised.
    fn write(&self, bytes: &mut Vec<u8>) -> Result<()>;

    /// Reads a model of `kind`.
    ///
    /// # Errors
    /// This type cannot hold that kind, or the bytes are not a valid model.
    fn read(kind: &str, bytes: &[u8]) -> Result<Self>;
}

impl<M: NamedKind + Serialize + DeserializeOwned> Body for M {
    fn kind(&self) -> &'static str {
        M::KIND
    }

    fn write(&self, bytes: &mut Vec<u8>) -> Result<()> {
        postcard::to_extend(self, bytes).map_err(Error::damaged)
    }

    fn read(kind: &str, bytes: &[u8]) -> Result<Self> {
        if kind != M::KIND {
            let (found, expected) = (format!("a {kind:?} model"), format!("a {:?} model", M::KIND));
            return Err(Error::OtherModel { found, expected, remedy: "load it as `AnyClassifier` or `AnyRegressor`" });
        }
        match decode_front(bytes)? {
            (model, []) => Ok(model),
            _ => Err(Error::damaged("there are bytes after the model")),
        }
    }
}

/// postcard's errors print as the names of its variants, which would tell a user nothing.
fn decode_front<T: DeserializeOwned>(bytes: &[u8]) -> Result<(T, &[u8])> {
    postcard::take_from_bytes(bytes).map_err(|error| match error {
        DeserializerError::Decode(DecodeError::Pop(_)) => Error::damaged("it ends before the model does"),
        _ => Error::damaged("its contents do not form a valid model"),
    })
}

/// Writing a fitted model to a file.
pub trait Save {
    /// The bytes of the model file.
    ///
    /// # Errors
    /// The model cannot be serialised.
    fn to_bytes(&self) -> Result<Vec<u8>>;

    /// Writes the model file. An old file at `path` is replaced whole or not at all.
    ///
    /// # Errors
    /// The file cannot be written.
    fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_whole(path, &self.to_bytes()?)
    }
}

/// Writes a file. An old one at `path` is replaced whole or not at all.
///
/// # Errors
/// The file cannot be written.
pub fn write_whole(path: impl AsRef<Path>, bytes: &[u8]) -> Result<()> {
    atomic::write(path.as_ref(), bytes).map_err(Error::file("write", path.as_ref()))
}

/// Reading a fitted model from a file.
pub trait Load: Sized {
    /// Checks and reads the bytes of a model file.
    ///
    /// # Errors
    /// They are not a whole, valid model file of this kind of model and label.
    fn from_bytes(bytes: &[u8]) -> Result<Self>;

    /// Checks and reads a model file.
    ///
    /// # Errors
    /// It cannot be read, or is not a whole, valid model file of this kind of model and label.
    fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_bytes(&read_if_model(path.as_ref()).map_err(Error::file("read", path.as_ref()))?)
    }
}

/// Stops after the first bytes of a file that is something else, however large.
fn read_if_model(path: &Path) -> std::io::Result<Vec<u8>> {
    use std::io::Read;
    let (mut file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
    file.by_ref().take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
    if bytes == MAGIC {
        file.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

impl<M: Body, O: StoredOutcome> Save for Fitted<M, O> {
    fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = [&MAGIC[..], &FORMAT_VERSION.to_le_bytes()].concat();
        let labels = self.outcome().store();
        postcard::to_extend(&(self.kind(), self.schema(), &labels), &mut bytes).map_err(Error::damaged)?;
        // Mixed `AnyLabel`s are stored as text, whose order may differ.
        if let StoredLabels::Text(labels) = labels {
            tamiz_core::Classes::try_from(labels)?;
        }
        self.write(&mut bytes)?;
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        Ok(bytes)
    }
}

impl<M: Body, O: StoredOutcome> Load for Fitted<M, O> {
    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let cut_short = || Error::damaged("it is cut short");
        let (version, rest) =
            bytes.strip_prefix(MAGIC).ok_or(Error::NotAModel)?.split_first_chunk().ok_or_else(cut_short)?;
        match u32::from_le_bytes(*version) {
            FORMAT_VERSION => {}
            0 => return Err(Error::damaged("its format version is 0")),
            found => return Err(Error::NewerFormat { found, supported: FORMAT_VERSION }),
        }
        let (contents, checksum) = rest.split_last_chunk().ok_or_else(cut_short)?;
        if crc32fast::hash(&bytes[..bytes.len() - checksum.len()]) != u32::from_le_bytes(*checksum) {
            return Err(Error::damaged("its checksum is wrong, so it was cut short or changed"));
        }
        let ((kind, schema, labels), body) = decode_front::<(String, Schema, StoredLabels)>(contents)?;
        let (outcome, model) = (O::restore(labels)?, M::read(&kind, body)?);
        Ok(Fitted::new(schema, outcome, model)?)
    }
}
