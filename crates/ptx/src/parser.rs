//! The cursor over tokens that every part of the grammar uses, and its errors.

use crate::lexer::{Kind, Lexer, Token};
use crate::limits;

/// Text that is not PTX: cut short, garbled, or past a limit.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("PTX line {line}, column {column}: {message}")]
pub struct ParseError {
    pub line: u32,
    pub column: u32,
    pub message: String,
}

/// A failure that the caller may yet recover from. Finding its column can wait.
#[derive(Debug)]
pub(crate) struct Problem {
    pub offset: usize,
    pub line: u32,
    pub message: String,
}

impl Problem {
    pub fn at(token: Token<'_>, message: impl Into<String>) -> Box<Problem> {
        Box::new(Problem { offset: token.start, line: token.line, message: message.into() })
    }

    pub fn into_error(self, text: &str) -> ParseError {
        let before = &text[..self.offset];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        ParseError { line: self.line, column: before[line_start..].chars().count() as u32 + 1, message: self.message }
    }
}

pub(crate) type Parsed<T> = Result<T, Box<Problem>>;

pub(crate) struct Parser<'a> {
    /// Stands just past `token`.
    pub lexer: Lexer<'a>,
    /// The next token to be taken.
    pub token: Token<'a>,
    depth: u32,
    /// What is left of [`limits::IMPLIED_ZEROS`].
    pub zeros_left: u64,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, position: usize, line: u32) -> Self {
        let mut lexer = Lexer { text, position, line };
        let token = lexer.next();
        Parser { lexer, token, depth: 0, zeros_left: limits::IMPLIED_ZEROS }
    }

    #[inline]
    pub fn advance(&mut self) -> Token<'a> {
        std::mem::replace(&mut self.token, self.lexer.next())
    }

    /// The token after the next one.
    pub fn peek(&self) -> Token<'a> {
        { self.lexer }.next()
    }

    pub fn rewind(&mut self, token: Token<'a>) {
        self.token = token;
        self.lexer.position = token.end();
        self.lexer.line = token.line;
    }

    pub fn at(&self, symbol: u8) -> bool {
        self.token.kind == Kind::Symbol(symbol)
    }

    pub fn eat(&mut self, symbol: u8) -> bool {
        let found = self.at(symbol);
        if found {
            self.advance();
        }
        found
    }

    /// Takes a name or a dotted word with exactly this text.
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.token.text == word;
        if found {
            self.advance();
        }
        found
    }

    pub fn expect(&mut self, symbol: u8) -> Parsed<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{}`", char::from(symbol)))) }
    }

    pub fn take(&mut self, kind: Kind, description: &str) -> Parsed<&'a str> {
        if self.token.kind == kind { Ok(self.advance().text) } else { Err(self.expected(description)) }
    }

    pub fn name(&mut self) -> Parsed<&'a str> {
        self.take(Kind::Name, "a name")
    }

    /// One or more items with commas between them.
    pub fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::with_capacity(4);
        loop {
            items.push(item(self)?);
            if !self.eat(b',') {
                return Ok(items);
            }
        }
    }

    /// Any number of items with commas between them, and the symbol that closes the list.
    pub fn list<T>(&mut self, close: u8, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let items = if self.at(close) { Vec::new() } else { self.separated(item)? };
        self.expect(close)?;
        Ok(items)
    }

    /// Every recursive rule goes through here, so that no input can exhaust the stack.
    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == limits::EXPRESSION_DEPTH {
            return Err(Problem::at(self.token, format!("nested more than {} deep", limits::EXPRESSION_DEPTH)));
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Box<Problem> {
        Problem::at(self.token, format!("expected {what}, found {}", describe(self.token)))
    }
}

pub(crate) fn describe(token: Token<'_>) -> String {
    const SHOWN_BYTES: usize = 40;
    match token.kind {
        Kind::End => "the end of the text".to_owned(),
        Kind::Stray if token.text.starts_with('"') => "a string that is never closed".to_owned(),
        Kind::Stray if token.text.starts_with("/*") => "a comment that is never closed".to_owned(),
        Kind::Stray => format!("the character `{}`", token.text.escape_debug()),
        _ if token.text.len() > SHOWN_BYTES => {
            format!("`{}…`", &token.text[..token.text.floor_char_boundary(SHOWN_BYTES)])
        }
        _ => format!("`{}`", token.text),
    }
}
