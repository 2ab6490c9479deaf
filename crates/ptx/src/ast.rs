//! The syntax tree. It knows PTX's grammar, and nothing of what an opcode means.

use std::ops::Range;

/// One PTX file. Function bodies stay text until [`Module::body`] is asked for one.
#[derive(Debug)]
pub struct Module {
    pub(crate) text: String,
    /// `.version`, as major and minor.
    pub version: (u32, u32),
    /// The words of `.target`: `sm_90a`, `debug`.
    pub target: Vec<String>,
    /// The `.file` table: index and path.
    pub files: Vec<(u32, String)>,
    pub variables: Vec<Variable>,
    /// Definitions and declarations, in the file's order.
    pub functions: Vec<Function>,
    /// `.alias name, target`.
    pub aliases: Vec<(String, String)>,
    /// Items in a syntax that this parser does not know. Only what needs one of them has to fail.
    pub unreadable: Vec<Unreadable>,
}

/// A well-bracketed item at the top of a file that could not be read, as a newer toolkit might write one.
///
/// A function of this kind is also listed in [`Module::functions`], with no parameters and with one
/// [`StatementKind::Invalid`] for a body. A variable is listed nowhere else.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unreadable {
    /// The name that the item seems to declare.
    pub name: Option<String>,
    pub line: u32,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    Internal,
    Visible,
    Extern,
    Weak,
    Common,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Reg,
    Global,
    Const,
    Shared,
    Local,
    Param,
}

/// The type in a declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Pred,
    /// `.bN`, `.uN` and `.sN`, by width in bits. Packed types such as `.f16x2` count as bits.
    Bits(u8),
    F16,
    F32,
    F64,
    /// `.texref`, `.samplerref` and `.surfref`.
    Opaque,
}

impl Type {
    /// The size of one value in memory. An opaque type is a 64-bit handle.
    pub fn bytes(self) -> u32 {
        match self {
            Type::Pred => 1,
            Type::Bits(bits) => u32::from(bits) / 8,
            Type::F16 => 2,
            Type::F32 => 4,
            Type::F64 | Type::Opaque => 8,
        }
    }
}

/// A declared name in any state space: a variable, a parameter or a register.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: String,
    pub line: u32,
    pub linkage: Linkage,
    pub space: Space,
    pub ty: Type,
    /// 1, or the N of `.vN`.
    pub vector: u8,
    /// The variable's own `.align`; never the one that follows `.ptr`.
    pub align: Option<u32>,
    /// The product of the array's dimensions, taken from the initialiser where one is left open: 1 for a scalar,
    /// 0 for `name[]` with no initialiser.
    pub elements: u64,
    /// The N of `name<N>`, which declares `name0` to `nameN-1`.
    pub range: Option<u32>,
    pub managed: bool,
    /// Scalar elements in memory order, short inner braces padded with zeros. It may end before the variable does.
    pub initializer: Vec<Initializer>,
}

impl Variable {
    /// The whole size. The parser refuses any above [`crate::limits::VARIABLE_BYTES`], so sums of these do not wrap.
    pub fn bytes(&self) -> u64 {
        self.elements.saturating_mul(u64::from(self.element_bytes()))
    }

    /// A power of two: the declared alignment, or the element's size where that is larger.
    pub fn alignment(&self) -> u32 {
        self.align.unwrap_or(1).max(self.element_bytes())
    }

    fn element_bytes(&self) -> u32 {
        self.ty.bytes() * u32::from(self.vector)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Initializer {
    Number(Number),
    Address(Box<AddressInitializer>),
}

/// `name + offset` or `generic(name) + offset`, perhaps inside a byte mask such as `0xFF00(…)`.
#[derive(Clone, Debug, PartialEq)]
pub struct AddressInitializer {
    pub name: String,
    pub offset: i64,
    pub generic: bool,
    /// Which byte of the address a mask picks.
    pub byte: Option<u8>,
}

/// A constant expression, already evaluated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i64),
    /// The bits of a `0f…` literal.
    F32(u32),
    /// The bits of a `0d…` or decimal literal.
    F64(u64),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub name: String,
    pub line: u32,
    pub linkage: Linkage,
    /// `.entry` rather than `.func`.
    pub is_kernel: bool,
    pub returns: Vec<Variable>,
    pub parameters: Vec<Variable>,
    /// What stands between the parameters and the body, without dots: `("maxntid", [256, 1, 1])`, `("noreturn", [])`.
    pub directives: Vec<(String, Vec<u32>)>,
    /// The text between the outer braces, and the line on which it starts. A declaration has none.
    pub(crate) body: Option<(Range<usize>, u32)>,
    /// An index into [`Module::unreadable`], if the heading could not be read.
    pub unreadable: Option<usize>,
}

impl Function {
    pub fn is_defined(&self) -> bool {
        self.body.is_some()
    }
}

/// One statement of a body, with its line in the PTX text.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement<'a> {
    pub line: u32,
    pub kind: StatementKind<'a>,
}

/// `.pragma`, `.callprototype` and `.calltargets` carry no meaning here, and are dropped with their labels.
#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind<'a> {
    /// `{`. Scopes are balanced within a body.
    Open,
    /// `}`.
    Close,
    Declaration(Variable),
    Label(&'a str),
    /// `name: .branchtargets a, b, c;`.
    BranchTargets {
        name: &'a str,
        labels: Vec<&'a str>,
    },
    Location(Location),
    Instruction(Instruction<'a>),
    /// Text up to the next `;` that is not PTX as this parser knows it. The rest of the body is still read.
    Invalid {
        text: &'a str,
        reason: String,
    },
}

/// `.loc`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub position: Position,
    pub inlined_at: Option<Position>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    /// An index into [`Module::files`].
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Instruction<'a> {
    /// `@p` or `@!p`.
    pub guard: Option<Guard<'a>>,
    /// `ld` of `ld.global.L1::evict_last.u32`.
    pub opcode: &'a str,
    /// `["global", "L1::evict_last", "u32"]`.
    pub modifiers: Vec<&'a str>,
    pub operands: Vec<Operand<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard<'a> {
    pub name: &'a str,
    pub negated: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand<'a> {
    /// A register, variable, label or function, with any suffix: `%r1`, `%tid.x`, `%r2.b0`, `WARP_SZ`, and the sink `_`.
    Name(&'a str),
    Number(Number),
    /// `!p`.
    Not(&'a str),
    /// `-a`, which video instructions allow.
    Negated(&'a str),
    /// `name + 8`, outside brackets.
    Offset(&'a str, i64),
    /// `name[3]`: the address of an array's element.
    Element(&'a str, i64),
    /// `[name]`, `[name + 8]`, `[16]`.
    Address {
        base: Option<&'a str>,
        offset: i64,
    },
    /// `[a, b, {x, y}]`, as textures and tensor copies write it.
    Coordinates(Vec<Operand<'a>>),
    /// `{a, b}`.
    Vector(Vec<Operand<'a>>),
    /// `(a, b)`, as `call` writes it.
    List(Vec<Operand<'a>>),
    /// `d|p`.
    Pair(Box<Operand<'a>>, Box<Operand<'a>>),
}
