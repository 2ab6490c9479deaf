//! Containers: choosing, decompressing, finding and refusing.

mod support;

use softwarp_ptx::fatbin::{HEADER_BYTES, Image, Section, container_bytes, embedded_images};
use support::*;

const SAMPLE: &str = include_str!("sample.ptx");
const EXACT: u64 = 0x10_0000;
const FAMILY: u64 = 0x20_0000;

fn best(bytes: &[u8], capability: u32) -> String {
    Image::parse(bytes).and_then(|image| image.best_ptx(capability)).unwrap_or_else(|error| error.to_string())
}

#[test]
fn every_compression_gives_the_text_back() {
    for flags in [0, LZ4, ZSTD] {
        let bytes = container(&[entry(MACHINE_CODE, 90, 0, b"\x7fELF"), entry(PTX, 90, flags, SAMPLE.as_bytes())]);
        assert_eq!(container_bytes(&bytes[..HEADER_BYTES]), Ok(bytes.len()));
        assert_eq!(best(&[&bytes[..], b"what follows"].concat(), 90), SAMPLE);
    }
}

#[test]
fn bare_text_ends_at_its_nul_and_need_not_be_utf8() {
    assert_eq!(best(b"// caf\xe9\n.version 8.0\0next", 90), "// caf\u{fffd}\n.version 8.0");
}

#[test]
fn the_most_specific_ptx_that_runs_is_chosen() {
    let targets = [(90, EXACT, "90a"), (75, 0, "75"), (100, FAMILY, "100f"), (90, 0, "90"), (80, 0, "80")];
    let bytes = container(&targets.map(|(architecture, flags, name)| entry(PTX, architecture, flags, name.as_bytes())));
    for (capability, expected) in [(75, "75"), (89, "80"), (90, "90a"), (103, "100f"), (120, "90")] {
        assert_eq!(best(&bytes, capability), expected);
    }
}

#[test]
fn missing_ptx_is_explained() {
    let machine_code = entry(MACHINE_CODE, 90, EXACT, b"");
    assert_eq!(
        best(&container(&[machine_code.clone(), entry(8, 80, ZSTD, b"")]), 90),
        "the device code has no PTX, only machine code for sm_90a, link-time code for lto_80"
    );
    assert_eq!(
        best(&container(&[machine_code, entry(PTX, 120, 0, b"")]), 90),
        "the device code has no PTX that a device of compute capability 9.0 can run, only machine code for sm_90a, \
         PTX for compute_120"
    );
}

#[test]
fn damage_is_reported_with_its_place() {
    let patched = |flags, offset, value: &[u8]| {
        let mut bytes = container(&[entry(PTX, 90, flags, &[b'a'; 1000])]);
        put(&mut bytes, offset, value);
        best(&bytes, 90).strip_prefix("damaged fat binary, at byte ").unwrap().to_owned()
    };
    assert_eq!(patched(0, 0, &[0x51]), "0: it starts with 0xba55ed51, not 0xba55ed50");
    assert_eq!(patched(0, 6, &[4]), "6: its header claims to be 4 bytes long");
    assert_eq!(patched(0, 8, &[0xff; 8]), "8: it claims to be 18446744073709551615 bytes long");
    assert_eq!(patched(0, 8, &[0, 8]), "1104: it ends short of its 2064 bytes");
    assert_eq!(patched(0, 8, &[8, 0]), "16: it ends inside an entry's header");
    assert_eq!(patched(0, 20, &[0]), "20: an entry's header claims to be 0 bytes long");
    assert_eq!(patched(0, 24, &[0, 8]), "16: an entry of 80 + 2048 bytes runs past the end");
    assert_eq!(patched(LZ4, 32, &[0, 8]), "32: an entry's compressed size is more than the entry holds");
    assert!(patched(LZ4, 96, &[0x0f]).starts_with("96: the PTX for compute_90: bad LZ4 data"));
    assert!(patched(ZSTD, 96, &[0]).starts_with("96: the PTX for compute_90: bad zstd data"));
    for flags in [LZ4, ZSTD] {
        assert_eq!(
            patched(flags, 72, &(1u64 << 40).to_le_bytes()),
            "96: the PTX for compute_90: its 1099511627776 bytes are over the limit of 1073741824"
        );
        assert_eq!(
            patched(flags, 72, &[0, 8]),
            "96: the PTX for compute_90: it does not expand to the 2048 bytes that its header gives"
        );
        assert!(patched(flags, 72, &[10, 0]).starts_with("96: "), "a payload may not outgrow its header's word");
    }
}

#[test]
fn images_are_found_in_an_elf_file() {
    let first = container(&[entry(PTX, 90, ZSTD, b"first")]);
    let complete = [&first[..], &[0; 8], b".version 1.0\0\0\0\0", &container(&[entry(PTX, 90, 0, b"third")])].concat();
    let file = elf(&[(".nv_fatbin", &complete), (".text", b"code"), ("__nv_relfatbin", &first)]);
    let images = embedded_images(&file).unwrap();
    let found: Vec<_> = images.iter().map(|(section, image)| (*section, image.best_ptx(90).unwrap())).collect();
    let expected = [
        (Section::Complete, "first"),
        (Section::Complete, ".version 1.0"),
        (Section::Complete, "third"),
        (Section::Relocatable, "first"),
    ];
    assert_eq!(found, expected.map(|(section, text)| (section, text.to_owned())));

    assert!(embedded_images(&elf(&[(".text", b"code")])).unwrap().is_empty());
    assert!(embedded_images(b"#!/bin/sh").unwrap_err().to_string().starts_with("not a readable ELF file"));
    let cut = embedded_images(&elf(&[(".nv_fatbin", &first[..10])])).unwrap_err();
    assert_eq!(cut.to_string(), "damaged fat binary, at byte 74: it ends inside its header");
}
