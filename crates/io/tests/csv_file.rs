//! Tables as people save them.

#![cfg(feature = "csv")]

use std::assert_matches;
use std::io::{Read, Write};

use tamiz_core::{Column, Table};
use tamiz_io::{CsvReader, Error, read_csv};

const CLEAN: &str = "mass,island,species\n3750.5,Dream,Adelie\n,Biscoe,Gentoo\n-1200,,Gentoo\n";

fn read(text: impl AsRef<[u8]>) -> Result<Table, Error> {
    CsvReader::new().read_from(text.as_ref())
}

fn table<const N: usize>(columns: [(&str, Column); N]) -> Table {
    Table::new(columns).unwrap()
}

#[test]
fn each_way_of_saving_a_table_reads_as_the_clean_file() {
    let clean = table([
        ("mass", Column::numeric([3750.5, f64::NAN, -1200.0])),
        ("island", Column::categorical(["Dream", "Biscoe", ""])),
        ("species", Column::categorical(["Adelie", "Gentoo", "Gentoo"])),
    ]);
    for saved in [
        CLEAN.to_owned(),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', ";").replace("3750.5", "3.750,5").replace("-1200", "-1.200"),
        CLEAN.replace("3750.5", "\"3,750.5\""),
        CLEAN.replace(',', " , "),
        CLEAN.replace("\n,", "\nN/A,"),
        CLEAN.replace('\n', "\r\n\r\n,,\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",\n"),
        format!("\u{feff}{}", CLEAN.trim_end()),
        format!("Penguins\nsurvey of 2009,,\n\n{CLEAN}"),
        ",mass,island,species\n0,3750.5,Dream,Adelie\n1,,Biscoe,Gentoo\n2,-1200,,Gentoo\n".to_owned(),
    ] {
        assert_eq!(read(&saved).unwrap(), clean, "{saved:?}");
    }
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(utf16).unwrap(), clean);
}

#[test]
fn a_gzipped_file_reads_as_the_plain_one_and_a_cut_one_fails() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut packer) =
        (folder.path().join("t.csv.gz"), flate2::write::GzEncoder::new(Vec::new(), Default::default()));
    packer.write_all(CLEAN.as_bytes()).unwrap();
    let packed = packer.finish().unwrap();
    std::fs::write(&path, &packed).unwrap();
    assert_eq!(read_csv(&path).unwrap(), read(CLEAN).unwrap());
    std::fs::write(&path, &packed[..packed.len() - 9]).unwrap();
    assert_matches!(read_csv(&path), Err(Error::File { .. }));
}

#[test]
fn a_byte_order_mark_is_no_part_of_a_name_and_commas_can_be_decimal() {
    let found = read("\u{feff}\"w\";y\r\n0,435;a\r\n1,250;b\r\n").unwrap();
    assert_eq!(found, table([("w", Column::numeric([0.435, 1.25])), ("y", Column::categorical(["a", "b"]))]));
}

#[test]
fn na_is_a_category_among_words_and_a_gap_among_numbers() {
    let expected =
        table([("country", Column::categorical(["NA", "ZA", ""])), ("v", Column::numeric([1.5, f64::NAN, 2.0]))]);
    assert_eq!(read("country,v\nNA,1.5\nZA,NA\n,2\n").unwrap(), expected);
}

#[test]
fn codes_and_labels_stay_as_written() {
    let zips = read("zip,v,y\n01234,1,1.0\n1234,2,+2\n00501,3,1.0\n").unwrap();
    assert_eq!(zips.column("zip").unwrap(), &Column::categorical(["01234", "1234", "00501"]));
    assert_eq!(zips.clone().target("zip").unwrap().classes(), ["00501", "01234", "1234"]);
    assert_eq!(zips.target("y").unwrap().classes(), ["+2", "1.0"]);
    let ids = ["9007199254740993", "9007199254740992"];
    assert_eq!(read(format!("id\n{}", ids.join("\n"))).unwrap(), table([("id", Column::categorical(ids))]));
}

#[test]
fn options_and_a_schema_override_what_would_be_inferred() {
    let text = "a,b,c,d\n1,007,x y,0\n2,008,z,0\n";
    let reader = CsvReader::new().categorical("a").numeric("B").text("c").ignore("d");
    let expected = table([
        ("a", Column::categorical(["1", "2"])),
        ("b", Column::numeric([7, 8])),
        ("c", Column::text(["x y", "z"])),
    ]);
    assert_eq!(reader.read_from(text.as_bytes()).unwrap(), expected);
    assert_eq!(CsvReader::new().schema(&expected.schema()).read_from(text.as_bytes()).unwrap(), expected);
    assert!(
        CsvReader::new().ignore("e").read_from(text.as_bytes()).unwrap_err().to_string().contains("no column \"e\"")
    );
}

