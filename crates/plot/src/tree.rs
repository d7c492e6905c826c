//! The top of a tree as boxes and branches.

use std::fmt::Display;

use tamiz_core::{Fitted, Outcome};
use tamiz_tree::{Caption, ReadTree, TreeModel};

use crate::Picture;
use crate::palette::{MUTED, colour};
use crate::picture::{Anchor, room_for, shortened};

/// 256 boxes in the last column.
const DEEPEST: usize = 8;
const BOX_HEIGHT: f64 = 40.0;
const ROW: f64 = 48.0;
const BRANCH: f64 = 44.0;

struct Placed {
    node: usize,
    depth: usize,
    y: f64,
    /// The heights of its children, if they are drawn.
    children: Option<[f64; 2]>,
}

/// The tree down to `max_depth` splits, at most 8, growing to the right. A box is tinted by its likeliest class.
#[doc(alias = "plot_tree")]
pub fn tree_diagram<O: Outcome<Prediction: Display>>(model: &Fitted<TreeModel, O>, max_depth: usize) -> Picture {
    let (captions, nodes, mut placed) = (model.captions(), model.tree().nodes(), Vec::new());
    let mut n_rows = 0;
    place(&captions, (0, 0), max_depth.min(DEEPEST), &mut n_rows, &mut placed);
    let lines = |Placed { node, children, .. }: &Placed| {
        let Caption { question, verdict, .. } = &captions[*node];
        let question = question.as_ref().map(|question| if children.is_some() { question } else { "splits further" });
        question.into_iter().chain([verdict.as_str()]).map(|line| shortened(line, 44)).collect::<Vec<String>>()
    };
    let width_at = |depth: usize| {
        placed.iter().filter(|own| own.depth == depth).map(|own| room_for(&lines(own)) * 0.92 + 14.0).reduce(f64::max)
    };
    let widths: Vec<f64> = (0..).map_while(width_at).collect();
    let left = |depth: usize| 12.0 + widths[..depth].iter().map(|width| width + BRANCH).sum::<f64>();

    let mut picture = Picture::new("Decision tree", left(widths.len()) - BRANCH + 12.0, n_rows as f64 * ROW + 8.0);
    for own in &placed {
        let (x, width, tint) =
            (left(own.depth), widths[own.depth], colour(nodes[own.node].contents.majority().unwrap_or(0)));
        let style = format!("rx=\"5\" fill=\"{tint}\" fill-opacity=\"0.18\" stroke=\"{tint}\"");
        picture.rectangle((x, own.y - BOX_HEIGHT / 2.0), (width, BOX_HEIGHT), &style);
        let lines = lines(own);
        for (at, line) in lines.iter().enumerate() {
            picture.text(
                (x + width / 2.0, own.y + 16.0 * at as f64 - 8.0 * (lines.len() - 1) as f64),
                Anchor::Middle,
                line,
            );
        }
        for (answer, y) in ["yes", "no"].into_iter().zip(own.children.into_iter().flatten()) {
            let (fork, end) = (x + width + 10.0, x + width + BRANCH);
            picture.line([(x + width, own.y), (fork, own.y), (fork, y), (end, y)], MUTED, "");
            picture.text_in(MUTED, (fork + 5.0, y - 9.0), Anchor::Start, answer);
        }
    }
    picture
}

/// Gives each box at the edge a row, and sets a parent between its children. Returns the node's height.
fn place(
    captions: &[Caption],
    (node, depth): (usize, usize),
    max_depth: usize,
    n_rows: &mut usize,
    placed: &mut Vec<Placed>,
) -> f64 {
    let shown = captions[node].children.filter(|_| depth < max_depth);
    let children =
        shown.map(|children| children.map(|child| place(captions, (child, depth + 1), max_depth, n_rows, placed)));
    *n_rows += usize::from(children.is_none());
    let y = children.map_or((*n_rows as f64 - 0.5) * ROW, |[upper, lower]| upper.midpoint(lower));
    placed.push(Placed { node, depth, y, children });
    y
}
