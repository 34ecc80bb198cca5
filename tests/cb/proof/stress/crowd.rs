//! Many processes that start together on an empty data folder.

use std::sync::Barrier;
use std::time::Instant;

use super::{Rig, count, messages, seeded, setting};
use crate::proof::letters;

#[test]
fn none_fails_or_stalls_and_every_write_is_there_once() {
    let (rig, mut rng) = (Rig::new(), seeded());
    let (processes, rounds) = (setting("PROCESSES", 6), setting("ROUNDS", 1));
    rig.session("native");
    rig.session("marked");
    rig.0
        .write("guide.md", "# Guide\nA message for everyone.\n");
    let import = rig.importing("exported");

    let mut words = Vec::new();
    let mut plan = |_| {
        let mut lines = Vec::new();
        for _ in 0..rounds {
            let word = letters(&mut rng, 12);
            lines.extend([
                import.clone(),
                "import claude --session native".into(),
                "search message".into(),
                "continue --session native --preview".into(),
                format!("checkpoint --session marked --note {word}"),
                format!("note add {word}"),
                rig.registering(&word),
            ]);
            words.push(word);
        }
        rng.shuffle(&mut lines);
        lines
    };
    let plans: Vec<_> = (0..processes).map(&mut plan).collect();
    assert!(!rig.0.data_dir().exists());

    let start = Barrier::new(processes);
    let slowest = std::thread::scope(|scope| {
        let follow = |lines: &Vec<String>| {
            start.wait();
            let time = |line: &String| {
                let started = Instant::now();
                rig.ok(line);
                (started.elapsed(), line.clone())
            };
            lines.iter().map(time).max()
        };
        let threads: Vec<_> = (plans.iter())
            .map(|lines| scope.spawn(move || follow(lines)))
            .collect();
        threads
            .into_iter()
            .filter_map(|thread| thread.join().unwrap())
            .max()
    });

    for id in ["native", "exported"] {
        assert_eq!(rig.texts(id), messages(id));
    }
    let listed = rig.json("sessions --all --agent claude").to_string();
    assert_eq!(listed.matches(r#""id":"exported"#).count(), 1, "{listed}");
    for written in [rig.texts("marked"), rig.notes(), rig.repos()] {
        for word in &words {
            assert_eq!(count(&written, word), 1, "{word} in {written:?}");
        }
    }
    let (time, line) = slowest.unwrap();
    let commands = plans.concat().len();
    println!(
        "{processes} processes ran {commands} commands; the slowest, `cb {line}`, took {time:.1?}"
    );
}

#[test]
fn settings_that_are_changed_together_are_all_kept() {
    let rig = Rig::new();
    let names = context_bridge::agents::names();
    std::thread::scope(|scope| {
        for name in &names {
            scope.spawn(|| rig.ok(&format!("config set agents.{}.history false", *name)));
        }
    });
    let config = rig.json("config show");
    for name in names {
        assert_eq!(config["agents"][name]["history"], false, "{name}");
    }
}
