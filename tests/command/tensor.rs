//! What tensor cores, copies and clusters refuse, and what a profile says of the first.
//! The tensor cores' results are tested in `tests/programs/tensor`.

use serde_json::Value;

use crate::common::Compiler;
use crate::folder::Folder;

fn built_for(architecture: &str) -> Folder {
    let folder = Folder::new(Compiler::Clang);
    folder.sh(&format!("softwarp cc -arch={architecture} tensor.cu -o tensor")).exits(0);
    folder
}

#[test]
fn an_older_target_refuses_by_name() {
    let folder = built_for("sm_75");
    for (kernel, needed) in [("bfloat16", "sm_80"), ("copy", "sm_80"), ("meet", "sm_90"), ("group", "sm_90a")] {
        let advice = format!("it needs {needed}, and this is PTX for compute_75; build with -arch={needed}\n");
        let outcome = folder.sh(&format!("softwarp run ./tensor {kernel}"));
        assert!(!outcome.shows("cudaErrorIllegalInstruction").says(&advice).stderr.contains("softwarp lacks"));
    }
    folder.sh("softwarp doctor ./tensor").exits(1).shows("newer than their architecture").shows("-arch=sm_90a");
}

#[test]
fn an_older_device_refuses_the_launch() {
    let folder = Folder::new(Compiler::Nvcc13);
    folder.sh("softwarp cc -arch=sm_80 tensor.cu -o tensor").exits(0);
    folder.sh("softwarp run --device a100 ./tensor bfloat16").shows("cudaSuccess");
    folder.sh("softwarp run --device a100 ./tensor copy").shows("cudaSuccess");
    folder.sh("softwarp run --device a100 ./tensor cluster").shows("cudaErrorInvalidClusterSize");
    folder.sh("softwarp run ./tensor cluster").shows("cudaSuccess");
    for kernel in ["bfloat16", "copy"] {
        let outcome = folder.sh(&format!("softwarp run --device t4 ./tensor {kernel}"));
        assert!(!outcome.stdout.contains("cudaSuccess"), "{}", outcome.stdout);
        outcome.says("compute_80");
    }
}

#[test]
fn misuse_is_an_illegal_instruction_as_on_the_card() {
    let folder = built_for("sm_90a");
    folder.sh("softwarp run --device a100 ./tensor meet").shows("cudaErrorNoKernelImageForDevice");
    for (kernel, reason) in [("global_lines", "in shared memory"), ("short_group", "a whole warpgroup")] {
        for engine in ["interp", "jit"] {
            let outcome = folder.sh(&format!("softwarp run --engine {engine} ./tensor {kernel}"));
            outcome.shows("cudaErrorIllegalInstruction").says(reason);
        }
    }
}

#[test]
fn a_profile_counts_products_and_bank_conflicts() {
    let folder = built_for("sm_90a");
    folder.sh("softwarp profile --json p.json ./tensor all").exits(0).shows("cudaSuccess");
    let profile: Value = serde_json::from_str(&folder.read("p.json")).unwrap();
    let of_launches =
        |metric: &str| [0, 1, 2].map(|index| profile["launches"][index]["metrics"][metric].as_f64().unwrap());
    assert_eq!(of_launches("softwarp__flops_tensor.sum"), [2.0 * 16.0 * 8.0 * 16.0, 0.0, 2.0 * 64.0 * 8.0 * 32.0]);
    assert_eq!(of_launches("l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum"), [0.0, 8.0, 0.0]);
}
