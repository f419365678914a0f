//! The three places where a method can run.

use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ecs::{EntityManager, Snapshot};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Code, Json, Result, RpcError, to_json};
use crate::history::Moment;
use crate::link::{Link, Unanswered};
use crate::scene::Scene;

pub type Work = Pin<Box<dyn Future<Output = Result<Json>> + Send>>;

/// How much a method that may read the whole manager is allowed.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub time: Duration,
    /// The longest value, in bytes. SQLite cannot be stopped inside a function of one.
    pub value_bytes: usize,
}

/// A first try, on the game's thread.
const QUICK: Allowance = Allowance { time: Duration::from_millis(5), value_bytes: 2 << 10 };
/// On a copy, while the game goes on.
const ON_A_COPY: Allowance = Allowance { time: Duration::from_secs(5), value_bytes: 1 << 20 };
/// On the game's thread, where no copy can be made.
const WITHOUT_A_COPY: Allowance = Allowance { time: Duration::from_millis(250), value_bytes: 8 << 10 };

/// Parameters that have no fields.
#[derive(Deserialize)]
pub struct Nothing {}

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
    Ok(Box::pin(async move { to_json(&result.await??) }))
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
    Ok(Box::pin(async move {
        let permit = Arc::clone(&link.heavy_work).acquire_owned().await;
        let moments = link.ask(|scene| Vec::from_iter(scene.session.history.moments().cloned())).await?;
        on_worker(move || (method(&moments, params), permit).0).await
    }))
}

/// What came of a try on the game's thread.
enum Tried<T> {
    Done(T),
    Copied(Snapshot),
    Recorded(Arc<Moment>),
}

/// Briefly on the game's thread; if that runs into a limit, on a worker with a copy.
///
/// One such method runs at a time. The game then has its thread for four times as long as it gave it away.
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
        let timed = move |scene: &mut Scene<'_>| {
            let start = Instant::now();
            (try_on_game(scene), start.elapsed())
        };
        let (tried, taken) = link.ask(timed).await?;
        let rest = tokio::time::sleep(4 * taken);
        // The worker and the rest each hold the permit, also if the client leaves.
        let permit = Arc::new(permit);
        let for_worker = Arc::clone(&permit);
        tokio::spawn(async move { drop((rest.await, permit)) });
        match tried? {
            Tried::Done(result) => to_json(&result),
            Tried::Copied(copy) => {
                on_worker(move || (method(copy.world(), &params, ON_A_COPY), for_worker).0).await
            }
            Tried::Recorded(moment) => {
                on_worker(move || (method(moment.snapshot.world(), &params, ON_A_COPY), for_worker).0).await
            }
        }
    };
    Ok(Box::pin(task))
}
