//! The MCP server. A toolset is written against [`toolset`], and only [`server`],
//! [`transport`] and [`announce`] know the protocol.

mod announce;
mod menu;
mod offer;
mod schema;
mod server;
#[cfg(test)]
mod tests;
mod toolset;
mod transport;

mod brief;
mod caches;
mod exec;
mod history;
mod notes;
mod repos;
mod search;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Notify;

pub use self::offer::Offer;
use self::server::Server;
pub use self::toolset::{Call, Caller, Effect, NoArguments, Reply, Tool, Toolset};
use self::transport::Lines;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::notes::Limits;
use crate::platform;

/// How long calls that are still running get to notice that the server is ending.
const GRACE: Duration = Duration::from_secs(1);

/// Serves on stdin and stdout until input ends or the process is told to stop.
pub fn serve(context: &Arc<Context>, offer: Offer, warn: impl Warn) -> Result<()> {
    let cannot_start = |error: io::Error| {
        let message = format!("cannot start the MCP server: {error}");
        Error::new(message, "check this process's limits on threads and files")
    };
    platform::keep_freed_memory();
    let stop = Arc::new(Notify::new());
    let limit = Limits::of(&context.env).message_bytes;
    let lines = Lines::new(io::stdin(), io::stdout(), limit, stop.clone());
    stop_on_termination(stop.clone()).map_err(cannot_start)?;
    let server = Server::new(context.clone(), offer, Arc::new(warn));
    run(server, lines, &stop).map_err(cannot_start)
}

/// Shows a warning somewhere other than stdout.
pub trait Warn: Fn(&str) + Send + Sync + 'static {}

impl<F: Fn(&str) + Send + Sync + 'static> Warn for F {}

fn run(server: Server, lines: Lines, stop: &Notify) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()?;
    runtime.block_on(async {
        // rmcp's own opening would refuse a script that calls a tool without a handshake.
        let _service = rmcp::service::serve_directly(server, lines, None);
        stop.notified().await;
    });
    runtime.shutdown_timeout(GRACE);
    Ok(())
}

fn stop_on_termination(stop: Arc<Notify>) -> io::Result<()> {
    crate::platform::on_termination(move || {
        stop.notify_one();
        // The server cannot end by itself while it writes to a client that has stopped reading.
        std::thread::sleep(2 * GRACE);
        std::process::exit(0);
    })
}
