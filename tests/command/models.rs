//! OpenACC, OpenMP and Fortran through GCC, and the examples that solve one problem in each model.

use crate::common::Compiler;
use crate::folder::{Folder, with_both_compilers};

pub const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/models");
pub const DOT: &str = "dot = 600000\n";

/// As an H100 prints them.
const OPENACC: &str = "device 1, 3283 369674, 392448 1551, 126 24\nprinted 3\n";
const OPENMP: &str = "host 0, 1022 261632 261632, 10 1 10\n";

with_both_compilers!(fortran_launches_a_cuda_kernel);

#[test]
fn openacc_runs_and_is_checked_and_profiled() {
    let folder = Folder::new(Compiler::Clang);
    folder.sh("softwarp run --engine interp openacc.c").prints(OPENACC);
    // GCC warns while it compiles this, so silence means that it was not asked again.
    folder.sh("softwarp run --engine interp openacc.c").prints(OPENACC).is_quiet();
    folder.sh("softwarp run --engine jit openacc.c").prints(OPENACC);
    folder.sh("softwarp check openacc.c").prints(OPENACC).says("no findings in 7 launches");
    folder.sh("softwarp check openacc.c bug").exits(1).says("error[out-of-bounds]").says("openacc.c:23");
    folder.sh("softwarp profile openacc.c").prints(OPENACC).says("7 launches").says("hot lines  openacc.c:");
}

#[test]
fn openmp_runs_and_is_checked_and_profiled() {
    let folder = Folder::new(Compiler::Clang);
    folder.sh("softwarp run openmp.c").prints(OPENMP);
    folder.sh("softwarp check openmp.c").prints(OPENMP).says("no findings in 4 launches");
    folder.sh("softwarp check openmp.c bug").exits(1).says("(1 race)").says("openmp.c:23");
    folder.sh("softwarp profile openmp.c").prints(OPENMP).says("4 launches").says("openmp.c:");
}

#[test]
fn fortran_offloads_and_a_missing_copy_is_found() {
    let folder = Folder::new(Compiler::Clang);
    folder.sh("softwarp check directives.f90").prints("host F 200 10100\n").says("no findings in 2 launches");
    folder.sh("softwarp check directives.f90 bug").exits(1).says("error[uninitialized]").says("directives.f90:20");
}

#[test]
fn fortran_sources_come_in_any_order_and_may_recurse() {
    let folder = Folder::new(Compiler::Clang);
    let function = "recursive integer function factorial(n) result(f)\n!$acc routine\ninteger, value :: n\nf = 1\n\
                    if (n > 1) f = n * factorial(n - 1)\nend function";
    folder.write("maths.f90", format!("MODULE Maths\ncontains\n{function}\nend module\n"));
    let region = "!$acc serial copyout(f)\nf = factorial(5)\n!$acc end serial";
    folder.write("main.f90", format!("use maths\ninteger :: f\n{region}\nprint '(i0)', f\nend\n"));
    folder.sh("softwarp check --flags='-fno-inline main.f90' maths.f90").prints("120\n").says("in 1 launch");
}

fn fortran_launches_a_cuda_kernel(folder: Folder) {
    folder.sh(&format!("cp '{EXAMPLES}'/dot_fortran.* . && softwarp check dot_fortran.f90")).prints(DOT);
    folder.write("dot_fortran.cu", folder.read("dot_fortran.cu").replace("i < count", "i <= count"));
    folder.sh("softwarp check dot_fortran.f90").exits(1).says("error[out-of-bounds]").says("dot_fortran.cu:5");
}

#[test]
fn the_examples_agree() {
    let folder = Folder::new(Compiler::Clang);
    for name in ["dot.cu", "dot.hip", "dot_openacc.c", "dot_openacc.f90", "dot_openmp.cpp"] {
        folder.sh(&format!("softwarp check '{EXAMPLES}/{name}'")).prints(DOT).says("no findings in 1 launch");
    }
}

#[test]
fn regions_never_run_on_the_host_in_silence() {
    let folder = Folder::new(Compiler::Clang);
    folder.sh("gcc -fopenmp -foffload=disable openmp.c -o host").exits(0);
    folder.sh("softwarp run ./host").exits(125).says("compiled for the host alone").says("-foffload=nvptx-none");
    folder.sh("softwarp run sh -c ./host").exits(1).says("OMP_TARGET_OFFLOAD");
    folder.sh("OMP_TARGET_OFFLOAD=disabled softwarp run openmp.c").exits(125).says("none ran on softwarp");
    folder.write("small.c", "int main(int count, char **words) {\n#pragma omp target if (count > 9)\n;\n}\n");
    folder.sh("softwarp run small.c").exits(0).says("reached none that asks for a device");
    folder.write("broken/libgomp-plugin-nvptx.so.1", "");
    folder.sh("LD_LIBRARY_PATH=$PWD/broken softwarp run small.c").exits(125).says("ran on the host");
}

#[test]
fn what_is_missing_gets_advice() {
    let folder = Folder::new(Compiler::Clang);
    folder.sh("PATH=/nowhere softwarp run openacc.c").exits(125).says("gcc-12-offload-nvptx");
    folder.sh("PATH=/nowhere softwarp run directives.f90").exits(125).says("gfortran-12");
    folder.sh("SOFTWARP_POCL=. softwarp run opencl_host.c").exits(125).says("pocl-cuda").says("micromamba create");
    folder.write("kernels.f90", "program kernels\n  use cudafor\nend program\n");
    folder.sh("softwarp run kernels.f90").exits(125).says("CUDA Fortran");
}
