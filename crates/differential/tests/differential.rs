//! A quick slice of the random kernels. The example `differential` makes the long runs.

use softwarp_differential::{Case, Device, Engines, Outcome, Verdict, shrink};
use softwarp_interp::Interpreter;
use softwarp_llvm::{Compiler, Library, Vectors};

/// What an H100 gave: the seed, and checksums of the PTX and of the output.
fn card() -> impl Iterator<Item = (u64, u32, u32)> {
    include_str!("card.txt").lines().filter(|line| !line.starts_with('#')).map(|line| {
        let [seed, ptx, output] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        (seed.parse().unwrap(), u32::from_str_radix(ptx, 16).unwrap(), u32::from_str_radix(output, 16).unwrap())
    })
}

/// The example can serve as LLVM's process. `cargo test` builds it, unless it is told to build only some targets.
fn compiler(libraries: Vec<Library>) -> Compiler {
    let helper = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("examples/differential");
    Compiler::with_libraries(libraries, &helper, None).unwrap()
}

fn assert_engines_agree(compiler: Compiler, seeds: std::ops::Range<u64>) {
    let setting = format!("{} and {:?} vectors", compiler.library(), compiler.vectors());
    let (device, engines) = (Device::new(2).unwrap(), Engines::new(compiler));
    let mut compiled = 0;
    for seed in seeds.clone() {
        match engines.compare(&device, &Case::generate(seed).ptx()) {
            Verdict::Agree => compiled += 1,
            Verdict::Interpreted(_) => {}
            failure => panic!("seed {seed} with {setting}: {failure:?}"),
        }
    }
    assert!(compiled > seeds.count() / 2, "only {compiled} kernels ran wholly as compiled code");
}

#[test]
fn the_interpreter_gives_what_the_card_gave() {
    let device = Device::new(2).unwrap();
    let widths = Interpreter::available_vectors();
    for ((seed, ptx_checksum, expected), vectors) in card().zip(widths.iter().cycle()) {
        let ptx = Case::generate(seed).ptx();
        assert_eq!(crc32fast::hash(ptx.as_bytes()), ptx_checksum, "seed {seed} has changed: see record.py");
        match device.run(&ptx, &Interpreter::with_vectors(vectors).unwrap()) {
            Outcome::Output(bytes) => assert_eq!(crc32fast::hash(&bytes), expected, "seed {seed} with {vectors}"),
            other => panic!("seed {seed} with {vectors}: {other}"),
        }
    }
    assert!(card().count() > 500);
}

#[test]
fn the_jit_gives_what_the_interpreter_gives() {
    assert_engines_agree(compiler(Library::installed()), 0..100);
}

#[test]
fn so_it_does_with_every_llvm_and_without_vector_extensions() {
    assert_engines_agree(compiler(Library::installed()).with_vectors(Vectors::Plain), 100..110);
    for library in Library::installed() {
        assert_engines_agree(compiler(vec![library]), 110..120);
    }
}

#[test]
fn the_kernels_have_every_kind_of_feature() {
    let texts: Vec<_> = (0..100).map(|seed| Case::generate(seed).ptx()).collect();
    let features = "bar.sync bar.red bar.warp.sync shfl.sync vote.sync redux.sync match.any brx.idx .callprototype \
        exit; atom.global .shared.u ld.local ld.const cvta.shared .v4. fma.rn.f32 .f64 block=20,5,1";
    for feature in features.split(' ') {
        assert!(texts.iter().any(|text| text.contains(feature)), "no kernel has {feature}");
    }
    assert!(texts.iter().filter(|text| !text.contains(".sync")).count() > 10);
}

#[test]
fn shrinking_keeps_the_failure_and_little_else() {
    let (device, interpreter) = (Device::new(1).unwrap(), Interpreter::new());
    let fails = |case: &Case| {
        let ptx = case.ptx();
        ptx.contains("shfl.sync") && matches!(device.run(&ptx, &interpreter), Outcome::Output(_))
    };
    let case = (0..).map(Case::generate).find(|case| case.ptx().lines().count() > 500 && fails(case)).unwrap();
    let small = shrink(case, fails);
    assert!(fails(&small));
    assert!(small.ptx().lines().count() < 200, "{}", small.ptx());
}

#[test]
fn a_difference_names_the_word() {
    let [ours, theirs] = [7, 9].map(|byte| Outcome::Output(vec![0, 0, 0, 0, byte, 0, 0, 0]));
    assert_eq!(ours.difference(&ours), None);
    assert_eq!(ours.difference(&theirs).unwrap(), "1 words differ: [1] 0x7 for 0x9");
    assert!(Outcome::Stray { misaligned: false, ptx_line: Some(3) }.difference(&theirs).is_some());
}
