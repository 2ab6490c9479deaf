//! The device link for clang: finding the relocatable units, and writing the code that registers them together.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSymbol};

use crate::failure::{Context, Result};

/// A relocatable unit calls a function whose name is this and then its own.
const REGISTER: &str = "__cudaRegisterLinkedBinary";

#[derive(Default)]
struct Units {
    wanted: BTreeSet<String>,
    linked: BTreeSet<String>,
}

/// The units in these objects and archives that no device link among them covers.
pub fn unlinked_units(files: &[PathBuf]) -> Result<Vec<String>> {
    let mut units = Units::default();
    for path in files {
        let action = format!("read {}", path.display());
        let bytes = fs::read(path).cannot(&action)?;
        let Ok(archive) = ArchiveFile::parse(&*bytes) else {
            units.scan(&bytes);
            continue;
        };
        for member in archive.members() {
            let member = member.cannot(&action)?;
            if member.is_thin() {
                units.scan(
                    &fs::read(path.with_file_name("").join(&*String::from_utf8_lossy(member.name())))
                        .cannot(&action)?,
                );
            } else {
                units.scan(member.data(&*bytes).cannot(&action)?);
            }
        }
    }
    Ok(units.wanted.difference(&units.linked).cloned().collect())
}

pub fn source(units: &[String]) -> String {
    let list: String = units.iter().map(|unit| format!(" UNIT({unit})")).collect();
    format!("#define UNITS{list}\n{}", include_str!("../../../native/device_link.c"))
}

impl Units {
    /// What is no object file is left for the linker to judge.
    fn scan(&mut self, bytes: &[u8]) {
        let Ok(file) = object::File::parse(bytes) else { return };
        if file.kind() != object::ObjectKind::Relocatable {
            return;
        }
        for symbol in file.symbols().filter(|symbol| !symbol.is_local()) {
            if let Some(unit) = symbol.name().ok().and_then(|name| name.strip_prefix(REGISTER)) {
                if symbol.is_undefined() { &mut self.wanted } else { &mut self.linked }.insert(unit.to_owned());
            }
        }
    }
}
