//! Replacing a file so that a crash or a full disk leaves the old one intact.
//!
//! A save locks its temporary file until it has renamed it, and the system releases the lock when a
//! process dies. So a temporary file that can be locked was left by a crash, and any save may remove it.
//! Names are random, so a name that was removed does not come back as the file of another save.

use alloc::format;
use core::hash::BuildHasher;
use core::time::Duration;
use std::fs::{self, DirEntry, File, TryLockError};
use std::hash::RandomState;
use std::io::{Error, ErrorKind, Result, Write};
use std::path::{Path, PathBuf};

/// The longest chain of symbolic links that is followed.
const MAX_LINKS: usize = 64;
/// Release 0.1.0 numbers its temporary files and does not lock them. Only age shows that one is abandoned.
const UNLOCKED_FILE_AGE: Duration = Duration::from_secs(60 * 60);

/// Writes a temporary file in the same folder, syncs it, and renames it to `path`.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(Error::new(ErrorKind::InvalidInput, "it is not a regular file"));
    }
    let path = follow_links(path)?;
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // This comes first, because it makes room on the disk. A file that cannot be removed fails no save.
    for entry in fs::read_dir(folder).into_iter().flatten().map_while(Result::ok) {
        _ = remove_if_abandoned(&entry);
    }
    let (mut file, temporary) = create_in(folder)?;
    if let Some(old) = old {
        // Some file systems have no permissions.
        _ = file.set_permissions(old.permissions());
    }
    let written = file.write_all(bytes).and_then(|()| file.sync_all());
    written.and_then(|()| fs::rename(&temporary, &path)).inspect_err(|_| _ = fs::remove_file(&temporary))?;
    drop(file);
    // Syncing the folder makes the rename durable. A failure is ignored: not every platform can open a
    // folder, and the save is already in place.
    _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

/// The end of the chain of symbolic links that starts at `path`. Unlike for `fs::canonicalize`, it need
/// not exist.
fn follow_links(path: &Path) -> Result<PathBuf> {
    let mut path = path.to_path_buf();
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path.pop();
        path.push(target);
    }
    Err(Error::new(ErrorKind::InvalidInput, "its symbolic links form a loop"))
}

/// Creates a temporary file, locked if the file system has locks.
fn create_in(folder: &Path) -> Result<(File, PathBuf)> {
    for attempt in 0..100 {
        let path = folder.join(format!(".save-{:016x}.tmp", RandomState::new().hash_one(attempt)));
        let file = match File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
            created => created?,
        };
        // Until it is locked, another save can take the empty file for an abandoned one, and remove it.
        if !matches!(file.try_lock(), Err(TryLockError::WouldBlock)) && path.exists() {
            return Ok((file, path));
        }
    }
    Err(Error::new(ErrorKind::AlreadyExists, "no temporary file could be created in its folder"))
}

/// Removes `entry` if it is a temporary file that no save is writing.
fn remove_if_abandoned(entry: &DirEntry) -> Result<()> {
    let name = entry.file_name();
    let Some(id) = name.to_str().and_then(|name| name.strip_prefix(".save-")?.strip_suffix(".tmp")) else {
        return Ok(());
    };
    let metadata = entry.metadata()?;
    let is_random = id.len() == 16 && id.bytes().all(|digit| digit.is_ascii_hexdigit());
    let is_old_and_numbered =
        id.parse::<u16>().is_ok() && metadata.modified()?.elapsed().is_ok_and(|age| age > UNLOCKED_FILE_AGE);
    if metadata.is_file() && (is_random || is_old_and_numbered) {
        let file = File::open(entry.path())?;
        if is_old_and_numbered || file.try_lock_shared().is_ok() {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}
