//! Programs in Python and Rust, on the real packages. `scripts/test-clients` runs those that are ignored here.

use std::fs;
use std::path::Path;

use crate::common::{self, Compiler};
use crate::folder::{Folder, Outcome};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const DOT: &str = "dot = 600000\n";

/// A client, with its program in `tests/clients/` and its example.
struct Client {
    name: &'static str,
    /// Among the tools that the scripts install.
    python: &'static str,
    /// A kernel of the program.
    kernel: &'static str,
    /// What `check` calls the program's bug.
    bug: &'static str,
}

impl Client {
    /// `line` may use `$PYTHON` and `$PROGRAM`.
    fn sh(&self, folder: &Folder, line: &str) -> Outcome {
        let python = common::tools().join(self.python).join("bin/python");
        assert!(python.is_file(), "{} is missing: run scripts/test and scripts/test-clients", python.display());
        folder.sh(&format!("PYTHON='{}' PROGRAM=with_{}.py; {line}", python.display(), self.name))
    }

    fn runs_and_is_checked_and_profiled(&self) -> Folder {
        let (folder, name) = (Folder::new(Compiler::Nvcc13), self.name);
        let program = format!("with_{name}.py");
        let source = fs::read_to_string(Path::new(ROOT).join("tests/clients").join(&program)).unwrap();
        folder.write(&program, &source);
        // Taichi gives no lines, so its program marks none.
        let line = source.lines().position(|line| line.ends_with(" BUG")).map(|index| index + 1);

        self.sh(&folder, r#"softwarp run --engine jit "$PYTHON" $PROGRAM"#).exits(0).shows("ok\n");
        self.sh(&folder, r#"softwarp profile --json profile.json "$PYTHON" $PROGRAM"#).exits(0).shows("ok\n");
        let profile = folder.read("profile.json");
        assert!(profile.contains(self.kernel), "{profile}");
        // The command names the program once.
        assert_eq!(profile.matches(&program).count() > 1, line.is_some(), "{profile}");

        let checked = self.sh(&folder, r#"BUG=1 softwarp check "$PYTHON" $PROGRAM"#);
        checked.exits(1).says(&format!("error[{}]", self.bug));
        line.inspect(|line| _ = checked.says(&format!("{program}:{line}:")));
        let example = format!(r#"softwarp check "$PYTHON" '{ROOT}/examples/models/dot_{name}.py'"#);
        self.sh(&folder, &example).exits(0).shows(DOT).says("no findings in");
        folder
    }

    fn passes(&self) -> Folder {
        let folder = self.runs_and_is_checked_and_profiled();
        self.sh(&folder, r#"softwarp check "$PYTHON" $PROGRAM"#).exits(0).says("no findings in");
        folder
    }

    /// For a client that compiles CUDA text in a folder that is gone by the time of the report.
    fn passes_and_is_quoted_without_a_line_directive(&self) {
        let line = r#"sed -i 's/#line.*//' $PROGRAM && BUG=1 softwarp check "$PYTHON" $PROGRAM"#;
        self.sh(&self.passes(), line).exits(1).says("= 2 * threadIdx.x;  // BUG");
    }
}

#[test]
fn numba_and_pytest() {
    let numba = Client { name: "numba", python: "numba", kernel: "reverse", bug: "race" };
    let folder = numba.runs_and_is_checked_and_profiled();
    let tested = numba.sh(&folder, r#"softwarp check "${PYTHON%/*}/pytest" -q -s $PROGRAM"#);
    tested.exits(0).shows("first 63\n").shows("2 passed").says("no findings in 2 launches");
}

#[test]
fn cuda_core() {
    let core = Client { name: "cuda_core", python: "numba", kernel: "fill", bug: "out-of-bounds" };
    core.passes();
    let line = r#"softwarp run "$PYTHON" -c 'from cuda.bindings import runtime; runtime.cudaMalloc(4)'"#;
    core.sh(&Folder::new(Compiler::Clang), line).says("static runtime").says("such as cuda.bindings.driver");
}

#[test]
#[ignore = "a large download: run scripts/test-clients"]
fn cupy() {
    Client { name: "cupy", python: "clients", kernel: "cupy_sum", bug: "out-of-bounds" }
        .passes_and_is_quoted_without_a_line_directive();
}

#[test]
#[ignore = "a large download: run scripts/test-clients"]
fn triton() {
    Client { name: "triton", python: "clients", kernel: "softmax", bug: "out-of-bounds" }.passes();
}

#[test]
#[ignore = "a large download: run scripts/test-clients"]
fn taichi() {
    Client { name: "taichi", python: "clients", kernel: "range_for", bug: "race" }.passes();
}

#[test]
#[ignore = "a large download: run scripts/test-clients"]
fn pycuda() {
    Client { name: "pycuda", python: "pycuda", kernel: "fill", bug: "out-of-bounds" }
        .passes_and_is_quoted_without_a_line_directive();
}

#[test]
fn cudarc() {
    let folder = Folder::new(Compiler::Nvcc13);
    let program = common::tools().join("cudarc/debug/examples/dot_cudarc");
    assert!(program.is_file(), "{} is missing: run scripts/test", program.display());
    let sh = |command: &str, count: &str| folder.sh(&format!("softwarp {command} '{}' {count}", program.display()));
    sh("run", "").prints(DOT);
    sh("check", "").prints(DOT).says("no findings in 1 launch");
    sh("check", "100001").exits(1).says("error[out-of-bounds]").says("dot_cudarc.rs:14");
    sh("profile --json profile.json", "").exits(0).shows(DOT);
    assert!(folder.read("profile.json").contains("dot_cudarc.rs"));
}

/// These are gigabytes, so packages with their names and marks stand in for them.
#[test]
fn clients_that_cannot_work_are_told_why() {
    let folder = Folder::new(Compiler::Clang);
    for path in ["torch/__init__.py", "warp/__init__.py", "warp/bin/warp.so"] {
        folder.write(path, "");
    }
    folder.sh("softwarp run python3 -c 'import torch'").exits(0).is_quiet();
    folder.write("torch/lib/libtorch_cuda.so", "");
    folder.write("cupy/__init__.py", "from cupy import _version");
    folder.write("cupy/_version.py", "__version__ = '13.6.0'");
    let imported = folder.sh("softwarp run python3 -c 'import torch, warp, cupy'");
    imported.exits(0).says("PyTorch cannot use this GPU: its kernels are machine code");
    imported.says("NVIDIA Warp cannot use this GPU").says("CuPy 13.6.0 cannot use this GPU").says("==12.3.0");
}

#[test]
fn python_keeps_its_path_and_its_own_startup_file_but_not_a_cards_caches() {
    let folder = Folder::new(Compiler::Clang);
    folder.write("own/sitecustomize.py", "print('own')");
    let show = "python3 -c 'import sys, sitecustomize; print(sys.path, sitecustomize.__file__)'";
    let alone = folder.sh(&format!("PYTHONPATH=own {show}"));
    alone.shows("own\n");
    folder.sh(&format!("export PYTHONPATH=own; softwarp run {show}")).prints(&alone.stdout).is_quiet();
    for variable in ["CUPY_CACHE_DIR", "NUMBA_CACHE_DIR", "PYCUDA_CACHE_DIR", "TRITON_CACHE_DIR"] {
        let ours = folder.path("cache/python");
        folder.sh(&format!("export {variable}=card; softwarp run printenv {variable}")).shows(ours.to_str().unwrap());
    }
}
