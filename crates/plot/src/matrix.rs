//! A confusion matrix as shaded cells.

use std::fmt::Display;

use tamiz_core::text::significant;
use tamiz_eval::ConfusionMatrix;

use crate::Picture;
use crate::palette::{INK, MUTED, shade};
use crate::picture::{Anchor, room_for, shortened};

const MAX_CLASSES: usize = 40;

/// Each cell's count, shaded by its share of its true class. Beyond 40 classes it shows the commonest.
pub fn confusion_matrix<L: Display>(matrix: &ConfusionMatrix<L>) -> Picture {
    let (supports, classes) = (matrix.supports(), commonest_classes(matrix, MAX_CLASSES));
    let labels: Vec<String> = classes.iter().map(|&class| shortened(&matrix.labels()[class].to_string(), 20)).collect();
    let written = |count: f64| significant(count, if count.fract() == 0.0 { 15 } else { 3 });
    let widest = room_for(&matrix.cells().map(|(_, _, count)| written(count)).collect::<Vec<_>>());

    let side = (250.0 / classes.len() as f64).clamp(22.0, 80.0).max(widest + 6.0);
    let (left, length, fits) = (room_for(&labels) + 40.0, side * classes.len() as f64, room_for(&labels) <= side);
    let below = 8.0 + length + if fits { 22.0 } else { 18.0 + room_for(&labels) * 0.72 };
    let title = if classes.len() < supports.len() {
        &format!("Confusion of the {MAX_CLASSES} commonest classes")
    } else {
        "Confusion matrix"
    };
    let mut picture = Picture::new(title, left + length + 20.0, below + 26.0);
    let middle = |at: usize| (at as f64 + 0.5) * side;
    for (row, &truth) in classes.iter().enumerate() {
        picture.text((left - 8.0, 8.0 + middle(row)), Anchor::End, &labels[row]);
        picture.text(
            (left + middle(row), 20.0 + length),
            if fits { Anchor::Middle } else { Anchor::Slanted },
            &labels[row],
        );
        for (column, count) in
            classes.iter().map(|&other| matrix.count(truth, other)).enumerate().filter(|cell| cell.1 > 0.0)
        {
            let (x, y, share) = (left + middle(column), 8.0 + middle(row), count / supports[truth]);
            picture.rectangle(
                (x - side / 2.0, y - side / 2.0),
                (side, side),
                &format!("fill=\"{}\"", shade(0.05 + share)),
            );
            picture.text_in(if share > 0.55 { "#fff" } else { INK }, (x, y), Anchor::Middle, &written(count));
        }
    }
    picture.rectangle((left, 8.0), (length, length), &format!("fill=\"none\" stroke=\"{MUTED}\""));
    picture.text_in(MUTED, (left + length / 2.0, below + 10.0), Anchor::Middle, "predicted");
    picture.text_in(MUTED, (14.0, 8.0 + length / 2.0), Anchor::Upright, "truth");
    picture
}

/// Up to `most` of the classes with the most rows, in their own order.
pub(crate) fn commonest_classes<L>(matrix: &ConfusionMatrix<L>, most: usize) -> Vec<usize> {
    let (supports, mut classes) = (matrix.supports(), (0..matrix.labels().len()).collect::<Vec<_>>());
    classes.sort_by(|&a, &b| supports[b].total_cmp(&supports[a]));
    classes.truncate(most);
    classes.sort_unstable();
    classes
}
