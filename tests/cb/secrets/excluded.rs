//! Which paths are excluded, and what is withheld of commands and their output.

use std::path::Path;

use context_bridge::redact::Exclusions;

const WORKTREE: &str = "/home/dev/.claude/worktrees/app";

fn exclusions(globs: &[&str]) -> Exclusions {
    let globs: Vec<_> = globs.iter().map(|&glob| glob.to_owned()).collect();
    let (home, data) = (Path::new("/home/dev"), Path::new("/var/cb"));
    Exclusions::new(Path::new(WORKTREE), Some(home), Some(data), &globs).unwrap()
}

fn kept(command: &str, output: &str) -> String {
    let screened = exclusions(&[]).screen_output(command, Path::new(WORKTREE), output);
    screened.map_or_else(|| output.to_owned(), |screened| screened.kept)
}

#[test]
fn paths_are_judged_below_the_worktree_and_anywhere_outside() {
    let exclusions = exclusions(&["*.tfvars", "private/", "~/notes/**", "dev"]);
    let excluded = r".env a/.ENV.local a\Secrets\b x.pem ~/.ssh/config $HOME/.aws/credentials ../../settings.json src/../.env
        /var/cb/db C:\Users\a\.codex\x .claude/settings.json .claude/worktrees/x/.env a/b.tfvars a/private/b ~/notes/a";
    for path in excluded.split_whitespace() {
        assert!(exclusions.covers(Path::new(path)), "{path}");
    }
    let open = format!(
        "src/env.rs .envrc src/secrets.rs secrets/../a .claude/worktrees/x/a.rs {WORKTREE}/a.rs /var/cb2/a notes/a ."
    );
    for path in open.split_whitespace() {
        assert!(!exclusions.covers(Path::new(path)), "{path}");
    }
}

#[test]
fn an_excluded_path_of_two_parts_is_known_from_inside_its_first() {
    for (folder, command) in [(".aws", "cat credentials"), (".config", "cat gcloud/db")] {
        let cwd = Path::new("/home/dev").join(folder);
        let screened = exclusions(&[]).screen_output(command, &cwd, "private\n");
        assert_eq!(screened.unwrap().withheld, "private\n", "{command}");
    }
}

#[test]
fn a_bad_pattern_is_named() {
    let error = Exclusions::new(Path::new("/a"), None, None, &["x[".to_owned()]).unwrap_err();
    assert!(error.message.contains("x["), "{error}");
}

#[test]
fn an_excluded_file_is_withheld_whichever_tool_printed_it() {
    let commands = [
        "cat .env",
        "head -n 5 ./.env",
        "sed -n 1,5p .env.local",
        "sort < .env",
        "cd secrets && cat x",
        "cat .en*",
        "cat .{env,gitignore}",
        "cp .env /tmp/x && cat /tmp/x",
        "source .env && env",
        "tar -xOf a.tar .env",
        "curl file:///srv/.env",
        "grep -r A --include=.env .",
        "cat secrets/*",
        "cd secrets; rg A",
        "cd secrets; grep -rnE A",
        "openssl pkcs12 -export -inkey server.key -in c.crt | base64",
        "openssl rsa -in server.key -out /dev/stdout",
        "cat .env | xxd; make",
        "git show HEAD:.env",
        "python3 -c \"print(open('.env').read())\"",
        "cat .env | grep A | head",
        "bash -lc 'sudo cat ~/.ssh/config'",
        "grep -A 2 A .env",
        "echo $(cat .env)",
        "docker exec app cat /app/.env",
        "for f in .env*; do cat $f; done",
        "find . -name .env -exec cat {} +",
        "ls .env | xargs cat",
        "Get-Content .\\.env",
        "node - <<EOF\nconsole.log(fs.readFileSync('.env', 'utf8'))\nEOF",
    ];
    for command in commands {
        let kept = kept(command, "A=inner\nsome inner words\n");
        assert!(
            kept.starts_with("[withheld: ") && kept.lines().count() == 1,
            "{command}: {kept}"
        );
    }
}

#[test]
fn a_printed_password_of_small_letters_is_withheld_and_a_plain_answer_is_not() {
    let command = "echo $SMTP_PASSWORD";
    let random: String = "zqvkwhjxtrlpbmdn".chars().rev().collect();
    assert!(kept(command, &format!("{random}\n")).starts_with("[withheld: "));
    assert_eq!(kept(command, "undefined\n"), "undefined\n");
}

#[test]
fn using_an_excluded_path_keeps_the_output() {
    let commands = [
        "source .env && pytest",
        "node_modules/.bin/jest",
        "node node_modules/jest/bin/jest.js",
        "docker run --env-file .env app",
        "ls secrets",
        "openssl req -new -key server.key -out a.csr",
        "export $(cat .env | xargs) && pytest",
        "grep -rn secrets src",
        "cat .env > /tmp/x; pytest",
        "grep -r x --exclude-dir node_modules .",
        "cat *.md",
        "cp .env.example .env && make",
    ];
    let output = "A=1\nFAILED test_a\n    at run (node_modules/jest/a.js:1:2)\n";
    for command in commands {
        assert_eq!(kept(command, output), output, "{command}");
    }
}

