//! A struct with no fields is copied and saved for free only if making one more means nothing.

use ecs::Error;
use ecs::prelude::*;

#[derive(Resource)]
struct Device;

impl Drop for Device {
    fn drop(&mut self) {}
}

#[derive(Component)]
#[non_exhaustive]
struct Permit;

#[derive(Component)]
struct Marker;

#[test]
fn one_with_drop_or_non_exhaustive_is_neither_copied_nor_saved() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    world.spawn(Marker)?;
    world.snapshot()?;
    world.checksum()?;

    world.insert_resource(Device);
    assert!(matches!(world.snapshot(), Err(Error::NotCloneable { name: "Device", .. })));
    assert!(matches!(world.checksum(), Err(Error::NotSaveable { name: "Device", .. })));
    world.remove_resource::<Device>();

    world.spawn(Permit)?;
    assert!(matches!(world.snapshot(), Err(Error::NotCloneable { name: "Permit", .. })));
    assert!(matches!(world.checksum(), Err(Error::NotSaveable { name: "Permit", .. })));
    Ok(())
}
