//! A home in which every agent is signed in to the mock model, and asks no questions.

use std::path::Path;

use serde_json::json;

use super::agent::Agent;
use super::model::ADDRESS;

const KEY: &str = "no-key-is-needed-by-the-mock-model";

/// The first part of the path tells the model who is calling.
fn endpoint(agent: Agent) -> String {
    format!("http://{ADDRESS}/{agent}")
}

pub fn variables() -> Vec<(&'static str, String)> {
    let switches = [
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "OPENCODE_DISABLE_AUTOUPDATE",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS",
        "OPENCODE_DISABLE_LSP_DOWNLOAD",
        "OPENCODE_DISABLE_MODELS_FETCH",
    ];
    let keys = ["ANTHROPIC_API_KEY", "GEMINI_API_KEY", "MOCK_MODEL_KEY"];
    let mut variables = vec![
        ("ANTHROPIC_BASE_URL", endpoint(Agent::Claude)),
        ("GOOGLE_GEMINI_BASE_URL", endpoint(Agent::Gemini)),
        ("GEMINI_CLI_TRUST_WORKSPACE", "true".into()),
        ("npm_config_offline", "true".into()),
        ("SHELL", "/bin/bash".into()),
        ("TERM", "xterm-256color".into()),
    ];
    variables.extend(switches.map(|name| (name, "1".into())));
    variables.extend(keys.map(|name| (name, KEY.into())));
    variables
}

/// Returns each config file's place in the home, and its text.
pub fn files(repository: &Path) -> [(&'static str, String); 6] {
    let repository = repository.to_string_lossy();
    let claude_state = json!({
        "hasCompletedOnboarding": true,
        "customApiKeyResponses": {"approved": [KEY[KEY.len() - 20..]]},
        "projects": {&*repository: {"hasTrustDialogAccepted": true}},
    });
    let claude =
        json!({"permissions": {"defaultMode": "acceptEdits", "allow": ["Bash", "mcp__cb"]}});
    let codex = format!(
        r#"model_provider = "mock"
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
analytics.enabled = false

[model_providers.mock]
name = "mock"
base_url = "{}/v1"
env_key = "MOCK_MODEL_KEY"

[projects.{}]
trust_level = "trusted"
"#,
        endpoint(Agent::Codex),
        json!(repository),
    );
    let opencode = json!({
        "model": "anthropic/claude-sonnet-5-5",
        "provider": {"anthropic": {"options": {"baseURL": endpoint(Agent::OpenCode) + "/v1"}}},
    });
    let gemini = json!({
        "general": {"enableAutoUpdate": false},
        "model": {"name": "gemini-2.5-pro"},
        "privacy": {"usageStatisticsEnabled": false},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    });
    [
        (
            ".gitconfig",
            "[user]\nname = Test\nemail = test@example.com\n".into(),
        ),
        (".claude.json", claude_state.to_string()),
        (".claude/settings.json", claude.to_string()),
        (".codex/config.toml", codex),
        (".config/opencode/opencode.json", opencode.to_string()),
        (".gemini/settings.json", gemini.to_string()),
    ]
}
