//! Garbled input never panics, and an error always points into the input.
//!
//! For a long run, set `FUZZ_ROUNDS`; `FUZZ_SEED` picks other mutations, and `FUZZ_CORPUS` names a folder of further
//! inputs, such as a compiler's `.ptx` and `.fatbin` files and executables.

mod support;

use fastrand::Rng;
use softwarp_ptx::Module;
use softwarp_ptx::ast::StatementKind;
use softwarp_ptx::fatbin::{FatbinError, Image, embedded_images};
use support::*;

const SAMPLE: &str = include_str!("sample.ptx");

const FRAGMENTS: [&str; 24] = [
    "{",
    "}",
    "(",
    ")",
    "[",
    "]",
    ";",
    ",",
    "\"",
    "\\",
    "/*",
    "*/",
    "//",
    "\n",
    "é",
    "\0",
    ".entry",
    "<",
    "=",
    "0f",
    "-",
    "# 1 ",
    "18446744073709551615",
    "[]",
];

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn corpus(wanted: impl Fn(&[u8]) -> bool) -> Vec<Vec<u8>> {
    let files = std::env::var_os("FUZZ_CORPUS").into_iter().flat_map(|folder| std::fs::read_dir(folder).unwrap());
    files.map(|file| std::fs::read(file.unwrap().path()).unwrap()).filter(|bytes| wanted(bytes)).collect()
}

fn fuzz(inputs: &[Vec<u8>], check: fn(&[u8])) {
    let mut random = Rng::with_seed(setting("FUZZ_SEED", 1));
    for round in 0..setting("FUZZ_ROUNDS", 2000) {
        let mut bytes = inputs[random.usize(..inputs.len())].clone();
        for _ in 0..random.usize(1..5) {
            mutate(&mut bytes, &mut random);
        }
        assert!(std::panic::catch_unwind(|| check(&bytes)).is_ok(), "round {round}: {}", bytes.escape_ascii());
    }
}

fn mutate(bytes: &mut Vec<u8>, random: &mut Rng) {
    let start = random.usize(..=bytes.len());
    let end = bytes.len().min(start + random.usize(1..9));
    match random.u8(..12) {
        0 => bytes.truncate(start),
        1 => drop(bytes.drain(start..end)),
        2 => {
            let (piece, place) = (bytes[start..end].to_vec(), random.usize(..=bytes.len()));
            bytes.splice(place..place, piece);
        }
        3..=5 => drop(bytes.splice(start..start, FRAGMENTS[random.usize(..FRAGMENTS.len())].bytes())),
        6 => bytes[start..end].fill(if random.bool() { 0 } else { 0xff }),
        7 => random.fill(&mut bytes[start..end]),
        _ => bytes[start..end].iter_mut().take(1).for_each(|byte| *byte ^= 1 << random.u8(..8)),
    }
}

fn check_text(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes).into_owned();
    let lines = 1..=text.split('\n').count() as u32;
    let module = match Module::parse(text) {
        Ok(module) => module,
        Err(error) => return assert!(lines.contains(&error.line), "{error}"),
    };
    assert!(module.variables.iter().all(|variable| variable.alignment().is_power_of_two()));
    for function in &module.functions {
        let mut depth = 0u32;
        for statement in module.body(function) {
            assert!(lines.contains(&statement.line));
            match statement.kind {
                StatementKind::Open => depth += 1,
                StatementKind::Close => depth = depth.checked_sub(1).expect("a scope closes twice"),
                _ => {}
            }
        }
        assert_eq!(depth, 0, "a scope stays open");
    }
}

fn check_binary(bytes: &[u8]) {
    let images = if bytes.starts_with(b"\x7fELF") {
        embedded_images(bytes).map(|images| images.into_iter().map(|(_, image)| image).collect())
    } else {
        Image::parse(bytes).map(|image| vec![image])
    };
    let texts: Result<Vec<_>, _> = images.and_then(|images| images.iter().map(|image| image.best_ptx(90)).collect());
    if let Err(FatbinError::Damaged { offset, .. }) = texts {
        assert!(offset <= bytes.len());
    }
}

#[test]
fn garbled_text() {
    fuzz(&[vec![SAMPLE.into()], corpus(|bytes| bytes.starts_with(b"//"))].concat(), check_text);
}

#[test]
fn garbled_binaries() {
    let mut inputs = corpus(|bytes| !bytes.starts_with(b"//"));
    for flags in [0, LZ4, ZSTD] {
        let bytes = container(&[entry(MACHINE_CODE, 90, 0, b""), entry(PTX, 90, flags, &SAMPLE.as_bytes()[..600])]);
        inputs.extend([elf(&[(".nv_fatbin", &bytes)]), bytes]);
    }
    fuzz(&inputs, check_binary);
}

#[test]
fn a_cut_inside_a_function_is_always_an_error() {
    let kernel = SAMPLE.find(".visible .entry").unwrap() + 1..SAMPLE.find("}\n\t.file").unwrap() + 1;
    for length in kernel {
        assert!(Module::parse(SAMPLE[..length].to_owned()).is_err(), "{}", &SAMPLE[..length]);
    }
}

#[test]
fn a_cut_container_is_always_an_error() {
    let bytes = container(&[entry(PTX, 90, LZ4, SAMPLE.as_bytes())]);
    for length in 0..bytes.len() {
        assert!(matches!(Image::parse(&bytes[..length]), Err(FatbinError::Damaged { .. })), "{length}");
    }
}
