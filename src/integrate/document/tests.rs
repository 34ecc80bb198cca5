use serde_json::json;

use super::*;

fn parse(name: &'static str, text: &str) -> Document<'static> {
    Document::parse(Path::new(name), Syntax::WithTrailingCommas, text).unwrap()
}

/// Adds an entry and takes it out, with each kind of line ending, and returns the text in between.
#[track_caller]
fn round_trip(name: &'static str, text: &str) -> String {
    let entry = json!({"command": "/it's \"here\"/cb", "args": ["mcp"]});
    let texts = [
        text.replace('\n', "\r\n"),
        format!("\u{feff}{text}"),
        text.trim_end().into(),
        text.into(),
    ];
    let edited = texts.map(|text| {
        let (mut document, original) = (parse(name, &text), parse(name, &text));
        document.set(&["servers", "cb"], &entry).unwrap();
        let edited = document.saved();
        assert_eq!(
            parse(name, &edited).get(&["servers", "cb"]),
            Some(&entry),
            "{edited}"
        );
        assert!(
            !text.contains('\r') || !edited.replace("\r\n", "").contains('\n'),
            "{edited:?}"
        );
        document.remove(&["servers", "cb"]).unwrap();
        document.prune(&["servers"], &original).unwrap();
        assert_eq!(document.saved(), text, "by way of:\n{edited}");
        edited
    });
    edited[3].clone()
}

#[test]
fn json_comes_back_byte_for_byte() {
    for text in [
        "",
        "\n",
        "// only a comment\n",
        "{}\n",
        "{ }\n",
        "{\n}\n",
        "{ /* a, b */ }\n",
        "{ // why\n}\n",
        "{\"a\":1}\n",
        "{ \"a\": 1, }\n",
        "{\"servers\":{}}\n",
        "{\n  \"servers\": {}\n}\n",
        "{\n  \"servers\": { }\n}\n",
        "{\n  \"servers\": {\n\n  }\n}\n",
        "{\n  \"servers\": {\n    // \"old\": {},\n  }\n}\n",
        "{\n\t\"servers\": {\"x\": {\"url\": \"http://x\"}},\n\t\"é\": 1e999,\n}\n",
        "{\"servers\": 1, \"servers\": {\n\"x\": 1 /* , */ , // z\n}}\n",
        "{ \"url\": \"http://x\",\n  \"b\": \"//\" }\n",
        "{ \"a\": 1\n, \"b\": 2\n}\n",
    ] {
        round_trip("a.json", text);
    }
}

#[test]
fn json_is_added_in_the_files_own_style() {
    let edited = round_trip("a.json", "{\n\t\"a\": 1 // one, or two\n}\n");
    let added = "\t\"servers\": {\n\t\t\"cb\": {\n\t\t\t\"command\"";
    assert!(
        edited.starts_with(&format!("{{\n\t\"a\": 1, // one, or two\n{added}")),
        "{edited}"
    );
}

#[test]
fn a_member_goes_from_any_position_and_comments_stay() {
    let text = "{\n  \"a\": 1, // one\n  \"b\": 2, \"c\": 3 // three\n}";
    for (key, expected) in [
        ("a", "{ // one\n  \"b\": 2, \"c\": 3 // three\n}"),
        ("b", "{\n  \"a\": 1, // one\n   \"c\": 3 // three\n}"),
        ("c", "{\n  \"a\": 1, // one\n  \"b\": 2 // three\n}"),
    ] {
        let mut document = parse("a.json", text);
        document.remove(&[key]).unwrap();
        assert_eq!(document.saved(), expected);
    }
}

#[test]
fn toml_comes_back_byte_for_byte() {
    for text in [
        "",
        "\n\n",
        "# model = 'x'\n",
        "a.x = 1\nb = 2\na.y = 3 # why\n\n\n",
        "[servers]\n",
        "[servers]\nx = { command = 'y' }\n",
        "[servers.x]\ncommand = '''\ny'''\n\n[other]\n# end\n",
        "servers.x.command = 'y'\n",
        "servers = {}\n",
        "servers = { }\n",
        "servers = { x = { command = 'y' } } # why\n",
    ] {
        round_trip("a.toml", text);
    }
}

#[test]
fn a_toml_entry_is_edited_and_removed_however_it_is_written() {
    for (text, without) in [
        (
            "a = 1\n# mine\n\n[s.cb]\n  command = 'cb' # old\n[t]\n\n[s.cb.env]\nA = 'b'\n# stays\n",
            "a = 1\n# mine\n[t]\n# stays\n",
        ),
        (
            "[s]\ncb.command = 'cb'\nx = 1\ncb.env.A = 'b'\n",
            "[s]\nx = 1\n",
        ),
        ("[s]\ncb = { command = 'cb' }\nx = 1\n", "[s]\nx = 1\n"),
        ("s = {cb = {command = 'cb'}, x = 1}", "s = { x = 1}"),
    ] {
        let (mut document, original) = (parse("a.toml", text), parse("a.toml", text));
        let fields = [("command", json!("/bin/cb")), ("args", json!(["mcp"]))];
        for (field, value) in &fields {
            document.set(&["s", "cb", field], value).unwrap();
            assert_eq!(document.get(&["s", "cb", field]), Some(value));
        }
        for (field, _) in &fields {
            document.restore(&["s", "cb", field], &original).unwrap();
        }
        assert_eq!(document.saved(), text);
        document.remove(&["s", "cb"]).unwrap();
        assert_eq!(document.saved(), without);
    }
}
