//! Pausing, stepping and going back, and the course of one value.

use std::sync::Arc;

use ecs::EntityManager;
use ecs::reflect::AnyRef;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::error::is_from_reaction;
use super::fields::Path;
use super::work::{Nothing, When};
use super::{Code, Id, Result, RpcError};
use crate::Info;
use crate::history::{Moment, Summary};
use crate::scene::{Pace, Scene};
use crate::show::Shown;

#[derive(Serialize)]
pub struct Status {
    session: u32,
    /// The name of the program.
    name: Option<String>,
    tick: u64,
    paused: bool,
    frozen: bool,
    entities: usize,
    history: Summary,
}

pub fn status(scene: &mut Scene<'_>, _: Nothing) -> Result<Status> {
    let (session, world) = (&mut *scene.session, scene.game.world());
    session.history.page_opened(session.tick, world);
    let program = std::env::args_os().next().map(std::path::PathBuf::from);
    Ok(Status {
        session: session.id,
        name: program.and_then(|path| Some(path.file_stem()?.to_string_lossy().into())),
        tick: session.tick,
        paused: session.pace != Pace::Running,
        frozen: world.is_frozen(),
        entities: world.len(),
        history: session.history.summary(),
    })
}

pub fn pause(scene: &mut Scene<'_>, _: Nothing) -> Result<()> {
    scene.session.pace = Pace::Paused;
    Ok(())
}

/// Goes on from a recorded tick, which forgets those after it, or from the present.
fn go_on(scene: &mut Scene<'_>, when: When, pace: Pace) -> Result<()> {
    let mut hooks = Ok(());
    if let Some(moment) = when.moment(scene)?.cloned() {
        match scene.game.world_mut().rewind(&moment.snapshot) {
            Err(error) if is_from_reaction(&error) => hooks = Err(error.into()),
            rewound => _ = rewound?,
        }
        scene.session.tick = moment.tick;
        scene.session.history.rewind(moment.tick, scene.game.world());
    }
    scene.session.pace = pace;
    hooks
}

pub fn step(scene: &mut Scene<'_>, when: When) -> Result<()> {
    go_on(scene, when, Pace::OneStep)
}

#[derive(Deserialize)]
pub struct Resume {
    #[serde(flatten)]
    when: When,
    /// Whether to stay paused there.
    #[serde(default)]
    paused: bool,
}

pub fn resume(scene: &mut Scene<'_>, params: Resume) -> Result<()> {
    go_on(scene, params.when, if params.paused { Pace::Paused } else { Pace::Running })
}

#[derive(Deserialize)]
pub struct Record {
    on: bool,
}

pub fn record(scene: &mut Scene<'_>, params: Record) -> Result<()> {
    scene.session.history.set_recording(params.on, scene.session.tick, scene.game.world());
    Ok(())
}

/// A component of an entity, or without an entity a resource.
#[derive(Deserialize)]
pub struct Watched {
    entity: Option<Id>,
    #[serde(rename = "type")]
    name: String,
    #[serde(default)]
    path: Path,
    /// The first tick that is wanted.
    #[serde(default)]
    from: u64,
}

#[derive(Serialize)]
struct Write {
    by: String,
    value: Option<Value>,
}

#[derive(Serialize)]
pub struct Point {
    tick: u64,
    /// `None` where there is none.
    value: Option<Value>,
    /// Each change in this tick, in order, if the value was followed.
    changes: Vec<Write>,
    /// If it changed and was not followed: the systems that can have done it.
    suspects: Vec<String>,
}

impl Watched {
    fn part(&self, value: &Shown, info: Info) -> Option<Value> {
        match value {
            Shown::Json { json } => self.path.read(json, info),
            Shown::Debug { debug, .. } => self.path.is_empty().then(|| debug.as_str().into()),
        }
    }

    fn read(&self, world: &EntityManager, info: Info) -> Option<Value> {
        let value = match self.entity {
            Some(Id(entity)) => world.get_component_by_info(entity, info).map(AnyRef::from),
            None => world.get_all_resources().find(|value| value.info() == info),
        };
        self.part(&Shown::new(value?, 8 << 10), info)
    }

    /// `before` is the value at the tick before, if that was recorded.
    fn point(&self, moment: &Moment, info: Info, before: Option<Option<Value>>) -> Point {
        let (value, trace) = (self.read(moment.snapshot.world(), info), &moment.trace);
        let mut point = Point { tick: moment.tick, value, changes: Vec::new(), suspects: Vec::new() };
        let Some(before) = before else { return point };
        let mut last = before.clone();
        let owner = self.entity.map(|id| id.0);
        for change in trace.changes.iter().filter(|change| (change.owner, change.info) == (owner, info)) {
            let value = change.value.as_ref().and_then(|value| self.part(value, info));
            if std::mem::replace(&mut last, value.clone()) != value {
                point.changes.push(Write { by: change.by.to_string(), value });
            }
        }
        if last != point.value {
            point.changes.clear();
            for (_, name) in trace.writers.iter().filter(|writer| writer.0 == info && before != point.value) {
                if !point.suspects.iter().any(|listed| **listed == **name) {
                    point.suspects.push(name.to_string());
                }
            }
        }
        point
    }
}

pub fn timeline(moments: &[Arc<Moment>], watched: Watched) -> Result<Vec<Point>> {
    let world =
        moments.last().ok_or(RpcError::new(Code::NotRecorded, "no tick has been recorded"))?.snapshot.world();
    let info = if watched.entity.is_some() {
        world.component_info(&watched.name)
    } else {
        world.resource_info(&watched.name)
    }?;
    let (earlier, wanted) = moments.split_at(moments.partition_point(|moment| moment.tick < watched.from));
    let mut before = earlier.last().map(|moment| watched.read(moment.snapshot.world(), info));
    let points = wanted.iter().map(|moment| {
        let point = watched.point(moment, info, before.take());
        before = Some(point.value.clone());
        point
    });
    Ok(points.collect())
}
