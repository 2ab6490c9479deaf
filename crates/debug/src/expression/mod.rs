//! C expressions, as a debugger takes them: without calls or assignments, and with gdb's `@`.

mod arithmetic;
mod parse;
mod show;

use softwarp_ir::{WARP_SIZE, window};

use self::parse::TypeName;
pub use self::parse::{Expression, parse};
use crate::Result;
use crate::frames::Frame;
use crate::history::History;
use crate::info::{Member, Shape, Type};
use crate::session::triple;

/// One frame of one thread, at the history's cursor.
pub struct Context<'a> {
    pub frame: &'a Frame,
    pub history: &'a History,
}

#[derive(Clone)]
pub struct Value {
    pub ty: Type,
    pub place: Place,
}

#[derive(Clone)]
pub enum Place {
    /// At a generic address.
    Memory(u64),
    Bytes(Vec<u8>),
    /// With the reason.
    Missing(&'static str),
}

impl Value {
    pub fn of(ty: Type, bits: u64) -> Value {
        let mut bytes = bits.to_le_bytes().to_vec();
        bytes.resize(ty.bytes.min(16) as usize, 0);
        Value { ty, place: Place::Bytes(bytes) }
    }

    fn part(&self, ty: Type, offset: u64) -> Result<Value> {
        let place = match &self.place {
            Place::Memory(address) => Place::Memory(address.wrapping_add(offset)),
            Place::Bytes(bytes) => {
                let part = bytes.get(offset as usize..).and_then(|rest| rest.get(..ty.bytes as usize));
                Place::Bytes(part.ok_or("No such element.")?.to_vec())
            }
            missing => missing.clone(),
        };
        Ok(Value { ty, place })
    }
}

impl Context<'_> {
    pub fn holds(&self, condition: &Expression) -> Result<bool> {
        Ok(self.number(self.evaluate(condition)?)?.is_true())
    }

    pub fn evaluate(&self, expression: &Expression) -> Result<Value> {
        let operand = |expression| self.referent(self.evaluate(expression)?);
        let truth = |holds: bool| Value::of(Type::boolean(), holds.into());
        Ok(match expression {
            Expression::Literal(ty, bits) => Value::of(ty.clone(), *bits),
            Expression::Name(name) => self.name(name)?,
            Expression::Member(whole, name) => {
                let mut whole = operand(whole)?;
                if matches!(whole.ty.shape, Shape::Pointer { .. } | Shape::Array(..)) {
                    whole = self.element(whole, 0)?;
                }
                self.find_member(&whole, name)?.ok_or_else(|| format!("There is no member named {name}."))?
            }
            Expression::Index(array, index) => self.element(operand(array)?, self.integer(operand(index)?)?)?,
            Expression::Unary("*", pointer) => self.element(operand(pointer)?, 0)?,
            Expression::Unary("&", object) => match operand(object)? {
                Value { ty, place: Place::Memory(address) } => Value::of(ty.pointer(0), address),
                _ => return Err("Attempt to take address of value not located in memory.".into()),
            },
            Expression::Unary("sizeof", _) | Expression::Size(_) => {
                Value::of(Type::integer(8, false), self.type_in(expression)?.bytes)
            }
            Expression::Unary("!", condition) => truth(!self.holds(condition)?),
            Expression::Unary(operator, value) => self.unary(operator, operand(value)?)?,
            Expression::Cast(name, value) => self.convert(operand(value)?, self.type_named(name)?)?,
            Expression::Binary("&&", left, right) => truth(self.holds(left)? && self.holds(right)?),
            Expression::Binary("||", left, right) => truth(self.holds(left)? || self.holds(right)?),
            Expression::Binary("@", first, count) => match (operand(first)?, self.integer(operand(count)?)?) {
                (_, ..=0) => return Err("Non-positive repeat count.".into()),
                (Value { ty, place: place @ Place::Memory(_) }, count) => Value { ty: ty.array(count as u64), place },
                _ => return Err("Only values in memory can be extended with '@'.".into()),
            },
            Expression::Binary(operator, left, right) => self.binary(operator, operand(left)?, operand(right)?)?,
            Expression::Choice(condition, yes, no) => self.evaluate(if self.holds(condition)? { yes } else { no })?,
        })
    }

