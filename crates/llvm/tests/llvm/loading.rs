//! The loader, on objects from each LLVM.

use std::fs;

use softwarp_llvm::{Code, CompileError, Level, LoadError, Options, Output, Target, Vectors};

use crate::{ADD, call, compiler, compilers};

const ALL_RELOCATIONS: &str = include_str!("all_relocations.ll");

#[test]
fn every_kind_of_reference_works_with_every_llvm_and_level() {
    for compiler in compilers() {
        for (level, pipeline) in
            [(Level::None, ""), (Level::Less, "function(sroa)"), (Level::Aggressive, "default<O3>")]
        {
            let options = Options { level, pipeline: pipeline.into(), ..Options::default() };
            let code = compiler.compile(b"", ALL_RELOCATIONS, &options).unwrap();
            let inputs = [(0, 3), (1, 0), (1, 1), (2, 5), (2, 5), (3, 2), (4, 64), (5, 1000), (6, 7), (7, 7)];
            let results = inputs.map(|(selector, x)| call(&code, selector, x));
            let expected = [11, 14, 21, 111, 116, 0x909, 64 * 32 + 496, 123_456, 42, 0];
            assert_eq!(results, expected, "{} at {level:?}", compiler.library());
            assert!(code.symbol("thrice").is_some() && code.symbol("twice").is_none());
        }
    }
}

#[test]
fn without_vector_extensions_the_c_library_stands_in() {
    let text = "declare float @llvm.fma.f32(float, float, float)
        define i64 @f(i64 %a, i64 %b) {
            %x = uitofp i64 %a to float
            %y = sitofp i64 %b to float
            %fused = call float @llvm.fma.f32(float %x, float %x, float %y)
            %half = fptrunc float %fused to half
            %back = fpext half %half to float
            %whole = fptoui float %back to i64
            ret i64 %whole
        }";
    for compiler in compilers() {
        let code = compiler.with_vectors(Vectors::Plain).compile(b"", text, &Options::default()).unwrap();
        // 4097 squared needs 25 bits, so only a fused operation keeps its last one.
        assert_eq!(call(&code, 4097, (-4096 * 4098i64) as u64), 1);
    }
}

#[test]
fn code_constants_and_variables_have_their_own_protections() {
    let text = format!("@constant = constant i32 1\n@variable = global i32 2\n{ADD}");
    let code = compiler(None).compile(b"", &text, &Options::default()).unwrap();
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let protection = |name| {
        let address = code.symbol(name).unwrap().addr();
        let holds = |range: &str| {
            let (start, end) = range.split_once('-').unwrap();
            (usize::from_str_radix(start, 16).unwrap()..usize::from_str_radix(end, 16).unwrap()).contains(&address)
        };
        maps.lines().filter_map(|line| line.split_once(' ')).find(|(range, _)| holds(range)).unwrap().1[..3].to_owned()
    };
    assert_eq!(["f", "constant", "variable"].map(protection), ["r-x", "r--", "rw-"]);
}

#[test]
fn what_the_loader_lacks_is_named() {
    let compiler = compiler(None);
    let failure = |text| match compiler.compile(b"", text, &Options::default()) {
        Err(CompileError::Load(error)) => error,
        other => panic!("{other:?}"),
    };
    let call_outside = "declare void @elsewhere()\ndefine void @f() {\ncall void @elsewhere()\nret void\n}";
    assert_eq!(failure(call_outside), LoadError::Undefined("elsewhere".into()));
    assert_eq!(failure("@x = thread_local global i32 1"), LoadError::Unsupported("thread-local variables".into()));

    let other = if cfg!(target_arch = "aarch64") { "x86_64" } else { "aarch64" };
    let target = Target { triple: format!("{other}-unknown-linux-gnu"), cpu: String::new() };
    let object = compiler.emit(ADD, &Options::default(), Output::Object, Some(target)).unwrap();
    assert!(matches!(Code::load(&object), Err(LoadError::Unsupported(_))));
}

#[test]
fn a_garbled_object_is_never_a_panic() {
    let object = compiler(None).emit(ALL_RELOCATIONS, &Options::default(), Output::Object, None).unwrap();
    let mut refused = 0;
    for place in 0..object.len() {
        let mut garbled = object.clone();
        garbled[place] ^= [0xff, 0x01, 0x80][place % 3];
        refused += usize::from(Code::load(&garbled).is_err());
        assert!(Code::load(&object[..place]).is_err());
    }
    assert!(refused > 100);
    softwarp_fuzz::bytes(&[&object], 1000, |garbled| Code::load(garbled).is_ok());
}
