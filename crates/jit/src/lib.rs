//! Kernels compiled to native vector code.
