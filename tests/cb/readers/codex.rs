//! The records of Codex's rollouts.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Clock, events, jsonl, read_whole_and_in_pieces, titles};
use crate::support::{Sandbox, assert_has, assert_lacks};

pub const ID: &str = "01a00000-0000-7000-8000-000000000001";
pub const LATER_ID: &str = "01b00000-0000-7000-8000-000000000002";

pub fn path(sandbox: &Sandbox, ids: &str) -> PathBuf {
    let name = format!("rollout-2026-05-28T20-26-40-{ids}.jsonl");
    sandbox.home.join(".codex/sessions/2026/05/28").join(name)
}

/// Puts a header before the records, and gives each a time and an ordinal.
pub fn rollout(sandbox: &Sandbox, mut header: Value, records: &[Value]) -> Vec<Value> {
    header["cwd"] = json!(sandbox.repo);
    let first = header["history_base"]["end_ordinal_exclusive"]
        .as_i64()
        .unwrap_or(0);
    let clock = Clock((first * 100).into());
    let header = json!({"type": "session_meta", "payload": header});
    let line = |(record, ordinal): (&Value, i64)| json!({"timestamp": clock.next(), "ordinal": ordinal, "type": record["type"], "payload": record["payload"]});
    [&header]
        .into_iter()
        .chain(records)
        .zip(first..)
        .map(line)
        .collect()
}

pub fn event(payload: Value) -> Value {
    json!({"type": "event_msg", "payload": payload})
}

fn response(payload: Value) -> Value {
    json!({"type": "response_item", "payload": payload})
}

fn item(item: Value) -> Value {
    event(json!({"type": "item_completed", "item": item}))
}

pub fn started(turn: &str) -> Value {
    event(json!({"type": "task_started", "turn_id": turn}))
}

pub fn user(text: &str) -> Value {
    item(json!({"type": "UserMessage", "content": [{"type": "text", "text": text}]}))
}

pub fn agent(text: &str) -> Value {
    item(json!({"type": "AgentMessage", "content": [{"type": "Text", "text": text}]}))
}

pub fn old_user(text: &str) -> Value {
    event(json!({"type": "user_message", "message": text}))
}

fn message(role: &str, text: &str) -> Value {
    response(
        json!({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}),
    )
}

fn call(id: &str, name: &str, arguments: Value) -> Value {
    response(
        json!({"type": "function_call", "name": name, "arguments": arguments.to_string(), "call_id": id}),
    )
}

fn custom(id: &str, name: &str, input: &str) -> Value {
    response(json!({"type": "custom_tool_call", "call_id": id, "name": name, "input": input}))
}

fn output(id: &str, output: impl Into<Value>) -> Value {
    response(json!({"type": "function_call_output", "call_id": id, "output": output.into()}))
}

fn command(id: &str, line: &str, source: &str, code: i32) -> Value {
    item(
        json!({"type": "CommandExecution", "id": id, "command": ["/bin/bash", "-lc", line], "source": source, "aggregated_output": "out", "exit_code": code}),
    )
}

#[track_caller]
fn read(mode: &str, records: &[Value]) -> Vec<String> {
    let sandbox = Sandbox::new();
    let records = rollout(&sandbox, json!({"id": ID, "history_mode": mode}), records);
    read_whole_and_in_pieces(&sandbox, &path(&sandbox, ID), ID, &records)
}

