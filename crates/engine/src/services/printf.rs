//! Device `printf`.
//!
//! CUDA has the host's C library format each conversion, and so do we. The arguments lie one after another in a
//! buffer, each aligned to its own size, after C's usual promotions. A card prints garbage for `%.*f`, `%zu` and a
//! few others that it does not know; here they mean what they do in C.

use std::ffi::{CString, c_int};

use super::Reader;

/// No width, precision or string counts for more than this, which bounds the memory of one conversion.
const LONGEST: usize = 1 << 20;

/// A card takes no more arguments than this, and prints garbage for the rest. We print them all, and count as it does.
const MOST_COUNTED: i32 = 32;

/// One conversion, such as `%-8.3lx`, less its last letter.
#[derive(Default)]
struct Specification {
    flags: String,
    width: usize,
    precision: Option<usize>,
    length: &'static str,
}

struct Arguments<'a> {
    start: u64,
    offset: u64,
    count: i32,
    read: Reader<'a>,
}

/// The text, and how many arguments went into it; or the address that could not be read.
pub(super) fn format(format: u64, arguments: u64, read: Reader<'_>) -> Result<(Vec<u8>, i32), u64> {
    let format = string(format, usize::MAX, read)?;
    let mut arguments = Arguments { start: arguments, offset: 0, count: 0, read };
    let mut text = Vec::with_capacity(2 * format.len());
    let mut rest = &format[..];
    while let Some(percent) = rest.iter().position(|&byte| byte == b'%') {
        text.extend_from_slice(&rest[..percent]);
        let written = &rest[percent..];
        rest = &written[1..];
        let specification = Specification::parse(&mut rest, &mut arguments)?;
        match rest.split_off_first().copied() {
            Some(b'%') => text.push(b'%'),
            Some(letter @ (b'd' | b'i' | b'o' | b'u' | b'x' | b'X')) => match specification.length {
                "" | "h" | "hh" => specification.print(
                    specification.length,
                    letter,
                    Value::Int(arguments.next(4)? as c_int),
                    &mut text,
                ),
                _ => specification.print("ll", letter, Value::Long(arguments.next(8)?), &mut text),
            },
            Some(letter @ (b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G')) => {
                specification.print("", letter, Value::Double(f64::from_bits(arguments.next(8)?)), &mut text);
            }
            Some(b'p') => specification.print("", b'p', Value::Long(arguments.next(8)?), &mut text),
            Some(b'c') => specification.pad(&[arguments.next(4)? as u8], &mut text),
            Some(b's') => {
                let most = specification.precision.unwrap_or(usize::MAX);
                match arguments.next(8)? {
                    0 => specification.pad(if most < 6 { b"" } else { b"(null)" }, &mut text),
                    address => specification.pad(&string(address, most, read)?, &mut text),
                }
            }
            _ => text.extend_from_slice(&written[..written.len() - rest.len()]),
        }
    }
    text.extend_from_slice(rest);
    Ok((text, arguments.count.min(MOST_COUNTED)))
}

/// The bytes at `address`, up to a NUL or `most` of them.
pub(super) fn string(address: u64, most: usize, read: Reader<'_>) -> Result<Vec<u8>, u64> {
    let mut bytes = Vec::with_capacity(64);
    while bytes.len() < most.min(LONGEST) {
        let at = address.wrapping_add(bytes.len() as u64);
        match read(at).ok_or(at)? {
            0 => break,
            byte => bytes.push(byte),
        }
    }
    Ok(bytes)
}

impl Arguments<'_> {
    fn next(&mut self, bytes: u64) -> Result<u64, u64> {
        let offset = self.offset.next_multiple_of(bytes);
        self.offset = offset + bytes;
        self.count += 1;
        (0..bytes).try_fold(0, |value, index| {
            let at = self.start.wrapping_add(offset + index);
            Ok(value | u64::from((self.read)(at).ok_or(at)?) << (8 * index))
        })
    }
}

#[derive(Clone, Copy)]
enum Value {
    Int(c_int),
    Long(u64),
    Double(f64),
}

impl Specification {
    fn parse(rest: &mut &[u8], arguments: &mut Arguments<'_>) -> Result<Self, u64> {
        let mut specification = Specification::default();
        while let [flag @ (b'-' | b'+' | b' ' | b'#' | b'0' | b'\''), after @ ..] = *rest {
            specification.flags.push(char::from(*flag));
            *rest = after;
        }
        let width = amount(rest, arguments)?;
        if width < 0 {
            specification.flags.push('-');
        }
        specification.width = (width.unsigned_abs() as usize).min(LONGEST);
        if let [b'.', after @ ..] = *rest {
            *rest = after;
            specification.precision = usize::try_from(amount(rest, arguments)?).ok().map(|most| most.min(LONGEST));
        }
        let lengths = ["hh", "h", "ll", "l", "L", "q", "j", "z", "t"];
        specification.length = lengths.into_iter().find(|length| rest.starts_with(length.as_bytes())).unwrap_or("");
        *rest = &rest[specification.length.len()..];
        Ok(specification)
    }

    fn pad(&self, bytes: &[u8], text: &mut Vec<u8>) {
        let spaces = std::iter::repeat_n(&b' ', self.width.saturating_sub(bytes.len()));
        if self.flags.contains('-') {
            text.extend(bytes.iter().chain(spaces))
        } else {
            text.extend(spaces.chain(bytes))
        }
    }

    /// `length` and `letter` must be those that C has for `value`'s type.
    fn print(&self, length: &str, letter: u8, value: Value, text: &mut Vec<u8>) {
        let pattern = ["%", &self.flags, "*.*", length, char::from(letter).encode_utf8(&mut [0; 4])].concat();
        let Ok(pattern) = CString::new(pattern) else { return };
        let (width, precision) = (self.width as c_int, self.precision.map_or(-1, |precision| precision as c_int));
        let start = text.len();
        let mut room = 64;
        loop {
            text.resize(start + room, 0);
            let (buffer, pattern) = (text[start..].as_mut_ptr().cast(), pattern.as_ptr());
            // SAFETY: `buffer` has `room` bytes. The pattern is one conversion, built above, that takes two ints and a
            // value of the type passed, and follows no pointer.
            let needed = unsafe {
                match value {
                    Value::Int(value) => libc::snprintf(buffer, room, pattern, width, precision, value),
                    Value::Long(value) => libc::snprintf(buffer, room, pattern, width, precision, value),
                    Value::Double(value) => libc::snprintf(buffer, room, pattern, width, precision, value),
                }
            };
            let needed = usize::try_from(needed).unwrap_or(0);
            if needed < room {
                return text.truncate(start + needed);
            }
            room = needed + 1;
        }
    }
}

/// A width or a precision: digits, perhaps none, or a `*` that stands for the next argument.
fn amount(rest: &mut &[u8], arguments: &mut Arguments<'_>) -> Result<i32, u64> {
    if let [b'*', after @ ..] = *rest {
        *rest = after;
        return Ok(arguments.next(4)? as i32);
    }
    let mut value = 0i32;
    while let [digit @ b'0'..=b'9', after @ ..] = *rest {
        value = value.saturating_mul(10).saturating_add(i32::from(digit - b'0'));
        *rest = after;
    }
    Ok(value)
}
