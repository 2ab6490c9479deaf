//! The libraries that stand in for NVIDIA's. Each is one jump per function into the core, so all share its state.
//!
//! `lib/` holds every shared library. `cuda-12/` and `cuda-13/` hold what a linker wants for one major version.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::bundle::Bundle;
use crate::exports::{FACES, Face, LACKING_SYMBOL};
use crate::{CORE, run, variable};

const NO_EXECUTABLE_STACK: &str = ".section .note.GNU-stack,\"\",%progbits\n";

pub fn build(native: &Path, core_folder: &Path, out: &Path, bundle: &mut Bundle) {
    for face in FACES {
        shared_library(face, core_folder, out);
        bundle.add_file(&format!("lib/{}", face.soname), &out.join(face.soname));
    }
    bundle.add_link("lib/libcuda.so", "libcuda.so.1");
    bundle.add_link("lib/libnvToolsExt.so", "libnvToolsExt.so.1");
    let shared = bundle.paths();

    // nvlink passes over an archive with no member, and goes on to NVIDIA's.
    write(&out.join("empty.s"), NO_EXECUTABLE_STACK);
    run(compiler(out).args(["-c", "empty.s"]));
    make_archive(out, &out.join("empty.a"), &["empty.o"]);
    run(compiler(out).args(["-O1", "-c"]).arg(native.join("nvrtc.c")));
    make_archive(out, &out.join("nvrtc.a"), &["nvrtc.o"]);
    for face in FACES {
        let Some(major) = face.soname.strip_prefix("libcudart.so.") else { continue };
        let folder = format!("cuda-{major}");
        for path in &shared {
            bundle.add_link(&path.replacen("lib", &folder, 1), &format!("../{path}"));
        }
        bundle.add_link(&format!("{folder}/libcudart.so"), face.soname);
        // cuFFT's version is one behind the toolkit's.
        let fft = (major.parse::<u32>().expect("a soname ends in a number") - 1).to_string();
        for (name, version) in
            [("cublas", major), ("cublasLt", major), ("cufft", &fft), ("curand", "10"), ("cusparse", "12")]
        {
            // A build that asks for the static form gets the shared one, which has the core's state.
            for form in ["", "_static"] {
                bundle.add_link(&format!("{folder}/lib{name}{form}.so"), &format!("lib{name}.so.{version}"));
            }
        }
        let archive = out.join(format!("static-{major}.a"));
        static_library(face, native, out, &archive);
        bundle.add_file(&format!("{folder}/libcudart_static.a"), &archive);
        bundle.add_file(&format!("{folder}/libsoftwarp_nvrtc.a"), &out.join("nvrtc.a"));
        // Builds name these two out of habit. What they hold in a real toolkit is built into the core.
        for name in ["libcudadevrt.a", "libculibos.a"] {
            bundle.add_file(&format!("{folder}/{name}"), &out.join("empty.a"));
        }
    }

    let sonames: String = FACES.iter().map(|face| format!("{:?},", face.soname)).collect();
    run(compiler(out)
        .args(["-O1", "-shared", "-nostdlib", "-ffreestanding", "-fno-stack-protector", "-s", "-Wl,-z,defs"])
        .arg(format!("-DSONAMES={sonames}"))
        .arg(native.join("audit.c"))
        .args(["-o", "audit.so"]));
    bundle.add_file("lib/libsoftwarp_audit.so", &out.join("audit.so"));
    run(compiler(out).args(["-O1", "-shared", "-s"]).arg(native.join("no_opencl.c")).args(["-o", "no_opencl.so"]));
    bundle.add_file("lib/libsoftwarp_no_opencl.so", &out.join("no_opencl.so"));
    // The assembler reads `opencl_builtins.cl` from that folder.
    run(compiler(out)
        .args(["-O1", "-shared", "-s", "-Xassembler", "-I", "-Xassembler"])
        .args([native, &native.join("opencl_layer.c")])
        .args(["-o", "opencl_layer.so"]));
    bundle.add_file("lib/libsoftwarp_opencl_layer.so", &out.join("opencl_layer.so"));
}

