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
    let table = table("a.rs", Vec::new());
    let comment = table.to_comment();
    assert_eq!(Table::from_ptx(&comment), Some(table));
    assert_eq!(Table::from_ptx(&comment.replacen(": 1 ", ": 2 ", 1)), None);
}

#[test]
fn a_message_keeps_its_nuls() {
    let value = Piece::Value(Placeholder::plain(Kind::Unsigned(8), 'd'));
    let text = |text: &str| Piece::Text(text.into());
    let pieces = vec![text("\0a\0\0"), value.clone(), value, text("\0")];
    let panic = table("a.rs", pieces).read(&record(&[7])).unwrap();
    assert_eq!(panic.message, "\0a\0\x0070\0");
}

#[test]
fn any_values_make_a_report_with_any_options() {
    let kinds = "u8 i8 u64 i128 u128 f32 f64 bool char str ..".split(' ');
    for kind in kinds.map(|name| Kind::named(name).unwrap()) {
        let styled = "d?xXobeE".chars().map(|to| Placeholder::plain(kind, to));
        let extreme = styled.clone().map(|plain| Placeholder {
            flags: u32::MAX,
            width: Some(u16::MAX),
            precision: Some(u16::MAX),
            ..plain
        });
        for placeholder in styled.chain(extreme) {
            // With no file, the place comes from the record too.
            let table = table("", vec![Piece::Value(placeholder)]);
            for byte in [0, 0x7f, 0x80, 0xd8, 0xff] {
                let record = record(&[byte; RECORD_BYTES]);
                assert!(table.read(&record).is_some(), "{placeholder:?}, {byte}");
                assert_eq!(table.read(&record[..VALUES + TEXT_BYTES]), None);
            }
        }
    }
}
