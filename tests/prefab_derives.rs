//! The code that the derives generate for `clone_tree`: it uses an impl by hand, and adds no warning.
#![deny(warnings)]

use ecs::prelude::*;
use ecs::{EntityMap, RemapEntities, Result};

#[derive(Component, Clone)]
struct Bits(u64);

impl RemapEntities for Bits {
    fn remap_entities(&mut self, map: &mut EntityMap) {
        self.0 = map.get(Entity::from_bits(self.0).unwrap()).to_bits();
    }
}

#[derive(Component, Clone, Debug, PartialEq)]
enum Order {
    #[deprecated]
    #[expect(dead_code)]
    Patrol(Vec<u8>, Vec<u8>),
    Guard {
        r#ref: Entity,
    },
}

#[derive(Component, Clone)]
#[expect(dead_code)]
struct Unread(Vec<u8>);

#[test]
fn an_impl_by_hand_is_used_even_if_no_field_could_be_an_id() -> Result<()> {
    let mut world = EntityManager::new();
    let original = world.create_entity()?;
    world.add_component(original, Bits(original.to_bits()))?;
    let copy = world.clone_tree(original)?;
    assert_eq!(world.get_component::<Bits>(copy)?.0, copy.to_bits());
    Ok(())
}

#[test]
fn types_with_deprecated_or_unread_parts_are_cloned() -> Result<()> {
    let mut world = EntityManager::new();
    let original = world.spawn(Unread(Vec::new()))?;
    world.add_component(original, Order::Guard { r#ref: original })?;
    let copy = world.clone_tree(original)?;
    assert_eq!(world.get_component::<Order>(copy)?, &Order::Guard { r#ref: copy });
    Ok(())
}
