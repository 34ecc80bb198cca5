//! Shell completions and the man page.

use super::*;

#[test]
fn every_shell_gets_a_script_even_when_the_settings_are_broken() {
    let sandbox = Sandbox::new();
    sandbox.configure("not toml");
    for shell in ["bash", "zsh", "fish", "PowerShell", "elvish"] {
        let script = sandbox.ok(&["completions", shell]);
        assert_has(&script, &["continue", "preview"]);
    }
    assert!(!sandbox.data_dir().exists());

    let unknown = sandbox.run(&["completions", "csh"]);
    assert_eq!(unknown.code, 2);
    assert_has(&unknown.stderr, &["bash", "man"]);
}

#[cfg(unix)]
#[test]
fn bash_completes_commands_and_their_options() {
    let sandbox = Sandbox::new();
    sandbox.write("cb.bash", sandbox.ok(&["completions", "bash"]));
    let complete = |words: &[&str]| {
        let script = r#". ./cb.bash; COMP_WORDS=(cb "$@"); COMP_CWORD=$#
            _cb cb "${COMP_WORDS[$#]}" "${COMP_WORDS[$#-1]}"; echo "${COMPREPLY[*]}""#;
        let mut bash = sandbox.command("bash");
        Finished::of(bash.args(["-c", script, "bash"]).args(words)).ok()
    };
    assert_eq!(complete(&["cont"]), "continue\n");
    assert_eq!(complete(&["continue", "--prev"]), "--preview\n");
    assert_eq!(complete(&["repo", "gr"]), "graph\n");
}

#[test]
fn one_man_page_holds_every_command_and_option() {
    let page = Sandbox::new()
        .ok(&["completions", "man"])
        .replace(r"\-", "-");
    assert_has(&page, &[".TH CB 1", "--data-dir"]);
    let (_, list) = page.split_once(".SH COMMANDS").unwrap();
    assert_lacks(list, &[".SH", "--data-dir"]);

    let sections: Vec<_> = list.split("\n.SS ").skip(1).collect();
    assert_eq!(sections.len(), commands().len());
    for (section, command) in sections.iter().zip(commands()) {
        assert_has(section, &[command.get_bin_name().unwrap()]);
        let shown = command.get_arguments().filter(|it| !it.is_hide_set());
        for option in shown.filter_map(|argument| argument.get_long()) {
            assert_has(section, &[&format!("--{option}")]);
        }
    }
}
