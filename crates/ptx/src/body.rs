//! The statements of a function's body.

use crate::ast::{Function, Guard, Instruction, Location, Module, Operand, Position, Statement, StatementKind};
use crate::lexer::Kind;
use crate::parser::{Parsed, Parser};
use crate::variable;

impl Module {
    /// Reads the body of one of this module's functions; a declaration has no statements. What cannot be read becomes
    /// [`StatementKind::Invalid`], so that it harms only a thread that reaches it.
    pub fn body(&self, function: &Function) -> Vec<Statement<'_>> {
        if let Some(item) = function.unreadable.map(|index| &self.unreadable[index]) {
            let kind = StatementKind::Invalid { text: self.line(item.line).trim(), reason: item.reason.clone() };
            return vec![Statement { line: item.line, kind }];
        }
        let Some((range, line)) = &function.body else { return Vec::new() };
        let mut parser = Parser::new(&self.text[..range.end], range.start, *line);
        let mut statements = Vec::new();
        while parser.token.kind != Kind::End {
            let first = parser.token;
            if let Err(problem) = parser.statement(&mut statements) {
                parser.rewind(first);
                let kind = StatementKind::Invalid { text: parser.skip_statement(), reason: problem.message };
                statements.push(Statement { line: first.line, kind });
            }
        }
        statements
    }
}

impl<'a> Parser<'a> {
    fn statement(&mut self, statements: &mut Vec<Statement<'a>>) -> Parsed<()> {
        let line = self.token.line;
        let mut emit = |kind| statements.push(Statement { line, kind });
        match self.token.kind {
            Kind::Symbol(symbol @ (b'{' | b'}' | b';')) => {
                self.advance();
                match symbol {
                    b'{' => emit(StatementKind::Open),
                    b'}' => emit(StatementKind::Close),
                    _ => {}
                }
            }
            Kind::Dotted => self.directive(&mut emit)?,
            Kind::Symbol(b'@') => {
                self.advance();
                let guard = Guard { negated: self.eat(b'!'), name: self.name()? };
                let opcode = self.take(Kind::Name, "an instruction")?;
                emit(self.instruction(Some(guard), opcode)?);
            }
            _ => {
                let word = self.take(Kind::Name, "an instruction")?;
                if !self.eat(b':') {
                    emit(self.instruction(None, word)?);
                } else if self.eat_word(".branchtargets") {
                    emit(StatementKind::BranchTargets { name: word, labels: self.list(b';', Self::name)? });
                } else if matches!(self.token.text, ".callprototype" | ".calltargets") {
                    while !self.eat(b';') {
                        if matches!(self.token.kind, Kind::End | Kind::Stray | Kind::Symbol(b'{' | b'}')) {
                            return Err(self.expected("`;`"));
                        }
                        self.advance();
                    }
                } else {
                    emit(StatementKind::Label(word));
                }
            }
        }
        Ok(())
    }

    fn directive(&mut self, emit: &mut impl FnMut(StatementKind<'a>)) -> Parsed<()> {
        if self.eat_word(".loc") {
            emit(StatementKind::Location(self.location()?));
        } else if self.eat_word(".pragma") {
            self.pragma()?;
        } else if self.eat_word(".file") {
            self.file()?;
        } else {
            let linkage = self.linkage();
            if self.token.text == ".func" {
                // Inline assembly declares what it calls. Calls find their function by name, so this adds nothing.
                self.heading(linkage)?;
                self.expect(b';')?;
            } else if variable::space(self.token.text).is_some() {
                self.variables(linkage)?.into_iter().map(StatementKind::Declaration).for_each(emit);
            } else {
                return Err(self.expected("a declaration or an instruction"));
            }
        }
        Ok(())
    }

    /// What follows `.loc`.
    pub fn location(&mut self) -> Parsed<Location> {
        let mut location = Location { position: self.position()?, inlined_at: None };
        while self.at(b',') {
            let line = self.advance().line;
            if self.eat_word("inlined_at") {
                location.inlined_at = Some(self.position()?);
                continue;
            }
            // `function_name`, and whatever else may come: debug information must not cost a kernel its run.
            while self.token.line == line
                && !matches!(self.token.kind, Kind::End | Kind::Symbol(b',' | b';' | b'{' | b'}'))
            {
                self.advance();
            }
        }
        Ok(location)
    }

    fn position(&mut self) -> Parsed<Position> {
        let (file, line) = (self.count()?, self.count()?);
        let column = if self.token.kind == Kind::Number { self.count()? } else { 0 };
        Ok(Position { file, line, column })
    }

    fn instruction(&mut self, guard: Option<Guard<'a>>, opcode: &'a str) -> Parsed<StatementKind<'a>> {
        let mut modifiers = Vec::new();
        while self.token.kind == Kind::Dotted {
            modifiers.push(&self.advance().text[1..]);
        }
        // Only in a call does `(` open a list; elsewhere it opens a constant expression.
        let operands = self.list(b';', |parser| {
            if opcode == "call" && parser.eat(b'(') {
                return parser.list(b')', Self::operand).map(Operand::List);
            }
            let first = parser.operand()?;
            Ok(if parser.eat(b'|') { Operand::Pair(Box::new(first), Box::new(parser.operand()?)) } else { first })
        })?;
        Ok(StatementKind::Instruction(Instruction { guard, opcode, modifiers, operands }))
    }

