//! Starts OpenCode.
//!
//! `opencode run` takes the handoff as its input. The terminal UI would too, but then it never
//! reads the keyboard (OpenCode 1.19). So there a plugin, loaded for this launch alone, puts the
//! handoff into the first message.

use serde_json::{Map, Value, json};

use crate::agents::launch::{self, Briefing, Launcher, Program, Route};

const SESSION_CHOOSERS: &[&str] = &["--session", "-s", "--continue", "-c", "--fork"];

/// Holds settings that OpenCode lays over the user's own. Its list of plugins adds to theirs.
const EXTRA_CONFIG: &str = "OPENCODE_CONFIG_CONTENT";

const PLUGIN: &str = r#"
export const ContextBridge = async () => ({
  "chat.message": async (_, { parts }) => {
    const part = parts.find((part) => part.text?.includes(prompt));
    if (part) part.text = `${handoff}\n${part.text}`;
  },
});
"#;

pub struct Launch;

impl Launcher for Launch {
    fn plan(&self, program: &Program<'_>, launch: &mut launch::Launch) -> Route {
        let request = program.request;
        if request.headless {
            launch.args(["run"]);
        }
        match request.briefing {
            Some(briefing) if request.headless => {
                program.confirm(&[], &["run"])?;
                program.feed(launch, briefing.handoff)?;
            }
            Some(_) if request.resume.is_some() || program.user_gave(SESSION_CHOOSERS) => {
                return Err(
                    "OpenCode's terminal UI does not send a prompt to a resumed session".into(),
                );
            }
            Some(briefing) => plug_in(program, launch, briefing)?,
            None => {}
        }
        if let Some(id) = request.resume {
            program.leave_choice_to_user(SESSION_CHOOSERS)?;
            program.confirm(&[], &["--session"])?;
            launch.args(["--session", id]);
        }
        launch.args(request.arguments);
        Ok(())
    }
}

fn plug_in(program: &Program<'_>, launch: &mut launch::Launch, briefing: Briefing<'_>) -> Route {
    let env = &program.request.context.env;
    let is_on = |value: &str| value == "1" || value.eq_ignore_ascii_case("true");
    if program.user_gave(&["--pure"]) || env.var("OPENCODE_PURE").is_some_and(is_on) {
        return Err("OpenCode's terminal UI cannot take a handoff with plugins turned off".into());
    }
    program.confirm(&[], &["--prompt", "plugin"])?;

    let (handoff, prompt) = (json!(briefing.handoff), json!(briefing.prompt));
    let source = format!("const handoff = {handoff};\nconst prompt = {prompt};\n{PLUGIN}");
    let path = launch.add_file(&program.private_folder()?, ".js", &source)?;
    let url = url::Url::from_file_path(&path).map_err(|()| "the data folder has no file URL")?;

    let own = env.var(EXTRA_CONFIG).unwrap_or("{}");
    let mut config: Map<String, Value> =
        jsonc_parser::parse_to_serde_value(own, &Default::default())
            .map_err(|error| format!("{EXTRA_CONFIG} is not valid: {error}"))?;
    let plugins = config.entry("plugin").or_insert(json!([])).as_array_mut();
    plugins
        .ok_or(format!("`plugin` in {EXTRA_CONFIG} is not a list"))?
        .push(url.as_str().into());
    launch
        .command
        .env(EXTRA_CONFIG, Value::from(config).to_string());
    launch.args(["--prompt", briefing.prompt]);
    Ok(())
}
