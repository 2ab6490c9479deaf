//! Requests that succeed, and each way in which one can fail.

use std::time::Duration;
use std::{fs, thread};

use softwarp_llvm::{CompileError, Compiler, Level, Library, Options, Output, Target, Vectors};

use crate::{ADD, FATAL, assert_adds, call, compiler, compilers, endless_text, helper};

const WIDE: &str = "define void @f(ptr %p) {
    %x = load <32 x float>, ptr %p
    %y = fmul <32 x float> %x, %x
    store <32 x float> %y, ptr %p
    ret void
}";

fn emit(compiler: &Compiler, text: &str, options: &Options, output: Output, target: Option<Target>) -> String {
    String::from_utf8(compiler.emit(text, options, output, target).unwrap()).unwrap()
}

#[test]
fn the_pipeline_and_the_level_are_the_callers() {
    let text = "define i64 @f(i64 %a) {\n%p = alloca i64\nstore i64 %a, ptr %p\n%b = load i64, ptr %p\nret i64 %b\n}";
    for compiler in compilers() {
        let options = |pipeline: &str, level| Options { pipeline: pipeline.into(), level, ..Options::default() };
        let optimised = |pipeline| emit(&compiler, text, &options(pipeline, Level::None), Output::Optimised, None);
        assert!(optimised("").contains("alloca"));
        assert!(!optimised("function(sroa,instcombine)").contains("alloca"));
        let assembly = |level| emit(&compiler, text, &options("", level), Output::Assembly, None);
        assert_ne!(assembly(Level::None), assembly(Level::Default));
    }
}

#[test]
fn avx512_is_used_at_its_full_width() {
    let target = Target { triple: "x86_64-unknown-linux-gnu".into(), cpu: "skylake-avx512".into() };
    for compiler in compilers() {
        let assembly = emit(&compiler, WIDE, &Options::default(), Output::Assembly, Some(target.clone()));
        assert!(assembly.contains("zmm") && !assembly.contains("ymm"), "{assembly}");
    }
}

#[test]
fn the_hosts_widest_vectors_are_used_unless_limited() {
    let register = |vectors| match vectors {
        Vectors::Plain if cfg!(target_arch = "aarch64") => ".4s",
        Vectors::Plain => "xmm",
        Vectors::Avx2 => "ymm",
        Vectors::Avx512 => "zmm",
    };
    for mut compiler in compilers() {
        assert_eq!(compiler.vectors(), Vectors::host());
        for limit in [Vectors::Avx512, Vectors::Avx2, Vectors::Plain] {
            compiler = compiler.with_vectors(limit);
            let assembly = emit(&compiler, WIDE, &Options::default(), Output::Assembly, None);
            assert!(assembly.contains(register(limit.min(Vectors::host()))), "{assembly}");
        }
    }
}

#[test]
fn llvm_gets_its_own_arguments_and_ignores_unknown_ones() {
    for compiler in compilers() {
        let compiler = compiler.with_llvm_arguments(&["-no-such-option", "-align-all-functions=9"]);
        let assembly = emit(&compiler, ADD, &Options::default(), Output::Assembly, None);
        assert!(assembly.contains(".p2align\t9"), "{assembly}");
    }
}

#[test]
fn bad_input_is_rejected_with_its_place() {
    for compiler in compilers() {
        let complaint = |text, pipeline: &str| match compiler.compile(
            b"",
            text,
            &Options { pipeline: pipeline.into(), ..Options::default() },
        ) {
            Err(CompileError::Rejected(complaint)) => complaint,
            other => panic!("{other:?}"),
        };
        assert!(complaint("define void @f() {\n  nonsense\n}", "").contains("text:2:3"));
        assert!(complaint("define i32 @f() {\n%x = add i32 %x, 1\nret i32 %x\n}", "").contains("%x = add"));
        assert!(complaint(ADD, "no-such-pass").contains("no-such-pass"));
        assert_adds(&compiler);
    }
}

#[test]
fn a_crash_is_an_error_with_llvms_last_words() {
    for compiler in compilers() {
        match compiler.compile(b"", FATAL, &Options::default()) {
            Err(CompileError::Crashed(words)) => assert!(words.contains("Cannot select"), "{words}"),
            other => panic!("{other:?}"),
        }
        assert_adds(&compiler);
    }
}

#[test]
fn a_hang_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let compiler = compiler(None);
    let options = Options { timeout: Duration::from_millis(100), ..Options::default() };
    let result = compiler.compile(b"", &endless_text(folder.path()), &options);
    assert!(matches!(result, Err(CompileError::TimedOut(_))), "{result:?}");
    assert_adds(&compiler);
}

#[test]
fn threads_compile_at_once() {
    let compiler = &compiler(None);
    thread::scope(|scope| {
        for number in 0..3 {
            scope.spawn(move || {
                for value in number * 10..number * 10 + 5 {
                    let text = format!("define i64 @f(i64 %a, i64 %b) {{\nret i64 {value}\n}}");
                    assert_eq!(call(&compiler.compile(b"", &text, &Options::default()).unwrap(), 0, 0), value);
                }
            });
        }
    });
}

#[test]
fn a_missing_helper_is_named() {
    let compiler = Compiler::with_libraries(Library::installed(), "/no/such/helper".as_ref(), None).unwrap();
    let message = compiler.start().unwrap_err().to_string();
    assert!(message.starts_with("cannot start /no/such/helper: No such file"), "{message}");
}

#[test]
fn a_library_that_does_not_load_gives_way_to_the_next() {
    let folder = tempfile::tempdir().unwrap();
    let broken = Library { path: folder.path().join("libLLVM.so.21.1"), version: Some(21) };
    fs::write(&broken.path, "too short").unwrap();
    let alone = Compiler::with_libraries(vec![broken.clone()], &helper(), None).unwrap();
    let message = alone.start().unwrap_err().to_string();
    assert!(message.starts_with("cannot use LLVM 21") && message.contains("file too short"), "{message}");

    let good = Library::installed().remove(0);
    let compiler = Compiler::with_libraries(vec![broken, good.clone()], &helper(), None).unwrap();
    assert_adds(&compiler);
    assert_eq!(compiler.library(), &good);
}
