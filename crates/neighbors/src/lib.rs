//! Exact nearest neighbours: search, classification and regression.
//!
//! ```
//! use tamiz_neighbors::prelude::*;
//!
//! let (train, test) = datasets::wine().split_stratified(0.3, 7)?;
//! let knn = Pipeline::new().step(StandardScaler::new()).learner(KNeighbors::new().k(7).metric(Metric::Manhattan));
//! let model = knn.fit(&train)?;
//! assert!(accuracy(test.labels(), model.predict(&test)?)? > 0.9);
//! # Ok::<(), tamiz_neighbors::Error>(())
//! ```
//!
//! An index only proposes candidates. One exact routine measures them, and ties go to the lower row, so the answer is
//! the same whichever index runs.
//!
//! | Module | Job |
//! |---|---|
//! | `knn`, `leave_one_out` | [`KNeighbors`], [`KNeighborsRegressor`], and choosing k |
//! | `search` | [`NeighborSearch`] and [`Search`]: the k nearest rows, and all within a radius |
//! | `searcher` | the training points with their metric and index, and batches of queries |
//! | `points` | the points, and their exact distance to a query |
//! | `candidates` | the best rows found so far for one query |
//! | `index` | the [`Index`]es, and the choice between them |

mod candidates;
mod index;
mod knn;
mod leave_one_out;
mod points;
mod search;
mod searcher;

pub use candidates::Neighbor;
pub use index::Index;
pub use knn::{KNeighbors, KNeighborsRegressor, KnnLearner, KnnModel, Weighting};
pub use leave_one_out::LeaveOneOut;
pub use search::{NeighborIndex, NeighborSearch, Search};
pub use tamiz_core::distance::{Covariance, Distance, Metric};
pub use tamiz_core::{self as core, Dataset, Error, Learner, Result, ndarray};

/// What most programs need from this crate and from `tamiz-core`.
pub mod prelude {
    pub use tamiz_core::prelude::*;

    pub use crate::{Index, KNeighbors, KNeighborsRegressor, NeighborSearch, Search, Weighting};
}
