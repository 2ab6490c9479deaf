//! Routines on matrices with structure, and those that work element by element.

use softwarp_blas::{self as blas, Matrix, Mirror, Product};

use super::gemm::multiply;
use super::level2::{Symmetry, hermitian, symmetric};
use super::prelude::*;
use crate::job::{Job, Scalar};

/// What is done with a triangular matrix.
#[derive(Clone, Copy)]
pub enum Use {
    Multiply,
    Solve,
}

/// Which products a symmetric update adds: of `a` with itself, of `a` with `b`, or that and of `b` with `a`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rank {
    Own,
    Mixed,
    Both,
}

routines! {
    wide;

    #[names(all "symm_v2" => symmetric, complex "hemm_v2" => hermitian, xt(all "symm" => symmetric, complex "hemm" => hermitian))]
    fn symm(call, symmetry: Symmetry, side: c_int, fill: c_int, m: Int, n: Int, alpha: u64, a: u64, lda: Int,
            b: u64, ldb: Int, beta: u64, c: u64, ldc: Int) {
        mirrored_product(call, symmetry, [side, fill], [m, n], [alpha, beta], (a, Storage::Full(lda, 7)), [(b, ldb), (c, ldc)])
    }

    #[names(xt(all "spmm" => symmetric))]
    fn spmm(call, symmetry: Symmetry, side: c_int, fill: c_int, m: Int, n: Int, alpha: u64, a: u64, b: u64, ldb: Int,
            beta: u64, c: u64, ldc: Int) {
        mirrored_product(call, symmetry, [side, fill], [m, n], [alpha, beta], (a, Storage::Packed), [(b, ldb), (c, ldc)])
    }

    #[names(all "syrk_v2" => symmetric, complex "herk_v2" => hermitian, xt(all "syrk" => symmetric, complex "herk" => hermitian))]
    fn syrk(call, symmetry: Symmetry, fill: c_int, op: c_int, n: Int, k: Int, alpha: u64, a: u64, lda: Int, beta: u64,
            c: u64, ldc: Int) {
        syr2k(call, (symmetry, Rank::Own), fill, op, n, k, alpha, a, lda, a, lda, beta, c, ldc)
    }

    #[names(all "syr2k_v2" => Rank::Both.of(symmetric), complex "her2k_v2" => Rank::Both.of(hermitian),
            all "syrkx" => Rank::Mixed.of(symmetric), complex "herkx" => Rank::Mixed.of(hermitian),
            xt(all "syr2k" => Rank::Both.of(symmetric), complex "her2k" => Rank::Both.of(hermitian),
               all "syrkx" => Rank::Mixed.of(symmetric), complex "herkx" => Rank::Mixed.of(hermitian)))]
    fn syr2k(call, ((format, mirror), rank): (Symmetry, Rank), fill: c_int, op: c_int, n: Int, k: Int, alpha: u64, a: u64,
             lda: Int, b: u64, ldb: Int, beta: u64, c: u64, ldc: Int) {
        let (part, op) = (triangle(fill, 1)?, operation(op, 2)?);
        let wrong = if mirror == Mirror::Hermitian { Operation::Transpose } else { Operation::Adjoint };
        argument(!format.is_complex() || op != wrong, 2)?;
        let size = (size(n, 3)?, size(k, 4)?);
        let factors = [(a, op.matrix(format, size, lda, 7)?), (b, op.matrix(format, size, ldb, 9)?)];
        let storage = Storage::Full(ldc, if rank == Rank::Own { 10 } else { 12 });
        let shape = square(format, part, size.0, storage)?.mirrored(mirror).mirrored(Mirror::Zeros);
        let real = if mirror == Mirror::Hermitian { format.real() } else { format };
        let alpha = (alpha, if rank == Rank::Own { real } else { format });
        rank_update(call, mirror, alpha, factors, rank == Rank::Both, Some((beta, real)), (c, shape))
    }

    #[names(all "trmm_v2", xt(all "trmm"))]
    fn trmm(call, format: Format, side: c_int, fill: c_int, op: c_int, diag: c_int, m: Int, n: Int, alpha: u64, a: u64,
            lda: Int, b: u64, ldb: Int, c: u64, ldc: Int) {
        let mut job = call.job();
        let (a_shape, shape) = triangular(&mut job, format, [side, fill, op, diag], [m, n, lda])?;
        let (b_shape, c_shape, is_in_place) = (shape(ldb, 11)?, shape(ldc, 13)?, b == c);
        let alpha = job.scalar(alpha, format)?;
        let (a, b, c) = (job.read(a, a_shape), job.read(b, b_shape), job.operand(c, c_shape, Role::Write));
        job.run(move |it| {
            let product = Product::new(it.value(alpha), it.matrix(a), it.matrix(b), Value::ZERO, it.matrix(c));
            if is_in_place { product.run_over_b(it.crew) } else { product.run(it.crew) }
        })
    }

    #[names(all "trsm_v2", xt(all "trsm"))]
    fn trsm(call, format: Format, side: c_int, fill: c_int, op: c_int, diag: c_int, m: Int, n: Int, alpha: u64, a: u64,
            lda: Int, b: u64, ldb: Int) {
        solve(call, format, [side, fill, op, diag], [m, n, lda, ldb, 1], alpha, [a, b].map(Place::from))
    }

    #[names(all "trsmBatched")]
    fn trsm_listed(call, format: Format, side: c_int, fill: c_int, op: c_int, diag: c_int, m: Int, n: Int, alpha: u64,
                   a: u64, lda: Int, b: u64, ldb: Int, count: Int) {
        solve(call, format, [side, fill, op, diag], [m, n, lda, ldb, count], alpha, [a, b].map(Place::Listed))
    }

    #[names(all "geam")]
    fn geam(call, format: Format, opa: c_int, opb: c_int, m: Int, n: Int, alpha: u64, a: u64, lda: Int, beta: u64, b: u64,
            ldb: Int, c: u64, ldc: Int) {
        let (opa, opb, size) = (operation(opa, 1)?, operation(opb, 2)?, (size(m, 3)?, size(n, 4)?));
        let terms = [(alpha, a, opa.matrix(format, size, lda, 7)?), (beta, b, opb.matrix(format, size, ldb, 10)?)];
        add(call.job(), format, terms.map(|(factor, at, shape)| (factor, at.into(), shape)), c.into(), matrix(format, size, ldc, 12)?)
    }

    #[names(all "dgmm")]
    fn dgmm(call, format: Format, side: c_int, m: Int, n: Int, a: u64, lda: Int, x: u64, incx: Int, c: u64, ldc: Int) {
        let (is_right, size, mut job) = (is_right(side, 1)?, (size(m, 2)?, size(n, 3)?), call.job());
        let (a_shape, c_shape) = (matrix(format, size, lda, 5)?, matrix(format, size, ldc, 9)?);
        let [a_shape, c_shape] = [a_shape, c_shape].map(|shape| if is_right { shape.transposed() } else { shape });
        let x = job.read(x, Shape::vector(format, a_shape.size().0, incx as isize));
        let (a, c) = (job.read(a, a_shape), job.operand(c, c_shape, Role::Write));
        job.run(move |it| blas::scale_rows(it.crew, it.matrix(c), it.matrix(a), it.matrix(x)))
    }
}

