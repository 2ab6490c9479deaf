//! The types of C++, as far as showing a value needs them.

use std::sync::Arc;

use super::entries::Attribute;
use super::{LONGEST_CHAIN, Unit};

#[derive(Clone)]
pub struct Type {
    pub name: String,
    pub bytes: u64,
    pub shape: Shape,
}

#[derive(Clone)]
pub enum Shape {
    Void,
    Bool,
    Char {
        signed: bool,
    },
    Integer {
        signed: bool,
    },
    Float,
    BrainFloat,
    Enumeration(Arc<[(String, u64)]>),
    /// `base` makes the pointer's value a generic address.
    Pointer {
        target: Arc<Type>,
        base: u64,
    },
    Reference(Arc<Type>),
    Array(Arc<Type>, u64),
    /// Its members are read when they are needed, since they may lead back to it.
    Record(Arc<Unit>, usize),
    /// `x`, `y` and `z` of a built-in variable.
    Coordinates,
}

pub struct Member {
    /// None for an anonymous one.
    pub name: Option<String>,
    pub is_base: bool,
    pub ty: Type,
    pub offset: u64,
    /// For a bit field: its first bit after `offset`, and its width.
    pub bits: Option<(u64, u64)>,
}

impl Type {
    pub fn new(name: &str, bytes: u64, shape: Shape) -> Type {
        Type { name: name.to_owned(), bytes, shape }
    }

    pub fn integer(bytes: u64, signed: bool) -> Type {
        let name = match bytes {
            1 => "char",
            2 => "short",
            4 => "int",
            _ => "long",
        };
        Type::new(&format!("{}{name}", if signed { "" } else { "unsigned " }), bytes, Shape::Integer { signed })
    }

    pub fn float(bytes: u64) -> Type {
        Type::new(if bytes == 4 { "float" } else { "double" }, bytes, Shape::Float)
    }

    pub fn boolean() -> Type {
        Type::new("bool", 1, Shape::Bool)
    }

    pub fn void() -> Type {
        Type::new("void", 1, Shape::Void)
    }

    pub fn pointer(self, base: u64) -> Type {
        let name = match self.name.find('[').filter(|_| matches!(self.shape, Shape::Array(..))) {
            Some(at) => format!("{}(*){}", &self.name[..at], &self.name[at..]),
            None => format!("{}{}*", self.name, if self.name.ends_with('*') { "" } else { " " }),
        };
        Type { name, bytes: 8, shape: Shape::Pointer { target: Arc::new(self), base } }
    }

    pub fn array(self, count: u64) -> Type {
        let length = if count == 0 { "[]".to_owned() } else { format!("[{count}]") };
        let name = match self.name.find('[').filter(|_| matches!(self.shape, Shape::Array(..))) {
            Some(at) => format!("{}{length}{}", &self.name[..at], &self.name[at..]),
            None => format!("{} {length}", self.name),
        };
        Type { name, bytes: self.bytes.saturating_mul(count), shape: Shape::Array(Arc::new(self), count) }
    }

    /// As `ptype` shows it: with the members of the structure that it is, or leads to.
    pub fn definition(&self) -> String {
        match &self.shape {
            Shape::Pointer { target, .. } if matches!(target.shape, Shape::Record(..)) => target.definition() + " *",
            Shape::Array(element, count) if matches!(element.shape, Shape::Record(..)) => {
                format!("{} [{count}]", element.definition())
            }
            Shape::Enumeration(names) => {
                let names: Vec<_> = names.iter().map(|(name, value)| format!("{name} = {}", *value as i64)).collect();
                format!("enum {} {{{}}}", self.name, names.join(", "))
            }
            Shape::Record(..) | Shape::Coordinates => {
                let line = |member: Member| {
                    let width = member.bits.map(|(_, width)| format!(" : {width}")).unwrap_or_default();
                    let is_array = matches!(member.ty.shape, Shape::Array(..));
                    let at = member.ty.name.find('[').filter(|_| is_array).unwrap_or(member.ty.name.len());
                    let ((ty, lengths), name) = (member.ty.name.split_at(at), member.name.unwrap_or_default());
                    format!("    {} {name}{lengths}{width};\n", ty.trim_end())
                };
                format!("{} {{\n{}}}", self.name, self.members().into_iter().map(line).collect::<String>())
            }
            _ => self.name.clone(),
        }
    }

    pub fn members(&self) -> Vec<Member> {
        match &self.shape {
            Shape::Record(unit, entry) => {
                unit.entries[*entry].children.iter().filter_map(|&child| unit.member(child)).collect()
            }
            Shape::Coordinates => {
                let member = |(name, offset): (&str, u64)| {
                    let (name, ty) = (Some(name.to_owned()), Type::integer(4, false));
                    Member { name, is_base: false, ty, offset, bits: None }
                };
                [("x", 0), ("y", 4), ("z", 8)].map(member).into()
            }
            _ => Vec::new(),
        }
    }
}

impl Unit {
    /// The type of a variable or a member, or of a function's result.
    pub fn type_of(self: &Arc<Self>, entry: usize) -> Type {
        self.target(entry, LONGEST_CHAIN)
    }

