//! General matrix products, single and batched, of one type or of several.

use softwarp_blas::Format::{F16, I8};
use softwarp_blas::Product;

use super::precision::{Compute, Precision};
use super::prelude::*;
use crate::boundary::Host;
use crate::job::Job;

/// The numbers of the parameters `lda`, `ldb` and `ldc`, and of the count of a batch.
const PLAIN: [u8; 4] = [8, 10, 13, 14];
const TYPED: [u8; 4] = [9, 12, 16, 17];

/// A call's arguments, from its operations on.
struct Gemm {
    operations: [c_int; 2],
    /// `m`, `n` and `k`.
    sizes: [Int; 3],
    /// `alpha` and `beta`.
    factors: [u64; 2],
    /// `a`, `b` and `c`, with their leading dimensions.
    matrices: [(Place, Int); 3],
    count: Int,
}

routines! {
    wide;

    #[names(all "gemm_v2", complex "gemm3m", "Hgemm" => F16, xt(all "gemm"))]
    fn gemm(call, format: Format, opa: c_int, opb: c_int, m: Int, n: Int, k: Int, alpha: u64, a: u64, lda: Int, b: u64,
            ldb: Int, beta: u64, c: u64, ldc: Int) {
        strided(call, format, opa, opb, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0, 1)
    }

    #[names(all "gemmStridedBatched", "Cgemm3mStridedBatched" => C32, "HgemmStridedBatched" => F16)]
    fn strided(call, format: Format, opa: c_int, opb: c_int, m: Int, n: Int, k: Int, alpha: u64, a: u64, lda: Int,
               a_step: i64, b: u64, ldb: Int, b_step: i64, beta: u64, c: u64, ldc: Int, c_step: i64, count: Int) {
        let places = [Place::Strided(a, a_step), Place::Strided(b, b_step), Place::Strided(c, c_step)];
        Gemm::new([opa, opb], [m, n, k], [alpha, beta], places, [lda, ldb, ldc], count)
            .run(call, Ok(Precision::uniform(format)), PLAIN)
    }

    #[names(all "gemmBatched", "Cgemm3mBatched" => C32, "HgemmBatched" => F16)]
    fn listed(call, format: Format, opa: c_int, opb: c_int, m: Int, n: Int, k: Int, alpha: u64, a: u64, lda: Int, b: u64,
              ldb: Int, beta: u64, c: u64, ldc: Int, count: Int) {
        Gemm::new([opa, opb], [m, n, k], [alpha, beta], [a, b, c].map(Place::Listed), [lda, ldb, ldc], count)
            .run(call, Ok(Precision::uniform(format)), PLAIN)
    }

    #[names("GemmEx" => ())]
    fn gemm_ex(call, _: (), opa: c_int, opb: c_int, m: Int, n: Int, k: Int, alpha: u64, a: u64, a_type: c_int, lda: Int,
               b: u64, b_type: c_int, ldb: Int, beta: u64, c: u64, c_type: c_int, ldc: Int, compute: c_int) {
        strided_ex(call, (), opa, opb, m, n, k, alpha, a, a_type, lda, 0, b, b_type, ldb, 0, beta, c, c_type, ldc, 0, 1, compute)
    }

    #[names("SgemmEx" => (), "CgemmEx" => ())]
    fn single_ex(call, _: (), opa: c_int, opb: c_int, m: Int, n: Int, k: Int, alpha: u64, a: u64, a_type: c_int, lda: Int,
                 b: u64, b_type: c_int, ldb: Int, beta: u64, c: u64, c_type: c_int, ldc: Int) {
        Gemm::new([opa, opb], [m, n, k], [alpha, beta], [a, b, c].map(Place::from), [lda, ldb, ldc], 1)
            .run(call, precision(Ok(Compute::Single { tf32: None }), [a_type, b_type, c_type]), TYPED)
    }

    #[names("GemmStridedBatchedEx" => ())]
    fn strided_ex(call, _: (), opa: c_int, opb: c_int, m: Int, n: Int, k: Int, alpha: u64, a: u64, a_type: c_int, lda: Int,
                  a_step: i64, b: u64, b_type: c_int, ldb: Int, b_step: i64, beta: u64, c: u64, c_type: c_int, ldc: Int,
                  c_step: i64, count: Int, compute: c_int) {
        let places = [Place::Strided(a, a_step), Place::Strided(b, b_step), Place::Strided(c, c_step)];
        Gemm::new([opa, opb], [m, n, k], [alpha, beta], places, [lda, ldb, ldc], count)
            .run(call, precision(Compute::of(compute), [a_type, b_type, c_type]), TYPED)
    }

    #[names("GemmBatchedEx" => ())]
    fn listed_ex(call, _: (), opa: c_int, opb: c_int, m: Int, n: Int, k: Int, alpha: u64, a: u64, a_type: c_int, lda: Int,
                 b: u64, b_type: c_int, ldb: Int, beta: u64, c: u64, c_type: c_int, ldc: Int, count: Int, compute: c_int) {
        Gemm::new([opa, opb], [m, n, k], [alpha, beta], [a, b, c].map(Place::Listed), [lda, ldb, ldc], count)
            .run(call, precision(Compute::of(compute), [a_type, b_type, c_type]), TYPED)
    }

    /// Each group is a batch. All but the matrices' addresses are arrays on the host, with an element for each group.
    #[names(real "gemmGroupedBatched")]
    fn grouped(call, format: Format, opa: Host<c_int>, opb: Host<c_int>, m: u64, n: u64, k: u64, alpha: u64, a: u64,
               lda: u64, b: u64, ldb: u64, beta: u64, c: u64, ldc: u64, groups: Int, counts: u64) {
        supported(!call.has_device_scalars())?;
        let (groups, mut tables) = (size(groups, QUIET)?, [a, b, c]);
        // SAFETY: each has an element for each group.
        let operations = unsafe { opa.list(groups)?.into_iter().zip(opb.list(groups)?) };
        for (group, (opa, opb)) in operations.enumerate() {
            let element = |array: u64, format: Format| if array == 0 { 0 } else { array + (group * format.bytes()) as u64 };
            let int = |array| Ok(crate::job::host_scalar(element(array, call.index_format), call.index_format)?.re as Int);
            let (count, [alpha, beta]) = (int(counts)?, [alpha, beta].map(|array| element(array, format)));
            let [a, b, c] = tables;
            listed(call, format, opa, opb, int(m)?, int(n)?, int(k)?, alpha, a, int(lda)?, b, int(ldb)?, beta, c, int(ldc)?, count)?;
            tables = tables.map(|table| table.wrapping_add(8 * count as u64));
        }
        Ok(())
    }
}

