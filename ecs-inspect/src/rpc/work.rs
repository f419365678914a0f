//! The three places where a method can run.

use std::collections::BTreeSet;
use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ecs::{EntityManager, Snapshot};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::OwnedSemaphorePermit;

use super::{Code, Json, Result, RpcError, to_json};
use crate::history::Moment;
use crate::link::{Link, Unanswered};
use crate::scene::Scene;

pub struct Work {
    pub result: Pin<Box<dyn Future<Output = Result<Json>> + Send>>,
    /// Whether it is in the game's queue already. If not, it starts when it is awaited.
    pub is_queued: bool,
}

/// How much a method that may read the whole manager is allowed.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub time: Duration,
    /// The longest value, in bytes. SQLite cannot be stopped inside a function of one.
    pub value_bytes: usize,
    /// What SQLite may allocate. That also bounds the time in which it expands a query.
    pub working_bytes: i64,
    /// A copy lacks what is transient.
    pub is_copy: bool,
}

/// A first try, on the game's thread.
const QUICK: Allowance = Allowance {
    time: Duration::from_millis(5),
    value_bytes: 2 << 10,
    working_bytes: 4 << 20,
    is_copy: false,
};
/// On a copy, while the game goes on.
const ON_A_COPY: Allowance =
    Allowance { time: Duration::from_secs(5), value_bytes: 1 << 20, working_bytes: 256 << 20, is_copy: true };
/// On the game's thread, where no copy can be made or a copy would not do.
const WITHOUT_A_COPY: Allowance = Allowance {
    time: Duration::from_millis(250),
    value_bytes: 8 << 10,
    working_bytes: 64 << 20,
    is_copy: false,
};

/// Parameters that have no fields.
#[derive(Deserialize)]
pub struct Nothing {}

/// A list of types. It is limited, since the game's thread looks each one up.
#[derive(Clone, Default, Deserialize)]
#[serde(try_from = "BTreeSet<String>")]
pub struct Names(BTreeSet<String>);

impl TryFrom<BTreeSet<String>> for Names {
    type Error = &'static str;

    fn try_from(names: BTreeSet<String>) -> std::result::Result<Self, &'static str> {
        if names.len() <= 256 { Ok(Self(names)) } else { Err("a list can name at most 256 types") }
    }
}

impl Names {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }
}

/// The parameter by which a method reads a recorded tick in place of the present.
#[derive(Clone, Copy, Deserialize)]
pub struct When {
    pub tick: Option<u64>,
}

impl When {
    pub fn moment<'s>(self, scene: &'s Scene<'_>) -> Result<Option<&'s Arc<Moment>>> {
        let missing = |tick| RpcError::new(Code::NotRecorded, format!("tick {tick} is not in the history"));
        self.tick.map(|tick| scene.session.history.get(tick).ok_or_else(|| missing(tick))).transpose()
    }

    pub fn world<'s>(self, scene: &'s Scene<'_>) -> Result<&'s EntityManager> {
        Ok(self.moment(scene)?.map_or(scene.game.world(), |moment| moment.snapshot.world()))
    }
}

/// No parameters are like an empty object.
pub fn parse<P: DeserializeOwned>(params: &Value) -> Result<P> {
    let none = Value::Object(serde_json::Map::new());
    P::deserialize(if params.is_null() { &none } else { params })
        .map_err(|error| RpcError::new(Code::InvalidParams, error))
}