fn shared_library(face: &Face, core_folder: &Path, out: &Path) {
    let machine = Machine::target();
    write(&out.join("face.s"), &assembly(face, "", &|symbol| machine.jump(symbol)));
    let mut link = compiler(out);
    link.args(["-shared", "-nostdlib", "-s", "face.s", "-o", face.soname, &format!("-l:{CORE}"), "-L"]);
    link.arg(core_folder).arg(format!("-Wl,-soname,{}", face.soname));
    // Workers outlive a dlclose, so the libraries must too.
    link.arg("-Wl,-rpath,$ORIGIN,-z,defs,-z,nodelete");
    if face.versioned {
        write(&out.join("face.map"), &format!("{} {{ global: *; }};\n", face.soname));
        link.arg("-Wl,--version-script,face.map");
    }
    run(&mut link);
}

/// An archive cannot name a shared library, so its jumps go through a table that `static_runtime.c` fills.
fn static_library(face: &Face, native: &Path, out: &Path, archive: &Path) {
    let machine = Machine::target();
    let symbols: BTreeSet<String> =
        face.exports().into_iter().filter_map(|export| export.core_symbol).chain([LACKING_SYMBOL.to_owned()]).collect();
    let jump = |symbol: &str| machine.jump_through_slot(symbols.iter().take_while(|&other| other != symbol).count());
    write(&out.join("jumps.s"), &assembly(face, ".hidden", &jump));
    write(&out.join("symbols.inc"), &symbols.iter().map(|symbol| format!("{symbol:?},\n")).collect::<String>());
    run(compiler(out)
        .args(["-O1", "-I.", "-c", &format!("-DCORE={CORE:?}"), "jumps.s"])
        .arg(native.join("static_runtime.c")));
    make_archive(out, archive, &["jumps.o", "static_runtime.o"]);
}

fn make_archive(out: &Path, archive: &Path, objects: &[&str]) {
    // `ar` would keep the members of an earlier build.
    write(archive, "!<arch>\n");
    let archiver = env::var_os("AR").unwrap_or_else(|| "ar".into());
    run(Command::new(archiver).current_dir(out).arg("rcsD").arg(archive).args(objects));
}

fn assembly(face: &Face, visibility: &str, jump: &dyn Fn(&str) -> String) -> String {
    let mut text = String::from(NO_EXECUTABLE_STACK);
    for export in face.exports() {
        let name = &export.name;
        text += &format!(".text\n.p2align 2\n.globl {name}\n.type {name},%function\n");
        if !visibility.is_empty() {
            text += &format!("{visibility} {name}\n");
        }
        text += &match &export.core_symbol {
            Some(symbol) => format!("{name}: {}\n.size {name},.-{name}\n", jump(symbol)),
            None => format!(
                "{name}: {}\n{}\n.size {name},.-{name}\n.section .rodata\n.L{name}: .asciz \"{name}\"\n",
                Machine::target().first_argument(&format!(".L{name}")),
                jump(LACKING_SYMBOL),
            ),
        };
    }
    text
}

#[derive(Clone, Copy)]
enum Machine {
    X86,
    Arm,
}

impl Machine {
    fn target() -> Machine {
        match variable("CARGO_CFG_TARGET_ARCH").as_str() {
            "x86_64" => Machine::X86,
            "aarch64" => Machine::Arm,
            other => panic!("softwarp runs on x86-64 and aarch64, not on {other}"),
        }
    }

    fn jump(self, symbol: &str) -> String {
        match self {
            Machine::X86 => format!("jmp {symbol}@PLT"),
            Machine::Arm => format!("b {symbol}"),
        }
    }

    fn jump_through_slot(self, index: usize) -> String {
        let slot = format!("softwarp_slots+{}", index * 8);
        match self {
            Machine::X86 => format!("jmp *{slot}(%rip)"),
            Machine::Arm => format!("adrp x16, {slot}\nldr x16, [x16, :lo12:{slot}]\nbr x16"),
        }
    }

    fn first_argument(self, label: &str) -> String {
        match self {
            Machine::X86 => format!("lea {label}(%rip), %rdi"),
            Machine::Arm => format!("adrp x0, {label}\nadd x0, x0, :lo12:{label}"),
        }
    }
}

/// The C compiler that rustc links with, which is the one that knows the target.
pub fn compiler(out: &Path) -> Command {
    let mut command = Command::new(["RUSTC_LINKER", "CC"].iter().find_map(env::var_os).unwrap_or_else(|| "cc".into()));
    command.current_dir(out).arg("-fPIC");
    command
}

fn write(path: &Path, text: &str) {
    fs::write(path, text).expect("OUT_DIR is writable");
}
