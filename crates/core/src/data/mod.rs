//! Data on its way into a learner or a model.

mod align;
mod categories;
mod column;
mod convert;
mod dataset;
mod dense;
mod features;
mod record;
mod schema;
mod select;
mod sequence;
mod sparse;
mod split;
mod table;
mod tidy;

pub use categories::{Categories, Levels};
pub use column::{Column, Numbers};
pub use dataset::{Dataset, MAX_STORED_TARGET, MAX_STORED_WEIGHT};
pub use dense::Float;
pub use features::{Features, Storage};
pub use record::Value;
pub use schema::{ColumnKind, Field, Schema};
pub use sequence::Sequence;
pub use sparse::SparseBuilder;
pub use table::Table;
pub use tidy::Tidying;
