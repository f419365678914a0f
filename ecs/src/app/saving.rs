//! serde's traits for the types that hold a state, which itself need not have them.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Scoped, State, States};

/// A state, written and read by what its derive generated.
struct Value<S>(S);

impl<S: States> Serialize for Value<S> {
    fn serialize<Z: Serializer>(&self, serializer: Z) -> Result<Z::Ok, Z::Error> {
        self.0.__serialize(serializer)
    }
}

impl<'de, S: States> Deserialize<'de> for Value<S> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        S::__deserialize(deserializer).map(Self)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "State", bound = "")]
struct SavedState<S: States> {
    current: Value<S>,
    next: Option<Value<S>>,
    #[serde(default = "already_entered")]
    entered: bool,
}

fn already_entered() -> bool {
    true
}

impl<S: States> Serialize for State<S> {
    fn serialize<Z: Serializer>(&self, serializer: Z) -> Result<Z::Ok, Z::Error> {
        let Self { current, next, entered } = self.clone();
        SavedState { current: Value(current), next: next.map(Value), entered }.serialize(serializer)
    }
}

impl<'de, S: States> Deserialize<'de> for State<S> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let SavedState { current, next, entered } = SavedState::deserialize(deserializer)?;
        Ok(Self { current: current.0, next: next.map(|next| next.0), entered })
    }
}

impl<S: States> Serialize for Scoped<S> {
    fn serialize<Z: Serializer>(&self, serializer: Z) -> Result<Z::Ok, Z::Error> {
        self.0.__serialize(serializer)
    }
}

impl<'de, S: States> Deserialize<'de> for Scoped<S> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        S::__deserialize(deserializer).map(Self)
    }
}
