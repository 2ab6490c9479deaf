//! The device address space.
