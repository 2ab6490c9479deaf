//! What the softwarp command and its library say to each other.
//!
//! The command passes [`Settings`] down through the environment, and each process appends [`Record`]s to a folder that
//! the command reads afterwards. Both sides also share the [`DeviceDescription`]s and the table of C [`exports`].
//! This crate knows nothing of PTX or of how kernels run.

#![forbid(unsafe_code)]
#![deny(clippy::print_stdout, clippy::print_stderr, clippy::exit)]

mod attribute;
pub mod debug;
mod description;
pub mod exports;
pub mod faults;
pub mod finding;
pub mod profile;
mod rank;
mod record;
mod settings;
pub mod text;

pub use attribute::Attribute;
pub use description::{DescriptionError, DeviceDescription, Limits};
pub use rank::Rank;
pub use record::Record;
pub use settings::{EngineChoice, Settings, SettingsError};