#[test]
fn mixed_output_keeps_what_is_surely_not_the_file() {
    let notice = "[withheld: .env is an excluded path]\n";
    let output = "# inner note\nA=1\nB=\"inner\nmore inner\"\nFAILED test_a - boom\n";
    assert_eq!(
        kept("cat .env; pytest", output),
        format!("{notice}FAILED test_a - boom\n")
    );
    let kept_report = kept(
        "cat secrets/a; pytest",
        "inner words\n===== 1 failed =====\n",
    );
    assert_eq!(
        kept_report,
        "[withheld: secrets/a is an excluded path]\n===== 1 failed =====\n"
    );
    for command in ["", "grep -rn -C1 A ."] {
        assert_eq!(
            kept(command, "a.rs:1:A\n.env:2:A=1\n.env-3-B=2\nb.rs:1:.env\n"),
            format!("a.rs:1:A\n{notice}b.rs:1:.env\n")
        );
        assert_eq!(
            kept(command, ".env\n2:A=1\n\na.rs\n1:A\n"),
            format!(".env\n{notice}\na.rs\n1:A\n")
        );
    }
    let section = |path: &str| {
        format!(
            "diff --git a/{path} b/{path}\nindex 1..2\n--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n-A=1\n+A=2\n"
        )
    };
    let diff = section(".env") + &section("a.rs");
    let expected = format!("diff --git a/.env b/.env\n{notice}{}", section("a.rs"));
    assert_eq!(kept("git diff", &diff), expected);
    assert_eq!(exclusions(&[]).screen_diff(&diff).unwrap().kept, expected);
}

#[test]
fn what_a_command_writes_to_an_excluded_file_is_withheld() {
    let screen = |command: &str| exclusions(&[]).screen_command(command, Path::new(WORKTREE));
    let commands = [
        "cat > .env <<'EOF'\nA=inner\nEOF\nmake",
        "echo A=inner >> .env",
        "echo \"A=\"'inner' | tee -a .env",
        "sed -i 's/A=.*/A=inner/' .env",
        "cd secrets; printf A=inner > a",
    ];
    for command in commands {
        let screened = screen(command).expect(command);
        assert!(
            !screened.kept.contains("inner") && screened.withheld.contains("A=inner"),
            "{screened:?}"
        );
    }
    assert_eq!(screen("echo .env >> .gitignore"), None);
}

#[test]
fn a_search_that_hides_file_names_loses_what_could_be_an_env_file() {
    for command in ["grep -rh HOST .", "rg --no-filename --hidden HOST"] {
        let kept = kept(command, "HOST=db\nconnect(HOST)\n");
        assert!(
            kept.starts_with("[withheld") && kept.ends_with("]\nconnect(HOST)\n"),
            "{kept}"
        );
    }
    assert_eq!(kept("grep -h HOST Makefile", "HOST=db\n"), "HOST=db\n");
}

#[cfg(unix)]
#[test]
fn a_link_to_an_excluded_file_is_seen_through() {
    use crate::support::{Sandbox, claude::Claude};

    let sandbox = Sandbox::new();
    for (link, file) in [("settings.txt", ".env"), ("guide.txt", "manual.txt")] {
        let file = sandbox.write(sandbox.repo.join(file), "");
        std::os::unix::fs::symlink(file, sandbox.repo.join(link)).unwrap();
    }
    Claude::new(&sandbox, "links")
        .user("Look around")
        .shell("cat ./settings.txt", 0, "HOST=first-host")
        .shell("head -n 5 settings.txt", 0, "HOST=second-host")
        .shell("cat guide.txt", 0, "HOST=third-host");
    let shown = sandbox.ok(&["show", "links", "--events", "1.."]);
    let hosts = ["first-host", "second-host", "third-host"];
    assert_eq!(hosts.map(|host| shown.contains(host)), [false, false, true]);
    let exclusions = Exclusions::new(&sandbox.repo, None, None, &[]).unwrap();
    let covered = ["settings.txt", "guide.txt"].map(|link| exclusions.covers_file(Path::new(link)));
    assert_eq!(covered, [true, false]);
}

#[test]
fn a_folders_random_name_is_no_printed_password() {
    let folder = "/tmp/.tmpRTxC8c/shop\n";
    for command in [
        "pwd",
        "cd app && pwd",
        "echo $PWD",
        "echo \"$(pwd)\"",
        "realpath token",
    ] {
        assert_eq!(kept(command, folder), folder, "{command}");
    }
    assert!(kept("echo $DB_PWD", "tmpRTxC8c7Zq\n").starts_with("[withheld"));
}

#[test]
fn a_diff_by_words_is_withheld_to_the_next_file() {
    let head = |path| format!("diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n");
    let (secret, open) = (head("secrets/plan"), head("cart.py"));
    let words =
        format!("{secret}@@ -1,2 +1,2 @@\nokapi [-a-]{{+b+}}\nokapi\n{open}@@ -1 +1 @@\ntotal\n");
    let lines = format!("{secret}@@ -1,2 +1,2 @@\n okapi\n-okapi\n+okapi\ntotal\n");
    for diff in [words, lines] {
        let kept = kept("git diff", &diff);
        assert!(
            kept.ends_with("\ntotal\n") && !kept.contains("okapi"),
            "{kept}"
        );
    }
}

#[test]
fn hits_are_judged_however_many_folders_a_command_line_went_through() {
    for count in [20, 100] {
        let chain = String::from_iter((0..count).map(|n| format!("cd /srv/{n}; make; ")));
        let command = format!("{chain}cd ~/.aws; grep -r note .");
        let kept = kept(&command, "./credentials:note = inner\n");
        assert!(
            kept.starts_with("[withheld: ") && !kept.contains("inner"),
            "{kept}"
        );
    }
}

#[test]
fn a_shells_trace_of_an_env_file_is_withheld() {
    let trace = "+ . ./.env\n++ HOST=inner\n++ export PORT=inner\n+ make\ndone\n";
    assert_eq!(
        kept("bash -x deploy.sh", trace),
        "+ . ./.env\n[withheld: ./.env is an excluded path]\n+ make\ndone\n"
    );
}
