//! Seeded mutation of sample inputs, for the tests of softwarp's parsers. It knows no format.
//!
//! Each test asks for as many cases as take it a moment. For a long run, `FUZZ_FACTOR` multiplies that number, and
//! `FUZZ_SEED` picks other cases.

#![forbid(unsafe_code)]

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

/// What opens, closes or separates something in one of our formats.
const MARKS: &[&str] = &[
    "{", "}", "(", ")", "[", "]", "[]", "<", ">", ";", ",", ":", "=", "-", "*", "%", "@", "#", "\"", "'", "\\", "/*",
    "*/", "//", " ", "\n", "\r", "\0", "é", "\u{feff}",
];

/// Numbers at the edges of their types.
const NUMBERS: &str = "0 1 -1 3 255 65536 2147483648 4294967295 9223372036854775807 18446744073709551615 1e308 1e-308";

/// Gives `check` so many garbled copies of the `samples`, and names the one on which it panics. `check` says whether its
/// parser took the copy: a test in which none gets through, or all do, would prove little.
#[track_caller]
pub fn bytes(samples: &[impl AsRef<[u8]>], count: usize, mut check: impl FnMut(&[u8]) -> bool) {
    let mut outcomes = [0; 2];
    for (number, case) in cases(samples, count).enumerate() {
        let Ok(is_taken) = catch_unwind(AssertUnwindSafe(|| check(&case))) else {
            panic!("on case {number}: {}", case.escape_ascii());
        };
        outcomes[usize::from(is_taken)] += 1;
    }
    let [refused, taken] = outcomes;
    assert!(refused > 0 && taken > 0, "{taken} cases were taken and {refused} refused");
}

/// As [`bytes`], for a parser of Unicode.
#[track_caller]
pub fn text(samples: &[impl AsRef<[u8]>], count: usize, mut check: impl FnMut(&str) -> bool) {
    bytes(samples, count, |case| check(&String::from_utf8_lossy(case)));
}

/// The copies themselves. Half of them have only whole words and lines changed, and so tend to get past a lexer.
pub fn cases(samples: &[impl AsRef<[u8]>], count: usize) -> impl Iterator<Item = Vec<u8>> {
    let mut random = Rng::with_seed(setting("FUZZ_SEED") as u64);
    (0..count * setting("FUZZ_FACTOR")).map(move |_| {
        let [own, other] = [(); 2].map(|()| samples[random.usize(..samples.len())].as_ref());
        let (mut case, is_gentle) = (own.to_vec(), random.bool());
        for _ in 0..random.usize(1..4) {
            let (range, new) = if is_gentle {
                change_of_words(&case, other, &mut random)
            } else {
                change_of_bytes(&case, &mut random)
            };
            case.splice(range, new);
        }
        case
    })
}

fn setting(variable: &str) -> usize {
    std::env::var(variable).map_or(1, |value| value.parse().unwrap_or_else(|_| panic!("{variable} is no number")))
}

/// A part of a case, and what takes its place.
type Change = (Range<usize>, Vec<u8>);

fn change_of_words(case: &[u8], other: &[u8], random: &mut Rng) -> Change {
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"%_".contains(byte);
    let in_line = |byte: &u8| *byte != b'\n';
    match random.u8(..6) {
        0 => (stretch(case, in_line, random), Vec::new()),
        1 => {
            let start = stretch(case, in_line, random).start;
            (start..start, [&other[stretch(other, in_line, random)], b"\n"].concat())
        }
        2 | 3 => (stretch(case, in_word, random), other[stretch(other, in_word, random)].to_vec()),
        choice => {
            let old =
                if choice == 4 { stretch(case, in_word, random) } else { stretch(case, u8::is_ascii_digit, random) };
            (old, random.choice(NUMBERS.split(' ').collect::<Vec<_>>()).unwrap_or_default().into())
        }
    }
}

fn change_of_bytes(case: &[u8], random: &mut Rng) -> Change {
    let start = random.usize(..=case.len());
    let some = start..case.len().min(start + random.usize(1..9));
    let mark = MARKS[random.usize(..MARKS.len())];
    match random.u8(..12) {
        0 => (start..case.len(), Vec::new()),
        1 => (some, Vec::new()),
        2 => {
            let place = random.usize(..=case.len());
            (place..place, case[some].to_vec())
        }
        3 | 4 => (start..start, mark.into()),
        // Deep enough to end a recursion that has no limit.
        5 => (start..start, mark.repeat(if random.u8(..16) == 0 { 20_000 } else { 3 }).into()),
        6 => (some.clone(), vec![if random.bool() { 0 } else { 0xff }; some.len()]),
        7 => (some.clone(), some.map(|_| random.u8(..)).collect()),
        _ => {
            let one = start..case.len().min(start + 1);
            (one.clone(), case[one].iter().map(|byte| byte ^ 1 << random.u8(..8)).collect())
        }
    }
}

/// The first run of such bytes at or after some place. It is empty if there is none.
fn stretch(bytes: &[u8], belongs: impl Fn(&u8) -> bool, random: &mut Rng) -> Range<usize> {
    let from = random.usize(..=bytes.len());
    let Some(inside) = bytes[from..].iter().position(&belongs).map(|offset| from + offset) else { return from..from };
    let before = bytes[..inside].iter().rev().take_while(|byte| belongs(byte)).count();
    inside - before..inside + bytes[inside..].iter().take_while(|byte| belongs(byte)).count()
}