/// On the game's thread, between ticks. The method takes little time, or stops at the scene's deadline.
pub fn on_game<P, T>(link: &Link, params: Value, method: fn(&mut Scene<'_>, P) -> Result<T>) -> Result<Work>
where
    P: DeserializeOwned + Send + 'static,
    T: Serialize + Send + 'static,
{
    let params = parse(&params)?;
    let result = link.ask(move |scene| method(scene, params));
    Ok(Work { result: Box::pin(async move { to_json(&result.await??) }), is_queued: true })
}

async fn on_worker<T: Serialize>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<Json> {
    let done = tokio::task::spawn_blocking(move || to_json(&work()?)).await;
    done.map_err(|error| error.try_into_panic().map_or(Unanswered::GameEnded, Unanswered::from))?
}

/// On a worker, with the recorded ticks.
pub fn on_history<P, T>(
    link: &Link,
    params: Value,
    method: fn(&[Arc<Moment>], P) -> Result<T>,
) -> Result<Work>
where
    P: DeserializeOwned + Send + 'static,
    T: Serialize + 'static,
{
    let (params, link) = (parse(&params)?, link.clone());
    let result = Box::pin(async move {
        let permit = Arc::clone(&link.heavy_work).acquire_owned().await;
        let moments = link.ask(|scene| Vec::from_iter(scene.session.history.moments().cloned())).await?;
        on_worker(move || (method(&moments, params), permit).0).await
    });
    Ok(Work { result, is_queued: false })
}

/// What came of a try on the game's thread.
enum Tried<T> {
    Done(T),
    Copied(Snapshot),
    Recorded(Arc<Moment>),
}

/// Runs a job that may be long. The game then has its thread for four times as long as it gave it away: the
/// permit is held until then, also if the client leaves.
async fn with_rest<T: Send + 'static>(
    link: &Link,
    permit: Arc<OwnedSemaphorePermit>,
    job: impl FnOnce(&Scene<'_>) -> Result<T> + Send + 'static,
) -> Result<T> {
    let timed = link.ask(move |scene| {
        let start = Instant::now();
        (job(scene), start.elapsed())
    });
    let rested = tokio::spawn(async move {
        let (result, taken) = timed.await?;
        tokio::spawn(async move { drop((tokio::time::sleep(4 * taken).await, permit)) });
        result
    });
    rested.await.map_err(|_| Unanswered::GameEnded)?
}

/// Briefly on the game's thread; if that runs into a limit, on a worker with a copy. One such method runs at a time.
pub fn on_whole_world<P, T>(
    link: &Link,
    params: Value,
    method: fn(&EntityManager, &P, Allowance) -> Result<T>,
) -> Result<Work>
where
    P: DeserializeOwned + Send + Sync + 'static,
    T: Serialize + Send + 'static,
{
    let (when, params, link) = (parse::<When>(&params)?, Arc::new(parse::<P>(&params)?), link.clone());
    let for_game = Arc::clone(&params);
    let try_on_game = move |scene: &Scene<'_>| -> Result<Tried<T>> {
        if let Some(moment) = when.moment(scene)? {
            return Ok(Tried::Recorded(Arc::clone(moment)));
        }
        let world = scene.game.world();
        match method(world, &for_game, QUICK) {
            Err(error) if error.code == Code::Limit => match world.snapshot() {
                Ok(copy) => Ok(Tried::Copied(copy)),
                Err(_) => method(world, &for_game, WITHOUT_A_COPY).map(Tried::Done),
            },
            result => result.map(Tried::Done),
        }
    };
    let task = async move {
        let permit = Arc::clone(&link.heavy_work).acquire_owned().await;
        let permit = Arc::new(permit.expect("the semaphore is never closed"));
        let for_worker = (Arc::clone(&params), Arc::clone(&permit));
        let on_copy = move |copy: &Snapshot| {
            let (params, _permit) = for_worker;
            method(copy.world(), &params, ON_A_COPY)
        };
        match with_rest(&link, Arc::clone(&permit), try_on_game).await? {
            Tried::Done(result) => to_json(&result),
            Tried::Recorded(moment) => on_worker(move || on_copy(&moment.snapshot)).await,
            Tried::Copied(copy) => match on_worker(move || on_copy(&copy)).await {
                Err(error) if error.code == Code::NotRecorded => {
                    let live = move |scene: &Scene<'_>| method(scene.game.world(), &params, WITHOUT_A_COPY);
                    to_json(&with_rest(&link, permit, live).await?)
                }
                result => result,
            },
        }
    };
    Ok(Work { result: Box::pin(task), is_queued: false })
}
