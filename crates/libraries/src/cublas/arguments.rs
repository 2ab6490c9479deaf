//! Checks and translates the arguments of routines.
//!
//! Each function takes the parameter's number, which cuBLAS prints when it refuses one. Where it prints nothing, the
//! number is [`QUIET`]. cuBLASXt never prints.

use std::ffi::c_int;

use softwarp_blas::{Diagonal, Format, Shape, Triangle};

use crate::boundary::function;
use crate::gpu::GPU;
use crate::status::{Failure, Result, lacking};

/// A size, an increment or a leading dimension.
pub type Int = i64;

pub const QUIET: u8 = 0;

/// A `cublasOperation_t`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    None,
    Transpose,
    Adjoint,
}

/// How the elements of a square matrix are stored, with the number of the parameter that says so.
#[derive(Clone, Copy)]
pub enum Storage {
    /// The leading dimension.
    Full(Int, u8),
    /// The diagonals beside the main one, whose parameter has the given number; and the leading dimension.
    Band(Int, u8, Int, u8),
    Packed,
}

impl Operation {
    pub fn apply(self, shape: Shape) -> Shape {
        match self {
            Operation::None => shape,
            Operation::Transpose => shape.transposed(),
            Operation::Adjoint => shape.transposed().conjugated(),
        }
    }

    /// A matrix that has so many rows and columns after the operation.
    pub fn matrix(self, format: Format, (rows, columns): (usize, usize), leading: Int, number: u8) -> Result<Shape> {
        let size = if self == Operation::None { (rows, columns) } else { (columns, rows) };
        Ok(self.apply(matrix(format, size, leading, number)?))
    }
}

pub fn argument(is_valid: bool, number: u8) -> Result {
    if !is_valid && number != QUIET && !function().starts_with("cublasXt") {
        let name = match function().trim_start_matches("cublas") {
            "GemmEx" => "GEMM_EX ".to_owned(),
            name if name.contains("Batched") => name.to_owned(),
            name => name.to_uppercase(),
        };
        GPU.print(&format!(" ** On entry to {name:6} parameter number {number} had an illegal value\n"));
    }
    crate::status::require(is_valid)
}

pub fn size(value: Int, number: u8) -> Result<usize> {
    argument(value >= 0, number).map(|()| value as usize)
}

pub fn operation(value: c_int, number: u8) -> Result<Operation> {
    choice(&[Operation::None, Operation::Transpose, Operation::Adjoint], value, number)
}

pub fn triangle(value: c_int, number: u8) -> Result<Triangle> {
    choice(&[Triangle::Lower, Triangle::Upper], value, number)
}

pub fn diagonal(value: c_int, number: u8) -> Result<Diagonal> {
    choice(&[Diagonal::Stored, Diagonal::Unit], value, number)
}

pub fn is_right(side: c_int, number: u8) -> Result<bool> {
    choice(&[false, true], side, number)
}

pub fn matrix(format: Format, (rows, columns): (usize, usize), leading: Int, number: u8) -> Result<Shape> {
    argument(leading >= rows.max(1) as Int, number)?;
    Ok(Shape::dense(format, rows, columns, leading as usize))
}

pub fn vector(format: Format, length: usize, step: Int, number: u8) -> Result<Shape> {
    argument(step != 0, number)?;
    Ok(Shape::vector(format, length, step as isize))
}

/// One triangle of a square matrix.
pub fn square(format: Format, part: Triangle, order: usize, storage: Storage) -> Result<Shape> {
    match storage {
        Storage::Full(leading, number) => Ok(matrix(format, (order, order), leading, number)?.triangle(part)),
        Storage::Band(width, width_number, leading, number) => {
            let beside = size(width, width_number)?;
            argument(leading > width, number)?;
            let (below, above) = if part == Triangle::Lower { (beside, 0) } else { (0, beside) };
            Ok(Shape::dense(format, order, order, leading as usize).banded(below, above))
        }
        Storage::Packed => Ok(Shape::packed(format, order, part)),
    }
}

/// A `cudaDataType`.
pub fn format(data_type: c_int) -> Result<Format> {
    Ok(match data_type {
        0 => Format::F32,
        1 => Format::F64,
        2 => Format::F16,
        3 => Format::I8,
        4 => Format::C32,
        5 => Format::C64,
        8 => Format::U8,
        10 => Format::I32,
        14 => Format::Bf16,
        28 => Format::E4M3,
        29 => Format::E5M2,
        6..=33 => return Err(lacking(&format!("{} with cudaDataType {data_type}", function()))),
        _ => return Err(Failure::Unsupported),
    })
}

fn choice<T: Copy>(choices: &[T], value: c_int, number: u8) -> Result<T> {
    argument((0..choices.len()).contains(&(value as usize)), number).map(|()| choices[value as usize])
}
