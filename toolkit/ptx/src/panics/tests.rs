use super::*;

fn table(file: &str, pieces: Vec<Piece>) -> Table {
    let table = Table {
        texts: vec!["blur".into(), Message(pieces).encode(), file.into()],
        sites: vec![[0, 1, 2, 7, 9]],
    };
    assert!(table.to_comment().is_ascii());
    Table::from_ptx(&table.to_comment()).unwrap()
}

fn record(values: &[u8]) -> Vec<u8> {
    let mut record = [1u32, 0, 2, 3, 4, 5, 6, 7, 0, 0]
        .map(u32::to_le_bytes)
        .concat();
    record.extend(values);
    record.resize(RECORD_BYTES, 0);
    record
}

#[test]
fn a_record_and_its_site_make_a_report() {
    let value = Piece::Value(Placeholder::plain(Kind::Signed(16), 'd'));
    let table = table("src/lib.rs", vec![Piece::Text("bad 🦀\n".into()), value]);
    assert_eq!(
        table.read(&record(&[0xfe, 0xff])).unwrap().to_string(),
        "kernel `blur` panicked at src/lib.rs:7:9, in block (2, 3, 4), thread (5, 6, 7):\nbad 🦀\n-2"
    );
}

#[test]
fn a_long_string_is_cut_between_characters() {
    let value = Piece::Value(Placeholder::plain(Kind::Str, 'd'));
    let values = [&300u64.to_le_bytes(), "€".repeat(100).as_bytes()].concat();
    let panic = table("a.rs", vec![value]).read(&record(&values)).unwrap();
    assert_eq!(panic.message, "€".repeat(85) + "...");
}

#[test]
fn an_unfinished_or_damaged_record_is_no_panic() {
    let (table, mut record) = (table("a.rs", Vec::new()), record(&[]));
    assert_eq!(table.read(&record[..20]), None);
    for (done, site) in [(0, 0), (1, 1)] {
        (record[0], record[SITE]) = (done, site);
        assert_eq!(table.read(&record), None);
    }
}

#[test]
fn a_table_of_another_version_is_not_read() {
    let comment = Table::default().to_comment();
    assert_eq!(Table::from_ptx(&comment), Some(Table::default()));
    assert_eq!(Table::from_ptx(&comment.replacen(": 1 ", ": 2 ", 1)), None);
}
