//! Lowers every PTX instruction whose result depends on one lane's operands alone.
//!
//! Most become short sequences of the common core operations, which every engine vectorises. Where the PTX manual
//! leaves a result open, or the card departs from it, the result is an H100's.

mod approximate;
mod bits;
mod compare;
mod convert;
mod emit;
mod float;
mod integer;
mod video;

use softwarp_ptx::ast;

use super::builder::Builder;
use super::modifiers::Modifiers;
use super::{Rejection, Type};
use emit::Emitter;

type Lowered = Result<(), Rejection>;
type Family = fn(&Emitter, &str, &mut Modifiers) -> Lowered;

/// `None` if the opcode is not an arithmetic one.
pub(super) fn lower(b: &mut Builder, instruction: &ast::Instruction) -> Option<Lowered> {
    let family = family(instruction)?;
    let mut modifiers = Modifiers::new(instruction);
    // Code for `sm_1x` flushes subnormal numbers wherever today's code could ask for that.
    let flushes = instruction.modifiers.contains(&"f32") && b.target().is_some_and(|target| target.architecture < 20);
    if flushes {
        modifiers.imply("ftz");
    }
    let lowered = family(&Emitter::new(b, &instruction.operands), instruction.opcode, &mut modifiers);
    if flushes {
        modifiers.flag("ftz");
    }
    Some(lowered.and_then(|()| modifiers.finish()))
}

fn family(instruction: &ast::Instruction) -> Option<Family> {
    let has = |word| instruction.modifiers.contains(&word);
    let is_float =
        || instruction.modifiers.iter().filter_map(|word| Type::parse(word)).any(|ty| float::format(ty).is_ok());
    Some(match instruction.opcode {
        "div" if has("approx") || has("full") => approximate::divide,
        "rcp" | "sqrt" if has("approx") => approximate::function,
        "rsqrt" | "sin" | "cos" | "lg2" | "ex2" | "tanh" => approximate::function,
        "fma" | "rcp" | "sqrt" => float::arithmetic,
        "add" | "sub" | "mul" | "mad" | "div" if is_float() => float::arithmetic,
        "abs" | "neg" if is_float() => float::sign,
        "min" | "max" if is_float() => float::extreme,
        "copysign" => float::copy_sign,
        "add" | "sub" | "addc" | "subc" => integer::add,
        "mul" | "mad" | "madc" | "mul24" | "mad24" => integer::multiply,
        "div" | "rem" | "min" | "max" => integer::binary,
        "abs" | "neg" => integer::sign,
        "sad" => integer::absolute_difference,
        "dp4a" | "dp2a" => integer::dot_product,
        "and" | "or" | "xor" | "not" | "cnot" => bits::logic,
        "lop3" => bits::lookup,
        "shl" | "shr" => bits::shift,
        "shf" => bits::funnel_shift,
        "popc" | "clz" | "brev" | "bfind" => bits::scan,
        "fns" => bits::find_set_bit,
        "bfe" | "bfi" => bits::field,
        "szext" | "bmsk" => bits::extend_or_mask,
        "prmt" => bits::permute,
        "set" => compare::set,
        "setp" => compare::set_predicate,
        "selp" | "slct" => compare::select,
        "testp" => compare::classify,
        "cvt" if has("pack") => convert::pack,
        "cvt" => convert::convert,
        "vadd" | "vsub" | "vabsdiff" | "vmin" | "vmax" | "vshl" | "vshr" | "vset" => video::scalar,
        "vmad" => video::multiply_add,
        "vadd2" | "vsub2" | "vavrg2" | "vabsdiff2" | "vmin2" | "vmax2" | "vset2" => video::simd,
        "vadd4" | "vsub4" | "vavrg4" | "vabsdiff4" | "vmin4" | "vmax4" | "vset4" => video::simd,
        _ => return None,
    })
}

fn wrong_type(ty: Type) -> Rejection {
    Rejection::new(format!("the type .{}", format!("{ty:?}").to_lowercase().replace(['(', ')'], "")))
}

/// Takes the next type, which must be one of `allowed`.
fn one_of(modifiers: &mut Modifiers, allowed: &[Type]) -> Result<Type, Rejection> {
    let ty = modifiers.ty()?;
    if allowed.contains(&ty) { Ok(ty) } else { Err(wrong_type(ty)) }
}

/// A modifier that the instruction cannot do without.
fn required<T>(modifier: Option<T>, what: &str) -> Result<T, Rejection> {
    modifier.ok_or_else(|| Rejection::new(format!("no {what}")))
}
