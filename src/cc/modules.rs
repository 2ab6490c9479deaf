//! The order in which Fortran sources can be compiled: a module before its users.

use std::path::{Path, PathBuf};

use super::survey::{is_fortran, words};

#[derive(Default)]
struct Modules {
    defined: Vec<String>,
    used: Vec<String>,
}

/// Keeps the given order where it will do. A cycle is left for the compiler to report.
pub fn in_order(sources: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut rest: Vec<_> = sources.into_iter().map(|source| (Modules::of(&source), source)).collect();
    let mut ordered = Vec::new();
    while !rest.is_empty() {
        let is_ready = |(modules, source): &(Modules, PathBuf)| {
            let mut others = rest.iter().filter(|(_, other)| other != source);
            !others.any(|(other, _)| other.defined.iter().any(|name| modules.used.contains(name)))
        };
        ordered.push(rest.remove(rest.iter().position(is_ready).unwrap_or(0)).1);
    }
    ordered
}

impl Modules {
    fn of(source: &Path) -> Modules {
        let mut modules = Modules::default();
        let text =
            is_fortran(source).then(|| softwarp_protocol::text::read_source(source)).flatten().unwrap_or_default();
        for line in text.to_ascii_lowercase().lines() {
            match words(line.split('!').next().unwrap_or_default())[..] {
                ["module", name] => modules.defined.push(name.into()),
                ["use", "non_intrinsic", name, ..] | ["use" | "submodule", name, ..] => modules.used.push(name.into()),
                _ => {}
            }
        }
        modules
    }
}
