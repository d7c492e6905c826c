//! Named amounts as bars.

use tamiz_core::Importances;
use tamiz_core::text::significant;

use crate::Picture;
use crate::axes::Scale;
use crate::palette::{INK, MUTED, RULE, colour};
use crate::picture::{Anchor, room_for, shortened};

const MAX_IMPORTANCES: usize = 20;
const LINE: f64 = 22.0;
const LENGTH: f64 = 300.0;

/// The twenty most important columns, with their spreads.
pub fn importances(importances: &Importances) -> Picture {
    let ranked = importances.ranked().into_iter().take(MAX_IMPORTANCES);
    bars("importance", ranked.map(|own| (own.column.clone(), own.value, own.spread))).title("Importance of the columns")
}

/// A bar from 0 for each name, value and spread, from the top down. Values that are not finite are left out.
pub fn bars(label: &str, bars: impl IntoIterator<Item = (String, f64, Option<f64>)>) -> Picture {
    let finite = bars.into_iter().filter(|(_, value, spread)| (value + spread.unwrap_or(0.0)).is_finite());
    let bars: Vec<_> =
        finite.map(|(name, value, spread)| (shortened(&name, 36), value, spread.unwrap_or(0.0))).collect();
    let scale = Scale::around(bars.iter().flat_map(|(_, value, spread)| [0.0, value - spread, value + spread]), 0.0);
    let (left, bottom) = (room_for(bars.iter().map(|bar| &bar.0)) + 20.0, bars.len() as f64 * LINE + 8.0);
    let x = |value: f64| left + scale.share(value) * LENGTH;

    let mut picture = Picture::new("", left + LENGTH + 76.0, bottom + 46.0);
    for (value, label) in scale.ticks() {
        picture.line([(x(value), 4.0), (x(value), bottom)], RULE, "");
        picture.text_in(MUTED, (x(value), bottom + 11.0), Anchor::Middle, &label);
    }
    picture.text((left + LENGTH / 2.0, bottom + 31.0), Anchor::Middle, label);
    for (at, (name, value, spread)) in bars.iter().enumerate() {
        let (y, fill) = (6.0 + (at as f64 + 0.5) * LINE, format!("fill=\"{}\"", colour(5)));
        picture.text((left - 8.0, y), Anchor::End, name);
        picture.rectangle((x(value.min(0.0)), y - 7.0), ((x(*value) - x(0.0)).abs(), 14.0), &fill);
        picture.line([(x(value - spread), y), (x(value + spread), y)], INK, "stroke-width=\"1.5\"");
        picture.text((x((value + spread).max(0.0)) + 6.0, y), Anchor::Start, &significant(*value, 3));
    }
    picture
}
