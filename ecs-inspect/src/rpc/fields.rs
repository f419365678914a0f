//! Parts of values: paths to them, and the map of two numeric ones.

use std::fmt;
use std::time::Instant;

use ecs::{Entity, EntityManager};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Result;
use super::work::When;
use crate::scene::Scene;
use crate::{Info, show};

/// The keys and positions that lead to a part of a value's JSON. It is written as a list, or as in Bevy: `a.b[0]`.
#[derive(Default, Deserialize)]
#[serde(from = "WrittenPath")]
pub struct Path {
    steps: Vec<String>,
    /// Whether it follows Rust's fields, so that `0` may name the one field of a newtype, which JSON leaves out.
    names_fields: bool,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a path is a string such as `a.b[0]`, or a list of keys")]
enum WrittenPath {
    Text(String),
    Keys(Vec<String>),
}

impl From<WrittenPath> for Path {
    fn from(path: WrittenPath) -> Self {
        match path {
            WrittenPath::Keys(steps) => Self { steps, names_fields: false },
            WrittenPath::Text(text) => {
                let steps =
                    text.split(['.', '[', ']']).filter(|step| !step.is_empty()).map(String::from).collect();
                let names_fields = !text.starts_with('[');
                Self { steps, names_fields }
            }
        }
    }
}

impl Path {
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// The part of `value`, which is of the type `info`.
    pub fn find<'v>(&self, value: &'v mut Value, info: Info) -> Option<&'v mut Value> {
        let steps = match (&self.steps[..], info.field_names()) {
            ([first, rest @ ..], ["0"]) if self.names_fields && first == "0" => rest,
            (steps, _) => steps,
        };
        steps.iter().try_fold(value, |value, step| match value {
            Value::Array(items) => items.get_mut(step.parse::<usize>().ok()?),
            Value::Object(fields) => fields.get_mut(step),
            _ => (self.names_fields && step == "0").then_some(value),
        })
    }

    /// The part of a value that is given as JSON.
    pub fn read(&self, json: &str, info: Info) -> Option<Value> {
        self.find(&mut serde_json::from_str(json).ok()?, info).map(Value::take)
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.steps.join("."))
    }
}

#[derive(Deserialize)]
struct Axis {
    component: String,
    path: Path,
}

impl Axis {
    fn read(&self, value: &mut Value, info: Info) -> Option<f64> {
        self.path.find(value, info)?.as_f64()
    }
}

fn parsed(world: &EntityManager, entity: Entity, info: Info) -> Option<Value> {
    serde_json::from_str(&show::json(world.get_component_by_info(entity, info)?.into(), 4 << 10).ok()?).ok()
}

#[derive(Deserialize)]
pub struct MapRequest {
    #[serde(flatten)]
    when: When,
    x: Axis,
    y: Axis,
    /// Which sample to go on from.
    #[serde(default)]
    from: usize,
}

#[derive(Serialize)]
pub struct Map {
    /// Each with the number of its table, by which it can be coloured.
    points: Vec<(Entity, f64, f64, usize)>,
    /// The components of each of those tables.
    tables: Vec<Vec<&'static str>>,
    /// How many entities are in them. One in `stride` is a sample.
    total: usize,
    stride: usize,
    next: Option<usize>,
}

/// The most points of one map.
const SAMPLES: usize = 4_000;

pub fn map(scene: &mut Scene<'_>, MapRequest { when, x, y, from }: MapRequest) -> Result<Map> {
    let world = when.world(scene)?;
    let (x_type, y_type) = (world.component_info(&x.component)?, world.component_info(&y.component)?);
    let needed = if x_type.is_sparse() || y_type.is_sparse() { [x_type; 2] } else { [x_type, y_type] };
    let tables = world.tables().filter(|table| !table.entities().is_empty());
    let tables = Vec::from_iter(
        tables.filter(|table| needed.iter().all(|info| table.components().any(|own| own == *info))),
    );
    let total = tables.iter().map(|table| table.entities().len()).sum::<usize>();
    let stride = total.div_ceil(SAMPLES).max(1);
    let names = tables.iter().map(|table| table.components().map(|info| info.name()).collect()).collect();
    let mut map = Map { points: Vec::new(), tables: names, total, stride, next: None };
    let samples = tables.iter().enumerate().flat_map(|(number, table)| {
        table.entities().iter().step_by(stride).map(move |&entity| (entity, number))
    });
    let point = |entity| {
        let mut value = parsed(world, entity, x_type)?;
        let x = x.read(&mut value, x_type)?;
        if y_type != x_type {
            value = parsed(world, entity, y_type)?;
        }
        Some((x, y.read(&mut value, y_type)?))
    };
    for (sample, (entity, table)) in samples.enumerate().skip(from) {
        if sample > from && sample % 16 == 0 && Instant::now() > scene.deadline {
            map.next = Some(sample);
            break;
        }
        map.points.extend(point(entity).map(|(x, y)| (entity, x, y, table)));
    }
    Ok(map)
}
