//! The top level of a PTX file.

use std::ops::Range;

use crate::ast::{Function, Linkage, Module, Unreadable};
use crate::fatbin::Target;
use crate::lexer::{BlockError, Kind, Token, unquote};
use crate::parser::{ParseError, Parsed, Parser, Problem, describe};
use crate::{limits, variable};

impl Module {
    /// Reads a file's declarations, and finds where each function's body lies without reading it.
    ///
    /// An item that is made of PTX's tokens, with balanced brackets, but follows no rule known here goes to
    /// [`Module::unreadable`]. Anything worse is an error.
    pub fn parse(mut text: String) -> Result<Module, ParseError> {
        if text.len() > limits::TEXT_BYTES {
            let message = format!("the text is longer than {} bytes", limits::TEXT_BYTES);
            return Err(ParseError { line: 1, column: 1, message });
        }
        text.truncate(text.trim_end_matches('\0').len());
        let start = text.len() - text.trim_start_matches('\u{feff}').len();
        match Parser::new(&text, start, 1).module() {
            Ok(module) => Ok(Module { text, ..module }),
            Err(problem) => Err(problem.into_error(&text)),
        }
    }

    /// The architecture that `.target` names.
    pub fn architecture(&self) -> Option<Target> {
        self.target.iter().find_map(|word| Target::of_word(word))
    }

    /// Whether it was compiled with `-G`.
    pub fn is_debug(&self) -> bool {
        self.target.iter().any(|word| word == "debug")
    }

    /// One line of the text, counted from 1 and without its ending; empty if there is no such line.
    pub fn line(&self, line: u32) -> &str {
        let start = match line {
            0 => None,
            1 => Some(0),
            _ => memchr::memchr_iter(b'\n', self.text.as_bytes()).nth(line as usize - 2).map(|newline| newline + 1),
        };
        start.and_then(|start| self.text[start..].lines().next()).unwrap_or("")
    }

    /// The inlined function that the `.loc` on this line names, from the module's debug strings. May be slow.
    pub fn inlined_function(&self, line: u32) -> Option<String> {
        let reference = self.line(line).split_once("function_name")?.1.split(',').next()?;
        let (label, offset) = reference.split_once('+').unwrap_or((reference, "0"));
        let definition = format!("{}:", label.trim());
        let data = &self.text[self.text.rfind(&definition)? + definition.len()..];
        let words = data.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !matches!(*word, "" | ".b8"));
        let bytes = words.skip(offset.trim().parse().ok()?).map_while(|word| word.parse().ok());
        String::from_utf8(bytes.take_while(|&byte| byte != 0).collect()).ok().filter(|name| !name.is_empty())
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Why `name` is missing from the tree, if it was declared in a way that could not be read.
    pub fn find_unreadable(&self, name: &str) -> Option<&Unreadable> {
        self.unreadable.iter().find(|item| item.name.as_deref() == Some(name))
    }
}

impl<'a> Parser<'a> {
    fn module(&mut self) -> Parsed<Module> {
        let mut module = Module {
            text: String::new(),
            version: self.version()?,
            target: Vec::new(),
            files: Vec::new(),
            variables: Vec::new(),
            functions: Vec::new(),
            aliases: Vec::new(),
            unreadable: Vec::new(),
        };
        if self.token.text != ".target" {
            return Err(self.expected("`.target`"));
        }
        while self.token.kind != Kind::End {
            let first = self.token;
            if self.eat(b';') {
                continue;
            }
            if first.kind != Kind::Dotted {
                return Err(self.expected("a directive"));
            }
            if self.eat_word(".target") {
                module.target.extend(self.separated(Self::name)?.into_iter().map(str::to_owned));
            } else if self.eat_word(".address_size") {
                if self.count()? != 64 {
                    return Err(Problem::at(first, "only `.address_size 64` is supported"));
                }
            } else if let Err(problem) = self.item(&mut module) {
                self.rewind(first);
                self.skip_item(*problem, &mut module)?;
            }
        }
        Ok(module)
    }

