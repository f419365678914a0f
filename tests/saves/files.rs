//! Saving to files, and loading from them.

use std::fs;
use std::path::{Path, PathBuf};

use ecs::prelude::*;
use ecs::{Error, Format, Loader};
use serde::{Deserialize, Serialize};

use crate::game::*;
use crate::{assert_says, level, saved};

fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("saves").join(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}

fn walls(count: usize) -> EntityManager {
    let mut world = EntityManager::new();
    world.spawn_batch((0..count).map(|_| Wall)).unwrap();
    world
}

#[test]
fn the_extension_picks_the_format_and_nothing_is_left_behind() -> ecs::Result<()> {
    let folder = folder("extension");
    for (name, format) in
        [("a.json", Format::Json), ("b.JSON", Format::Json), ("c.sav", Format::Binary), ("d", Format::Binary)]
    {
        let path = folder.join(name);
        walls(9).save_file(&path)?;
        walls(2).save_file(&path)?;
        assert_eq!(fs::read(&path).unwrap(), saved(&walls(2), format));
        assert_eq!(EntityManager::load_file(&path)?.len(), 2);
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 4);
    Ok(())
}

#[test]
fn errors_name_the_file() {
    let path = folder("errors").join("level.json");
    let missing = EntityManager::load_file(&path).unwrap_err();
    assert_eq!(missing.downcast_ref::<std::io::Error>().unwrap().kind(), std::io::ErrorKind::NotFound);
    assert!(matches!(missing, Error::Load { error, .. } if error.file() == Some(&path)));

    fs::write(&path, level(r#""Seat": "front""#)).unwrap();
    let parts = ["level.json: at line 1", "`Seat` of entity 0v1"];
    assert_says(EntityManager::load_file(&path).unwrap_err(), &parts);
    assert_says(Loader::new().merge_file(&mut walls(1), &path).unwrap_err(), &parts);
    assert_says(Loader::new().load_from_file(&mut walls(1), &path).unwrap_err(), &parts);
    assert_says(Loader::new().max_bytes(9).load_file(&path).unwrap_err(), &["level.json", "max_bytes"]);
    assert_says(
        walls(1).save_file(path.with_file_name("absent").join("slot")).unwrap_err(),
        &["cannot save", "slot"],
    );
    assert_says(walls(1).save_file(path.parent().unwrap()).unwrap_err(), &["not a regular file"]);
}

#[derive(Component, Deserialize)]
struct Stubborn;

impl Serialize for Stubborn {
    fn serialize<S: serde::Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        Err(serde::ser::Error::custom("not today"))
    }
}

#[test]
fn a_failing_serialize_leaves_the_old_file_whole() -> ecs::Result<()> {
    let (path, mut world) = (folder("serialize").join("slot.json"), walls(3));
    world.save_file(&path)?;
    world.spawn(Stubborn)?;
    assert_says(world.save_file(&path).unwrap_err(), &["slot.json", "`Stubborn` of entity 3v1", "not today"]);
    assert_eq!(fs::read(&path).unwrap(), saved(&walls(3), Format::Json));
    Ok(())
}

#[test]
fn a_writer_that_fills_up_is_an_error() {
    let error = walls(3).save(&mut [0; 20][..], Format::Binary).unwrap_err();
    assert_eq!(error.downcast_ref::<std::io::Error>().unwrap().kind(), std::io::ErrorKind::WriteZero);
}

/// The test runs itself again under a limit on the size of files, which fails a write midway.
#[cfg(unix)]
#[test]
#[cfg_attr(miri, ignore = "it starts a process")]
fn a_full_disk_leaves_the_old_file_whole() -> ecs::Result<()> {
    const PATH: &str = "ECS_TEST_FULL_DISK";
    if let Some(path) = std::env::var_os(PATH) {
        let error = walls(50_000).save_file(path).unwrap_err();
        assert_eq!(error.downcast_ref::<std::io::Error>().unwrap().kind(), std::io::ErrorKind::FileTooLarge);
        return Ok(());
    }
    let folder = folder("full");
    walls(3).save_file(folder.join("slot"))?;
    let child = std::process::Command::new("sh")
        .args(["-c", r#"trap '' XFSZ; ulimit -f 8; exec "$0" a_full_disk"#])
        .arg(std::env::current_exe().unwrap())
        .env(PATH, folder.join("slot"))
        .output();
    assert_says(String::from_utf8_lossy(&child.unwrap().stdout), &["ok. 1 passed"]);
    assert_eq!(fs::read(folder.join("slot")).unwrap(), saved(&walls(3), Format::Binary));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_symbolic_link_and_the_permissions_stay() -> ecs::Result<()> {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = folder("link");
    let (real, link) = (folder.join("real"), folder.join("link"));
    walls(1).save_file(&real)?;
    fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&real, &link).unwrap();
    walls(2).save_file(&link)?;
    assert_eq!(EntityManager::load_file(&real)?.len(), 2);
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o600);
    Ok(())
}

#[cfg(unix)]
#[test]
fn links_to_a_file_that_is_not_there_yet_are_written_through() -> ecs::Result<()> {
    use std::os::unix::fs::symlink;
    let folder = folder("dangling");
    fs::create_dir(folder.join("cloud")).unwrap();
    symlink("cloud/next", folder.join("link")).unwrap();
    symlink("real", folder.join("cloud/next")).unwrap();
    walls(2).save_file(folder.join("link"))?;
    assert!(folder.join("link").is_symlink() && folder.join("cloud/next").is_symlink());
    assert_eq!(EntityManager::load_file(folder.join("cloud/real"))?.len(), 2);

    symlink("ring", folder.join("ring")).unwrap();
    assert_says(walls(2).save_file(folder.join("ring")).unwrap_err(), &["loop"]);
    Ok(())
}

/// The test runs itself again under a limit on the size of files, which kills it in the middle of a write.
#[cfg(unix)]
#[test]
#[cfg_attr(miri, ignore = "it starts a process")]
fn the_next_save_removes_what_a_crash_left() -> ecs::Result<()> {
    const PATH: &str = "ECS_TEST_CRASH";
    if let Some(path) = std::env::var_os(PATH) {
        return walls(50_000).save_file(path);
    }
    let folder = folder("crash");
    let child = std::process::Command::new("sh")
        .args(["-c", r#"ulimit -c 0; ulimit -f 8; exec "$0" what_a_crash_left"#])
        .arg(std::env::current_exe().unwrap())
        .env(PATH, folder.join("slot"))
        .output();
    assert_eq!(child.unwrap().status.code(), None, "a signal ends it");
    assert!(matches!(&names_in(&folder)[..], [name] if name.ends_with(".tmp")));
    walls(3).save_file(folder.join("slot"))?;
    assert_eq!(names_in(&folder), ["slot"]);
    Ok(())
}

fn names_in(folder: &Path) -> Vec<String> {
    let names = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    std::collections::BTreeSet::from_iter(names).into_iter().collect()
}

#[test]
#[cfg_attr(miri, ignore = "it sets the time of a file")]
fn a_save_leaves_the_files_that_others_are_writing() -> ecs::Result<()> {
    let folder = folder("others");
    let kept = [".save-0.tmp", ".save-0123456789abcdef.tmp", ".save-notes.tmp"];
    let files = kept.map(|name| fs::File::create(folder.join(name)).unwrap());
    files[1].lock().unwrap();
    let yesterday = std::time::SystemTime::now() - std::time::Duration::from_secs(24 * 60 * 60);
    fs::File::create(folder.join(".save-1.tmp")).unwrap().set_modified(yesterday).unwrap();
    walls(1).save_file(folder.join("slot"))?;
    assert_eq!(names_in(&folder), [&kept[..], &["slot"]].concat());
    Ok(())
}

#[test]
fn saves_to_one_folder_at_the_same_time_all_succeed() {
    let folder = &folder("together");
    std::thread::scope(|scope| {
        for count in 0..4 {
            scope.spawn(move || {
                let path = folder.join(count.to_string());
                for _ in 0..25 {
                    walls(count).save_file(&path).unwrap();
                    assert_eq!(EntityManager::load_file(&path).unwrap().len(), count);
                }
            });
        }
    });
    assert_eq!(names_in(folder), ["0", "1", "2", "3"]);
}
