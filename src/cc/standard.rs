//! Raising the C++ standard for Thrust, CUB and libcu++.
//!
//! Builds from before CUDA 13 often say `-std=c++11` or `-std=c++14`, which its version of these libraries refuses.
//! Our cooperative groups refuse the first too.

use std::path::Path;

use super::arguments::Arguments;
use super::survey::Survey;

/// How the names of their headers start.
const HEADERS: [&str; 4] = ["cub/", "cuda/", "nv/", "thrust/"];

pub fn is_cccl(header: &str) -> bool {
    HEADERS.iter().any(|start| header.starts_with(start))
}

/// A project that brings its own copy of the libraries keeps its standard.
pub fn raise_for_cccl(arguments: &mut Arguments) {
    if !matches!(arguments.last("std"), Some("c++03" | "c++11" | "c++14")) {
        return;
    }
    let folders = arguments.list("include-path");
    let folders: Vec<&str> = folders.iter().map(String::as_str).collect();
    let mut survey = Survey::default();
    for source in arguments.inputs().into_iter().filter(|input| arguments.language(input).is_some()) {
        survey.read(Path::new(source), &folders);
    }
    if survey.foreign.iter().any(|header| is_cccl(header) || header.starts_with("cooperative_groups")) {
        arguments.remove(&["std"]);
        arguments.push("std", "c++17");
    }
}