    /// The type that a `sizeof` measures, or that of any other expression.
    pub fn type_in(&self, expression: &Expression) -> Result<Type> {
        let object = match expression {
            Expression::Size(name) => return self.type_named(name),
            Expression::Unary("sizeof", object) => object,
            other => other,
        };
        match (self.evaluate(object).and_then(|value| self.referent(value)), object) {
            (Err(complaint), Expression::Name(name)) => self.declared_type(name).ok_or(complaint),
            (value, _) => Ok(value?.ty),
        }
    }

    /// Only for values that are small.
    pub fn bytes(&self, value: &Value) -> Result<Vec<u8>> {
        match &value.place {
            Place::Memory(address) => {
                let mut bytes = vec![0; value.ty.bytes.min(16) as usize];
                let is_read = self.history.read(self.frame.thread, *address, &mut bytes);
                if is_read { Ok(bytes) } else { Err(format!("Cannot access memory at address {address:#x}")) }
            }
            Place::Bytes(bytes) => Ok(bytes.clone()),
            Place::Missing(reason) => Err(format!("The value is {reason}.")),
        }
    }

    /// What a reference refers to, and any other value as it is.
    pub fn referent(&self, value: Value) -> Result<Value> {
        match (&value.ty.shape, &value.place) {
            (Shape::Reference(target), Place::Missing(_)) => Ok(Value { ty: (**target).clone(), place: value.place }),
            (Shape::Reference(target), _) => {
                Ok(Value { ty: (**target).clone(), place: Place::Memory(self.bits(&value)? as u64) })
            }
            _ => Ok(value),
        }
    }

    /// The generic address that a pointer, an array or a number stands for.
    pub fn address(&self, value: Value) -> Result<u64> {
        let value = self.referent(value)?;
        match (&value.ty.shape, &value.place) {
            (Shape::Array(..) | Shape::Record(..), &Place::Memory(address)) => Ok(address),
            (&Shape::Pointer { base, .. }, _) => {
                let address = self.bits(&value)? as u64;
                Ok(if address < window::BYTES { base + address } else { address })
            }
            _ => Ok(self.integer(value)? as u64),
        }
    }

    /// The type comes from the prefix by which both compilers name registers.
    pub fn typed_register(&self, name: &str) -> Option<Value> {
        let ty = match name.trim_end_matches(|letter: char| letter.is_ascii_digit()) {
            "%p" => Type::boolean(),
            "%f" => Type::float(4),
            "%fd" => Type::float(8),
            "%r" => Type::integer(4, true),
            "%rs" => Type::integer(2, true),
            _ => Type::integer(8, true),
        };
        Some(Value::of(ty, self.register(name)?.0))
    }

    fn name(&self, name: &str) -> Result<Value> {
        let (Frame { unit, scope, run, thread, .. }, int) =
            (self.frame, |value| Value::of(Type::integer(4, true), value));
        let (block, own) = run.coordinates(*thread);
        let coordinates = |name, values: [u32; 3]| Value {
            ty: Type::new(name, 12, Shape::Coordinates),
            place: Place::Bytes(values.into_iter().flat_map(u32::to_le_bytes).collect()),
        };
        let local = |name| {
            let visible = [false, true].into_iter().flat_map(|parameters| unit.variables(*scope, parameters));
            visible.into_iter().find(|&entry| unit.name(entry) == Some(name)).map(|entry| self.variable(unit, entry))
        };
        let found = match name {
            "threadIdx" => Some(coordinates("uint3", own)),
            "blockIdx" => Some(coordinates("uint3", block)),
            "blockDim" => Some(coordinates("dim3", triple(run.launch.block))),
            "gridDim" => Some(coordinates("dim3", triple(run.launch.grid))),
            "warpSize" => Some(int(WARP_SIZE as u64)),
            "$lane" => Some(int(thread.lane as u64)),
            "$warp" => Some(int(thread.warp.index.into())),
            "$pc" => Some(int(self.frame.pc.into())),
            "$kernel" => Some(Value::of(Type::integer(8, true), run.number)),
            "$" => return self.history.printed.values().last().cloned().ok_or_else(|| "History is empty.".into()),
            _ if let Some(Ok(number)) = name.strip_prefix('$').map(str::parse) => {
                let value = self.history.printed.get(&number).cloned();
                return value.ok_or_else(|| format!("No value {name} has been printed in this run."));
            }
            _ if name.starts_with('$') => {
                return self
                    .typed_register(&name.replacen('$', "%", 1))
                    .ok_or_else(|| format!("No register {name} has been written in this frame."));
            }
            _ => local(name).or_else(|| {
                let entry = unit.template_argument(*scope, gimli::DW_TAG_template_value_parameter, name)?;
                Some(self.variable(unit, entry))
            }),
        };
        let member = || self.find_member(&self.element(local("this")?, 0).ok()?, name).ok()?;
        let mut units = std::iter::once(unit).chain(&run.units);
        let outer = || {
            units.find_map(|unit| match unit.global(name) {
                Some(entry) => Some(self.variable(unit, entry)),
                None => unit.enumerator(name).map(|(ty, value)| Value::of(ty, value)),
            })
        };
        let hint =
            if self.frame.depth > 0 && !unit.module.is_debug() { " This code was not compiled with -G." } else { "" };
        found
            .or_else(member)
            .or_else(outer)
            .or_else(|| self.dynamic_shared(name))
            .ok_or_else(|| format!("No symbol \"{name}\" in current context.{hint}"))
    }

