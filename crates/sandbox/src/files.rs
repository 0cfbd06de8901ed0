//! Files and folders that only their owner can open.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use anyhow::{Context, Result};

/// Replaces `file` with one of mode 0600. A reader sees the old contents or the new, never a part.
pub fn write_private(file: &Path, contents: &str) -> Result<()> {
    let draft = file.with_added_extension(format!("{:x}", rand::random::<u64>()));
    let written = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&draft).and_then(|mut out| {
        out.write_all(contents.as_bytes())?;
        out.sync_all()?;
        fs::rename(&draft, file)
    });
    if written.is_err() {
        let _ = fs::remove_file(&draft);
    }
    written.with_context(|| format!("can't write {}", file.display()))
}

/// Opens `file` empty, for reading and writing.
pub(crate) fn create_private(file: &Path) -> Result<File> {
    let opened = OpenOptions::new().read(true).write(true).create(true).truncate(true).mode(0o600).open(file);
    opened.with_context(|| format!("can't write {}", file.display()))
}

/// Folders that exist already keep their permissions.
pub(crate) fn create_private_dir(dir: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(dir).with_context(|| format!("can't create {}", dir.display()))
}

pub(crate) fn read(file: &Path) -> Result<String> {
    fs::read_to_string(file).with_context(|| format!("can't read {}", file.display()))
}

pub(crate) fn remove_dir_if_present(dir: &Path) -> Result<()> {
    if dir.exists() {
        fs::remove_dir_all(dir).with_context(|| format!("can't remove {}", dir.display()))?;
    }
    Ok(())
}
