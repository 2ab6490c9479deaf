//! `mma`, dense and sparse. Its registers are laid out as a [`Product`] takes them.

use softwarp_ptx::ast;
use softwarp_tensor::{Element, Product, Rule};

use super::{Builder, LAYOUTS, Lowered, Modifiers, Rejection, WORD};
use super::{element, first_architecture, misshapen, one_of, rule, shape};

pub(super) fn lower(b: &mut Builder, mut modifiers: Modifiers, operands: &[ast::Operand]) -> Lowered {
    let is_sparse = modifiers.flag("sp") || modifiers.flag("sp::ordered_metadata");
    let [rows, columns, depth] = shape(&mut modifiers)?;
    let layouts = [modifiers.choice(LAYOUTS), modifiers.choice(LAYOUTS)];
    let sums = element(&mut modifiers)?;
    let (factors, addends) = ([element(&mut modifiers)?, element(&mut modifiers)?], element(&mut modifiers)?);
    let mut rule = rule(modifiers, factors, sums)?;

    // The bytes of a row of A, as far as it is stored.
    let stored = usize::from(depth) * factors[0].bits() / if is_sparse { 16 } else { 8 };
    let exists = match (rule, [rows, columns], layouts) {
        (_, [8, 8], [Some(a), Some(b)]) if factors[0] == Element::F16 && depth == 4 && !is_sparse => {
            rule = Rule::Quads { by_rows: [a, b], half_addend: addends == Element::F16 };
            addends == sums || addends == Element::F16
        }
        _ if layouts != [Some(true), Some(false)] || addends != sums => false,
        (Rule::Chain(_) | Rule::Bits { .. }, ..) if is_sparse => false,
        (Rule::Chain(_), [8, 8], _) => depth == 4,
        (Rule::Chain(_), [16, 8], _) => matches!(depth, 4 | 8 | 16),
        (Rule::Integer { .. } | Rule::Bits { .. }, [8, 8], _) => stored == 16 && !is_sparse,
        (_, [16, 8], _) => matches!(stored, 16 | 32),
        _ => false,
    };
    if !exists || !depth.is_power_of_two() {
        return Err(Rejection::new("this shape for these layouts and types"));
    }
    let (fragments, metadata, selector) = match (operands.split_first_chunk(), is_sparse) {
        (Some((fragments, [])), false) => (fragments, Vec::new(), None),
        (Some((fragments, [metadata, selector])), true) => {
            (fragments, vec![b.read(metadata, WORD)?], Some(self::selector(selector, factors[0], stored)?))
        }
        _ => return Err(misshapen()),
    };
    let product = Product { factors, sums, rows: rows as u8, columns, depth, selector, rule, shared_factors: 0 };
    b.require_architecture(first_architecture(product));

    let ([result, left, right, addend], planes) = (fragments, product.planes());
    let left = b.read_planes(left, factors[0], planes[0])?;
    let right = b.read_planes(right, factors[1], planes[1])?;
    let addend = b.read_planes(addend, addends, planes[2])?;
    let results = b.multiply(product, &[&left, &right, &addend, &metadata]);
    b.write_planes(result, sums, &results)
}

/// Which lanes of each four hold the metadata of a sparse A with `stored` bytes in a row.
pub(super) fn selector(operand: &ast::Operand, factor: Element, stored: usize) -> Lowered<u8> {
    let choices = 4 * factor.bits().clamp(8, 16) / stored;
    one_of(operand, |value| (0..choices as i64).contains(&value)).map(|value| value as u8)
}
