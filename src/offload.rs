//! Keeps OpenACC and OpenMP regions off the host, where libgomp runs them without a word if anything is amiss.

use std::env;
use std::path::Path;
use std::process::Command;

use softwarp_protocol::Record;

use crate::binary::Binary;
use crate::compiler::folders_in;
use crate::failure::{Failure, Result, tell};
use crate::toolkit::Variables;

/// What libgomp is asked for, unless the user has chosen. With these it stops where it would have fallen back, in any
/// process, but for one case that [`confirm`] covers: OpenMP with no device at all.
const DEMANDS: [(&str, &str); 2] = [("ACC_DEVICE_TYPE", "nvidia"), ("OMP_TARGET_OFFLOAD", "MANDATORY")];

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

/// Whether the loader would find libgomp's plugin.
fn has_plugin(binary: &Binary) -> bool {
    let listing = Command::new("/sbin/ldconfig").arg("-p").output();
    binary.folders.iter().chain(&folders_in("LD_LIBRARY_PATH")).any(|folder| folder.join(PLUGIN).is_file())
        || listing.is_ok_and(|listing| String::from_utf8_lossy(&listing.stdout).contains(PLUGIN))
}