    fn operand(&mut self) -> Parsed<Operand<'a>> {
        match self.token.kind {
            Kind::Name if self.token.text != "WARP_SZ" || matches!(self.peek().text, "," | ";") => {
                let name = self.suffixed_name()?;
                if self.eat(b'[') {
                    let index = self.integer()?;
                    self.expect(b']')?;
                    Ok(Operand::Element(name, index))
                } else if self.at(b'+') || self.at(b'-') {
                    Ok(Operand::Offset(name, self.offset()?))
                } else {
                    Ok(Operand::Name(name))
                }
            }
            Kind::Symbol(sign @ (b'!' | b'-')) if self.peek().kind == Kind::Name && self.peek().text != "WARP_SZ" => {
                self.advance();
                let name = self.suffixed_name()?;
                Ok(if sign == b'!' { Operand::Not(name) } else { Operand::Negated(name) })
            }
            Kind::Symbol(b'{') => {
                self.advance();
                self.nested(|parser| parser.list(b'}', Self::operand)).map(Operand::Vector)
            }
            Kind::Symbol(b'[') => {
                self.advance();
                self.nested(Self::address)
            }
            Kind::Name | Kind::Number | Kind::Dotted | Kind::Symbol(b'(' | b'+' | b'-' | b'!' | b'~') => {
                self.constant().map(Operand::Number)
            }
            _ => Err(self.expected("an operand")),
        }
    }

    /// What follows `[`.
    fn address(&mut self) -> Parsed<Operand<'a>> {
        let address = if self.token.kind != Kind::Name {
            Operand::Address { base: None, offset: self.integer()? }
        } else if self.peek().kind == Kind::Symbol(b',') {
            Operand::Coordinates(self.separated(Self::operand)?)
        } else {
            Operand::Address { base: Some(self.suffixed_name()?), offset: self.offset()? }
        };
        self.expect(b']')?;
        Ok(address)
    }

    /// `%r1` or `%tid.x`.
    fn suffixed_name(&mut self) -> Parsed<&'a str> {
        let start = self.token.start;
        let mut end = start + self.name()?.len();
        while self.token.kind == Kind::Dotted && self.token.start == end {
            end = self.advance().end();
        }
        Ok(&self.lexer.text[start..end])
    }

    /// Passes over a statement that could not be read, and gives its text. Braces are taken only in pairs, which keeps
    /// the scopes around it balanced.
    fn skip_statement(&mut self) -> &'a str {
        let first = self.token;
        let mut last = first;
        let mut depth = 0u32;
        loop {
            // Some directives end with their line and have no `;`.
            let past_directive = first.kind == Kind::Dotted && self.token.line > last.line && last.text != ",";
            match self.token.kind {
                Kind::End => break,
                Kind::Symbol(b';' | b'}') if depth == 0 => break,
                _ if past_directive && depth == 0 => break,
                Kind::Symbol(b'{') => depth += 1,
                Kind::Symbol(b'}') => depth -= 1,
                _ => {}
            }
            last = self.advance();
        }
        &self.lexer.text[first.start..last.end()]
    }
}
