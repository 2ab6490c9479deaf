//! The block scheduler, and what it asks of an execution engine.
