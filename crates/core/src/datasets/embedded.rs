//! Real datasets. `data/README.md` gives their sources and licences.

use crate::{Classes, Column, Dataset, Table};

/// 150 irises of 3 species, with 4 measurements in centimetres (R. A. Fisher, 1936).
pub fn iris() -> Dataset<'static, Classes<String>> {
    parse(include_str!("../../data/iris.csv"))
}

/// 178 wines of 3 cultivars, with 13 chemical measurements (M. Forina and others, PARVUS).
pub fn wine() -> Dataset<'static, Classes<String>> {
    parse(include_str!("../../data/wine.csv"))
}

/// 569 breast masses, benign or malignant, with 30 measurements of cell nuclei (Wolberg, Street and Mangasarian, 1995).
pub fn breast_cancer() -> Dataset<'static, Classes<String>> {
    parse(include_str!("../../data/breast_cancer.csv"))
}

/// 344 penguins of 3 species, with 5 numeric columns, 2 categorical ones and some gaps (Gorman, Williams and Fraser,
/// 2014; Palmer Station LTER).
pub fn penguins() -> Dataset<'static, Classes<String>> {
    parse(include_str!("../../data/penguins.csv"))
}

/// The files have a header, no quotes, empty cells for gaps, and the label last.
fn parse(file: &str) -> Dataset<'static, Classes<String>> {
    let lines: Vec<Vec<&str>> = file.lines().map(|line| line.split(',').collect()).collect();
    let (header, rows) = (&lines[0], &lines[1..]);
    let columns = header.iter().enumerate().map(|(at, &name)| {
        let cells = rows.iter().map(|row| row[at]);
        let numbers: Result<Vec<f64>, _> =
            cells.clone().map(|cell| if cell.is_empty() { Ok(f64::NAN) } else { cell.parse() }).collect();
        (name, numbers.map_or_else(|_| Column::categorical(cells), Column::numeric))
    });
    Table::new(columns).and_then(|table| table.target(header[header.len() - 1])).expect("the embedded files are tested")
}