    fn version(&mut self) -> Parsed<(u32, u32)> {
        if !self.eat_word(".version") {
            return Err(self.expected("`.version`, with which PTX starts"));
        }
        let numbers = self.token.text.split_once('.');
        let version = numbers.and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok()));
        let version = version.ok_or_else(|| self.expected("a version such as 8.0"))?;
        self.advance();
        Ok(version)
    }

    fn item(&mut self, module: &mut Module) -> Parsed<()> {
        if self.eat_word(".file") {
            module.files.push(self.file()?);
        } else if self.eat_word(".section") {
            while matches!(self.token.kind, Kind::Dotted | Kind::Name) {
                self.advance();
            }
            self.block()?;
        } else if self.eat_word(".alias") {
            let name = self.name()?;
            self.expect(b',')?;
            let target = self.name()?;
            self.expect(b';')?;
            module.aliases.push((name.to_owned(), target.to_owned()));
        } else if self.eat_word(".pragma") {
            self.pragma()?;
        } else if self.eat_word(".loc") {
            self.location()?;
        } else {
            let linkage = self.linkage();
            if matches!(self.token.text, ".entry" | ".func") {
                let mut function = self.heading(linkage)?;
                if !self.eat(b';') {
                    function.body = Some(self.block()?);
                }
                module.functions.push(function);
            } else {
                module.variables.extend(self.variables(linkage)?);
            }
        }
        Ok(())
    }

    /// What follows `.file`: an index, a path that may come as folder and name, and perhaps a time and a size.
    pub fn file(&mut self) -> Parsed<(u32, String)> {
        let index = self.count()?;
        let mut path = unquote(self.take(Kind::Quoted, "a path in quotes")?);
        if self.token.kind == Kind::Quoted {
            let name = unquote(self.advance().text);
            path = if name.starts_with('/') || path.is_empty() { name } else { format!("{path}/{name}") };
        }
        while self.eat(b',') {
            self.take(Kind::Number, "a number")?;
        }
        Ok((index, path))
    }

    /// What follows `.pragma`.
    pub fn pragma(&mut self) -> Parsed<()> {
        self.list(b';', |parser| parser.take(Kind::Quoted, "text in quotes")).map(drop)
    }

    /// From `.entry` or `.func` up to the body or the `;`.
    pub fn heading(&mut self, linkage: Linkage) -> Parsed<Function> {
        let keyword = self.advance();
        if self.eat_word(".attribute") {
            self.attributes()?;
        }
        let returns = if self.eat(b'(') { self.list(b')', Self::parameter)? } else { Vec::new() };
        let name = self.name()?.to_owned();
        let parameters = if self.eat(b'(') { self.list(b')', Self::parameter)? } else { Vec::new() };
        let mut directives = Vec::new();
        while self.token.kind == Kind::Dotted {
            if self.eat_word(".pragma") {
                self.pragma()?;
            } else if starts_item(self.token) {
                break;
            } else {
                let directive = self.advance().text[1..].to_owned();
                let numbers = if self.token.kind == Kind::Number { self.separated(Self::count)? } else { Vec::new() };
                directives.push((directive, numbers));
            }
        }
        let is_kernel = keyword.text == ".entry";
        let line = keyword.line;
        Ok(Function { name, line, linkage, is_kernel, returns, parameters, directives, body: None, unreadable: None })
    }

    /// Passes over a block, and gives the text between its braces and the line on which that starts.
    fn block(&mut self) -> Parsed<(Range<usize>, u32)> {
        let open = self.token;
        if !self.at(b'{') {
            return Err(self.expected("`{`"));
        }
        self.lexer.skip_block().map_err(|error| match error {
            BlockError::Unclosed => Problem::at(open, "this `{` is never closed: the text seems to be cut short"),
            BlockError::TooDeep => Problem::at(open, format!("braces nested more than {} deep", limits::SCOPE_DEPTH)),
        })?;
        let inside = open.end()..self.lexer.position - 1;
        self.advance();
        Ok((inside, open.line))
    }

    /// Passes over the item that `problem` arose in, and records it as unreadable; or fails, if it is garbled.
    fn skip_item(&mut self, problem: Problem, module: &mut Module) -> Parsed<()> {
        let first = self.token;
        let (mut name, mut keyword, mut linkage, mut has_body) = (None, None, Linkage::Internal, false);
        let mut brackets = Vec::new();
        let mut line = first.line;
        loop {
            let token = self.token;
            let outermost = brackets.is_empty();
            // A directive of the one-line kind has no `;`. It ends where a line starts something that we know.
            let next_item = token.line > line && token.start >= problem.offset;
            if outermost && next_item && (starts_item(token) || (token.kind == Kind::End && !starts_item(first))) {
                break;
            }
            line = token.line;
            match token.kind {
                Kind::End | Kind::Stray if token.start == problem.offset => return Err(Box::new(problem)),
                Kind::End => {
                    let message = format!("the text ends inside the declaration that starts on line {}", first.line);
                    return Err(Problem::at(token, message));
                }
                Kind::Stray => return Err(Problem::at(token, format!("unexpected: {}", describe(token)))),
                Kind::Symbol(b'{') => {
                    self.block()?;
                    if outermost && !self.at(b',') {
                        has_body = true;
                        break;
                    }
                    continue;
                }
                Kind::Symbol(b'(') => brackets.push(b')'),
                Kind::Symbol(b'[') => brackets.push(b']'),
                Kind::Symbol(close @ (b')' | b']' | b'}')) if brackets.pop() != Some(close) => {
                    return Err(Box::new(problem));
                }
                Kind::Symbol(b';') if outermost => break,
                Kind::Symbol(b';') => return Err(Box::new(problem)),
                Kind::Name if outermost => name = name.or(Some(token.text)),
                Kind::Dotted if matches!(token.text, ".entry" | ".func") => keyword = keyword.or(Some(token)),
                Kind::Dotted => linkage = variable::linkage(token.text).unwrap_or(linkage),
                _ => {}
            }
            self.advance();
        }
        if let (Some(name), Some(keyword), true) = (name, keyword, has_body) {
            module.functions.push(Function {
                name: name.to_owned(),
                line: keyword.line,
                linkage,
                is_kernel: keyword.text == ".entry",
                returns: Vec::new(),
                parameters: Vec::new(),
                directives: Vec::new(),
                body: Some((0..0, keyword.line)),
                unreadable: Some(module.unreadable.len()),
            });
        }
        let name = name.map(str::to_owned);
        module.unreadable.push(Unreadable { name, line: problem.line, reason: problem.message });
        Ok(())
    }
}

fn starts_item(token: Token<'_>) -> bool {
    variable::linkage(token.text).is_some()
        || matches!(
            token.text,
            ".entry" | ".func" | ".global" | ".const" | ".shared" | ".file" | ".section" | ".alias" | ".address_size"
        )
}
