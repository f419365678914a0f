//! Replacing a file so that a crash or a full disk leaves the old one intact.

use alloc::format;
use std::fs::{self, File};
use std::io::{Error, ErrorKind, Result, Write};
use std::path::{Path, PathBuf};

/// Writes a temporary file in the same folder, syncs it, and renames it to `path`.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    // Replace the target of a symbolic link, not the link.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let old = fs::metadata(&path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(Error::new(ErrorKind::InvalidInput, "it is not a regular file"));
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let (mut file, temporary) = create_in(folder)?;
    if let Some(old) = old {
        // Some file systems have no permissions.
        _ = file.set_permissions(old.permissions());
    }
    let written = file.write_all(bytes).and_then(|()| file.sync_all());
    drop(file);
    written.and_then(|()| fs::rename(&temporary, &path)).inspect_err(|_| _ = fs::remove_file(&temporary))?;
    // Syncing the folder makes the rename durable. A failure is ignored: not every platform can open a
    // folder, and the save is already in place.
    _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

/// A new file, under the first name that no other save is using.
fn create_in(folder: &Path) -> Result<(File, PathBuf)> {
    for number in 0..10_000 {
        let path = folder.join(format!(".save-{number}.tmp"));
        match File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            created => return created.map(|file| (file, path)),
        }
    }
    Err(Error::new(ErrorKind::AlreadyExists, "its folder is full of `.save-*.tmp` files; delete them"))
}