    pub fn type_named(self: &Arc<Self>, name: &str) -> Option<Type> {
        let is_type = |entry: &usize| {
            self.tag(*entry) == gimli::DW_TAG_typedef || self.number(*entry, gimli::DW_AT_byte_size).is_some()
        };
        let entry = self.named(name).filter(|&entry| self.tag(entry) != gimli::DW_TAG_member).find(is_type)?;
        Some(self.read_type(entry, LONGEST_CHAIN))
    }

    pub fn enumerator(self: &Arc<Self>, name: &str) -> Option<(Type, u64)> {
        let entry = self.named(name).find(|&entry| self.tag(entry) == gimli::DW_TAG_enumerator)?;
        Some((
            self.read_type(self.entries[entry].parent?, LONGEST_CHAIN),
            self.number(entry, gimli::DW_AT_const_value)?,
        ))
    }

    fn target(self: &Arc<Self>, entry: usize, fuel: usize) -> Type {
        match self.attribute(entry, gimli::DW_AT_type) {
            Some(&Attribute::Entry(target)) if fuel > 0 => self.read_type(target, fuel - 1),
            _ => Type::void(),
        }
    }

    fn read_type(self: &Arc<Self>, entry: usize, fuel: usize) -> Type {
        let name = self.name(entry).unwrap_or("{...}");
        let bytes = self.number(entry, gimli::DW_AT_byte_size).unwrap_or(0);
        let children = &self.entries[entry].children;
        let target = || self.target(entry, fuel);
        let qualified = |word: &str| {
            let ty = target();
            Type {
                name: if ty.name.ends_with('*') {
                    format!("{} {word}", ty.name)
                } else {
                    format!("{word} {}", ty.name)
                },
                ..ty
            }
        };
        match self.tag(entry) {
            gimli::DW_TAG_base_type => {
                let shape = match gimli::DwAte(self.number(entry, gimli::DW_AT_encoding).unwrap_or(0) as u8) {
                    gimli::DW_ATE_boolean => Shape::Bool,
                    gimli::DW_ATE_float if name == "__bf16" => Shape::BrainFloat,
                    gimli::DW_ATE_float => Shape::Float,
                    gimli::DW_ATE_signed_char => Shape::Char { signed: true },
                    gimli::DW_ATE_unsigned_char => Shape::Char { signed: false },
                    encoding => Shape::Integer { signed: encoding == gimli::DW_ATE_signed },
                };
                Type::new(name, bytes, shape)
            }
            gimli::DW_TAG_typedef => Type { name: name.to_owned(), ..target() },
            gimli::DW_TAG_const_type => qualified("const"),
            gimli::DW_TAG_volatile_type => qualified("volatile"),
            gimli::DW_TAG_pointer_type => target().pointer(0),
            gimli::DW_TAG_reference_type | gimli::DW_TAG_rvalue_reference_type => {
                let target = target();
                Type::new(&format!("{} &", target.name), 8, Shape::Reference(Arc::new(target)))
            }
            gimli::DW_TAG_array_type => children.iter().rev().fold(target(), |element, &range| {
                let bound = self.number(range, gimli::DW_AT_upper_bound).map(|last| last.wrapping_add(1));
                element.array(self.number(range, gimli::DW_AT_count).or(bound).unwrap_or(0))
            }),
            gimli::DW_TAG_enumeration_type => {
                let value = |&child: &usize| {
                    Some((self.name(child)?.to_owned(), self.number(child, gimli::DW_AT_const_value)?))
                };
                Type::new(name, bytes, Shape::Enumeration(children.iter().filter_map(value).collect()))
            }
            gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type => match name {
                "__half" => Type::new(name, 2, Shape::Float),
                "__nv_bfloat16" => Type::new(name, 2, Shape::BrainFloat),
                _ => Type::new(name, bytes, Shape::Record(self.clone(), entry)),
            },
            gimli::DW_TAG_subroutine_type => Type::new("function", 1, Shape::Void),
            _ => target(),
        }
    }

    fn member(self: &Arc<Self>, entry: usize) -> Option<Member> {
        let number = |name| self.number(entry, name);
        // nvcc writes a base as a member with a name of its own making.
        let is_base = self.tag(entry) == gimli::DW_TAG_inheritance
            || self.name(entry).is_some_and(|name| name.starts_with("__b_"));
        if !is_base && self.tag(entry) != gimli::DW_TAG_member || number(gimli::DW_AT_declaration).is_some() {
            return None;
        }
        // The place of a virtual base is found by a program, which is not run here.
        let offset = match self.attribute(entry, gimli::DW_AT_data_member_location) {
            Some(_) => number(gimli::DW_AT_data_member_location)?,
            None => 0,
        };
        let ty = self.type_of(entry);
        let bits = number(gimli::DW_AT_bit_size).map(|width| {
            // Version 2 counts from the top of the word.
            let word = number(gimli::DW_AT_byte_size).unwrap_or(ty.bytes).wrapping_mul(8);
            let from_top = number(gimli::DW_AT_bit_offset).map(|top| word.wrapping_sub(top).wrapping_sub(width));
            (from_top.or(number(gimli::DW_AT_data_bit_offset)).unwrap_or(0), width)
        });
        let name = if is_base { Some(format!("<{}>", ty.name)) } else { self.name(entry).map(str::to_owned) };
        Some(Member { name, is_base, ty, offset, bits })
    }
}
