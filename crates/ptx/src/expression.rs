//! Literals and constant expressions, by the typing rules of the PTX manual's "Constant Expressions".

use std::cmp::Ordering;

use crate::ast::Number;
use crate::lexer::{Kind, Token};
use crate::parser::{Parsed, Parser, Problem, describe};

/// The value of `WARP_SZ`, which the language fixes.
const WARP_SZ: i64 = 32;

#[derive(Clone, Copy)]
enum Value {
    Signed(i64),
    Unsigned(u64),
    /// A `0f` literal keeps its exact bits, signalling NaNs included.
    Single(u32),
    Double(f64),
}

/// Longer spellings come first. The number is the precedence.
const OPERATORS: [(&str, u8); 18] = [
    ("||", 1),
    ("&&", 2),
    ("==", 6),
    ("!=", 6),
    ("<=", 7),
    (">=", 7),
    ("<<", 8),
    (">>", 8),
    ("|", 3),
    ("^", 4),
    ("&", 5),
    ("<", 7),
    (">", 7),
    ("+", 9),
    ("-", 9),
    ("*", 10),
    ("/", 10),
    ("%", 10),
];

impl Parser<'_> {
    pub fn constant(&mut self) -> Parsed<Number> {
        Ok(match self.conditional()? {
            Value::Signed(value) => Number::Int(value),
            Value::Unsigned(value) => Number::Int(value as i64),
            Value::Single(bits) => Number::F32(bits),
            Value::Double(value) => Number::F64(value.to_bits()),
        })
    }

    pub fn integer(&mut self) -> Parsed<i64> {
        let first = self.token;
        match self.constant()? {
            Number::Int(value) => Ok(value),
            _ => Err(Problem::at(first, "expected an integer, found a floating-point number")),
        }
    }

    /// The `+ 8`, `+ -8` or `- 8` that may follow a name.
    pub fn offset(&mut self) -> Parsed<i64> {
        if self.at(b'+') || self.at(b'-') { self.integer() } else { Ok(0) }
    }

    /// One literal and no expression, where numbers stand side by side or before a `>`.
    pub fn count(&mut self) -> Parsed<u32> {
        let value = literal(self.token.text).and_then(Value::bits).and_then(|bits| u32::try_from(bits).ok());
        match value {
            Some(value) if self.token.kind == Kind::Number => {
                self.advance();
                Ok(value)
            }
            _ => Err(self.expected("a whole number below 2^32")),
        }
    }

    fn conditional(&mut self) -> Parsed<Value> {
        let condition = self.binary(1)?;
        if !self.at(b'?') {
            return Ok(condition);
        }
        let question = self.advance();
        let yes = self.nested(Self::conditional)?;
        self.expect(b':')?;
        let no = self.nested(Self::conditional)?;
        let chosen = if condition.bits().ok_or_else(|| needs_integers(question, "?"))? != 0 { yes } else { no };
        Ok(match chosen {
            Value::Signed(value) if yes.is_unsigned() || no.is_unsigned() => Value::Unsigned(value as u64),
            other => other,
        })
    }

    fn binary(&mut self, lowest: u8) -> Parsed<Value> {
        let mut left = self.unary()?;
        while let Some((operator, precedence)) = self.operator().filter(|&(_, precedence)| precedence >= lowest) {
            let token = self.token;
            for _ in 0..operator.len() {
                self.advance();
            }
            let right = self.nested(|parser| parser.binary(precedence + 1))?;
            left = match (left.bits(), right.bits()) {
                (Some(_), Some(0)) if matches!(operator, "/" | "%") => {
                    return Err(Problem::at(token, "division by zero in a constant"));
                }
                (Some(a), Some(b)) => integer_operation(operator, a, b, left.is_unsigned(), right.is_unsigned()),
                _ => float_operation(operator, left.float(), right.float())
                    .ok_or_else(|| needs_integers(token, operator))?,
            };
        }
        Ok(left)
    }

    fn operator(&self) -> Option<(&'static str, u8)> {
        match self.token.kind {
            // Tables of many thousand numbers take this way out.
            Kind::Symbol(b',' | b';' | b']' | b'}') => None,
            Kind::Symbol(_) => {
                let rest = &self.lexer.text[self.token.start..];
                OPERATORS.into_iter().find(|(spelling, _)| rest.starts_with(spelling))
            }
            _ => None,
        }
    }

    fn unary(&mut self) -> Parsed<Value> {
        let token = self.token;
        match token.kind {
            Kind::Number => self.number(),
            Kind::Dotted if token.text.as_bytes()[1].is_ascii_digit() => {
                let text = &self.lexer.text[token.start..self.lexer.number_end(token.start)];
                self.rewind(Token { text, ..token });
                self.number()
            }
            Kind::Name if token.text == "WARP_SZ" => {
                self.advance();
                Ok(Value::Signed(WARP_SZ))
            }
            Kind::Symbol(b'(') => self.nested(Self::parenthesised),
            Kind::Symbol(sign @ (b'+' | b'-' | b'!' | b'~')) => {
                self.advance();
                let value = self.nested(Self::unary)?;
                let bits = || value.bits().ok_or_else(|| needs_integers(token, token.text));
                Ok(match sign {
                    b'+' => value,
                    b'-' => value.negated(),
                    b'!' => Value::Signed((bits()? == 0).into()),
                    _ => Value::Unsigned(!bits()?),
                })
            }
            _ => Err(self.expected("a number")),
        }
    }

    fn number(&mut self) -> Parsed<Value> {
        let token = self.advance();
        literal(token.text).ok_or_else(|| Problem::at(token, format!("{} is not a valid number", describe(token))))
    }

    fn parenthesised(&mut self) -> Parsed<Value> {
        self.advance();
        let cast = self.token;
        if self.eat_word(".s64") || self.eat_word(".u64") {
            self.expect(b')')?;
            let bits = self.unary()?.bits().ok_or_else(|| needs_integers(cast, cast.text))?;
            return Ok(Value::integer(bits, cast.text == ".u64"));
        }
        let value = self.conditional()?;
        self.expect(b')')?;
        Ok(value)
    }
}