routines! {
    narrow;

    #[names(all "tpttr")]
    fn unpack(call, format: Format, fill: c_int, n: Int, packed: u64, a: u64, lda: Int) {
        let shape = |storage| square(format, triangle(fill, 1)?, size(n, 2)?, storage);
        copy(call, (packed, shape(Storage::Packed)?), (a, shape(Storage::Full(lda, 5))?))
    }

    #[names(all "trttp")]
    fn pack(call, format: Format, fill: c_int, n: Int, a: u64, lda: Int, packed: u64) {
        let shape = |storage| square(format, triangle(fill, 1)?, size(n, 2)?, storage);
        copy(call, (a, shape(Storage::Full(lda, 4))?), (packed, shape(Storage::Packed)?))
    }
}

impl Rank {
    fn of(self, symmetry: fn(Format) -> Symmetry) -> impl Fn(Format) -> (Symmetry, Rank) {
        move |format| (symmetry(format), self)
    }
}

/// The sum of two matrices, each with a factor of the format `scale`. One whose factor is zero is not read.
pub fn add(mut job: Job, scale: Format, terms: [(u64, Place, Shape); 2], result: Place, shape: Shape) -> Result {
    let mut declared = Vec::new();
    for (factor, place, term) in terms {
        let factor = job.scalar(factor, scale)?;
        let is_absent = factor.is_zero() || matches!(factor, Scalar::Later(_)) && place.is_null();
        require(is_absent || place != result || term == shape)?;
        declared.extend((!is_absent).then(|| (factor, job.read(place, term))));
    }
    let result = job.operand(result, shape, Role::Write);
    job.run(move |it| {
        let terms = declared.iter().map(|&(factor, term)| (it.value(factor), it.matrix(term)));
        blas::combine(it.crew, it.matrix(result), &Vec::from_iter(terms.filter(|term| term.0 != Value::ZERO)));
    })
}

