//! HIP programs, and the devices other than the H100.

use crate::common::Compiler;
use crate::folder::{Folder, with_both_compilers};

with_both_compilers!(a_sum_that_assumes_32_lanes_is_wrong_on_the_amd_device, a_portable_program_suits_both_widths);

fn a_sum_that_assumes_32_lanes_is_wrong_on_the_amd_device(folder: Folder) {
    folder.sh("softwarp run wavefronts.hip").prints("32 lanes: 8256 8256 8256, 7070707 63 31\n");
    // The second sum has only the lower half of each wavefront: 1 to 32, and 65 to 96.
    let wide = "64 lanes: 8256 3104 8256, 707070707070707 63 63\n";
    folder.sh("softwarp run --device mi100 wavefronts.hip").prints(wide);
    folder.sh("softwarp run --device mi100 --engine jit wavefronts.hip").prints(wide).says("wavefronts have 64 lanes");
    folder.sh("softwarp check --device mi100 wavefronts.hip bug").exits(1).says("wavefronts.hip:34");
}

fn a_portable_program_suits_both_widths(folder: Folder) {
    let results = "-2 -10, 47.5 -23.75 -96 6000000000, 42 8128, 0 wrong\n1006, 1 16, managed 1, 1 edge, 3.14\n";
    folder.sh("softwarp check portable.hip").prints(&format!("32 and 32 lanes\n{results}")).says("no findings");
    let wide = format!("64 and 64 lanes\n{results}");
    folder.sh("softwarp check --device mi100 portable.hip").prints(&wide).says("no findings");
    folder.sh("softwarp check --device mi100 portable.hip bug").exits(1).says("(1 race)").says("portable.hip:70");
}

#[test]
fn a_build_finds_hipcc_and_gives_it_clangs_options() {
    let folder = Folder::new(Compiler::Nvcc13);
    let flags = "--offload-arch=gfx90a -Ofast -Wall -Werror -fPIC -std=gnu++17 -munsafe-fp-atomics -lamdhip64";
    folder.write("Makefile", format!("test:\n\t@$(HIP_PATH)/bin/hipcc {flags} main.cpp other.o -o app\n\t@./app\n"));
    folder.write("main.cpp", "#include \"wavefronts.hip\"\n");
    folder.write("other.c", "int other;\n");
    let built = folder.sh("gcc -c other.c && softwarp profile --device mi100 --json profile.json make test");
    built.exits(0).shows("64 lanes: 8256 3104 8256");
    assert!(folder.read("profile.json").contains("by_shuffles"));
}

#[test]
fn kernels_come_from_hiprtc_and_from_code_objects() {
    let folder = Folder::new(Compiler::Nvcc13);
    folder.sh("softwarp check --device mi100 compiled.hip").prints("128\n").says("no findings in 1 launch");
    let kernel = "#include <hip/hip_runtime.h>\nextern \"C\" __global__ void count(int *out) { *out = warpSize; }\n";
    folder.write("count.cpp", kernel);
    folder
        .sh("softwarp run --device a100 sh -c 'hipcc --genco count.cpp -o count.co && hipcc compiled.hip -o app'")
        .exits(0);
    folder.sh("softwarp run ./app count.co").prints("32\n").is_quiet();
    folder.sh("softwarp run --device mi100 ./app count.co").prints("32\n").says("built for 32 lanes");
}

#[test]
fn each_device_has_its_own_architecture_and_limits() {
    let folder = Folder::new(Compiler::Clang);
    folder.sh("softwarp run --device t4 architecture.cu").prints("750 cudaErrorInvalidValue\n");
    folder.sh("softwarp run --device a100 architecture.cu").prints("800 cudaSuccess\n");
}
