//! Arithmetic whose result depends on more than the instruction: what the assembler fuses, and where an atomic lands.

use super::Forms;
use crate::float::{BF16, F16, F32, F64};
use crate::judge::Judge;
use crate::operands::Operands::Floats;

/// `%` stands for the type. Each form starts with the product t of a and b.
const FUSION: &str = "
    <add|sub><|.rn>.% d#, <t#, c#|c#, t#>
    mov.b# u#, t#; add.% d#, u#, c#
    add.% u#, t#, c#; add.% d#, u#, t#
    add.% u#, t#, c#; mul.rn.% d#, u#, t#
    add.% u#, t#, c#; add.rn.% d#, u#, t#
    add.% u#, t#, t#; add.% d#, u#, c#
    abs.% u#, t#; add.% d#, u#, c#
    mov.b# a#, c#; add.% d#, t#, a#
    mul.% u#, a#, c#; <add|sub>.% d#, <t#, u#|u#, t#>
    mul.% u#, a#, c#; add.% u#, t#, u#; add.% d#, u#, t#
    mov.b# d#, a#; @p add.% d#, t#, c#
    mov.b# d#, a#; @p bra past; add.% d#, t#, c#; st.volatile.global.b# [out], d#; past: mov.b# u#, a#
    bar.sync 0; add.% d#, t#, c#
";

const SINGLE_FUSION: &str = "
    mul<|.ftz><|.sat>.f32 t32, a32, b32; add<|.ftz><|.sat>.f32 d32, t32, c32
    mul.rn.f32 t32, a32, b32; add.f32 d32, t32, c32
    mul.f32 t32, a32, 0.3; add.f32 d32, t32, <c32|0.7>
    mov.b32 t32, c32; @p mul.f32 t32, a32, b32; add.f32 d32, t32, c32
";

const CELL: &str = ".shared .align 8 .b8 cells[2048]; mov.u32 t32, cells; mad.lo.u32 t32, u32, 8, t32;";

pub(super) fn add(forms: &mut Forms) {
    let start = forms.0.len();
    let types = [
        ("f32", F32, 32),
        ("f64", F64, 64),
        ("f16", F16, 16),
        ("f16x2", F16, 32),
        ("bf16", BF16, 16),
        ("bf16x2", BF16, 32),
    ];
    for (name, format, bits) in types {
        let mut add = |pattern: String, nan_operands: &'static [usize]| {
            for form in
                forms.add(Floats(format), bits, &pattern.replace('%', name)).iter_mut().filter(|_| format == F64)
            {
                form.judge = Judge::AnyDoubleNan { nan_operands };
            }
        };
        for rest in FUSION.trim().lines() {
            add(format!("mul.% t#, a#, b#; {}", rest.trim()), &[]);
        }
        add("mul.% t#, a#, b#; neg.% u#, t#; add.% d#, u#, c#".into(), &[]);

        let op = if format.bits() == 16 { "add.noftz" } else { "add" };
        for (start, space, cell) in [("", "global", "[out]"), (CELL, "shared", "[t32]")] {
            // In this kernel the assembler loses the upper half of a pair, as it does not elsewhere.
            if space == "shared" && bits > format.bits() {
                continue;
            }
            let (store, load) =
                (format!("st.volatile.{space}.b# {cell}, a#"), format!("ld.volatile.{space}.b# d#, {cell}"));
            add(format!("{start} {store}; red.{space}.{op}.% {cell}, b#; {load}"), &[0, 1]);
        }
    }
    forms.add(Floats(F32), 32, SINGLE_FUSION);
    forms.0[start..].iter_mut().for_each(|form| form.alone = true);
}