/// `c = alpha a b' + beta c`, where `mirror` says what `'` is. If `is_double`, the mirror image of the product is
/// added too. Without `beta`, it is 1.
pub fn rank_update(
    call: Call,
    mirror: Mirror,
    alpha: (u64, Format),
    [a, b]: [(u64, Shape); 2],
    is_double: bool,
    beta: Option<(u64, Format)>,
    c: (u64, Shape),
) -> Result {
    let mut job = call.job();
    job.multiplies(c.1.stored() * a.1.size().1 as f64 * if is_double { 2.0 } else { 1.0 }, c.1.format());
    let alpha = job.scalar(alpha.0, alpha.1)?;
    let beta = beta.map_or(Ok(Scalar::Known(Value::ONE)), |beta| job.scalar(beta.0, beta.1))?;
    let (a, b, c) = (job.read(a.0, a.1), job.read(b.0, b.1), job.accumulator(c.0, c.1, beta));
    job.run(move |it| {
        let (alpha, [a, b, c]) = (it.value(alpha), [a, b, c].map(|slot| it.matrix(slot)));
        let is_hermitian = mirror == Mirror::Hermitian;
        let image = |matrix| Matrix::transposed(if is_hermitian { Matrix::conjugated(matrix) } else { matrix });
        Product::new(alpha, a, image(b), it.value(beta), c).run(it.crew);
        if is_double {
            Product::new(if is_hermitian { alpha.conj() } else { alpha }, b, image(a), Value::ONE, c).run(it.crew);
        }
    })
}

fn mirrored_product(
    call: Call,
    (format, mirror): Symmetry,
    [side, fill]: [c_int; 2],
    [m, n]: [Int; 2],
    factors: [u64; 2],
    (a, storage): (u64, Storage),
    [(b, ldb), (c, ldc)]: [(u64, Int); 2],
) -> Result {
    let (is_right, part, m, n) = (is_right(side, 1)?, triangle(fill, 2)?, size(m, 3)?, size(n, 4)?);
    let order = if is_right { n } else { m };
    let a = (a.into(), square(format, part, order, storage)?.mirrored(mirror));
    let (b, c) = ((b.into(), matrix(format, (m, n), ldb, 9)?), (c.into(), matrix(format, (m, n), ldc, 12)?));
    let mut job = call.job();
    job.multiplies(m as f64 * n as f64 * order as f64, format);
    multiply(job, format, factors, if is_right { [b, a, c] } else { [a, b, c] }, false)
}

/// Gives the triangular matrix, and a function for the others. With a matrix on the right, all are transposed, which
/// brings it to the left.
fn triangular(
    job: &mut Job,
    format: Format,
    [side, fill, op, diag]: [c_int; 4],
    [m, n, lda]: [Int; 3],
) -> Result<(Shape, impl Fn(Int, u8) -> Result<Shape> + use<>)> {
    let (is_right, part, op, diag) = (is_right(side, 1)?, triangle(fill, 2)?, operation(op, 3)?, diagonal(diag, 4)?);
    let (m, n) = (size(m, 5)?, size(n, 6)?);
    let order = if is_right { n } else { m };
    let turn = move |shape: Shape| if is_right { shape.transposed() } else { shape };
    let shape = turn(op.apply(square(format, part, order, Storage::Full(lda, 9))?.with_diagonal(diag)));
    job.multiplies(m as f64 * n as f64 * order as f64 / 2.0, format);
    Ok((shape, move |leading, number| matrix(format, (m, n), leading, number).map(turn)))
}

fn solve(call: Call, format: Format, modes: [c_int; 4], sizes: [Int; 5], alpha: u64, [a, b]: [Place; 2]) -> Result {
    let (mut job, [m, n, lda, ldb, count]) = (call.job(), sizes);
    job.count = size(count, 12)?;
    let (a_shape, shape) = triangular(&mut job, format, modes, [m, n, lda])?;
    let (a, b) = (job.read(a, a_shape), job.operand(b, shape(ldb, 11)?, Role::Update));
    let alpha = job.scalar(alpha, format)?;
    job.run(move |it| blas::solve(it.crew, it.value(alpha), it.matrix(a), it.matrix(b)))
}

fn copy(call: Call, from: (u64, Shape), to: (u64, Shape)) -> Result {
    let mut job = call.job();
    let (from, to) = (job.read(from.0, from.1), job.operand(to.0, to.1, Role::Write));
    job.run(move |it| blas::combine(it.crew, it.matrix(to), &[(Value::ONE, it.matrix(from))]))
}
