//! Reaching the Makefiles that have `/usr/local/cuda` written in them.
//!
//! No variable of the environment wins over an assignment in a Makefile, and each project has its own name for the
//! folder. But GNU make first reads the files in `MAKEFILES`, and ours names a shell that mends each recipe as it runs:
//! `native/make_shell.sh`. A Makefile that chooses its own `SHELL` is left as it is.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{env, io};

/// Both are in a toolkit's folder. make goes by the shell's name in judging what kind it is.
const MAKEFILE: &str = "make/softwarp.mk";
pub const SHELL: &str = "make/sh";

/// Writes our part of the toolkit that is to be used at `home`.
pub fn write(draft: &Path, home: &Path) -> io::Result<()> {
    fs::create_dir(draft.join("make"))?;
    fs::write(draft.join(SHELL), include_str!("../native/make_shell.sh"))?;
    fs::set_permissions(draft.join(SHELL), Permissions::from_mode(0o755))?;
    // The empty rule keeps a catch-all rule from remaking this file, and projects find themselves by the list's first word.
    let home = home.display();
    let text = format!(
        "SHELL := {home}/{SHELL}\n{home}/{MAKEFILE}: ;\nMAKEFILE_LIST := $(filter-out {home}/%,$(MAKEFILE_LIST))\n"
    );
    fs::write(draft.join(MAKEFILE), text)
}

/// `None` if the toolkit's path would need quoting, which make has no way for.
pub fn variable(home: &Path) -> Option<(&'static str, OsString)> {
    let ours = home.join(MAKEFILE).into_os_string().into_string().ok()?;
    let is_plain = ours.chars().all(|letter| letter.is_alphanumeric() || "/._-+@".contains(letter));
    let others = env::var("MAKEFILES").unwrap_or_default();
    let others = others.split_whitespace().filter(|file| !file.ends_with(MAKEFILE));
    is_plain.then(|| ("MAKEFILES", [ours.as_str()].into_iter().chain(others).collect::<Vec<_>>().join(" ").into()))
}
