//! A program may have a component of its own that is called `Disabled`.

use ecs::prelude::*;
use ecs::{Format, Result, registry};
use serde::{Deserialize, Serialize};

#[derive(Component, Debug, PartialEq, Serialize, Deserialize)]
struct Disabled(u8);

#[test]
fn it_keeps_the_name_and_hides_nothing() -> Result<()> {
    let listed = registry::components().filter(|info| info.name() == "Disabled");
    assert_eq!(Vec::from_iter(listed), [registry::find("Disabled")?]);

    let world = EntityManager::load(&br#"{"entities": [{"components": {"Disabled": 3}}]}"#[..])?;
    let entity = world.query::<Entity>().single()?;
    assert_eq!(world.get_component::<Disabled>(entity)?, &Disabled(3));
    Ok(())
}

#[test]
fn a_save_tells_the_two_apart() -> Result<()> {
    let mut world = EntityManager::new();
    let own = world.spawn(Disabled(1))?;
    let both = world.spawn((Disabled(2), ecs::Disabled))?;
    for format in [Format::Json, Format::Binary] {
        let mut bytes = Vec::new();
        world.save(&mut bytes, format)?;
        let loaded = EntityManager::load(&bytes[..])?;
        assert_eq!(loaded.query::<(Entity, &Disabled)>().single()?, (own, &Disabled(1)));
        let hidden = loaded.query::<(Entity, &Disabled)>().filter::<With<ecs::Disabled>>();
        assert_eq!(hidden.single()?, (both, &Disabled(2)));
    }
    Ok(())
}
