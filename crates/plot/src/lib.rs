//! SVG pictures of models and their scores, in colours that colour-blind readers can tell apart.
//!
//! ```
//! use tamiz_tree::prelude::*;
//!
//! let data = datasets::penguins();
//! let model = DecisionTree::new().max_depth(3).fit(&data)?;
//! let regions = tamiz_plot::decision_regions(&model, &data, ["bill_length_mm", "flipper_length_mm"])?;
//! let svg = regions.title("A tree of depth 3").to_string();
//! assert!(svg.starts_with("<svg"));
//! # Ok::<(), tamiz_tree::Error>(())
//! ```
//!
//! | Module | Job |
//! |---|---|
//! | `picture`, `palette`, `axes` | [`Picture`], and what every chart is drawn with |
//! | `lines`, `curves` | [`LineChart`]; [`roc`], [`precision_recall`], [`reliability`] and [`curve`] |
//! | `bars`, `matrix` | [`bars`] and [`importances`]; [`confusion_matrix`] |
//! | `regions`, `tree` | [`decision_regions`]; [`tree_diagram`] |

mod axes;
mod bars;
mod curves;
mod lines;
mod matrix;
mod palette;
mod picture;
mod regions;
mod tree;

pub use bars::{bars, importances};
pub use curves::{Coordinate, curve, precision_recall, reliability, roc};
pub use lines::LineChart;
pub use matrix::confusion_matrix;
pub use picture::Picture;
pub use regions::decision_regions;
pub use tree::tree_diagram;
