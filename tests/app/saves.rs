//! States in saves, and saves that no app made.

use serde::{Deserialize, Serialize};

use super::*;

#[derive(States, Clone, Debug, PartialEq)]
#[states(name = "Screen", alias = "Page")]
enum Plain {
    Title,
    Level(u32),
    Room(u8, String),
    Shop { gold: u32, open: bool },
}

mod with_serde {
    use super::*;

    #[derive(States, Clone, Debug, PartialEq, Serialize, Deserialize)]
    pub enum Same {
        Title,
        Level(u32),
        Room(u8, String),
        Shop { gold: u32, open: bool },
    }

    /// It has the name of another state.
    #[derive(States, Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(rename_all = "UPPERCASE")]
    pub enum Mode {
        Loud,
    }
}

#[derive(States, Clone, Debug, PartialEq)]
struct Paused {
    by_player: bool,
}

/// Saves an app in this state, checks that both formats load, and returns the JSON.
fn round_trip<S: States>(value: S) -> String {
    let mut app = app_with_modes();
    let scoped =
        app.add_state(value.clone()).world_mut().spawn((Scoped(value.clone()), Scoped(Mode::Over))).unwrap();
    frame(&mut app, 35);
    for format in [Format::Json, Format::Binary] {
        let loaded = EntityManager::load(&save(app.world(), format)[..]).unwrap();
        assert_eq!((state::<S>(&loaded), state(&loaded)), (value.clone(), Mode::Menu));
        assert_eq!(loaded.get_component::<Scoped<S>>(scoped).unwrap().0, value);
        assert_eq!(loaded.get_resource::<Time>().unwrap().steps(), 3);
        assert_eq!(loaded.checksum().unwrap(), app.world().checksum().unwrap());
    }
    String::from_utf8(save(app.world(), Format::Json)).unwrap()
}

#[test]
fn state_without_serde_is_saved_as_the_derives_would_save_it() {
    use with_serde::Same;
    let resource = |json: String, key: &str| {
        let value =
            serde_json::from_str::<serde_json::Value>(&json).unwrap()["resources"][key]["current"].take();
        assert!(!value.is_null(), "{json}");
        value
    };
    for (plain, same) in [
        (Plain::Title, Same::Title),
        (Plain::Level(3), Same::Level(3)),
        (Plain::Room(1, "hall".into()), Same::Room(1, "hall".into())),
        (Plain::Shop { gold: 9, open: true }, Same::Shop { gold: 9, open: true }),
    ] {
        assert_eq!(resource(round_trip(plain), "State<Screen>"), resource(round_trip(same), "State<Same>"));
    }
    assert!(round_trip(Paused { by_player: true }).contains("by_player"));
}

#[test]
fn state_with_serde_is_saved_through_it_beside_another_of_its_name() {
    assert!(round_trip(with_serde::Mode::Loud).contains("LOUD"));
}

