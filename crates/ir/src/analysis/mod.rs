//! Facts about core code that passes and engines share.

mod components;
mod liveness;

pub(crate) use components::strongly_connected;
pub use liveness::Liveness;
pub(crate) use liveness::register_pressure;
