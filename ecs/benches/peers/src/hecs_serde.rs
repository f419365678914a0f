//! What hecs needs to save and load `Position` and `Velocity`, by rows or by columns, through the
//! encoders that ecs uses: compact JSON, and MessagePack with field names.

use hecs::serialize::{column, row};
use hecs::{Archetype, ColumnBatchBuilder, ColumnBatchType, EntityBuilder, EntityRef, World};
use serde::de::{MapAccess, SeqAccess};
use serde::ser::{SerializeMap, SerializeTuple};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::data::{Position, Velocity};

#[derive(Serialize, Deserialize)]
enum Key {
    Position,
    Velocity,
}

pub trait Layout: 'static {
    fn write(world: &World, out: impl Serializer);
    fn read<'de>(input: impl Deserializer<'de>) -> World;
}

pub fn to_bytes<L: Layout>(world: &World, json: bool, bytes: &mut Vec<u8>) {
    bytes.clear();
    if json {
        L::write(world, &mut serde_json::Serializer::new(bytes));
    } else {
        L::write(world, &mut rmp_serde::Serializer::new(bytes).with_struct_map());
    }
}

pub fn from_bytes<L: Layout>(bytes: &[u8], json: bool) -> World {
    if json {
        L::read(&mut serde_json::Deserializer::from_slice(bytes))
    } else {
        L::read(&mut rmp_serde::Deserializer::from_read_ref(bytes))
    }
}

/// An entity at a time, as ecs's JSON is.
pub struct Rows;

impl Layout for Rows {
    fn write(world: &World, out: impl Serializer) {
        row::serialize(world, &mut Self, out).unwrap();
    }

    fn read<'de>(input: impl Deserializer<'de>) -> World {
        row::deserialize(&mut Self, input).unwrap()
    }
}

impl row::SerializeContext for Rows {
    fn serialize_entity<M: SerializeMap>(
        &mut self,
        entity: EntityRef<'_>,
        mut map: M,
    ) -> Result<M::Ok, M::Error> {
        row::try_serialize::<Position, _, _>(&entity, &Key::Position, &mut map)?;
        row::try_serialize::<Velocity, _, _>(&entity, &Key::Velocity, &mut map)?;
        map.end()
    }

    fn component_count(&self, entity: EntityRef<'_>) -> Option<usize> {
        Some(entity.len())
    }
}

impl row::DeserializeContext for Rows {
    fn deserialize_entity<'de, M: MapAccess<'de>>(
        &mut self,
        mut map: M,
        entity: &mut EntityBuilder,
    ) -> Result<(), M::Error> {
        while let Some(key) = map.next_key()? {
            match key {
                Key::Position => entity.add::<Position>(map.next_value()?),
                Key::Velocity => entity.add::<Velocity>(map.next_value()?),
            };
        }
        Ok(())
    }
}

/// A column at a time: hecs's fastest route. It holds the keys of the table being read.
pub struct Columns(Vec<Key>);

impl Layout for Columns {
    fn write(world: &World, out: impl Serializer) {
        column::serialize(world, &mut Self(Vec::new()), out).unwrap();
    }

    fn read<'de>(input: impl Deserializer<'de>) -> World {
        column::deserialize(&mut Self(Vec::new()), input).unwrap()
    }
}

impl column::SerializeContext for Columns {
    fn component_count(&self, table: &Archetype) -> usize {
        table.component_types().len()
    }

    fn serialize_component_ids<T: SerializeTuple>(
        &mut self,
        table: &Archetype,
        mut keys: T,
    ) -> Result<T::Ok, T::Error> {
        column::try_serialize_id::<Position, _, _>(table, &Key::Position, &mut keys)?;
        column::try_serialize_id::<Velocity, _, _>(table, &Key::Velocity, &mut keys)?;
        keys.end()
    }

    fn serialize_components<T: SerializeTuple>(
        &mut self,
        table: &Archetype,
        mut columns: T,
    ) -> Result<T::Ok, T::Error> {
        column::try_serialize::<Position, _>(table, &mut columns)?;
        column::try_serialize::<Velocity, _>(table, &mut columns)?;
        columns.end()
    }
}

impl column::DeserializeContext for Columns {
    fn deserialize_component_ids<'de, S: SeqAccess<'de>>(
        &mut self,
        mut keys: S,
    ) -> Result<ColumnBatchType, S::Error> {
        self.0 = std::iter::from_fn(|| keys.next_element().transpose()).collect::<Result<_, _>>()?;
        let mut layout = ColumnBatchType::new();
        for key in &self.0 {
            match key {
                Key::Position => layout.add::<Position>(),
                Key::Velocity => layout.add::<Velocity>(),
            };
        }
        Ok(layout)
    }

    fn deserialize_components<'de, S: SeqAccess<'de>>(
        &mut self,
        rows: u32,
        mut columns: S,
        batch: &mut ColumnBatchBuilder,
    ) -> Result<(), S::Error> {
        self.0.iter().try_for_each(|key| match key {
            Key::Position => column::deserialize_column::<Position, _>(rows, &mut columns, batch),
            Key::Velocity => column::deserialize_column::<Velocity, _>(rows, &mut columns, batch),
        })
    }
}
