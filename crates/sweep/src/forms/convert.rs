//! `cvt` between every two types.

use super::Forms;
use crate::float::{BF16, F16, F32, F64, Format};
use crate::operands::Operands::{Floats, Integers};

const FLOATS: [(&str, Format); 4] = [("f16", F16), ("bf16", BF16), ("f32", F32), ("f64", F64)];
const ROUND: &str = "<.rn|.rz|.rm|.rp>";
const WHOLE: &str = "<.rni|.rzi|.rmi|.rpi>";

const FROM_SINGLE: &str = "
    cvt.<rn|rz><.relu|.satfinite|.relu.satfinite>.<f16|bf16>.f32 d16, a32
    cvt.<rn|rz><|.relu><|.satfinite>.<f16x2|bf16x2>.f32 d32, a32, b32
    cvt.<rna|rna.satfinite|rn|rz|rn.relu|rz.relu>.tf32.f32 d32, a32
    cvt.rn.satfinite<|.relu>.<e4m3x2|e5m2x2>.f32 d16, a32, b32
    cvt.rni.<s8|u8|s16|u16>.f32 <d32|d64>, a32
    cvt.rzi.<s32|u32>.f32 d64, a32
    cvt.<rni.s64.f32|rmi.u64.f64|f64.f32|rzi.f64.f64> d64, <-2.5|1e15>
    cvt.<s64.s32|u64.u16|s64.s8|sat.u64.s64|rn.f64.s32|rz.f64.u64> d64, -3
    cvt.rn.<f16x2|bf16x2>.f32 d32, <a32, 0.1|-3.3, b32>
";

const PACK: &str = "
    cvt.pack.sat.<u16|s16>.s32 d32, a32, b32
    cvt.pack.sat.<u|s><2|4|8>.s32.b32 d32, a32, b32, <c32|0>
";

pub(super) fn add(forms: &mut Forms) {
    let integers = || [8, 16, 32, 64].into_iter().flat_map(|bits| ["u", "s"].map(|sign| (sign, bits)));
    for (sign, bits) in integers() {
        let (from, operands, register) = (format!("{sign}{bits}"), Integers(bits.max(16)), bits.max(16));
        for (to_sign, to_bits) in integers() {
            // Saturation may be asked for only where it can happen.
            let holds_all = if sign == to_sign { to_bits >= bits } else { sign == "u" && to_bits > bits };
            let saturate = if holds_all { "" } else { "<|.sat>" };
            let to = format!("{to_sign}{to_bits}");
            forms.add(operands, register, &format!("cvt{saturate}.{to}.{from} d{}, a#", to_bits.max(16)));
            if to_bits < 64 && bits < 64 {
                forms.add(operands, register, &format!("cvt.{to}.{from} d64, a64"));
            }
        }
        for (to, format) in FLOATS.into_iter().filter(|&(_, format)| format != BF16 || bits > 8) {
            forms.add(operands, register, &format!("cvt{ROUND}.{to}.{from} d{}, a#", format.bits()));
            if format != BF16 {
                forms.add(operands, register, &format!("cvt.rn.sat.{to}.{from} d{}, a#", format.bits()));
            }
        }
        forms.add(operands, register, &format!("cvt.rn.ftz.f32.{from} d32, a#"));
    }

    for (from, format) in FLOATS {
        let mut add = |pattern: String| _ = forms.add(Floats(format), format.bits(), &pattern);
        for (sign, bits) in integers().filter(|&(_, bits)| format != BF16 || bits > 8) {
            let flush = if format == F32 { "<|.ftz>" } else { "" };
            add(format!("cvt{WHOLE}{flush}.{sign}{bits}.{from} d{}, a#", bits.max(16)));
            if format != BF16 {
                add(format!("cvt.rni.sat.{sign}{bits}.{from} d{}, a#", bits.max(16)));
            }
        }
        for (to, target) in FLOATS {
            let rounding = match target.bits().cmp(&format.bits()) {
                _ if target == format => "<|.rni|.rzi|.rmi|.rpi>",
                std::cmp::Ordering::Greater => "",
                std::cmp::Ordering::Equal => "<|.rn|.rz|.rm|.rp>",
                std::cmp::Ordering::Less => ROUND,
            };
            let flush = if [format, target].contains(&F32) { "<|.ftz>" } else { "" };
            let saturate = if [format, target].contains(&BF16) { "" } else { "<|.sat>" };
            add(format!("cvt{rounding}{flush}{saturate}.{to}.{from} d{}, a#", target.bits()));
        }
    }

    forms.add(Floats(F32), 32, FROM_SINGLE);
    forms.add(Floats(F16), 32, "cvt.rn.satfinite<|.relu>.<e4m3x2|e5m2x2>.f16x2 d16, a32");
    forms.add(Integers(16), 16, "cvt.rn<|.relu>.f16x2.<e4m3x2|e5m2x2> d32, a16");
    forms.add(Integers(32), 32, PACK);
}
