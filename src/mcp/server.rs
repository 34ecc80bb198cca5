//! Answers the protocol's requests from the toolsets on offer.

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, CustomRequest,
    CustomResult, ErrorCode, GetPromptRequestParams, GetPromptResponse, GetPromptResult,
    Implementation, InitializeRequestParams, InitializeResult, ListPromptsResult,
    ListResourcesResult, ListToolsResult, PaginatedRequestParams, Prompt, PromptArgument,
    PromptMessage, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, Resource,
    ResourceContents, Role, ServerCapabilities, ServerConfig, SubscriptionFilter, ToolAnnotations,
};
use rmcp::service::{RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};

use super::Warn;
use super::announce::Announcer;
use super::menu::Menu;
use super::offer::{Offer, Offered, Started};
use super::toolset::{About, Call, Caller, Effect, Reply};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::redact::Redacted;
use crate::safe;

pub const NAME: &str = "context-bridge";
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// An error can quote its input, which can be as long as a message.
const LONGEST_ERROR: usize = 8_000;

type Request = RequestContext<RoleServer>;
type Answer<T> = std::result::Result<T, ErrorData>;

pub struct Server {
    context: Arc<Context>,
    offer: Offer,
    warn: Arc<dyn Warn>,
    announcer: Arc<Announcer>,
}

impl Server {
    pub fn new(context: Arc<Context>, offer: Offer, warn: Arc<dyn Warn>) -> Self {
        Self {
            context,
            offer,
            warn,
            announcer: Announcer::new(),
        }
    }

