//! The C interface that CUDA programs call.
