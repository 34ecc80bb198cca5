//! Which toolsets are on offer.

use std::sync::Arc;

use tokio::sync::RwLock;

use super::menu::Menu;
use super::toolset::{About, Call, Object, Reply, Tool, Toolset};
use super::{caches, exec, history, notes, repos, search};
use crate::context::Context;
use crate::error::{Error, Result};

type Start = fn() -> Arc<dyn Started>;

const TOOLSETS: [(&str, Start); 6] = [
    ("search", start::<search::Search>),
    ("history", start::<history::History>),
    ("notes", start::<notes::Notes>),
    ("repos", start::<repos::Repos>),
    ("caches", start::<caches::Caches>),
    ("exec", start::<exec::Exec>),
];

/// The toolsets that a server offers.
pub struct Offer {
    pub(super) toolsets: Vec<Offered>,
}

pub(super) struct Offered {
    pub name: &'static str,
    pub toolset: Arc<dyn Started>,
    /// Lets calls through in the order of their arrival: readers together, writers alone.
    pub queue: Arc<RwLock<()>>,
}

impl Offer {
    /// Takes the toolsets that were `asked` for, else those of `mcp.tools`, else the default ones.
    ///
    /// Besides toolsets, a list may name `default` and `all`.
    pub fn choose(context: &Context, asked: Option<&[String]>) -> Result<Self> {
        let list = asked.or(context.config().mcp.tools.as_deref());
        let wanted = Self::names(list, asked.map_or("mcp.tools", |_| "--tools"))?;
        let has = |name: &str| wanted.iter().any(|wanted| wanted == name);
        let is_default = |name| match name {
            "caches" => context.env.var_os("CONTEXT_CACHE_ROOT").is_some(),
            // These tools bypass the agent's own sandbox.
            "exec" => false,
            _ => true,
        };
        Ok(Self::of(TOOLSETS.into_iter().filter(|&(name, _)| {
            has(name) || has("all") || has("default") && is_default(name)
        })))
    }

    /// Tidies and checks the list that `origin` gave, if it gave one.
    pub fn names(list: Option<&[String]>, origin: &str) -> Result<Vec<String>> {
        let wanted: Vec<String> = match list {
            Some(list) => list.iter().map(|name| name.trim().to_lowercase()).collect(),
            None => vec!["default".into()],
        };
        let known = [&TOOLSETS.map(|(name, _)| name)[..], &["default", "all"]].concat();
        match wanted.iter().find(|name| !known.contains(&name.as_str())) {
            Some(unknown) => Err(Error::new(
                format!("{origin} names `{unknown}`, which is not a toolset"),
                format!("choose from {}", known.join(", ")),
            )),
            None => Ok(wanted),
        }
    }

    pub(super) fn of(toolsets: impl IntoIterator<Item = (&'static str, Start)>) -> Self {
        let toolsets = toolsets.into_iter().map(|(name, start)| Offered {
            name,
            toolset: start(),
            queue: Arc::default(),
        });
        Self {
            toolsets: toolsets.collect(),
        }
    }

    pub fn has_toolset(&self, name: &str) -> bool {
        self.toolsets.iter().any(|offered| offered.name == name)
    }

    /// Returns the names that `tools/list` shows.
    pub fn tool_names(&self) -> Vec<&'static str> {
        self.listed().map(|tool| tool.name).collect()
    }

    pub(super) fn listed(&self) -> impl Iterator<Item = &About> {
        let toolsets = self.toolsets.iter();
        let tools = toolsets.flat_map(|offered| offered.toolset.tools());
        tools.filter(|tool| tool.is_listed)
    }

    /// Finds a tool by either of its names, with its toolset and its position there.
    pub(super) fn find(&self, name: &str) -> Result<(&Offered, usize, &About)> {
        let found = self.toolsets.iter().find_map(|offered| {
            let mut tools = offered.toolset.tools().enumerate();
            let (position, tool) = tools.find(|(_, tool)| tool.answers_to(name))?;
            Some((offered, position, tool))
        });
        found.ok_or_else(|| {
            let elsewhere = TOOLSETS
                .into_iter()
                .find(|(_, start)| start().tools().any(|tool| tool.answers_to(name)));
            let hint = match elsewhere {
                Some((set, _)) => format!("start the server as `cb mcp --tools default,{set}`"),
                None => format!("call one of {}", self.tool_names().join(", ")),
            };
            Error::new(format!("unknown tool `{name}`"), hint)
        })
    }

    /// Returns the toolset that has prompts and resources, and those.
    pub(super) fn menu(&self) -> Option<(&Offered, &dyn Menu)> {
        self.toolsets
            .iter()
            .find_map(|offered| Some((offered, offered.toolset.menu()?)))
    }

    pub(super) fn instructions(&self) -> String {
        let opening = "Context Bridge is the memory that this developer's coding agents share.";
        let toolsets = self.toolsets.iter();
        let parts = toolsets.map(|offered| offered.toolset.instructions());
        let parts: Vec<_> = [opening].into_iter().chain(parts).collect();
        parts.join("\n")
    }
}

impl About {
    fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.alias == Some(name)
    }
}

/// A toolset with its state, whatever its type.
pub(super) trait Started: Send + Sync {
    fn instructions(&self) -> &'static str;
    fn menu(&self) -> Option<&dyn Menu>;
    fn tools(&self) -> Box<dyn Iterator<Item = &About> + '_>;
    fn call(&self, position: usize, call: &Call, arguments: Object) -> Result<Reply>;
}

pub(super) fn start<State: Toolset>() -> Arc<dyn Started> {
    Arc::new(WithState {
        state: State::default(),
        tools: State::tools(),
    })
}

struct WithState<State> {
    state: State,
    tools: Vec<Tool<State>>,
}

impl<State: Toolset> Started for WithState<State> {
    fn instructions(&self) -> &'static str {
        State::INSTRUCTIONS
    }

    fn menu(&self) -> Option<&dyn Menu> {
        self.state.menu()
    }

    fn tools(&self) -> Box<dyn Iterator<Item = &About> + '_> {
        Box::new(self.tools.iter().map(|tool| &tool.about))
    }

    fn call(&self, position: usize, call: &Call, arguments: Object) -> Result<Reply> {
        (self.tools[position].handler)(&self.state, call, arguments)
    }
}
