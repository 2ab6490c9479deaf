//! Raising the C++ standard for Thrust, CUB and libcu++.
//!
//! Builds from before CUDA 13 often say `-std=c++11` or `-std=c++14`, which its version of these libraries refuses.
//! NVIDIA's cooperative groups include them, and ours need C++14.

use std::path::Path;

use super::arguments::Arguments;
use super::survey::Survey;
use crate::compiler::Kind;

/// How the names of their headers start.
const HEADERS: [&str; 4] = ["cub/", "cuda/", "nv/", "thrust/"];

pub fn is_cccl(header: &str) -> bool {
    HEADERS.iter().any(|start| header.starts_with(start))
}

/// A project that brings its own copy of the libraries keeps its standard.
pub fn raise_for_cccl(arguments: &mut Arguments, compiler: Kind) {
    if !matches!(arguments.last("std"), Some("c++03" | "c++11" | "c++14")) {
        return;
    }
    let folders = arguments.list("include-path");
    let folders: Vec<&str> = folders.iter().map(String::as_str).collect();
    let mut survey = Survey::default();
    for source in arguments.inputs().into_iter().filter(|input| arguments.language(input).is_some()) {
        survey.read(Path::new(source), &folders);
    }
    let has_groups = survey.foreign.iter().any(|header| header.starts_with("cooperative_groups"));
    let standard = match compiler {
        _ if survey.foreign.iter().any(|header| is_cccl(header)) => "c++17",
        _ if !has_groups => return,
        Kind::Clang => "c++14",
        Kind::Nvcc => "c++17",
    };
    arguments.remove(&["std"]);
    arguments.push("std", standard);
}
