//! Garbled input never panics, and an error always points into the input.
//!
//! `FUZZ_CORPUS` names a folder of further inputs, such as a compiler's `.ptx` and `.fatbin` files and executables.

mod support;

use softwarp_fuzz as fuzz;
use softwarp_ptx::Module;
use softwarp_ptx::ast::StatementKind;
use softwarp_ptx::fatbin::{ARCHIVE_MAGIC, FatbinError, Image, archive_members, embedded_images};
use support::*;

const SAMPLE: &str = include_str!("sample.ptx");

fn corpus(wanted: impl Fn(&[u8]) -> bool) -> Vec<Vec<u8>> {
    let files = std::env::var_os("FUZZ_CORPUS").into_iter().flat_map(|folder| std::fs::read_dir(folder).unwrap());
    files.map(|file| std::fs::read(file.unwrap().path()).unwrap()).filter(|bytes| wanted(bytes)).collect()
}

fn check_text(text: &str) -> bool {
    let lines = 1..=text.split('\n').count() as u32;
    let module = match Module::parse(text.to_owned()) {
        Ok(module) => module,
        Err(error) => {
            assert!(lines.contains(&error.line), "{error}");
            return false;
        }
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
    // It must end too, whatever it finds.
    let _ = module.verify();
    true
}

fn check_binary(bytes: &[u8]) -> bool {
    let texts = if bytes.starts_with(ARCHIVE_MAGIC) {
        archive_members(bytes).map(|members| members.into_iter().all(|member| texts_of(member).is_ok()))
    } else {
        texts_of(bytes).map(|_| true)
    };
    if let Err(FatbinError::Damaged { offset, .. }) = texts {
        assert!(offset <= bytes.len());
    }
    texts == Ok(true)
}

fn texts_of(bytes: &[u8]) -> Result<Vec<String>, FatbinError> {
    let images = if bytes.starts_with(b"\x7fELF") {
        embedded_images(bytes)?.into_iter().map(|(_, image)| image).collect()
    } else {
        vec![Image::parse(bytes)?]
    };
    images.iter().map(|image| image.best_ptx(90)).collect()
}

#[test]
fn garbled_text() {
    fuzz::text(&[vec![SAMPLE.into()], corpus(|bytes| bytes.starts_with(b"//"))].concat(), 2000, check_text);
}

#[test]
fn garbled_binaries() {
    let mut inputs = corpus(|bytes| !bytes.starts_with(b"//"));
    for flags in [0, LZ4, ZSTD] {
        let bytes = container(&[entry(MACHINE_CODE, 90, 0, b""), entry(PTX, 90, flags, &SAMPLE.as_bytes()[..600])]);
        let object = elf(&[(".nv_fatbin", &bytes)]);
        let header = format!("{:48}{:<10}`\n", "a.o/", object.len());
        inputs.extend([[ARCHIVE_MAGIC, header.as_bytes(), &object].concat(), object, bytes]);
    }
    fuzz::bytes(&inputs, 2000, check_binary);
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
