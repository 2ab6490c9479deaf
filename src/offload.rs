//! Keeps OpenACC and OpenMP regions off the host, where libgomp runs them without a word if anything is amiss.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use softwarp_protocol::Record;

use crate::binary::Binary;
use crate::compiler::folders_in;
use crate::failure::{Failure, Result, tell};
use crate::toolkit::Variables;

/// What libgomp is asked for, unless the user has chosen. With these it stops where it would have fallen back, in any
/// process, but for one case that [`confirm`] covers: OpenMP with no device at all.
const DEMANDS: [(&str, &str); 2] = [("ACC_DEVICE_TYPE", "nvidia"), ("OMP_TARGET_OFFLOAD", "MANDATORY")];

/// As libgomp names it, among the targets that it was built for.
const TARGET: &str = "nvptx";
const PLUGIN: &str = "libgomp-plugin-nvptx.so.1";

pub fn variables() -> Variables {
    let unset = DEMANDS.into_iter().filter(|(name, _)| env::var_os(name).is_none());
    unset.map(|(name, value)| (name, value.into())).collect()
}

/// Fails if a program that has regions got to its end without opening the driver, unless libgomp would have opened it
/// for any region that asked.
pub fn confirm(binary: &Binary, records: &Path) -> Result<()> {
    let has_started = |records: Vec<Record>| records.iter().any(|record| matches!(record, Record::Started { .. }));
    if !binary.has_offload_regions || Record::read_all(records).map_or(true, has_started) {
        return Ok(());
    }
    let is_demanded =
        |(name, value): (&str, &str)| env::var_os(name).is_none_or(|given| given.eq_ignore_ascii_case(value));
    if DEMANDS.into_iter().all(is_demanded) && has_plugin(binary) {
        tell("the program has OpenACC or OpenMP regions, but reached none that asks for a device");
        return Ok(());
    }
    Err(Failure::Stopped(
        "the program has OpenACC or OpenMP regions, and none ran on softwarp: any that it reached ran on the host.\n  \
         libgomp needs its plugin (Debian, Ubuntu: `sudo apt-get install libgomp-plugin-nvptx1`), and \
         ACC_DEVICE_TYPE and OMP_TARGET_OFFLOAD must not choose the host."
            .into(),
    ))
}

/// Whether the program's libgomp was built to look for the plugin, and would find it.
fn has_plugin(binary: &Binary) -> bool {
    let loaded = listed(Command::new("ldd").arg(&binary.path), "libgomp.so.1").and_then(|path| fs::read(path).ok());
    let offloads = loaded.is_some_and(|bytes| bytes.windows(TARGET.len()).any(|window| window == TARGET.as_bytes()));
    let folders = binary.folders.iter().cloned().chain(folders_in("LD_LIBRARY_PATH"));
    let plugin = folders.map(|folder| folder.join(PLUGIN)).find(|path| path.is_file());
    let plugin = plugin.or_else(|| listed(Command::new("/sbin/ldconfig").arg("-p"), PLUGIN));
    offloads && plugin.is_some_and(|path| Binary::read(&path).is_some())
}

/// The library's path in a command's lines of `NAME ... => PATH`.
fn listed(command: &mut Command, name: &str) -> Option<PathBuf> {
    let listing = String::from_utf8(command.output().ok()?.stdout).ok()?;
    let line = listing.lines().find(|line| line.split_whitespace().next() == Some(name))?;
    Some(line.split_once(" => ")?.1.split(" (0x").next()?.into())
}
