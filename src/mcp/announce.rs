//! Telling the client that its list of prompts is out of date.

use std::sync::{Arc, Once};
use std::time::Duration;

use rmcp::service::SubscriptionContext;
use rmcp::{Peer, RoleServer};
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

/// How soon another process's write is noticed. Looking costs one `stat`.
const INTERVAL: Duration = Duration::from_secs(2);
/// Keeps a burst of this server's own writes from being looked into one by one.
const SETTLING: Duration = Duration::from_millis(50);

pub struct Announcer {
    started: Once,
    written: Notify,
    changes: watch::Sender<()>,
}

impl Announcer {
    pub fn new() -> Arc<Self> {
        Arc::new(Self {
            started: Once::new(),
            written: Notify::new(),
            changes: watch::Sender::new(()),
        })
    }

    /// Starts watching, if that has not begun. A client that never lists prompts costs nothing.
    pub fn watch(
        self: &Arc<Self>,
        client: Peer<RoleServer>,
        has_changed: impl Fn() -> bool + Clone + Send + 'static,
    ) {
        let this = self.clone();
        let watching = async move {
            loop {
                let _ = timeout(INTERVAL, this.written.notified()).await;
                sleep(SETTLING).await;
                if let Ok(true) = tokio::task::spawn_blocking(has_changed.clone()).await {
                    this.changes.send_replace(());
                    // A client that did not open with `initialize` hears only what it subscribed to.
                    if client.peer_info().is_some() {
                        let _ = client.notify_prompt_list_changed().await;
                    }
                }
            }
        };
        self.started.call_once(|| drop(tokio::spawn(watching)));
    }

    pub fn look_soon(&self) {
        self.written.notify_one();
    }

    /// Passes changes on to a subscription, until it ends.
    pub async fn forward(&self, subscription: SubscriptionContext) {
        let mut changes = self.changes.subscribe();
        loop {
            tokio::select! {
                () = subscription.cancelled() => return,
                // This fails only if the client did not ask for these.
                _ = changes.changed() => drop(subscription.sink().notify_prompt_list_changed().await),
            }
        }
    }
}
