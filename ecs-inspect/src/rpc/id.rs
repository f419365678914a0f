//! An entity in a request, or as the number that Bevy's methods return.

use ecs::Entity;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Stands for the index 0, since Bevy's `Entity` refuses a number whose lower half is zero, and with it the whole
/// reply. It is the last slot that a manager can have; `Entity::DEAD` has the one after it.
const FIRST_INDEX: u32 = u32::MAX - 1;

/// It is written as [`Entity::to_bits`], except for the index 0. It is read from that, from the plain bits, or from text.
#[derive(Clone, Copy)]
pub struct Id(pub Entity);

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stand_in = if self.0.index() == 0 { FIRST_INDEX } else { 0 };
        serializer.serialize_u64(self.0.to_bits() + u64::from(stand_in))
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let entity = Entity::deserialize(deserializer)?;
        let stand_in = if entity.index() == FIRST_INDEX { FIRST_INDEX } else { 0 };
        Ok(Self(Entity::from_bits(entity.to_bits() - u64::from(stand_in)).expect("its generation stays")))
    }
}
