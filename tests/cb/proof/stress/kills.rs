//! SIGKILL at random moments in every kind of write.

use std::fs;
use std::time::Instant;

use super::{Rig, count, messages, seeded, setting};
use crate::proof::{column, letters};
use crate::support::claude::Claude;
use crate::support::{assert_has, assert_lacks};

/// The number of tests in this file, which share the kills evenly.
const KINDS: usize = 10;

/// Runs the command that `prepare` gives for a new word, until enough runs were killed.
///
/// After each run, `check` gets the word, and whether the command had reported success.
fn kill_during(
    rig: &Rig,
    mut prepare: impl FnMut(&str) -> String,
    mut check: impl FnMut(&str, bool),
) {
    let (mut rng, wanted) = (seeded(), setting("KILLS", 20).div_ceil(KINDS));
    let word = letters(&mut rng, 12);
    let line = prepare(&word);
    let started = Instant::now();
    rig.ok(&line);
    let mut window = started.elapsed();
    check(&word, true);

    let (mut kills, mut runs) = (0, 0);
    while kills < wanted {
        runs += 1;
        assert!(
            runs < 20 * wanted + 50,
            "`cb {line}` always ends before its kill"
        );
        let word = letters(&mut rng, 12);
        let running = rig.start(&prepare(&word));
        // The first part of a run only starts the process.
        let finished = running.end_within(window.mul_f64(0.3 + 0.7 * rng.f64()));
        // The window follows the command's length, so that some kills fall on its last steps.
        window = window.mul_f64(if finished.is_some() { 0.8 } else { 1.1 });
        kills += usize::from(finished.is_none());
        check(&word, finished.map(|finished| finished.ok()).is_some());
    }
    println!("{kills} of {runs} runs like `cb {line}` were killed");
}

/// Checks a list that each run adds its word to: a word that was acknowledged or seen stays, once.
fn grows(list: impl Fn() -> Vec<String>) -> impl FnMut(&str, bool) {
    let mut kept = Vec::new();
    move |word, is_acknowledged| {
        let list = list();
        if is_acknowledged || count(&list, word) > 0 {
            kept.push(word.to_owned());
        }
        for word in &kept {
            assert_eq!(count(&list, word), 1, "{word} in {list:?}");
        }
    }
}

/// Checks a value that each run replaces: it is the new word or, unless acknowledged, the old one.
fn is_replaced(value: impl Fn() -> String) -> impl FnMut(&str, bool) {
    let mut old = String::new();
    move |word, is_acknowledged| {
        let now = value();
        assert!(
            now.contains(word) || (!is_acknowledged && now == old),
            "{now}"
        );
        old = now;
    }
}

#[test]
fn reading_a_growing_session() {
    let rig = Rig::new();
    let (mut session, mut expected) = (Claude::new(&rig.0, "growing"), Vec::new());
    let grow = |word: &str| {
        for message in messages(word) {
            session.user(&message);
        }
        "import claude --session growing".into()
    };
    kill_during(&rig, grow, |word, _| {
        expected.extend(messages(word));
        assert_eq!(rig.texts("growing"), expected);
    });
}

#[test]
fn indexing() {
    let rig = Rig::new();
    let mut session = Claude::new(&rig.0, "growing");
    let add = |word: &str| {
        rig.0.write(format!("{word}.md"), messages(word).join("\n"));
        session.user(word);
        "index".into()
    };
    let mut words = Vec::new();
    kill_during(&rig, add, |word, _| {
        words.push(word.to_owned());
        for word in [word, &words[words.len() / 2]] {
            let said = column(&rig.json(&format!("search {word} --in history")), "text");
            assert_eq!(count(&said, word), 1, "{said:?}");
            let docs = column(&rig.json(&format!("search {word} --in docs")), "path");
            assert_eq!(docs[0], format!("{word}.md"));
        }
    });
}

#[test]
fn a_checkpoint() {
    let rig = Rig::new();
    rig.session("marked");
    let mark = |word: &str| {
        rig.0.write("work.txt", word);
        format!("checkpoint --note {word}")
    };
    kill_during(&rig, mark, grows(|| rig.texts("marked")));
}

#[test]
fn importing_a_file() {
    let rig = Rig::new();
    kill_during(
        &rig,
        |id| rig.importing(id),
        |id, is_acknowledged| {
            if !is_acknowledged {
                rig.ok(&format!("import --file ../{id}.json"));
            }
            assert_eq!(rig.texts(id), messages(id));
        },
    );
}

#[test]
fn forgetting() {
    let rig = Rig::new();
    rig.ok(&rig.importing("bystander"));
    let remember = |id: &str| {
        rig.session(id);
        rig.ok("index");
        format!("forget {id} --yes")
    };
    kill_during(&rig, remember, |id, is_acknowledged| {
        if count(&column(&rig.json("sessions"), "id"), id) > 0 {
            assert!(!is_acknowledged);
            assert_eq!(rig.texts(id), messages(id));
            rig.ok(&format!("forget {id} --yes"));
        }
        assert!(!rig.json(&format!("search {id}")).to_string().contains(id));
        assert_eq!(rig.texts("bystander"), messages("bystander"));
    });
}

#[test]
fn a_note() {
    let rig = Rig::new();
    kill_during(
        &rig,
        |word| format!("note add {word}"),
        grows(|| rig.notes()),
    );
}

#[test]
fn the_registry() {
    let rig = Rig::new();
    kill_during(&rig, |name| rig.registering(name), grows(|| rig.repos()));
}

#[test]
fn a_setting() {
    let rig = Rig::new();
    rig.0.configure("[general]\ncontext_budget = 1234\n");
    let name = || {
        let config = rig.json("config show");
        assert_eq!(config["general"]["context_budget"], 1234);
        config["mcp"]["server_name"].to_string()
    };
    kill_during(
        &rig,
        |word| format!("config set mcp.server_name {word}"),
        is_replaced(name),
    );
}

#[test]
fn building_a_cache() {
    let rig = Rig::new();
    let revise = |word: &str| {
        for (number, message) in messages(word).iter().enumerate() {
            rig.0.write(format!("docs/{number}.md"), message);
        }
        "cache build --sources docs --cache ../cache --force".into()
    };
    let answer = || rig.ok("cache resolve --cache ../cache --query message --budget 100");
    kill_during(&rig, revise, is_replaced(answer));
    assert_lacks(&rig.ok("cache list --root .."), &[".cb-"]);
}

#[test]
fn integrating() {
    let rig = Rig::new();
    let own = "{\n  \"theme\": \"dark\"\n}\n";
    let files = [".claude/settings.json", ".claude.json"]
        .map(|name| rig.0.write(rig.0.home.join(name), own));
    let read = || {
        files
            .each_ref()
            .map(|file| fs::read_to_string(file).unwrap())
    };
    rig.ok("integrate claude");
    let integrated = read();
    assert_has(&integrated[1], &["mcpServers", "dark"]);

    let is_removing = std::cell::Cell::new(false);
    let line = || ["integrate claude", "integrate claude --remove"][usize::from(is_removing.get())];
    let toggle = |_: &str| {
        is_removing.set(!is_removing.get());
        line().into()
    };
    kill_during(&rig, toggle, |_, is_acknowledged| {
        for (text, whole) in read().iter().zip(&integrated) {
            assert!(text == own || text == whole, "{text}");
        }
        if !is_acknowledged {
            rig.ok(line());
        }
        let expected = if is_removing.get() {
            [own; 2].map(String::from)
        } else {
            integrated.clone()
        };
        assert_eq!(read(), expected);
    });
}