    fn element(&self, array: Value, index: i64) -> Result<Value> {
        let offset = |ty: &Type| ty.bytes.wrapping_mul(index as u64);
        match array.ty.shape.clone() {
            Shape::Array(ty, _) => array.part((*ty).clone(), offset(&ty)),
            Shape::Pointer { target, .. } if matches!(target.shape, Shape::Void) => {
                Err("Attempt to take contents of a pointer to void.".into())
            }
            Shape::Pointer { target, .. } => Ok(Value {
                place: Place::Memory(self.address(array)?.wrapping_add(offset(&target))),
                ty: (*target).clone(),
            }),
            // As in gdb, `*0x1000` is an int.
            Shape::Integer { .. } if index == 0 => {
                Ok(Value { ty: Type::integer(4, true), place: Place::Memory(self.address(array)?) })
            }
            _ => Err(format!("A value of type {} is neither a pointer nor an array.", array.ty.name)),
        }
    }

    fn find_member(&self, whole: &Value, name: &str) -> Result<Option<Value>> {
        let members = whole.ty.members();
        if let Some(member) = members.iter().find(|member| member.name.as_deref() == Some(name)) {
            return self.member(whole, member).map(Some);
        }
        let mut inner = members.iter().filter(|member| member.is_base || member.name.is_none());
        inner
            .find_map(|member| self.member(whole, member).and_then(|part| self.find_member(&part, name)).transpose())
            .transpose()
    }

    fn member(&self, whole: &Value, member: &Member) -> Result<Value> {
        let Some((first, width @ 1..=64)) = member.bits else { return whole.part(member.ty.clone(), member.offset) };
        let span = Type::integer((first % 8 + width).div_ceil(8), false);
        let bits = self.bits(&whole.part(span, member.offset.wrapping_add(first / 8))?)? >> (first % 8);
        let top = (bits as u64) << (64 - width);
        let is_signed = matches!(member.ty.shape, Shape::Integer { signed: true } | Shape::Char { signed: true });
        Ok(Value::of(
            member.ty.clone(),
            if is_signed { (top as i64 >> (64 - width)) as u64 } else { top >> (64 - width) },
        ))
    }

    fn type_named(&self, name: &TypeName) -> Result<Type> {
        let declared = || self.declared_type(&name.name);
        let ty =
            parse::built_in(&name.name).or_else(declared).ok_or_else(|| format!("No type named {}.", name.name))?;
        Ok((0..name.pointers).fold(ty, |ty, level| ty.pointer(if level == 0 { name.base } else { 0 })))
    }

    fn declared_type(&self, name: &str) -> Option<Type> {
        let Frame { unit, scope, run, .. } = self.frame;
        let named = |name| run.units.iter().find_map(|unit| unit.type_named(name));
        let argument = unit.template_argument(*scope, gimli::DW_TAG_template_type_parameter, name);
        // nvcc leaves the namespaces of structures out.
        argument.map(|entry| unit.type_of(entry)).or_else(|| named(name)).or_else(|| named(name.rsplit("::").next()?))
    }

    fn bits(&self, value: &Value) -> Result<u128> {
        Ok(self.bytes(value)?.iter().take(16).rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte)))
    }
}
