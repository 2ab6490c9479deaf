//! The command, as a user meets it.

#[path = "../common/mod.rs"]
mod common;

mod binaries;
mod cache;
mod cards;
mod cc;
mod check;
mod clients;
mod cmake;
mod compilers;
mod cutlass;
mod debug;
mod doctor;
mod driver;
mod engines;
mod faults;
mod folder;
mod garbled;
mod hardship;
mod hip;
mod lessons;
mod libraries;
mod linking;
mod mistakes;
mod model;
mod models;
mod mpi;
mod opencl;
mod profile;
mod run;
mod saved_files;
mod signals;
mod smi;
mod tensor;
mod textures;
mod timeline;