#[test]
fn code_mode_gives_each_thing_once() {
    let changes = json!({"a.rs": {"type": "update", "unified_diff": "-a\n+b\n", "move_path": null}, "b.rs": {"type": "add", "content": "new"}});
    let records = [
        started("1"),
        message("developer", "hidden rules"),
        message("user", "<environment_context>x</environment_context>"),
        message("user", "Fix it"),
        user("Fix it"),
        item(json!({"type": "Reasoning", "summary_text": ["hidden thought"]})),
        custom(
            "c1",
            "exec",
            "await tools.update_plan({plan: [{step: 'Fix', status: 'in_progress'},]})",
        ),
        custom("c2", "exec", "text(await tools.exec_command({cmd: 'ls'}))"),
        command("exec-1", "ls", "unified_exec_startup", 2),
        output("c2", "Script completed\nOutput:\nout"),
        item(
            json!({"type": "FileChange", "id": "exec-2", "changes": changes, "status": "completed"}),
        ),
        item(
            json!({"type": "McpToolCall", "id": "exec-3", "server": "db", "tool": "ask", "arguments": {"q": 1}, "result": {"content": [{"type": "image", "data": "QUJD"}]}}),
        ),
        agent("Done"),
        message("assistant", "Done"),
        json!({"type": "compacted", "payload": {"message": "Another language model started to solve this problem:\nSo far", "replacement_history": [{"role": "user", "content": "Fix it"}]}}),
        event(
            json!({"type": "task_complete", "error": {"message": "Try later", "codex_error_info": "usage_limit_exceeded"}}),
        ),
    ];
    assert_eq!(
        read("paginated", &records),
        [
            "user: Fix it",
            "tasks: [in progress] Fix",
            "command: $ ls (exit code 2) | out",
            "modified: a.rs | -a +b",
            "created: b.rs | new",
            "tool call: mcp__db__ask | {\"q\":1}",
            "tool result: mcp__db__ask | [image]",
            "assistant: Done",
            "summary: So far",
            "rate limit: Try later",
        ]
    );
}

#[test]
fn the_users_words_arrive_by_every_way() {
    let questions = json!({"questions": [{"id": "db", "question": "Which store?"}]});
    let reply = r#"<send_user_message_question_reply>[{"question":"Ship?","answer":"Not yet"}]</send_user_message_question_reply>"#;
    let records = [
        started("1"),
        user(
            "# Context from my IDE setup:\n## Open tabs:\n- a.rs\n## My request for Codex:\nPlan it",
        ),
        user("and keep the API"),
        call("c1", "request_user_input", questions),
        output(
            "c1",
            r#"{"answers":{"db":{"answers":["SQLite","user_note: no server"]}}}"#,
        ),
        user(reply),
        item(json!({"type": "Plan", "text": "# Steps"})),
        event(json!({"type": "turn_aborted", "reason": "interrupted"})),
        command("u1", "pwd", "user_shell", 0),
        message(
            "user",
            "<user_shell_command>\n<command>\npwd\n</command>\n</user_shell_command>",
        ),
        started("2"),
        user("Implement the plan."),
        event(
            json!({"type": "thread_goal_updated", "goal": {"objective": "all green", "createdAt": 1}}),
        ),
        event(
            json!({"type": "thread_goal_updated", "goal": {"objective": "all green", "createdAt": 1, "status": "paused"}}),
        ),
    ];
    assert_eq!(
        read("paginated", &records),
        [
            "user: Plan it",
            "user: and keep the API",
            "user: Asked: Which store? Answer: SQLite no server",
            "user: Asked: Ship? Answer: Not yet",
            "assistant: # Steps",
            "interrupted: The user interrupted the turn.",
            "user's command: $ pwd | out",
            "user: Implement the plan.",
            "plan: # Steps",
            "user: /goal all green",
        ]
    );
}

