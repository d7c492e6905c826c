//! Filters spam from raw text: `cargo run --release --example spam [FILE]`.
//!
//! The file is a CSV with the columns `text` and `class`. Without one, a few made-up messages stand in.

use tamiz::prelude::*;

const MADE_UP: &str = "text,class
WIN a free prize now! Call today,spam
Claim your free cash prize today,spam
Urgent: you have won. Claim now,spam
Free entry to win cash. Text WIN now,spam
You have won a free holiday. Call to claim,spam
Are we still on for lunch?,ham
I'll be home late so start dinner,ham
Can you bring the keys when you come home?,ham
Lunch was lovely. See you at dinner,ham
Running late. See you at home,ham
";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let reader = CsvReader::new().text("text");
    let table = match std::env::args().nth(1) {
        Some(file) => reader.read(file)?,
        None => reader.read_from(MADE_UP.as_bytes())?,
    };
    let (train, test) = table.target("class")?.split_stratified(0.2, 7)?;

    let filter = Pipeline::new().step(BagOfWords::new()).learner(MultinomialNb::new()).fit(&train)?;
    println!("held-out accuracy: {:.4}", accuracy(test.labels(), filter.predict(&test)?)?);

    for clue in filter.final_model().clues(&"spam".to_owned(), 5)? {
        println!("{:?} is {:.0} times as common in spam", clue.name, clue.evidence.exp());
    }
    for message in ["Claim your FREE prize now", "Sorry, I'll be late for dinner"] {
        println!("{message:?} is {}", filter.predict_record(&[("text", message.into())])?);
    }
    Ok(())
}
