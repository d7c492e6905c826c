//! Colours.

pub(crate) const INK: &str = "#222";
pub(crate) const MUTED: &str = "#777";
pub(crate) const RULE: &str = "#e4e4e4";

/// Okabe and Ito's colours, with the most distinct first.
const SERIES: [&str; 8] = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#555555", "#f0e442"];

pub(crate) fn colour(series: usize) -> &'static str {
    SERIES[series % SERIES.len()]
}

/// From near white at 0 to dark blue at 1. Only its lightness tells.
pub(crate) fn shade(share: f64) -> String {
    let channel = |(light, dark): (f64, f64)| (light + (dark - light) * share.clamp(0.0, 1.0)) as u8;
    let [red, green, blue] = [(247.0, 8.0), (251.0, 69.0), (255.0, 148.0)].map(channel);
    format!("#{red:02x}{green:02x}{blue:02x}")
}
