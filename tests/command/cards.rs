//! `verify` and `calibrate` without a card: a second softwarp stands in for it, and an H100's measurements are on file.

use crate::common::Compiler;
use crate::folder::Folder;

/// Under `run`, the driver that `verify` finds is softwarp's.
const VERIFY: &str = "softwarp run --timeout 600 \"$SOFTWARP\" verify";
const MEASUREMENTS: &str = include_str!("../../bench/model/h100/calibration.csv");

#[test]
fn verify_names_the_first_launch_and_buffer_that_differ() {
    let folder = Folder::new(Compiler::Nvcc13);
    folder.sh("softwarp cc verified.cu -lcublas -o app").exits(0);
    let verify = |words: &str| folder.sh(&format!("{VERIFY} --patience 600 {words}"));
    let agreed = "agree on 3 launches and 1 copy to the host, and on managed memory after 1 wait\n";
    verify("./app").prints("cudaSuccess\n").says(agreed).says("the card here is another softwarp");

    let floats = "launch 2, of `scale(float*, float)`, differs in `managed allocation 2` (128 bytes), from byte 0\n  \
                  card:     0x3f8147ae (1.01)\n  softwarp: 0x3f800000 (1.0)\n  32 words of 4 bytes in all";
    verify("./app float").exits(1).says(floats);
    verify("--tolerance 0.02 ./app float").exits(0).says("32 values within the tolerance of 2e-2");
    verify("--absolute 0.105 ./app float").exits(1).says("from byte 40");
    verify("--absolute 0.5 ./app float").exits(0).says("or 5e-1 apart");
    verify("--ignore scale ./app float").exits(0).says("1 launch ignored");
    verify("--largest 100 ./app float").exits(0).says("`managed allocation 2` is above --largest");
    verify("--launches 1 ./app float").exits(0).says("only the first 1 were compared");
    verify("./app rounding").exits(0).says("32 values within the tolerance of 1e-4");
    verify("--tolerance 0 ./app rounding").exits(1).says("launch 2");

    verify("./app graph").exits(1).says("launch 3, of `a graph`, differs in `total` (4 bytes)").says("0x00000002 (2)");
    verify("--ignore total ./app graph").exits(0);
    verify("./app upload")
        .exits(1)
        .says("a copy to the host after 3 launches differs in `device allocation 3` (8 bytes), from byte 4");
    verify("./app library")
        .exits(1)
        .says("before wait 1, after 4 launches, differs in `managed allocation 2` (128 bytes), from byte 16");
    verify("--tolerance 0.6 ./app library").exits(0);
    verify("./app last-place").exits(1);
    verify("--assume double ./app last-place").exits(0).says("1 value within");

    let put = "launch 4, of `put(int*, int)`, differs in `device allocation 3`";
    verify("./app scratch").exits(1).says(put);
    verify("--results-only ./app scratch").exits(0).says("1 launch with differences in device memory that never");
    verify("--results-only ./app result").exits(1).says("a copy to the host after 4 launches differs").says(put);
    verify("--results-only ./app printed").exits(1).says("standard output differs").says(put);
    verify("--results-only ./app float").exits(1).says(floats);

    verify("./app path").exits(1).says("the runs part ways after 3 launches\n  card:     a launch of `add(int)`");
    verify("./app fault").exits(1).says("`link_nodes(Node*)`, which fails with CUDA error 700");
    verify("./app status").exits(1).says("the program ends differently\n  card:     status 1\n  softwarp: status 0");

    folder.write("input", "5\n");
    verify("./app input <input").exits(0).says(agreed);
    folder.sh(&format!("{VERIFY} ./app waits")).prints("cudaSuccess\n").says("not waited for");
    verify("true").exits(125).says("nothing was compared").says("the exit status are the same");
    verify("--tolerance -1 ./app").exits(2);
}

#[test]
fn without_a_gpu_both_commands_say_so() {
    let folder = Folder::new(Compiler::Nvcc13);
    for command in ["verify racing.cu", "calibrate"] {
        // This hides the card of a machine that has one.
        folder
            .sh(&format!("CUDA_VISIBLE_DEVICES= softwarp {command}"))
            .exits(125)
            .says("needs an NVIDIA GPU, and there is none");
    }
    folder.sh("softwarp run \"$SOFTWARP\" calibrate").exits(125).says("the driver here is softwarp's own");
}

#[test]
fn the_h100s_file_is_what_calibrate_makes_of_its_measurements() {
    let folder = Folder::new(Compiler::Nvcc13);
    folder.write("h100.csv", MEASUREMENTS);
    let shipped = folder.sh("softwarp devices h100").stdout.replace("validated = true\n", "");
    folder.sh("softwarp calibrate --from h100.csv --name 'NVIDIA H100 SXM5 80GB'").prints(&shipped).says("FP64");

    folder.write("other.csv", MEASUREMENTS.replace("l2 bytes,52428800", "l2 bytes,26214400").replace('\n', "\r\n"));
    folder.sh("softwarp calibrate --from other.csv").exits(0).shows("\nkib = [25600,").shows("effective_kib = [19500,");
    folder.sh(r#"softwarp calibrate --from h100.csv --based-on t4 --name 'My "card"' -o mine.toml"#).prints("");
    folder.sh("softwarp devices mine.toml").exits(0).shows("My \"card\"");

    folder.write("short.csv", MEASUREMENTS.replace("peak dfma", "other"));
    folder.sh("softwarp calibrate --from short.csv").exits(125).says("`peak dfma` is missing");
    folder.sh("softwarp calibrate --from racing.cu").exits(2).says("line 1 is not a name and two numbers");
    folder.sh("softwarp calibrate --from h100.csv --based-on x").exits(2).says("--based-on is one of h100");
}
