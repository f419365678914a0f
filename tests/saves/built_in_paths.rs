//! The paths of the built-in types are part of the save format, wherever their source moves.
//!
//! `tests/own_name.rs` covers a program whose own types have the same names.

use ecs::prelude::*;

use crate::{FORMATS, id, load, saved};

const NAME: &str = "ecs::component::name::Name";
const CHILD_OF: &str = "ecs::relation::ChildOf";

fn family() -> ecs::Result<(EntityManager, Entity)> {
    let mut world = EntityManager::new();
    let (parent, child) = (world.create_entity()?, world.spawn(Name::new("pebble"))?);
    world.relate(child, ChildOf, parent)?;
    Ok((world, child))
}

#[test]
fn name_reports_its_released_path() {
    let name = ComponentInfo::of::<Name>();
    assert_eq!((name.path(), name.module_path()), (NAME, "ecs::component::name"));
}

#[test]
fn built_in_types_are_found_by_their_released_paths() -> ecs::Result<()> {
    assert_eq!(ecs::registry::find(NAME)?, ComponentInfo::of::<Name>());
    let (world, child) = family()?;
    assert_eq!(world.get_component_by_name(child, NAME)?.downcast(), Some(&Name::new("pebble")));

    let level = format!(
        r#"{{"entities": [{{"id": "0v1", "components": {{}}}}, {{"id": "1v1", "components": {{}}}}],
            "relations": {{"{CHILD_OF}": [{{"from": "1v1", "to": "0v1"}}]}}}}"#
    );
    assert_eq!(load(level)?.target::<ChildOf>(id("1v1")), Some(id("0v1")));
    Ok(())
}

#[test]
fn a_save_holds_the_released_paths() -> ecs::Result<()> {
    for format in FORMATS {
        let bytes = saved(&family()?.0, format);
        for path in [NAME, CHILD_OF] {
            assert!(bytes.windows(path.len()).any(|part| part == path.as_bytes()), "{format:?} lacks {path}");
        }
        assert_eq!(load(bytes)?.target::<ChildOf>(id("1v1")), Some(id("0v1")));
    }
    Ok(())
}