impl Gemm {
    fn new(
        operations: [c_int; 2],
        sizes: [Int; 3],
        factors: [u64; 2],
        places: [Place; 3],
        leading: [Int; 3],
        count: Int,
    ) -> Gemm {
        Gemm {
            operations,
            sizes,
            factors,
            matrices: std::array::from_fn(|index| (places[index], leading[index])),
            count,
        }
    }

    fn run(self, call: Call, precision: Result<Precision>, numbers: [u8; 4]) -> Result {
        let Gemm { operations: [opa, opb], sizes: [m, n, k], factors, matrices: [a, b, c], count } = self;
        let (opa, opb, precision) = (operation(opa, 1)?, operation(opb, 2)?, precision?);
        let [m, n, k] = [size(m, 3)?, size(n, 4)?, size(k, 5)?];
        let a_shape = opa.matrix(precision.a, (m, k), a.1, numbers[0])?;
        let b_shape = opb.matrix(precision.b, (k, n), b.1, numbers[1])?;
        let c_shape = matrix(precision.c, (m, n), c.1, numbers[2])?;
        let mut job = call.job();
        job.count = size(count, numbers[3])?;
        supported(precision.a != I8 || a.1 % 4 == 0 && b.1 % 4 == 0)?;
        let tf32 = precision.account(&mut job, [m, n, k], call.allows_tf32());
        multiply(job, precision.scale, factors, [(a.0, a_shape), (b.0, b_shape), (c.0, c_shape)], tf32)
    }
}

/// `c = alpha a b + beta c`, for factors of the format `scale`.
pub fn multiply(
    mut job: Job,
    scale: Format,
    [alpha, beta]: [u64; 2],
    matrices: [(Place, Shape); 3],
    tf32: bool,
) -> Result {
    let [mut a, mut b, c] = matrices;
    let (rows, columns) = c.1.size();
    if rows == 0 || columns == 0 {
        return Ok(());
    }
    let (alpha, beta) = (job.scalar(alpha, scale)?, job.scalar(beta, scale)?);
    if alpha.is_zero() {
        // The program need not have any.
        (a.1, b.1) = (Shape::dense(a.1.format(), rows, 0, 0), Shape::dense(b.1.format(), 0, columns, 0));
    }
    let (a, b, c) = (job.read(a.0, a.1), job.read(b.0, b.1), job.accumulator(c.0, c.1, beta));
    job.run(move |it| {
        let product = Product::new(it.value(alpha), it.matrix(a), it.matrix(b), it.value(beta), it.matrix(c));
        Product { tf32, ..product }.run(it.crew);
    })
}

fn precision(compute: Result<Compute>, [a, b, c]: [c_int; 3]) -> Result<Precision> {
    Precision::mixed(compute?, [format(a)?, format(b)?, format(c)?], false)
}
