//! OpenCL through PoCL's CUDA device. `scripts/test-opencl` installs it, and names it in `SOFTWARP_POCL`.

use crate::common::Compiler;
use crate::folder::Folder;
use crate::models::{DOT, EXAMPLES};

const HOST: &str = "1 platform, 1 device, gpu 1\nbuild -11, log 1\nwaits 1\n63 192, 128 odd, timed 1\n";

#[test]
fn a_list_of_libraries_gives_way_and_is_never_left_empty() {
    let (folder, show) = (Folder::new(Compiler::Clang), "softwarp run sh -c 'basename ${OCL_ICD_FILENAMES-unset}'");
    folder.sh(&format!("unset OCL_ICD_FILENAMES; {show}")).prints("unset\n");
    folder.sh(&format!("export SOFTWARP_POCL=. OCL_ICD_FILENAMES=cpu.so; {show}")).prints("libsoftwarp_no_opencl.so\n");
}

#[test]
#[ignore = "a large download: run scripts/test-opencl"]
fn clinfo_lists_softwarp_alone() {
    let folder = Folder::new(Compiler::Clang);
    let listing = "Platform #0: softwarp (Portable Computing Language)\n `-- Device #0: NVIDIA H100 80GB HBM3\n";
    folder.sh("softwarp run clinfo -l").prints(listing);
    folder.sh("SOFTWARP_POCL=. softwarp run clinfo -l").prints("").says("OpenCL needs pocl-cuda");
}

#[test]
#[ignore = "a large download: run scripts/test-opencl"]
fn a_c_program_runs_and_is_checked_and_profiled() {
    let folder = Folder::new(Compiler::Clang);
    folder.sh("softwarp run --engine interp opencl_host.c").prints(HOST);
    folder.sh("softwarp run --engine jit opencl_host.c").prints(HOST);
    folder.sh("softwarp check opencl_host.c").prints(HOST).says("no findings");
    folder.sh("softwarp check opencl_host.c bug").exits(1).says("error[race]").says(".cl:6").says("tile[me] = data");
    folder.sh("softwarp profile opencl_host.c").prints(HOST).says("reverse <<<4, 64>>>");
    folder.sh(&format!("softwarp check '{EXAMPLES}/dot_opencl.c'")).prints(DOT).says("no findings in 1 launch");
}

#[test]
#[ignore = "a large download: run scripts/test-opencl"]
fn pyopencl_runs_and_is_checked() {
    let folder = Folder::new(Compiler::Clang);
    folder.sh("softwarp check python3 opencl_client.py").prints("softwarp 999000 90\n").says("no findings");
    folder.sh("softwarp check python3 opencl_client.py bug").exits(1).says("error[out-of-bounds]").says("`twice`");
}

#[test]
#[ignore = "a large download: run scripts/test-opencl"]
fn the_gaps_of_pocl_are_mended() {
    let checked = Folder::new(Compiler::Clang).sh("softwarp check python3 opencl_mended.py");
    checked.prints("7% -2.50 1099511627776 float\n7% -2.50 1099511627776 double\nok\n").says("no findings");
}
