//! Text to tokens, and the fast skip over a block in braces.

use memchr::{memchr, memchr_iter, memchr3, memmem};

use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Name,
    /// A dot and one word, such as `.reg` or `.L2::128B`.
    Dotted,
    Number,
    /// Text in double quotes, the quotes included.
    Quoted,
    Symbol(u8),
    /// A character that PTX has no use for, or a string or comment that is never closed.
    Stray,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
    pub line: u32,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

pub(crate) enum BlockError {
    Unclosed,
    TooDeep,
}

#[derive(Clone, Copy)]
pub(crate) struct Lexer<'a> {
    pub text: &'a str,
    pub position: usize,
    pub line: u32,
}

impl<'a> Lexer<'a> {
    #[inline]
    pub fn next(&mut self) -> Token<'a> {
        self.skip_blanks();
        let start = self.position;
        let bytes = self.text.as_bytes();
        let (kind, end) = match bytes.get(start) {
            None => (Kind::End, start),
            Some(b'0'..=b'9') => (Kind::Number, self.number_end(start)),
            Some(b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$') => (Kind::Name, self.word_end(start + 1)),
            Some(b'%') if is_word(self.byte(start + 1)) => (Kind::Name, self.word_end(start + 1)),
            Some(b'.') if is_word(self.byte(start + 1)) => (Kind::Dotted, self.dotted_end(start)),
            Some(b'"') => match string_end(bytes, start) {
                Ok(end) => (Kind::Quoted, end),
                Err(end) => (Kind::Stray, end),
            },
            Some(b'/') if self.byte(start + 1) == b'*' => (Kind::Stray, bytes.len()),
            Some(
                &symbol @ (b'{' | b'}' | b'(' | b')' | b'[' | b']' | b'<' | b'>' | b',' | b';' | b':' | b'=' | b'+'
                | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^' | b'~' | b'!' | b'?' | b'@'),
            ) => (Kind::Symbol(symbol), start + 1),
            Some(_) => (Kind::Stray, self.text.ceil_char_boundary(start + 1)),
        };
        self.position = end;
        Token { kind, text: &self.text[start..end], start, line: self.line }
    }

    /// Moves past the `}` that matches a `{` just read. Most of a module's text is only ever seen by this loop.
    pub fn skip_block(&mut self) -> Result<(), BlockError> {
        let bytes = self.text.as_bytes();
        let mut at = self.position;
        let mut depth = 1;
        while depth > 0 {
            let found = at + memchr3(b'{', b'}', b'/', &bytes[at..]).ok_or(BlockError::Unclosed)?;
            if let Some(quote) = memchr(b'"', &bytes[at..found]) {
                at += quote;
                // Every string before `found` is passed here, so that no stretch of text is searched twice.
                loop {
                    let (Ok(end) | Err(end)) = string_end(bytes, at);
                    at = end;
                    match bytes.get(at..found).and_then(|rest| memchr(b'"', rest)) {
                        Some(quote) => at += quote,
                        None => break,
                    }
                }
                if at > found {
                    continue;
                }
            }
            at = found + 1;
            match (bytes[found], self.byte(at)) {
                (b'{', _) if depth == limits::SCOPE_DEPTH => return Err(BlockError::TooDeep),
                (b'{', _) => depth += 1,
                (b'}', _) => depth -= 1,
                (_, b'/') => at = line_end(bytes, at),
                (_, b'*') => at = comment_end(bytes, found).ok_or(BlockError::Unclosed)?,
                _ => {}
            }
        }
        self.move_to(at);
        Ok(())
    }

    pub fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    /// Where the number that starts at `start` ends. Letters are taken in, so that `12ab` is one bad number.
    pub fn number_end(&self, start: usize) -> usize {
        let decimal = self.byte(start) != b'0' || !matches!(self.byte(start + 1) | 0x20, b'x' | b'f' | b'd' | b'b');
        let mut at = start + 1;
        loop {
            match self.byte(at) {
                b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => {}
                b'.' if decimal => {}
                b'+' | b'-' if decimal && self.byte(at - 1) | 0x20 == b'e' => {}
                _ => return at,
            }
            at += 1;
        }
    }

    #[inline]
    fn skip_blanks(&mut self) {
        let bytes = self.text.as_bytes();
        loop {
            match self.byte(self.position) {
                b' ' | b'\t' | b'\r' | 0x0b | 0x0c => self.position += 1,
                b'\n' => {
                    self.position += 1;
                    self.line += 1;
                }
                b'/' if self.byte(self.position + 1) == b'/' => self.position = line_end(bytes, self.position),
                b'/' if self.byte(self.position + 1) == b'*' => match comment_end(bytes, self.position) {
                    Some(end) => self.move_to(end),
                    None => return,
                },
                b'#' | b'@' => match marker_end(bytes, self.position) {
                    Some(end) => self.position = end,
                    None => return,
                },
                _ => return,
            }
        }
    }

    fn move_to(&mut self, position: usize) {
        self.line += memchr_iter(b'\n', &self.text.as_bytes()[self.position..position]).count() as u32;
        self.position = position;
    }

    fn word_end(&self, mut at: usize) -> usize {
        while is_word(self.byte(at)) {
            at += 1;
        }
        at
    }

    fn dotted_end(&self, start: usize) -> usize {
        let mut end = self.word_end(start + 1);
        while self.byte(end) == b':' && self.byte(end + 1) == b':' && is_word(self.byte(end + 2)) {
            end = self.word_end(end + 2);
        }
        end
    }
}

/// The text of a [`Kind::Quoted`] token, with C's escapes undone: LLVM writes accented paths in octal.
pub(crate) fn unquote(quoted: &str) -> String {
    let mut bytes = quoted.as_bytes()[1..quoted.len() - 1].iter().copied().peekable();
    let mut result = Vec::new();
    while let Some(byte) = bytes.next() {
        if byte != b'\\' {
            result.push(byte);
            continue;
        }
        match bytes.next() {
            Some(first @ b'0'..=b'7') => {
                let rest = std::iter::from_fn(|| bytes.next_if(|digit| (b'0'..=b'7').contains(digit))).take(2);
                result.push(rest.fold(first - b'0', |value, digit| value << 3 | (digit - b'0')));
            }
            Some(b'n') => result.push(b'\n'),
            Some(b't') => result.push(b'\t'),
            Some(plain @ (b'\\' | b'"')) => result.push(plain),
            other => result.extend([b'\\'].into_iter().chain(other)),
        }
    }
    String::from_utf8_lossy(&result).into_owned()
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

fn line_end(bytes: &[u8], at: usize) -> usize {
    memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |length| at + length)
}

fn comment_end(bytes: &[u8], start: usize) -> Option<usize> {
    memmem::find(&bytes[start + 2..], b"*/").map(|length| start + length + 4)
}

/// Past the closing quote; or, as an error, the end of the line if there is none.
fn string_end(bytes: &[u8], start: usize) -> Result<usize, usize> {
    let mut at = start + 1;
    loop {
        match (bytes.get(at), bytes.get(at + 1)) {
            (None | Some(b'\n'), _) => return Err(at),
            (Some(b'"'), _) => return Ok(at + 1),
            (Some(b'\\'), Some(b'"' | b'\\')) => at += 2,
            _ => at += 1,
        }
    }
}

/// The end of a preprocessor's line marker or an old `@@DWARF` line, if one starts here. It stops short of anything
/// that [`Lexer::skip_block`] would heed, so that the two always agree on where a block ends.
fn marker_end(bytes: &[u8], start: usize) -> Option<usize> {
    if !matches!(bytes[start..], [b'#', b' ', b'0'..=b'9', ..])
        && !bytes[start..].starts_with(b"#line ")
        && !bytes[start..].starts_with(b"@@DWARF")
    {
        return None;
    }
    let mut at = start;
    loop {
        match bytes.get(at) {
            None | Some(b'\n' | b'{' | b'}' | b'/') => return Some(at),
            Some(b'"') => at = string_end(bytes, at).unwrap_or_else(|end| end),
            Some(_) => at += 1,
        }
    }
}
