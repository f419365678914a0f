//! Why components beat inheritance: a rock learns to talk, and no class hierarchy has to agree.

use ecs::Error;
use ecs::prelude::*;

trait Talk {
    fn talk(&self) -> &str;
}

/// Its name is what scripts, editors and save files call it.
#[derive(Component, Debug)]
#[component(name = "Dialog", implements(Talk))]
struct Lines {
    greeting: String,
}

impl Talk for Lines {
    fn talk(&self) -> &str {
        &self.greeting
    }
}

trait Update {
    fn update(&mut self);
}

#[derive(Component, Debug)]
#[component(implements(Update))]
struct Collision {
    checks: u32,
}

impl Update for Collision {
    fn update(&mut self) {
        self.checks += 1;
    }
}

fn main() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let rock = world.spawn((Name::new("rock"), Collision { checks: 0 }))?;
    let tree = world.spawn((Name::new("tree"), Collision { checks: 0 }))?;

    // A rock is not a kind of character. It talks because it has the component.
    assert!(!world.has_component_by_name(rock, "Dialog")?);
    let mut meta = world.meta(rock)?;
    meta.add(Lines { greeting: "Mind your step.".into() })?;
    println!("The rock says: {}", meta.get::<Lines>()?.talk());

    // Code that has never heard of `Lines` reaches it by name.
    let dialog = world.get_component_by_name(rock, "Dialog")?;
    assert_eq!(dialog.as_dyn::<dyn Talk>().map(Talk::talk), Some("Mind your step."));
    let typo = world.get_component_by_name(rock, "Dialgo").unwrap_err();
    assert!(matches!(typo, Error::UnknownComponent { suggestion: Some("Dialog"), .. }));
    println!("A slip of the finger: {typo}");

    // Every collision is updated, whoever owns it.
    for (_, collision) in world.get_all_by_name_mut("Collision")? {
        collision.as_dyn_mut::<dyn Update>().expect("Collision implements Update").update();
    }
    assert_eq!(world.get_component::<Collision>(rock)?.checks, 1);
    assert_eq!(world.get_component::<Collision>(tree)?.checks, 1);

    // An entity prints with all that it has.
    let description = world.meta_ref(rock)?.to_string();
    assert!(description.contains("Mind your step.") && description.contains("checks: 1"));
    println!("{description}");

    // A frozen manager answers questions, and ignores changes.
    world.freeze();
    assert!(matches!(world.kill_entity(rock), Err(Error::Frozen)));
    assert!(matches!(world.remove_component::<Lines>(rock), Err(Error::Frozen)));
    assert!(world.has_component::<Lines>(rock));
    world.unfreeze();

    // Managers stay apart. With a tag, one also tells another's ids from its own.
    let mut dream = EntityManager::with_tag(1);
    let cloud = dream.spawn(Name::new("cloud"))?;
    assert_eq!(dream.get_all_by_name("Dialog")?.count(), 0);
    assert!(matches!(dream.kill_entity(rock), Err(Error::WrongManager { .. })));

    // A component can move, even between managers, without its type being named.
    dream.add_boxed(cloud, world.remove_component_by_name(rock, "Dialog")?)?;
    assert!(!world.has_component::<Lines>(rock));
    println!("Now the cloud says: {}", dream.get_component::<Lines>(cloud)?.talk());
    Ok(())
}
