//! Float arithmetic and comparisons. `@` stands for the type.

use super::Forms;
use crate::float::{BF16, F16, F32, F64};
use crate::judge::Judge;
use crate::operands::Operands::Floats;

const EVERY_TYPE: &str = "
    <sub|mul><|.rn>.@ d#, a#, b#
    <min|max>.@ d#, a#, b#
    <abs|neg>.@ d#, a#
    fma.rn.@ d#, a#, b#, c#
";

const SINGLE_AND_DOUBLE: &str = "
    <sub|mul>.<rz|rm|rp>.@ d#, a#, b#
    fma.<rz|rm|rp>.@ d#, a#, b#, c#
    mad.<rn|rz|rm|rp>.@ d#, a#, b#, c#
    div.<rn|rz|rm|rp>.@ d#, a#, b#
    <sqrt|rcp>.<rn|rz|rm|rp>.@ d#, a#
    <add|mul|div>.<rn|rm>.@ d#, a#, <0.1|-3.0>
    <min|max|copysign>.@ d#, <a#, -2.5|0.5, b#>
    fma.rn.@ d#, a#, <b#|0.1>, -3.0
    setp.<eq|ltu|nan>.@ q, <a#, 0.5|-1.0, b#>
    copysign.@ d#, a#, b#
    testp.<finite|infinite|number|notanumber|normal|subnormal>.@ q, a#
    selp.@ d#, a#, <b#|1.5>, p
    set.<lt|geu>.<u32|s32|f32>.@ d32, a#, b#
    set.<lt|geu>.<f16|bf16>.@ d16, a#, b#
    setp.<lt|nan>.<and|or|xor>.@ q|r, a#, b#, <p|!p>
";

const SINGLE: &str = "
    add.<rz|rm|rp>.f32 d32, a32, b32
    <add|sub|mul><|.rn|.rz|.rm|.rp><.ftz|.sat|.ftz.sat>.f32 d32, a32, b32
    <fma|mad>.<rn|rz|rm|rp><.ftz|.sat|.ftz.sat>.f32 d32, a32, b32, c32
    div.<rn|rz|rm|rp>.ftz.f32 d32, a32, b32
    <sqrt|rcp>.<rn|rz|rm|rp>.ftz.f32 d32, a32
    slct<|.ftz>.<b32|f32>.f32 d32, a32, b32, c32
    slct<|.ftz>.f64.f32 d64, a64, b64, c32
    set.<eq|gtu>.ftz.<u32|f32>.f32 d32, a32, b32
    set.<eq|gtu>.ftz.f16.f32 d16, a32, b32
";

/// For f32 and f16.
const FLUSHING: &str = "
    <abs|neg>.ftz.@ d#, a#
    <min|max>.ftz<|.NaN><|.xorsign.abs>.@ d#, a#, b#
";

const F16_ONLY: &str = "
    <add|sub|mul><|.rn><.ftz|.sat|.ftz.sat>.@ d#, a#, b#
    fma.rn<.ftz|.sat|.ftz.sat|.ftz.relu|.oob.sat>.@ d#, a#, b#, c#
    set.<eq|ltu>.ftz.@.@ d#, a#, b#
";

const COMPARISONS: &str = "<eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan>";

pub(super) fn add(forms: &mut Forms) {
    let types = [
        ("f32", F32, 32),
        ("f64", F64, 64),
        ("f16", F16, 16),
        ("f16x2", F16, 32),
        ("bf16", BF16, 16),
        ("bf16x2", BF16, 32),
    ];
    for (name, format, bits) in types {
        let mut add = |patterns: &str| _ = forms.add(Floats(format), bits, &patterns.replace('@', name));
        let packed = bits > format.bits();
        let predicates = if packed { "q|r" } else { "q" };
        add(EVERY_TYPE);
        add(&format!("setp.{COMPARISONS}.@ {predicates}, a#, b#"));
        if format != F64 {
            add("add<|.rn>.@ d#, a#, b#");
            add("<min|max><.NaN|.xorsign.abs|.NaN.xorsign.abs>.@ d#, a#, b#");
        }
        if format == F32 || format == F16 {
            add(FLUSHING);
            add(&format!("setp.{COMPARISONS}.ftz.@ {predicates}, a#, b#"));
        }
        if format.bits() > 16 {
            add(SINGLE_AND_DOUBLE);
        } else {
            add("fma.rn<.relu|.oob|.oob.relu>.@ d#, a#, b#, c#");
            add(&format!("setp.le.<and|or|xor>.@ {predicates}, a#, b#, !p"));
            add("set.<lt|neu|nan>.<u32|s32>.@ d32, a#, b# \n set.ge.xor.u32.@ d32, a#, b#, p");
            add(if packed { "set.<lt|neu|num>.@.@ d32, a32, b32" } else { "set.<lt|neu>.<u16|s16>.@ d16, a16, b16" });
        }
        if format == F16 {
            add(F16_ONLY);
        }
        if format == F32 {
            add(SINGLE);
        }
    }
    forms.add(Floats(F16), 16, "set.<lt|neu>.bf16.f16 d16, a16, b16");
    // Widening this result in the usual way is assembled wrongly, and shows a copy of it in the upper half.
    forms.add(Floats(F16), 16, "set.<lt|neu>.f16.f16 t16, a16, b16; xor.b16 d16, t16, c16");
    // The assembler may swap these operands, and with them the NaN that wins.
    for form in forms.add(Floats(F64), 64, "add<|.rn|.rz|.rm|.rp>.f64 d64, a64, b64") {
        form.judge = Judge::AnyDoubleNan { nan_operands: &[0, 1] };
    }
    // Swapping the factors would likewise decide between a and c. The recording has c, and we give a.
    let is_double_fma = |text: &str| ["fma", "mad"].contains(&&text[..3]) && text.ends_with(".f64 d64, a64, b64, c64");
    for form in forms.0.iter_mut().filter(|form| is_double_fma(&form.text)) {
        form.judge = Judge::AnyDoubleNan { nan_operands: &[0, 2] };
    }
}
