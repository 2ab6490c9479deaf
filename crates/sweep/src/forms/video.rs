//! The video instructions: every mix of types with each way to finish, and a sample of the selectors.

use super::Forms;
use crate::operands::Operands::Bytes;

/// `@` stands for either type.
const PATTERNS: &str = "
    v<add|sub|absdiff|min|max>.@.@.@<|.sat> <d32, a32, b32|d32, a32.b1, b32.h1|d32.b2, a32, b32, c32|d32.h1, a32.h0, b32.b3, c32>
    v<add|sub|absdiff|min|max>.@.@.@<|.sat>.<add|min|max> d32, a32, b32, c32
    v<add|sub|absdiff|min|max>.@.@.s32<|.sat> d32.<h0|h1|b3>, a32, b32, c32
    v<shl|shr>.@.@.u32<|.sat>.clamp d32.<h1|b3>, a32, b32.b0, c32
    v<add|sub>.@.s32.u32<|.sat>.<min|max> d32, a32.h1, b32.b0, c32
    v<add|sub>.@.s32.s32<|.sat> d32.<b0|b1|b3|h0>, a32.b2, b32.h0, c32
    v<shl|shr>.@.@.u32<|.sat>.<clamp|wrap> <d32, a32, b32|d32, a32.h1, b32.b0|d32.h0, a32.b3, b32, c32|d32.b1, a32, b32, c32>
    v<shl|shr>.@.@.u32<|.sat>.<clamp|wrap>.<add|min|max> d32, a32, b32, c32
    vset.@.@.<eq|ne|lt|le|gt|ge> <d32, a32, b32|d32, a32.b0, b32.h1>
    vset.@.@.lt<.add d32|.min d32|.max d32| d32.b1| d32.h1>, a32, b32, c32
    vmad.@.@.@<|.sat><|.shr7|.shr15> d32, <a32, b32, c32|-a32, b32, c32|a32, b32, -c32|a32.h0, b32.b1, c32>
    vmad.@.@.@<|.sat> d32, <-a32, -b32, c32|a32.b3, -b32.h1, c32|a32.h1, b32.h0, -c32>
    vmad.@.@.@.po<|.sat><|.shr7> d32, a32, b32, c32
    v<add|sub|avrg|absdiff|min|max><2|4>.@.@.@<|.sat|.add> d32, a32, b32, c32
    v<sub|avrg>2.s32.s32.u32<|.sat|.add> d32.<h0|h1|h10>, a32.<h01|h23>, b32.<h30|h11>, c32
    v<sub|avrg>4.s32.s32.u32<|.sat|.add> d32.<b0|b2|b31|b210|b3210>, a32.<b0123|b7250>, b32.<b4444|b1636>, c32
    vset<2|4>.@.@.<eq|ne|lt|le|gt|ge><|.add> d32, a32, b32, c32
    vset2.s32.u32.lt<|.add> d32.<h0|h1>, a32.h21, b32.h03, c32
    vset4.s32.u32.lt<|.add> d32.<b1|b320>, a32.b5140, b32.b2277, c32
    v<add|sub>.s32.s32.s32.sat d32, a32, <5|-5>
";

pub(super) fn add(forms: &mut Forms) {
    forms.add(Bytes, 32, &PATTERNS.replace('@', "<u32|s32>"));
}
