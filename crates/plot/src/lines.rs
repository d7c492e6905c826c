//! Lines through points.

use crate::Picture;
use crate::axes::{Axes, Scale};
use crate::palette::{MUTED, colour};
use crate::picture::Point;

/// A line through more points than this has no marks on them.
const MAX_MARKED_POINTS: usize = 30;

/// Named lines on two axes, as of an error over k, trees or rounds.
///
/// ```
/// let losses = [0.69, 0.41, 0.32, 0.3];
/// let picture = tamiz_plot::LineChart::new("rounds", "log loss").steps("training", 0, losses).draw();
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[must_use]
pub struct LineChart {
    labels: [String; 2],
    lines: Vec<Line>,
    /// Both axes run from 0 to 1.
    pub(crate) is_unit_square: bool,
    pub(crate) has_diagonal: bool,
}

#[derive(Debug, Clone, PartialEq)]
struct Line {
    name: String,
    /// Each with how far its band reaches above and below it.
    points: Vec<(Point, f64)>,
}

impl LineChart {
    /// A chart with these names on its axes.
    pub fn new(x_label: impl Into<String>, y_label: impl Into<String>) -> Self {
        Self { labels: [x_label.into(), y_label.into()], ..Self::default() }
    }

    /// Adds a line. Points that are not finite are left out.
    pub fn line(self, name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.band(name, points.into_iter().map(|(x, y)| (x, y, 0.0)))
    }

    /// Adds a line with a value, or `None`, at each whole number from `first` on.
    pub fn steps<V: Into<Option<f64>>>(
        self,
        name: impl Into<String>,
        first: usize,
        values: impl IntoIterator<Item = V>,
    ) -> Self {
        self.line(name, (first..).zip(values).filter_map(|(x, y)| Some((x as f64, y.into()?))))
    }

    /// Adds a line through points of x, y and a spread, which is shaded on both sides of it.
    pub fn band(mut self, name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64, f64)>) -> Self {
        let finite = points.into_iter().filter(|(x, y, spread)| x.is_finite() && y.is_finite() && spread.is_finite());
        self.lines.push(Line { name: name.into(), points: finite.map(|(x, y, spread)| ((x, y), spread)).collect() });
        self
    }

    /// The picture.
    pub fn draw(&self) -> Picture {
        let points = || self.lines.iter().flat_map(|line| &line.points);
        let x = Scale::around(points().map(|((x, _), _)| *x), 0.03);
        let y = Scale::around(points().flat_map(|((_, y), spread)| [y - spread, y + spread]), 0.05);
        let (x, y) = if self.is_unit_square { (Scale::UNIT, Scale::UNIT) } else { (x, y) };
        let axes = Axes { x: (&self.labels[0], x), y: (&self.labels[1], y) };
        let legend: Vec<_> =
            (0..).zip(&self.lines).map(|(at, line)| (line.name.clone(), colour(at).to_owned())).collect();
        let mut picture = axes.picture("", &legend);
        if self.has_diagonal {
            picture.line([axes.place((0.0, 0.0)), axes.place((1.0, 1.0))], MUTED, "stroke-dasharray=\"4 4\"");
        }
        for (series, Line { points, .. }) in self.lines.iter().enumerate() {
            let edge =
                |side: f64| points.iter().map(move |((x, y), spread)| (*x, y + side * spread)).map(|at| axes.place(at));
            if points.iter().any(|(_, spread)| *spread > 0.0) {
                let outline: Vec<String> =
                    edge(1.0).chain(edge(-1.0).rev()).map(|(x, y)| format!("{x:.1} {y:.1}")).collect();
                picture.path(
                    &format!("M{}z", outline.join("L")),
                    &format!("fill=\"{}\" opacity=\"0.15\"", colour(series)),
                );
            }
            picture.line(edge(0.0), colour(series), "stroke-width=\"2\" stroke-linejoin=\"round\"");
            if points.len() <= MAX_MARKED_POINTS {
                picture.markers(edge(0.0), series);
            }
        }
        picture
    }
}