#[test]
fn a_file_that_cannot_be_read_in_one_way_is_refused_with_its_cause() {
    for (text, expected) in [
        (&b""[..], "the file is empty"),
        (b"a,b\n1,x\n2\n3,y\n", "line 3: the row has 1 cells and the header has 2"),
        (b"a,b\n1,x\n2,x\n3..5,y\n4,y\n", "line 4, column \"a\": \"3..5\" is not a number"),
        (b"a,b\n1,x\n1e999,y\n", "line 3, column \"a\": \"1e999\" is infinite"),
        (b"a\tb\n1,250\tx\n", "decimal or a thousands separator"),
        (b"a;b\n1.200;x\n", "decimal or a thousands separator"),
        (b"a,b\n1,caf\xe9\n", "line 2 is not UTF-8"),
        (b"5.1,3.5,setosa\n4.9,3.0,virginica\n", "line 1: the first row could be names or data"),
        (b"a,b\n1,x\na,b\n2,y\n", "line 3: the header is repeated"),
        (b"a,,b\n1,2,3\n", "column 2 has no name"),
        (b"a,a\n1,2\n", "more than one column is named \"a\""),
        (b"a,b;c\n1,2;3\n", "two separators"),
        (b"a,b\n1,\"x\n2,y\n3,z\n", "line 2: a quote is not closed"),
    ] {
        let found = read(text).unwrap_err().to_string();
        assert!(found.contains(expected), "{found}");
    }
}

#[test]
fn amounts_with_units_are_not_taken_for_categories_unless_they_are_few() {
    let amounts = |n: usize| read((0..n).fold("mass,y\n".to_owned(), |text, row| format!("{text}{row}.5 kg,a\n")));
    assert!(amounts(40).unwrap_err().to_string().contains("\"0.5 kg\" is a number with a unit"));
    assert_eq!(amounts(2).unwrap().columns()[0], Column::categorical(["0.5 kg", "1.5 kg"]));
}

#[test]
fn an_endless_row_is_refused() {
    for filler in *b"x\n" {
        let endless = b"a,b\n1,2\n".chain(std::io::repeat(filler));
        assert!(CsvReader::new().read_from(endless).unwrap_err().to_string().contains("16 MiB"));
    }
}

#[test]
fn a_file_with_no_header_keeps_its_first_row() {
    for (text, n_rows) in [("5.1,3.5,a\n4.9,3.0,a\n", 2), ("5.1,3.5,4\n", 1), ("x,s,p\nx,y,p\nb,s,e\nx,s,p\n", 4)] {
        let found = read(text).unwrap();
        assert_eq!((found.names()[2].as_str(), found.n_rows()), ("column_3", n_rows), "{text}");
    }
    assert_eq!(read("2019,2020,2021\n5,3,4\n").unwrap().names(), ["2019", "2020", "2021"]);
    assert_eq!(CsvReader::new().header(false).read_from(&b"a,b\n"[..]).unwrap().n_rows(), 1);
    assert_eq!(CsvReader::new().header(true).read_from(&b"5,3,4\n1,2,3\n"[..]).unwrap().names(), ["5", "3", "4"]);
}

#[test]
fn a_lone_leading_zero_does_not_make_categories() {
    assert_eq!(read("v\n1.5\n05\n").unwrap().columns()[0], Column::numeric([1.5, 5.0]));
    assert_eq!(read("v,y\n1, \"a b\" \n").unwrap().columns()[1], Column::categorical(["a b"]));
}

#[test]
fn batches_of_a_long_file_hold_its_rows_and_an_error_has_its_line() {
    let text = (0..200_000)
        .fold("n,note\r\n".to_owned(), |text, row| text + &format!("{row},\"two\r\nlines, \"\"quoted\"\"\"\r\n\r\n"));
    let whole = read(&text).unwrap();
    assert_eq!(whole.columns()[0], Column::numeric(0..200_000));
    assert_eq!(whole.columns()[1].to_categories().levels()[..], ["two\r\nlines, \"quoted\""]);

    let reader = CsvReader::new().schema(&whole.schema());
    let parts: Vec<Vec<f64>> =
        reader.batches_from(text.as_bytes()).unwrap().map(|part| part.unwrap().remove_numbers("n").unwrap()).collect();
    assert!(parts.len() > 1 && Column::numeric(parts.concat()) == whole.columns()[0]);
    assert!(read(text + "1O,x\r\n").unwrap_err().to_string().starts_with("line 600002, column \"n\""));
}

#[test]
fn a_small_gzip_file_that_expands_hugely_is_refused() {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packer.write_all(("x".repeat(1023) + "\n").repeat(1024).as_bytes()).unwrap();
    let (mebibyte, folder) = (packer.finish().unwrap(), tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join("t.gz"), mebibyte.repeat(100)).unwrap();
    let found = CsvReader::new().header(false).read(folder.path().join("t.gz"));
    assert!(found.unwrap_err().to_string().contains("over 200 times its size"));
}