impl Value {
    fn integer(bits: u64, unsigned: bool) -> Value {
        if unsigned { Value::Unsigned(bits) } else { Value::Signed(bits as i64) }
    }

    fn is_unsigned(self) -> bool {
        matches!(self, Value::Unsigned(_))
    }

    fn bits(self) -> Option<u64> {
        match self {
            Value::Signed(value) => Some(value as u64),
            Value::Unsigned(value) => Some(value),
            Value::Single(_) | Value::Double(_) => None,
        }
    }

    fn float(self) -> f64 {
        match self {
            Value::Signed(value) => value as f64,
            Value::Unsigned(value) => value as f64,
            Value::Single(bits) => f32::from_bits(bits).into(),
            Value::Double(value) => value,
        }
    }

    fn negated(self) -> Value {
        match self {
            Value::Signed(value) => Value::Signed(value.wrapping_neg()),
            Value::Unsigned(value) => Value::Unsigned(value.wrapping_neg()),
            Value::Single(bits) => Value::Single(bits ^ 1 << 31),
            Value::Double(value) => Value::Double(-value),
        }
    }
}

fn literal(text: &str) -> Option<Value> {
    let integer = |digits: &str, radix| {
        let bare = digits.strip_suffix(['U', 'u']);
        let bits = u64::from_str_radix(bare.unwrap_or(digits), radix).ok()?;
        Some(Value::integer(bits, bare.is_some() || bits > i64::MAX as u64))
    };
    match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => integer(&text[2..], 16),
        [b'0', b'b' | b'B', ..] => integer(&text[2..], 2),
        [b'0', b'f' | b'F', digits @ ..] if digits.len() == 8 => {
            u32::from_str_radix(&text[2..], 16).ok().map(Value::Single)
        }
        [b'0', b'd' | b'D', digits @ ..] if digits.len() == 16 => {
            u64::from_str_radix(&text[2..], 16).ok().map(|bits| Value::Double(f64::from_bits(bits)))
        }
        bytes if bytes.iter().any(|byte| matches!(byte, b'.' | b'e' | b'E')) => text.parse().ok().map(Value::Double),
        [b'0', ..] => integer(text, 8),
        _ => integer(text, 10),
    }
}

/// The divisor is not zero.
fn integer_operation(operator: &str, a: u64, b: u64, a_unsigned: bool, b_unsigned: bool) -> Value {
    let unsigned = a_unsigned || b_unsigned;
    let order = if unsigned { a.cmp(&b) } else { (a as i64).cmp(&(b as i64)) };
    let shift = b as u32;
    match operator {
        "+" => Value::integer(a.wrapping_add(b), unsigned),
        "-" => Value::integer(a.wrapping_sub(b), unsigned),
        "*" => Value::integer(a.wrapping_mul(b), unsigned),
        "/" if unsigned => Value::Unsigned(a / b),
        "/" => Value::Signed((a as i64).wrapping_div(b as i64)),
        "%" => Value::Signed((a % b) as i64),
        "<<" => Value::integer(a.unbounded_shl(shift), a_unsigned),
        ">>" if a_unsigned => Value::Unsigned(a.unbounded_shr(shift)),
        ">>" => Value::Signed((a as i64).unbounded_shr(shift)),
        "&" => Value::Unsigned(a & b),
        "|" => Value::Unsigned(a | b),
        "^" => Value::Unsigned(a ^ b),
        "&&" => Value::Signed((a != 0 && b != 0).into()),
        "||" => Value::Signed((a != 0 || b != 0).into()),
        _ => comparison(operator, Some(order)),
    }
}

fn float_operation(operator: &str, a: f64, b: f64) -> Option<Value> {
    Some(match operator {
        "+" => Value::Double(a + b),
        "-" => Value::Double(a - b),
        "*" => Value::Double(a * b),
        "/" => Value::Double(a / b),
        "==" | "!=" | "<" | "<=" | ">" | ">=" => comparison(operator, a.partial_cmp(&b)),
        _ => return None,
    })
}

fn comparison(operator: &str, order: Option<Ordering>) -> Value {
    let holds = match order {
        Some(Ordering::Less) => matches!(operator, "<" | "<=" | "!="),
        Some(Ordering::Equal) => matches!(operator, "<=" | ">=" | "=="),
        Some(Ordering::Greater) => matches!(operator, ">" | ">=" | "!="),
        None => operator == "!=",
    };
    Value::Signed(holds.into())
}

fn needs_integers(token: Token<'_>, operator: &str) -> Box<Problem> {
    Problem::at(token, format!("`{operator}` needs integers"))
}
