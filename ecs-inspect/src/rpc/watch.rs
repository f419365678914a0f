//! Bevy's methods that watch: they ask the game again and again, and send what differs from the last answer.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;
use tokio::sync::mpsc;

use super::read::{self, Found, GetComponents, ListComponents};
use super::work::parse;
use super::{Code, Json, Request, Result, RpcError, response, to_json};
use crate::link::Link;

pub const METHODS: [&str; 2] = ["world.get_components+watch", "world.list_components+watch"];

const INTERVAL: Duration = Duration::from_millis(10);

struct Watcher {
    id: Value,
    link: Link,
    /// It has room for one message, so a slow client gets fewer, each with all that has changed since its last.
    client: mpsc::Sender<String>,
}

pub fn begin(id: Value, request: Request, link: Link) -> mpsc::Receiver<String> {
    let (client, events) = mpsc::channel(1);
    let watcher = Watcher { id, link, client };
    tokio::spawn(async move {
        let ended = if request.method == METHODS[0] {
            watcher.values(&request.params).await
        } else {
            watcher.types(&request.params).await
        };
        if let Err(error) = ended {
            watcher.send(Err(error)).await;
        }
    });
    events
}

#[derive(Serialize)]
struct ChangedValues<'a> {
    components: BTreeMap<&'a String, &'a Json>,
    removed: Vec<&'a String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    errors: Option<&'a BTreeMap<String, RpcError>>,
}

#[derive(Serialize)]
struct ChangedTypes {
    added: Vec<&'static str>,
    removed: Vec<&'static str>,
}

impl Watcher {
    async fn send(&self, result: Result<Json>) {
        // `is_wanted` notices a client that has gone.
        _ = self.client.send(response(&self.id, result)).await;
    }

    async fn is_wanted(&self) -> bool {
        tokio::time::sleep(INTERVAL).await;
        !self.client.is_closed()
    }

    async fn values(&self, params: &Value) -> Result<()> {
        let (params, mut old) = (parse::<GetComponents>(params)?, Found::default());
        while self.is_wanted().await {
            let asked = params.clone();
            let mut new =
                self.link.ask(move |scene| read::find_components(scene.game.world(), asked)).await??;
            new.errors.retain(|_, error| error.code != Code::ComponentNotPresent);
            if let Some(error) = new.errors.values().next().filter(|_| params.strict) {
                return Err(error.clone());
            }
            let is_new = |(name, value): &(&String, &Json)| {
                old.components.get(*name).is_none_or(|old| old.get() != value.get())
            };
            let changed = ChangedValues {
                components: new.components.iter().filter(is_new).collect(),
                removed: old.components.keys().filter(|&name| !new.components.contains_key(name)).collect(),
                errors: (!params.strict).then_some(&new.errors),
            };
            if !changed.components.is_empty() || !changed.removed.is_empty() || new.errors != old.errors {
                self.send(to_json(&changed)).await;
            }
            old = new;
        }
        Ok(())
    }

    async fn types(&self, params: &Value) -> Result<()> {
        let (params, mut old) = (parse::<ListComponents>(params)?, Vec::new());
        while self.is_wanted().await {
            let asked = params.clone();
            let new = self.link.ask(move |scene| read::list_components(scene, asked)).await??;
            if new != old {
                let only_in = |own: &[&'static str], other: &[&str]| {
                    own.iter().copied().filter(|name| !other.contains(name)).collect()
                };
                self.send(to_json(&ChangedTypes {
                    added: only_in(&new, &old),
                    removed: only_in(&old, &new),
                }))
                .await;
            }
            old = new;
        }
        Ok(())
    }
}
