//! Lists, then watches. kube's own watcher hides bookmarks and reopenings, which are what shows a quiet watch to be
//! alive.

use std::time::Duration;

use domain::Metadata;
use futures::{AsyncBufReadExt, TryStreamExt};
use http::Method;
use http_body_util::BodyExt;
use serde_json::Value;
use tokio::sync::mpsc::Sender;
use tokio::time::{sleep, timeout};

use crate::call::temporary;
use crate::{CALL_TIMEOUT, Cluster, Collection, Error};

#[derive(Debug)]
pub enum Seen {
    /// A complete list begins. What it doesn't show before `Listed` is gone.
    Listing,
    Item(Value),
    Listed {
        version: String,
    },
    Changed(Value),
    Deleted(Value),
    /// Nothing has changed up to this version.
    Alive {
        version: String,
    },
}

impl Cluster {
    /// Sends a collection's events until the receiver is dropped. A watch is reopened after `lifetime`, so that one
    /// which has stalled is detected. `on_event` is called for each event at once, even while the receiver is busy.
    pub async fn follow(
        self,
        collection: Collection,
        lifetime: Duration,
        on_event: impl Fn(&Seen),
        listener: Sender<(Collection, Seen)>,
    ) {
        let watch = Watch { cluster: self, collection: collection.clone(), lifetime, on_event, listener };
        let (mut version, mut pause) = (None, Duration::ZERO);
        while !watch.listener.is_closed() {
            let result = match &mut version {
                None => watch.list().await.map(|listed| version = Some(listed)),
                Some(version) => watch.watch(version).await,
            };
            pause = match result {
                Ok(()) => Duration::ZERO,
                Err(Error::Throttled { retry_after }) => retry_after,
                Err(error) => {
                    if matches!(error, Error::Conflict(_)) {
                        version = None;
                    } else if pause.is_zero() {
                        tracing::warn!(?collection, %error, "a watch failed, and is being reopened");
                    }
                    (pause * 2).clamp(Duration::from_millis(100), Duration::from_secs(3))
                }
            };
            sleep(pause).await;
        }
    }
}

struct Watch<OnEvent> {
    cluster: Cluster,
    collection: Collection,
    lifetime: Duration,
    on_event: OnEvent,
    listener: Sender<(Collection, Seen)>,
}

impl<OnEvent: Fn(&Seen)> Watch<OnEvent> {
    async fn report(&self, seen: Seen) -> Result<(), Error> {
        (self.on_event)(&seen);
        self.listener.send((self.collection.clone(), seen)).await.map_err(temporary)
    }

    async fn list(&self) -> Result<String, Error> {
        self.report(Seen::Listing).await?;
        let mut next = None;
        loop {
            let page = self.cluster.page(&self.collection.query(None), next).await?;
            for item in page.items {
                self.report(Seen::Item(item)).await?;
            }
            next = page.next;
            if next.is_none() {
                self.report(Seen::Listed { version: page.version.clone() }).await?;
                return Ok(page.version);
            }
        }
    }

    /// A conflict means that `version` is too old to continue from.
    async fn watch(&self, version: &mut String) -> Result<(), Error> {
        let (query, seconds) = (self.collection.query(None), self.lifetime.as_secs().max(1));
        let path =
            format!("{query}watch=true&allowWatchBookmarks=true&timeoutSeconds={seconds}&resourceVersion={version}");
        let response =
            timeout(CALL_TIMEOUT, self.cluster.open(Method::GET, &path, None)).await.map_err(|_| Error::Silent)??;
        let mut lines =
            response.into_body().into_data_stream().map_err(std::io::Error::other).into_async_read().lines();
        // A watch that is about to be told that it is too old opens with success too, so that alone proves nothing.
        let (mut read_timeout, mut is_established) = (Duration::from_millis(250), false);
        loop {
            let line = match timeout(read_timeout, lines.try_next()).await {
                Err(_) if !is_established => None,
                line => match line.map_err(temporary)?.map_err(temporary)? {
                    None if is_established => return Ok(()),
                    None => return Err(Error::Temporary("the watch closed at once".into())),
                    line => line,
                },
            };
            let seen = match line {
                Some(line) => read(&line, version)?,
                None => Seen::Alive { version: version.clone() },
            };
            self.report(seen).await?;
            (read_timeout, is_established) = (self.lifetime + self.lifetime / 4 + Duration::from_secs(1), true);
        }
    }
}

fn read(line: &str, version: &mut String) -> Result<Seen, Error> {
    let mut event: Value = serde_json::from_str(line).map_err(temporary)?;
    let object = event["object"].take();
    if event["type"] == "ERROR" {
        return Err(Error::Conflict(object["message"].to_string()));
    }
    *version = object.version().unwrap_or(version).into();
    Ok(match event["type"].as_str() {
        Some("BOOKMARK") => Seen::Alive { version: version.clone() },
        Some("DELETED") => Seen::Deleted(object),
        _ => Seen::Changed(object),
    })
}
