//! No text makes a reader of command lines, sources or compilers' output panic or hang.

use std::fs;

use softwarp_fuzz as fuzz;

use super::architecture::Architecture;
use super::clang::flags::Flags;
use super::clang::refusals::Refusals;
use super::clang::{clusters, device_launch, managed, statics, tokens};
use super::survey::Survey;
use super::{Arguments, depfile, modules, split_words};

#[test]
fn command_lines_and_option_files() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("options");
    let samples = [
        "-O2 -arch=sm_80 -gencode arch=compute_90a,code=\"sm_90a,compute_90a\" -Iinc -D 'A=\"x,y\"' a.cu -o a\n",
        "--std c++17 -Xcompiler -fPIC,-Wall -Xlinker=-z,now -rdc=true -lm -L. -x cu b.o -m64 --use_fast_math\n",
    ];
    fuzz::bytes(&samples, 1000, |bytes| {
        fs::write(&file, bytes).unwrap();
        let Ok(mut arguments) = Arguments::parse(&["-optf".into(), file.display().to_string()]) else { return false };
        assert!(arguments.libraries().iter().all(|library| library.is_file()));
        Architecture::take(&mut arguments, 75, 90)
            .and_then(|architecture| Flags::translate(&arguments, architecture, "headers"))
            .is_ok()
    });
}

#[test]
fn option_files_that_multiply_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let naming = |level: u32| format!("-optf {}/{level} ", folder.path().display());
    for level in 0..=12 {
        let text = if level == 0 { "-O2".to_owned() } else { naming(level - 1).repeat(10) };
        fs::write(folder.path().join(level.to_string()), text).unwrap();
    }
    let parse = |level| Arguments::parse(&split_words(&naming(level), "the test").unwrap());
    assert_eq!(parse(2).unwrap().values("optimize").len(), 100);
    assert!(parse(12).unwrap_err().to_string().contains("more than 1024 option files"));
}

#[test]
fn directives_in_sources() {
    let folder = tempfile::tempdir().unwrap();
    for (name, sample) in [
        ("a.c", "#include \"a.c\"\n#define L _Pragma(\"omp target\")\n  # pragma acc \\\n loop\nint main() {}\n"),
        ("a.f90", "module a\n  use, non_intrinsic :: a\n  include 'a.f90'\n!$acc kernels\nend module\n"),
    ] {
        let source = folder.path().join(name);
        fuzz::bytes(&[sample], 500, |bytes| {
            fs::write(&source, bytes).unwrap();
            let mut survey = Survey::default();
            survey.read(&source, &[]);
            assert_eq!(modules::in_order(vec![source.clone(); 2]).len(), 2);
            !survey.models.is_empty()
        });
    }
}

#[test]
fn lists_of_dependencies() {
    fuzz::text(&["a.o : my\\ a.cu \\\n  /usr/\\#b.h $$c.h\n\nb.h:\n"], 1000, |text| {
        let files = depfile::parse(text);
        assert!(files.iter().all(|file| !file.is_empty()));
        !files.is_empty()
    });
}

#[test]
fn sources_that_clang_refuses() {
    let diagnostics = "a.cu:2:9: error: initialization is not supported for __shared__ variables\n\
        a.cu:3:1: error: reference to __global__ function 'k<int>' in __global__ function\n";
    let source = r#"# 1 "a.cu"
        void f() { const char *s = R"x(")x", c = '\'';
        static __attribute__((shared)) Pair<int, 2> a, b[2];
        use(::n::k<int>); table->kernels[i]<<<g(1), 1'000>>>(a, (b)); }"#;
    let refusals = Refusals::read(diagnostics, true).unwrap();
    fuzz::text(&[source], 1000, |text| {
        assert!(tokens::split(text).iter().all(|token| text[token.start..token.end()] == *token.text));
        let rewritten = refusals.rewrite(text);
        rewritten != text
    });
    fuzz::text(&[diagnostics], 500, |text| {
        Refusals::read(text, true).is_some_and(|found| found.rewrite(source) != source)
    });
}

#[test]
fn what_clang_emits() {
    let ir = r#"@a = internal global i32 0, section ".bss.softwarp_managed"
@b = external global i32
@b__static__7f = global i32 0
@llvm.global.annotations = appending global [{ ptr @k, ptr @.args }]
@.args = constant { ptr, i32 } { ptr @__softwarp_has_clusters, i32 2 }
define void @f() {
entry:
  %1 = load i32, ptr getelementptr inbounds (i8, ptr @a, i64 4)
  %2 = phi i64 [ add (i64 ptrtoint (ptr @a to i64), i64 1), %entry ]
  call void @__cudaRegisterVar(ptr %0, ptr @a, ptr @b)
  %3 = call i32 @__cudaPushCallConfiguration(ptr %g, ptr %b, i64 0, ptr null)
  call void @k(i32 noundef 1, ptr byval(%struct.S) align 4 %s), !dbg !7
  br label %kcall.end
}
"#;
    let ptx = ".extern .global .u32 b[4];\n.global .u32 b__static__7f[4];\n.visible .entry k(\n)\n{\n}\n";
    fuzz::text(&[ir], 1000, |text| {
        assert!(clusters::mark_in_ptx(ptx, text).len() >= ptx.len());
        assert!(statics::join(text).lines().count() <= text.lines().count());
        managed::redirect(text).is_ok() & device_launch::lower(text).is_some()
    });
    fuzz::text(&[ptx], 500, |text| {
        assert!(managed::mark_in_ptx(&clusters::mark_in_ptx(text, ir), &["b".into()]).len() >= text.len());
        statics::are_split(text)
    });
}
