//! Scales, ticks and legends.

use tamiz_core::text::significant;

use crate::Picture;
use crate::palette::{MUTED, RULE};
use crate::picture::{Anchor, Point, room_for, shortened};

const MAX_LEGEND_ENTRIES: usize = 16;
const LEGEND_LINE: f64 = 18.0;

/// The plotting area's left and top margin, and its size.
pub(crate) const CORNER: Point = (68.0, 8.0);
pub(crate) const SIZE: Point = (320.0, 290.0);

/// The values along one axis.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Scale {
    low: f64,
    high: f64,
}

impl Scale {
    pub(crate) const UNIT: Self = Self { low: -0.02, high: 1.02 };

    /// The range of the finite values, and `margin` of it beyond each end.
    pub(crate) fn around(values: impl IntoIterator<Item = f64>, margin: f64) -> Self {
        let finite = values.into_iter().filter(|value| value.is_finite()).map(|value| value.clamp(-1e307, 1e307));
        match finite.fold((f64::MAX, f64::MIN), |(low, high), value| (value.min(low), value.max(high))) {
            (low, high) if low > high => Self::UNIT,
            (low, high) if high - low < 1e-300 => {
                Self { low: low - 1.0 - low.abs() / 10.0, high: high + 1.0 + high.abs() / 10.0 }
            }
            (low, high) => Self { low: low - (high - low) * margin, high: high + (high - low) * margin },
        }
    }

    /// How far along `value` is, from 0 to 1.
    pub(crate) fn share(self, value: f64) -> f64 {
        ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }

    pub(crate) fn at(self, share: f64) -> f64 {
        self.low + (self.high - self.low) * share
    }

    /// Up to seven round values, each with its label.
    pub(crate) fn ticks(self) -> Vec<(f64, String)> {
        let least = (self.high - self.low) / 6.0;
        let power = 10f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0]
            .into_iter()
            .map(|factor| factor * power)
            .find(|&step| step >= least)
            .unwrap_or(10.0 * power);
        let values = (0..7).map(|tick| ((self.low / step).ceil() + f64::from(tick)) * step + 0.0);
        values.filter(|&value| value <= self.high).map(|value| (value, significant(value, 12))).collect()
    }
}

/// Two named scales.
pub(crate) struct Axes<'a> {
    pub(crate) x: (&'a str, Scale),
    pub(crate) y: (&'a str, Scale),
}

impl Axes<'_> {
    pub(crate) fn place(&self, (x, y): Point) -> Point {
        (CORNER.0 + self.x.1.share(x) * SIZE.0, CORNER.1 + (1.0 - self.y.1.share(y)) * SIZE.1)
    }

    /// A picture with the grid and the labels, and with each name beside a mark in its colour.
    pub(crate) fn picture(&self, title: &str, legend: &[(String, String)]) -> Picture {
        let mut names: Vec<String> =
            legend.iter().take(MAX_LEGEND_ENTRIES).map(|(name, _)| shortened(name, 32)).collect();
        if legend.len() > MAX_LEGEND_ENTRIES {
            names[MAX_LEGEND_ENTRIES - 1] = format!("and {} more", legend.len() + 1 - MAX_LEGEND_ENTRIES);
        }
        let (right, bottom) = (CORNER.0 + SIZE.0, CORNER.1 + SIZE.1);
        let mut picture = Picture::new(title, right + 36.0 + room_for(&names), bottom + 50.0);
        for (value, label) in self.x.1.ticks() {
            let x = self.place((value, 0.0)).0;
            picture.line([(x, CORNER.1), (x, bottom)], RULE, "");
            picture.text_in(MUTED, (x, bottom + 13.0), Anchor::Middle, &label);
        }
        for (value, label) in self.y.1.ticks() {
            let y = self.place((0.0, value)).1;
            picture.line([(CORNER.0, y), (right, y)], RULE, "");
            picture.text_in(MUTED, (CORNER.0 - 6.0, y), Anchor::End, &label);
        }
        picture.rectangle(CORNER, SIZE, &format!("fill=\"none\" stroke=\"{MUTED}\""));
        picture.text((CORNER.0 + SIZE.0 / 2.0, bottom + 34.0), Anchor::Middle, &shortened(self.x.0, 44));
        picture.text((14.0, CORNER.1 + SIZE.1 / 2.0), Anchor::Upright, &shortened(self.y.0, 40));
        for (series, name) in names.iter().enumerate() {
            let y = CORNER.1 + 8.0 + series as f64 * LEGEND_LINE;
            if legend.len() <= MAX_LEGEND_ENTRIES || series + 1 < MAX_LEGEND_ENTRIES {
                picture.markers_in(&legend[series].1, [(right + 16.0, y)], series);
            }
            picture.text((right + 26.0, y), Anchor::Start, name);
        }
        picture
    }
}