#[test]
fn older_rollouts_give_commands_patches_and_plans_from_calls() {
    let patch = "*** Begin Patch\n*** Update File: a.rs\n*** Move to: b.rs\n@@\n-a\n+b\n*** Delete File: c.rs\n*** End Patch";
    let records = [
        message("user", "# AGENTS.md instructions for /x\nrules"),
        message("user", "Fix it"),
        old_user("Fix it"),
        call("c1", "shell", json!({"command": ["bash", "-lc", "ls"]})),
        output("c1", r#"{"output":"a.rs","metadata":{"exit_code":1}}"#),
        call(
            "c2",
            "update_plan",
            json!({"plan": [{"step": "Move", "status": "completed"}]}),
        ),
        output("c2", "Plan updated"),
        custom("c3", "apply_patch", patch),
        output("c3", "Success. Updated the following files:"),
        custom(
            "c4",
            "apply_patch",
            "*** Begin Patch\n*** Update File: d.rs\n-x\n*** End Patch",
        ),
        output("c4", "apply_patch verification failed"),
        event(json!({"type": "agent_message", "message": "Moved"})),
        message("assistant", "Moved"),
        message(
            "user",
            "<user_shell_command>\n<command>\npwd\n</command>\n<result>\nExit code: 3\nOutput:\n/x\n</result>\n</user_shell_command>",
        ),
        event(
            json!({"type": "error", "message": "Slow down", "codex_error_info": {"response_too_many_failed_attempts": {"http_status_code": 429}}}),
        ),
    ];
    assert_eq!(
        read("legacy", &records),
        [
            "user: Fix it",
            "command: $ ls (exit code 1) | a.rs",
            "tasks: [done] Move",
            "moved: a.rs -> b.rs | @@ -a +b",
            "deleted: c.rs",
            "error: edit d.rs apply_patch verification failed | apply_patch verification failed",
            "assistant: Moved",
            "user's command: $ pwd (exit code 3) | /x",
            "rate limit: Slow down",
        ]
    );
}

#[test]
fn a_polled_command_is_one_command_with_all_its_output() {
    let running =
        |text| format!("Wall time: 1\nProcess running with session ID 7\nOutput:\n{text}\n");
    let script = [
        json!({"text": "Script completed\nOutput:\n"}),
        json!({"text": r#"{"exit_code":4,"output":"up"}"#}),
    ];
    let records = [
        old_user("Run it"),
        call("c1", "exec_command", json!({"cmd": "./slow"})),
        output("c1", running("one")),
        call("c2", "write_stdin", json!({"session_id": 7})),
        output("c2", running("two")),
        call("c3", "write_stdin", json!({"session_id": 7})),
        output(
            "c3",
            "Wall time: 1\nProcess exited with code 2\nOutput:\nthree",
        ),
        custom(
            "c4",
            "exec",
            "text(await tools.exec_command({cmd: `uptime`}))",
        ),
        output("c4", &script[..]),
        // A newer Codex resumes the thread.
        user("Again"),
        call("c5", "exec_command", json!({"cmd": "./slow"})),
        output("c5", running("o")),
        call("c6", "write_stdin", json!({"session_id": 7})),
        command("c5", "./slow", "unified_exec_startup", 0),
        output(
            "c6",
            "Wall time: 1\nProcess exited with code 0\nOutput:\nut",
        ),
    ];
    assert_eq!(
        read("legacy", &records),
        [
            "user: Run it",
            "command: $ ./slow (exit code 2) | one two three",
            "command: $ uptime (exit code 4) | up",
            "user: Again",
            "command: $ ./slow | out",
        ]
    );
}

#[test]
fn a_rollback_takes_back_its_turns_even_beyond_what_the_cursor_kept() {
    let mut records: Vec<_> = (1..=20)
        .map(|turn| old_user(&format!("turn {turn}")))
        .collect();
    let roll_back = |turns| event(json!({"type": "thread_rolled_back", "num_turns": turns}));
    records.extend([roll_back(1), roll_back(17), old_user("instead")]);
    assert_eq!(
        read("legacy", &records),
        ["user: turn 1", "user: turn 2", "user: instead"]
    );
}

#[test]
fn the_oldest_rollouts_have_no_envelope_and_no_times() {
    let sandbox = Sandbox::new();
    let context = format!(
        "<environment_context>\n<cwd>{}</cwd>\n</environment_context>",
        sandbox.repo.display()
    );
    let items = [
        message("user", &context),
        message("user", "yes"),
        call("c1", "shell", json!({"command": ["grep", "a b"]})),
        output("c1", r#"{"output":"none","metadata":{"exit_code":0}}"#),
        message("assistant", "More?"),
        message("user", "yes"),
    ];
    let mut records = vec![
        json!({"id": ID, "timestamp": "2025-08-01T10:00:00Z"}),
        json!({"record_type": "state"}),
    ];
    records.extend(items.map(|item| item["payload"].clone()));
    assert_eq!(
        read_whole_and_in_pieces(&sandbox, &path(&sandbox, ID), ID, &records),
        [
            "user: yes",
            "command: $ grep 'a b' | none",
            "assistant: More?",
            "user: yes"
        ]
    );
    assert_eq!(titles(&sandbox), ["yes"]);
}

#[test]
fn a_subagent_answers_once_and_does_not_repeat_its_parent() {
    let mail = |author: &str, recipient: &str, text: &str| {
        response(
            json!({"type": "agent_message", "author": author, "recipient": recipient, "content": [{"text": format!("Message Type: X\nPayload:\n{text}")}]}),
        )
    };
    let parent = [
        started(ID),
        user("Check callers"),
        call(
            "c1",
            "spawn_agent",
            json!({"task_name": "look", "message": "List callers"}),
        ),
        output("c1", r#"{"task_name":"/top/look"}"#),
        mail("/top/look", "/top", "Two callers"),
        call("c2", "spawn_agent", json!({"message": "Count tests"})),
        output("c2", r#"{"agent_id":"a2"}"#),
        call("c3", "wait", json!({"ids": ["a2"]})),
        output("c3", r#"{"status":{"a2":{"completed":"Nine"}}}"#),
        message(
            "user",
            r#"<subagent_notification>{"agent_id":"a2","status":{"completed":"Nine"}}</subagent_notification>"#,
        ),
    ];
    let child = [
        json!({"type": "session_meta", "payload": {"id": ID}}),
        started(ID),
        old_user("Check callers"),
        started("01c00000-0000-7000-8000-000000000003"),
        mail("/top", "/top/look", "List callers"),
        agent("Two callers"),
    ];
    for own_start in [json!(4), Value::Null] {
        let sandbox = Sandbox::new();
        let header = json!({"source": {"subagent": {"thread_spawn": {"parent_thread_id": ID}}}, "subagent_history_start_ordinal": own_start});
        sandbox.write(
            path(&sandbox, ID),
            jsonl(&rollout(&sandbox, json!({}), &parent)),
        );
        sandbox.write(
            path(&sandbox, LATER_ID),
            jsonl(&rollout(&sandbox, header, &child)),
        );
        let reviewer = json!({"source": {"subagent": {"other": "guardian"}}});
        sandbox.write(
            path(&sandbox, "guard"),
            jsonl(&rollout(&sandbox, reviewer, &[user("Judge this")])),
        );
        assert_eq!(titles(&sandbox), ["Check callers"]);
        assert_eq!(
            events(&sandbox, ID),
            [
                "user: Check callers",
                "finding: List callers Two callers",
                "finding: Count tests Nine",
                "sub task: List callers",
                "sub assistant: Two callers",
            ]
        );
    }
}

#[test]
fn a_handoff_from_a_gone_worktree_has_its_words_and_edits_but_no_excluded_file() {
    let sandbox = Sandbox::new();
    let patch = "*** Update File: cart.rs\n-a\n+b\n*** Add File: .env\n+MARKER_IN_ENV";
    let records = [
        old_user("Batch 512 rows, with pad_token=eos"),
        old_user("no, 96"),
        custom("c1", "apply_patch", patch),
        output("c1", "Success."),
    ];
    let mut records = rollout(&sandbox, json!({}), &records);
    records[0]["payload"]["cwd"] = json!(sandbox.repo.join(".claude/worktrees/x"));
    read_whole_and_in_pieces(&sandbox, &path(&sandbox, ID), ID, &records);

    let handoff = sandbox.ok(&["continue", "--preview"]);
    assert_has(
        &handoff,
        &[
            "Batch 512 rows, with pad_token=eos",
            "no, 96",
            "`cart.rs`: modified",
        ],
    );
    assert_lacks(&handoff, &["MARKER_IN_ENV"]);
}

#[test]
fn a_declined_command_is_a_refusal_and_never_ran() {
    let declined = json!({"type": "CommandExecution", "id": "c1", "command": ["/bin/bash", "-lc", "rm new.py"], "status": "declined"});
    let sandbox = Sandbox::new();
    let records = [started("1"), user("Tidy up"), item(declined)];
    let records = rollout(&sandbox, json!({"id": ID}), &records);
    sandbox.write(path(&sandbox, ID), jsonl(&records));
    let handoff = sandbox.handoff(&[]);
    assert_has(&handoff, &["the user refused", "rm new.py"]);
    assert_lacks(&handoff, &["Unresolved"]);
}