#[test]
fn state_written_by_hand_loads_under_an_alias_and_a_wrong_one_is_named() {
    let load = |value: &str| {
        EntityManager::load(
            format!(r#"{{"entities": [], "resources": {{"State<Page>": {{"current": "{value}"}}}}}}"#)
                .as_bytes(),
        )
    };
    assert_eq!(state::<Plain>(&load("Title").unwrap()), Plain::Title);
    assert!(load("Titel").unwrap_err().to_string().contains("unknown variant `Titel`"));
}

#[test]
fn state_with_a_field_that_cannot_be_saved_says_so_and_still_rolls_back() {
    #[derive(Clone, Debug, PartialEq)]
    struct Handle;
    #[derive(States, Clone, Debug, PartialEq)]
    enum Video {
        Off,
        On(Handle),
    }
    let mut app = new_app();
    let error = app.add_state(Video::Off).world().save(Vec::new(), Format::Json).unwrap_err().to_string();
    assert!(error.contains("the state `Video` has a field that cannot be saved"), "{error}");
    app.world_mut().set_state(Video::On(Handle)).unwrap();
    app.step().unwrap();
    assert_eq!(state::<Video>(&app.world().try_clone().unwrap()), Video::On(Handle));
}

#[test]
fn load_runs_neither_startup_nor_on_enter_but_keeps_a_waiting_request() {
    let mut app = app_with_modes();
    app.world_mut().set_state(Mode::Playing).unwrap();
    frame(&mut app, 0);
    let settled = save(app.world(), Format::Json);
    app.world_mut().set_state(Mode::Over).unwrap();
    for (saved, expected) in [(settled, ""), (save(app.world(), Format::Json), "-playing +over")] {
        let mut other = app_with_modes();
        other.world_mut().load_from(&saved[..]).unwrap();
        assert_eq!(frame(&mut other, 10), expected);

        let mut other = app_with_modes();
        *other.world_mut() = EntityManager::load(&saved[..]).unwrap();
        assert_eq!(frame(other.insert_resource(Trace::default()), 10), expected);
    }
}

/// The file is never regenerated.
#[test]
fn types_of_the_app_load_from_the_fields_that_the_format_gives() {
    #[derive(Resource, Clone, Serialize, Deserialize)]
    struct Fuse(Timer);
    let mut app = app_with_modes();
    app.world_mut().load_from(&include_bytes!("../fixtures/app.json")[..]).unwrap();
    let mut timer = Timer::repeating(Duration::from_secs(1));
    assert_eq!(&app.world().get_resource::<Fuse>().unwrap().0, timer.tick(Duration::new(2, 5)));
    assert_eq!(app.world().len(), 1);
    assert_eq!((frame(&mut app, 10), time(&app).steps(), app.world().len()), ("-playing +over".into(), 8, 0));
}

#[test]
fn save_made_without_an_app_counts_as_a_game_under_way() {
    let mut plain = EntityManager::new();
    let rock = plain.spawn(Name::new("rock")).unwrap();
    for frames_before in [0, 3] {
        let mut app = app_with_modes();
        app.add_system(Update, note("menu").run_if(in_state(Mode::Menu)));
        (0..frames_before).for_each(|_| _ = frame(&mut app, 10));
        app.world_mut().load_from(&save(&plain, Format::Binary)[..]).unwrap();
        assert_eq!(app.world().checksum().unwrap(), plain.checksum().unwrap());
        assert_eq!((frame(&mut app, 10), time(&app).steps()), ("menu".into(), 1));
        assert!(app.world().entities().eq([rock]));

        app.world_mut().load_from(&save(&plain, Format::Json)[..]).unwrap();
        app.world_mut().set_state(Mode::Over).unwrap();
        assert_eq!(frame(&mut app, 0), "-menu +over");
    }
}

mod game {
    use super::{Component, Deserialize, Resource, Serialize};

    #[derive(Resource, Clone, Serialize, Deserialize)]
    pub struct Time(pub u8);

    #[derive(Resource, Clone, Serialize, Deserialize)]
    pub struct State(pub u8);

    #[derive(Component, Clone, Serialize, Deserialize)]
    pub struct Timer(pub u8);

    #[derive(Component, Clone, Serialize, Deserialize)]
    pub struct Scoped(pub u8);
}

#[test]
fn types_of_a_game_keep_their_names_beside_those_of_the_app() {
    let by_hand =
        r#"{"resources": {"Time": 1, "State": 2}, "entities": [{"components": {"Timer": 3, "Scoped": 4}}]}"#;
    let mut app = app_with_modes();
    app.world_mut().load_from(by_hand.as_bytes()).unwrap();
    let entity = app.world().entities().next().unwrap();
    app.world_mut().add_component(entity, Scoped(Mode::Menu)).unwrap();
    frame(&mut app, 10);

    let json = save(app.world(), Format::Json);
    let resources = serde_json::from_slice::<serde_json::Value>(&json).unwrap()["resources"].take();
    assert_eq!((&resources["Time"], &resources["State"]), (&1.into(), &2.into()));
    let loaded = EntityManager::load(&json[..]).unwrap();
    assert_eq!(loaded.get_resource::<game::Time>().unwrap().0, 1);
    assert_eq!(loaded.get_resource::<Time>().unwrap().steps(), 1);
    assert_eq!(
        loaded.get_component_by_name(entity, "Scoped").unwrap().downcast::<game::Scoped>().unwrap().0,
        4
    );
    assert_eq!(
        loaded.get_component_by_name(entity, "Timer").unwrap().downcast::<game::Timer>().unwrap().0,
        3
    );
}
