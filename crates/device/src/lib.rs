//! A GPU as a safe Rust API: modules, memory, streams and events.
