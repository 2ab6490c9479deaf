//! cuBLAS, cuFFT and cuRAND, where a card is no judge. Their results are tested in `tests/programs/libraries`.

use crate::common::Compiler;
use crate::folder::Folder;

const SOURCES: &str = env!("CARGO_MANIFEST_DIR");

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} is not in:\n{text}"));
}

#[test]
fn short_buffers_and_lacking_functions_are_refused_by_name() {
    let folder = Folder::new(Compiler::Nvcc12);
    let built = folder
        .sh("softwarp cc -arch=sm_75 library_limits.cu -lcublas -lcublasLt -lcufft -lcurand -lcusparse -o limits");
    assert_eq!(built.status, Some(0), "{built:?}");
    let short = folder.sh("softwarp run ./limits");
    assert_eq!(short.stdout, "7 7 7 7 4 4 201 0, kept 5 5 5, 0 700 0 1\n", "{short:?}");
    assert_has(&short.stderr, &["cublasSgemm would write 64 bytes", "only 60 left", "cublasSgemmBatched would write"]);
    let lacking = folder.sh("softwarp run ./limits lacking");
    assert_eq!(lacking.stdout, "15 204 10\n", "{lacking:?}");
    assert_has(
        &lacking.stderr,
        &["cublasSgeqrfBatched is not supported", "CURAND_RNG_PSEUDO_MTGP32", "cusparseCreate"],
    );
    folder.sh("softwarp run ./limits exact").prints("4 8 12 16, 15 24\n");
    for (device, results) in [("t4", "4097 15\n"), ("a100", "4096 15\n"), ("h100", "4096 0\n")] {
        folder.sh(&format!("softwarp run --device {device} ./limits formats")).prints(results);
    }
}

#[test]
fn cufft_shares_arrays_among_distinct_devices() {
    let (folder, test) = (Folder::new(Compiler::Clang), format!("{SOURCES}/tests/programs/libraries/cufft_devices"));
    let checked = folder.sh(&format!("softwarp check --gpus 3 --flags -lcufft '{test}.cu'"));
    let recorded = std::fs::read_to_string(format!("{test}.out")).unwrap();
    assert_eq!((checked.status, &checked.stdout), (Some(0), &recorded), "{checked:?}");
}

#[test]
fn fortran_calls_cufft_and_the_profile_shows_it() {
    let folder = Folder::new(Compiler::Clang);
    let link = "softwarp cc spectrum.o -lcufft -lgfortran -lm -o spectrum";
    let run = folder.sh(&format!("gfortran -c '{SOURCES}/examples/spectrum.f90' && {link} && softwarp run ./spectrum"));
    assert_eq!(
        run.stdout, "tone 50 has amplitude 3.00\ntone 123 has amplitude 0.50\ncuFFT and the host agree\n",
        "{run:?}"
    );
    let profile = folder.sh("softwarp profile --trace trace.json ./spectrum");
    assert_has(&profile.stderr, &["cufftExecD2Z", "in 1 call"]);
    assert_has(&folder.read("trace.json"), &["cufftExecD2Z"]);
}

#[test]
fn a_build_finds_the_headers_beside_nvidias() {
    let folder = Folder::new(Compiler::Nvcc13);
    folder.write("plain.c", "#include <cublas_v2.h>\nint main(void) { cublasHandle_t h; return cublasCreate(&h); }\n");
    folder.write_script("build", "cc -I\"$CUDA_HOME/include\" plain.c -L\"$CUDA_HOME/lib64\" -lcublas && ./a.out");
    let outcome = folder.sh("softwarp run ./build");
    assert_eq!(outcome.status, Some(0), "{outcome:?}");
}
