//! An SVG document, and the marks that are put on it.

use std::fmt::{self, Write};
use std::path::Path;

use tamiz_core::text::{markup, printable, width};

use crate::palette::{INK, colour};

/// Room above every picture for its title.
const TITLE_HEIGHT: f64 = 32.0;

/// A generous mean width of a letter, since the reader's font is not known.
const LETTER_WIDTH: f64 = 7.2;

/// A finished picture. It prints as SVG, which needs no script, font or other file.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Picture {
    title: String,
    width: f64,
    height: f64,
    marks: String,
}

/// Which part of a text is at its position.
#[derive(Clone, Copy)]
pub(crate) enum Anchor {
    Start,
    Middle,
    End,
    /// The middle of a text that runs upwards.
    Upright,
    /// The end of a text that runs up at a slant.
    Slanted,
}

pub(crate) type Point = (f64, f64);

impl Picture {
    pub(crate) fn new(title: &str, width: f64, height: f64) -> Self {
        Self { title: title.to_owned(), width, height, marks: String::new() }
    }

    /// The picture with another title.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// Several pictures as one, in rows of `n_columns`.
    pub fn grid(pictures: &[Self], n_columns: usize) -> Self {
        let largest = |size: fn(&Self) -> f64| pictures.iter().map(size).fold(0.0, f64::max);
        let (width, height, n_columns) = (largest(|p| p.width), largest(Self::full_height), n_columns.max(1));
        let mut grid = Self::new(
            "",
            width * n_columns.min(pictures.len()) as f64,
            height * pictures.len().div_ceil(n_columns) as f64,
        );
        for (at, picture) in pictures.iter().enumerate() {
            let (x, y) = ((at % n_columns) as f64 * width, (at / n_columns) as f64 * height);
            grid.put(format_args!("<g transform=\"translate({x:.0} {y:.0})\">{picture}</g>"));
        }
        grid
    }

    /// Writes the SVG to a file.
    ///
    /// # Errors
    /// The file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> std::io::Result<()> {
        std::fs::write(path, self.to_string())
    }

    fn full_height(&self) -> f64 {
        self.height + if self.title.is_empty() { 0.0 } else { TITLE_HEIGHT }
    }

    /// Adds markup, which must hold no text of the user's.
    fn put(&mut self, element: fmt::Arguments<'_>) {
        writeln!(self.marks, "{element}").expect("a string takes any text");
    }

    pub(crate) fn text(&mut self, at: Point, anchor: Anchor, text: &str) {
        self.text_in(INK, at, anchor, text);
    }

    /// The only way that text gets onto a picture, apart from its title.
    pub(crate) fn text_in(&mut self, colour: &str, (x, y): Point, anchor: Anchor, text: &str) {
        let (anchor, angle) = match anchor {
            Anchor::Start => ("start", 0),
            Anchor::Middle => ("middle", 0),
            Anchor::End => ("end", 0),
            Anchor::Upright => ("middle", -90),
            Anchor::Slanted => ("end", -45),
        };
        let (place, text) = (format!("translate({x:.1} {y:.1}) rotate({angle})"), markup(text));
        self.put(format_args!(
            "<text transform=\"{place}\" y=\"4\" text-anchor=\"{anchor}\" fill=\"{colour}\">{text}</text>"
        ));
    }

    /// `style` is SVG attributes.
    pub(crate) fn rectangle(&mut self, (x, y): Point, (width, height): Point, style: &str) {
        self.put(format_args!("<rect x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\" {style}/>"));
    }

    pub(crate) fn path(&mut self, outline: &str, style: &str) {
        self.put(format_args!("<path d=\"{outline}\" {style}/>"));
    }

    /// Points that fall on the one before, as drawn, are left out.
    pub(crate) fn line(&mut self, points: impl IntoIterator<Item = Point>, colour: &str, style: &str) {
        let mut points: Vec<String> = points.into_iter().map(|(x, y)| format!("{x:.1} {y:.1}")).collect();
        points.dedup();
        if !points.is_empty() {
            self.path(&format!("M{}", points.join("L")), &format!("fill=\"none\" stroke=\"{colour}\" {style}"));
        }
    }

    /// Marks points in the colour and shape of series number `series`.
    pub(crate) fn markers(&mut self, points: impl IntoIterator<Item = Point>, series: usize) {
        self.markers_in(colour(series), points, series);
    }

    pub(crate) fn markers_in(&mut self, colour: &str, points: impl IntoIterator<Item = Point>, series: usize) {
        const SHAPES: [&str; 5] = [
            "m-3.2 0a3.2 3.2 0 1 0 6.4 0a3.2 3.2 0 1 0-6.4 0z",
            "m0-4l4 7h-8z",
            "m-3-3h6v6h-6z",
            "m0-4l4 4l-4 4l-4-4z",
            "m0 4l4-7h-8z",
        ];
        let outline: String =
            points.into_iter().map(|(x, y)| format!("M{x:.1} {y:.1}{}", SHAPES[series % SHAPES.len()])).collect();
        self.path(&outline, &format!("fill=\"{colour}\" stroke=\"#fff\" stroke-width=\"0.6\""));
    }
}

impl fmt::Display for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (width, height, title) = (self.width.ceil(), self.full_height().ceil(), markup(&self.title));
        let size = format!("width=\"{width}\" height=\"{height}\"");
        write!(f, "<svg xmlns=\"http://www.w3.org/2000/svg\" {size} viewBox=\"0 0 {width} {height}\" role=\"img\" ")?;
        writeln!(f, "font-family=\"sans-serif\" font-size=\"12\"><title>{title}</title><rect {size} fill=\"#fff\"/>")?;
        let shown = markup(&shortened(&self.title, (width / LETTER_WIDTH / 1.15) as usize));
        writeln!(f, "<text x=\"12\" y=\"21\" font-size=\"14\" font-weight=\"bold\" fill=\"{INK}\">{shown}</text>")?;
        write!(f, "<g transform=\"translate(0 {:.0})\">\n{}</g></svg>", self.full_height() - self.height, self.marks)
    }
}

/// `text`, cut to about `most` letters.
pub(crate) fn shortened(text: &str, most: usize) -> String {
    let text = printable(text);
    if text.chars().count() <= most { text } else { text.chars().take(most.saturating_sub(1)).chain(['…']).collect() }
}

/// The room that the widest of `texts` needs.
pub(crate) fn room_for<'a>(texts: impl IntoIterator<Item = &'a String>) -> f64 {
    texts.into_iter().map(|text| width(text)).max().unwrap_or(0) as f64 * LETTER_WIDTH
}