    /// Does a toolset's work on a thread of its own, when its turn has come.
    async fn work<T: Send + 'static>(
        &self,
        offered: &Offered,
        effect: Effect,
        request: &Request,
        job: impl FnOnce(&dyn Started, &Call) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        // rmcp starts handlers in the order of arrival, and this is the first thing that one awaits.
        let queue = offered.queue.clone();
        let turn: Box<dyn Send> = match effect {
            Effect::Reads => Box::new(queue.read_owned().await),
            Effect::Adds | Effect::Replaces => Box::new(queue.write_owned().await),
            Effect::Fetches | Effect::Runs => Box::new(()),
        };
        let token = request.ct.clone();
        let context = Arc::new(self.context.with_own_warnings().after_any_git_init());
        let call = Call {
            context: context.clone(),
            caller: self.caller(request),
            cancelled: Box::new(move || token.is_cancelled()),
        };
        let toolset = offered.toolset.clone();
        let finished = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            if call.is_cancelled() {
                return Err(Error::new("the call was cancelled", "call it again"));
            }
            job(&*toolset, &call)
        })
        .await;
        if effect == Effect::Adds {
            self.announcer.look_soon();
        }
        log_warnings(&context, &*self.warn);
        finished.unwrap_or_else(|_panic| {
            let hint =
                "this is a bug in cb; the server's log says where, and other calls still work";
            Err(Error::new("internal error", hint))
        })
    }

    fn menu(&self) -> Answer<(&Offered, &dyn Menu)> {
        let message = "prompts and resources come with the notes toolset, which is not on offer";
        self.offer
            .menu()
            .ok_or_else(|| ErrorData::new(ErrorCode::METHOD_NOT_FOUND, message, None))
    }

    /// Does work for a prompt or a resource, whose failure is the protocol's error `code`.
    async fn work_on_menu<T: Send + 'static>(
        &self,
        effect: Effect,
        request: &Request,
        code: ErrorCode,
        job: impl FnOnce(&dyn Menu, &Call) -> Result<T> + Send + 'static,
    ) -> Answer<T> {
        let job = |set: &dyn Started, call: &Call| {
            job(set.menu().expect("it was found by its menu"), call)
        };
        let done = self.work(self.menu()?.0, effect, request, job).await;
        done.map_err(|error| ErrorData::new(code, self.worded(&error).into_string(), None))
    }

    fn caller(&self, request: &Request) -> Caller {
        let thread = request.meta.get("threadId").and_then(|id| id.as_str());
        let mut caller = Caller {
            client: request.client_info().map(|client| client.name),
            session_id: thread.map(str::to_owned),
        };
        // Another agent that was started from Claude Code's shell inherits the variable.
        if caller.session_id.is_none() && caller.agent().is_none_or(|agent| agent == "claude") {
            let inherited = self.context.env.var("CLAUDE_CODE_SESSION_ID");
            caller.session_id = inherited.map(str::to_owned);
        }
        caller
    }

    fn worded(&self, error: &Error) -> Redacted {
        let redactor = self.context.redactor();
        let mut message = redactor.text(&error.message);
        if message.len() > LONGEST_ERROR {
            let end = message.floor_char_boundary(LONGEST_ERROR);
            message = safe!("{}…", message.slice(0..end));
        }
        safe!("{}\nhint: {}", message, redactor.text(&error.hint))
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let tools = ServerCapabilities::builder().enable_tools();
        let capabilities = match self.offer.menu() {
            Some(_) => tools
                .enable_prompts()
                .enable_prompts_list_changed()
                .enable_resources()
                .build(),
            None => tools.build(),
        };
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new(NAME, VERSION))
            .with_instructions(self.offer.instructions())
    }

    async fn initialize(
        &self,
        mut client: InitializeRequestParams,
        request: Request,
    ) -> Answer<InitializeResult> {
        let agreed = self.negotiate_initialize(&client)?;
        client.protocol_version = agreed.protocol_version.clone();
        request.peer.set_peer_info(client);
        Ok(agreed)
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        _request: Request,
    ) -> Answer<ListToolsResult> {
        let tools = self.offer.listed().map(listing).collect();
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        request: Request,
    ) -> Answer<CallToolResponse> {
        let arguments = params.arguments.unwrap_or_default();
        let answered = async {
            let (offered, position, tool) = self.offer.find(&params.name)?;
            let job = move |set: &dyn Started, call: &Call| set.call(position, call, arguments);
            self.work(offered, tool.effect, &request, job).await
        };
        let reply = answered.await;
        let reply = reply.unwrap_or_else(|error| Reply::text(self.worded(&error)).failed());
        let blocks = reply.blocks.into_iter().map(ContentBlock::text).collect();
        let mut result = CallToolResult::success(blocks);
        result.is_error = reply.is_error.then_some(true);
        Ok(result.into())
    }

    async fn list_prompts(
        &self,
        _page: Option<PaginatedRequestParams>,
        request: Request,
    ) -> Answer<ListPromptsResult> {
        let job = |menu: &dyn Menu, call: &Call| menu.prompts(call);
        let prompts = self
            .work_on_menu(Effect::Reads, &request, ErrorCode::INTERNAL_ERROR, job)
            .await?;
        let (toolset, context) = (self.menu()?.0.toolset.clone(), self.context.clone());
        let warn = self.warn.clone();
        let has_changed = move || {
            let has_changed =
                (toolset.menu()).is_some_and(|menu| menu.prompts_have_changed(&context));
            log_warnings(&context, &*warn);
            has_changed
        };
        self.announcer.watch(request.peer, has_changed);
        let prompts = prompts.into_iter().map(|prompt| {
            let argument = |name| vec![PromptArgument::new(name).with_required(true)];
            let arguments = prompt.required_argument.map(argument);
            Prompt::new(
                prompt.name,
                Some(prompt.description.into_string()),
                arguments,
            )
        });
        Ok(ListPromptsResult::with_all_items(prompts.collect()))
    }

    async fn get_prompt(
        &self,
        params: GetPromptRequestParams,
        request: Request,
    ) -> Answer<GetPromptResponse> {
        let arguments = params.arguments.unwrap_or_default();
        let job = move |menu: &dyn Menu, call: &Call| menu.prompt(call, &params.name, arguments);
        let text = self
            .work_on_menu(Effect::Adds, &request, ErrorCode::INVALID_PARAMS, job)
            .await?;
        let message = PromptMessage::new_text(Role::User, text.into_string());
        Ok(GetPromptResult::new(vec![message]).into())
    }

    async fn list_resources(
        &self,
        _page: Option<PaginatedRequestParams>,
        _request: Request,
    ) -> Answer<ListResourcesResult> {
        let resources = self.menu()?.1.resources().iter().map(|resource| {
            Resource::new(resource.uri, resource.name)
                .with_description(resource.description)
                .with_mime_type(resource.mime_type)
        });
        Ok(ListResourcesResult::with_all_items(resources.collect()))
    }

    async fn read_resource(
        &self,
        params: ReadResourceRequestParams,
        request: Request,
    ) -> Answer<ReadResourceResponse> {
        let mut resources = self.menu()?.1.resources().iter();
        let unknown =
            || ErrorData::resource_not_found("there is no such resource; list them", None);
        let resource = resources
            .find(|known| known.uri == params.uri)
            .ok_or_else(unknown)?;
        let job = |menu: &dyn Menu, call: &Call| menu.resource(call, resource.name);
        let text = self
            .work_on_menu(Effect::Reads, &request, ErrorCode::INTERNAL_ERROR, job)
            .await?;
        let contents = ResourceContents::text(text.into_string(), resource.uri)
            .with_mime_type(resource.mime_type);
        Ok(ReadResourceResult::new(vec![contents]).into())
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(SubscriptionFilter::builder().prompts_list_changed().build())
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Answer<()> {
        self.announcer.forward(subscription).await;
        Ok(())
    }

    /// rmcp also sends here a known method whose parameters it could not read.
    async fn on_custom_request(&self, custom: CustomRequest, _: Request) -> Answer<CustomResult> {
        let method = self.context.redactor().text(&custom.method).one_line(100);
        let known = ["initialize", "prompts/get", "resources/read"];
        Err(if known.contains(&&*method) {
            ErrorData::invalid_params(format!("invalid parameters for {method}"), None)
        } else {
            let message = format!("unknown method `{method}`");
            ErrorData::new(ErrorCode::METHOD_NOT_FOUND, message, None)
        })
    }
}

fn log_warnings(context: &Context, warn: &dyn Warn) {
    for warning in context.take_warnings() {
        warn(&warning);
    }
}

fn listing(tool: &About) -> rmcp::model::Tool {
    let mut annotations = ToolAnnotations::new()
        .read_only(tool.effect == Effect::Reads)
        .open_world(matches!(tool.effect, Effect::Fetches | Effect::Runs));
    if tool.effect != Effect::Reads {
        annotations =
            annotations.destructive(matches!(tool.effect, Effect::Replaces | Effect::Runs));
    }
    rmcp::model::Tool::new(tool.name, tool.description, (tool.schema)()).annotate(annotations)
}
