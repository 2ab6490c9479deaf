//! Integer, carry, logic and bit instructions.

use super::Forms;
use crate::operands::Operands::{Bytes, Integers};

const ANY_WIDTH: &str = "
    <add|sub|div|rem|min|max|mul.lo|mul.hi>.<u|s># d#, a#, b#
    <add|sub|div|rem|min|max|mul.lo|mul.hi>.<u|s># d#, a#, <1|-1|7|8>
    <sub|div>.s# d#, <0|-100>, b#
    <mad.lo|mad.hi|sad>.<u|s># d#, a#, b#, c#
    <abs.s|neg.s|not.b|cnot.b># d#, a#
    <and|or|xor>.b# d#, a#, <b#|0|-1|0x7f00>
    <shl.b|shr.b|shr.u|shr.s># d#, a#, <0|1|15|16|31|32|63|64|256>
    and.b32 t32, b32, 0x10f; <shl.b|shr.u|shr.s># d#, a#, t32
    <shl.b|shr.u|shr.s># d#, <a#|-3>, b32
    setp.<eq|ne|lt|le|gt|ge>.<u|s># q, a#, b#
    setp.<lo|ls|hi|hs>.u# q|r, a#, b#
    setp.<eq|ne>.b# q, a#, <b#|-1>
    setp.lt.<and|or|xor>.s# q|r, a#, b#, <p|!p>
    set.<lt|ge>.<u32|s32|f32>.<u|s># d32, a#, b#
    set.le.<and|or|xor>.u32.s# d32, a#, b#, <p|!p>
    set.gt.<f16|bf16>.<u|s># d16, a#, b#
    selp.<b|u|s># d#, <a#|-1>, b#, p
    slct.<b|s>#.s32 d#, <a#|-5>, b#, c32
    <mad.lo|mad.hi|sad>.<u|s># d#, <a#|-5>, -3, <c#|-9>
    set.gt.u32.<u|s># d32, <a#, -5|-5, b#>
";

const WIDE: &str = "
    <popc|clz>.b# d32, a#
    brev.b# d#, a#
    bfind<|.shiftamt>.<u|s># d32, a#
    bfe.<u|s># d#, a#, <b32|0|5|24|31>, <c32|0|1|8|16|32|64|255>
    bfe.<u|s># d#, <a#|-0x12345678>, <b32|32|63>, c32
    bfi.b# d#, a#, c#, <b32|0|5|31|32|63>, <c32|0|8>
    bfi.b# d#, <a#|-2>, <c#|-0x12345678>, <b32|0>, <c32|32|64>
    bfind.s# d32, -0x12345678
    <add|sub>.cc.<u|s># d#, a#, b#
    <add|sub>.cc.<u|s># t#, a#, b#; <addc|subc>.u# d#, c#, <a#|0>
    <add|sub>.cc.u# t#, c#, a#; <addc|subc>.cc.<u|s># t#, a#, b#; addc.u# d#, t#, t#
    <add|sub>.cc.u# t#, a#, <0|-1>; <addc|subc>.u# t#, a#, b#; addc.u# d#, t#, 0
    mad.<lo|hi>.cc.<u|s># t#, a#, b#, c#; addc.u# d#, t#, t#
    <add|sub>.cc.u# t#, c#, a#; madc.<lo|hi><|.cc>.<u|s># t#, a#, b#, c#; addc.u# d#, t#, t#
";

const WORD: &str = "
    <add|sub>.sat.s32 d32, a32, <b32|1>
    <mad|mad24>.hi.sat.s32 d32, a32, b32, c32
    mul24.<lo|hi>.<u|s>32 d32, a32, <b32|-3>
    mad24.<lo|hi>.<u|s>32 d32, a32, b32, c32
    mul.wide.<u|s>32 d64, a32, <b32|-4|4>
    mad.wide.<u|s>32 d64, a32, b32, c64
    <min|max>.relu.s32 d32, a32, b32
    shf.<l|r>.<wrap|clamp>.b32 d32, a32, b32, <c32|0|1|31|32|33>
    shf.<l|r>.wrap.b32 d32, <a32, a32|0, b32|a32, -1>, <c32|8>
    szext.<wrap|clamp>.<u|s>32 d32, a32, <b32|0|1|8|32|40>
    bmsk.<wrap|clamp>.b32 d32, <a32|0|4|32>, <b32|0|30|32>
    fns.b32 d32, a32, b32, c32
    and.b32 t32, b32, 31; fns.b32 d32, a32, t32, <c32|0|1|-1|3|-3>
    prmt.b32<|.f4e|.b4e|.rc8|.ecl|.ecr|.rc16> d32, a32, b32, <c32|0|1|2|7>
    setp.lt.u32 r, a32, b32; <and|or|xor>.pred q, r, <p|!p|1>
    not.pred q, p
";

const LONG: &str = "
    bfe.<u|s>64 d64, a64, <32|40|63|255>, <1|8|24|32|64>
    bfi.b64 d64, a64, c64, <5|32|63>, <32|64>
    <add.s|mul.hi.u|min.s|div.s|and.b|xor.b>64 d64, a64, <0xffffffff|0x8123456789abcdef>
    setp.<eq|lt>.<u|s>64 q, a64, <0xffffffff|0x100000000>
    <add|sub>.cc.u64 t64, a64, 0x8000000000000001; addc.u64 d64, t64, -2
";

const BYTES: &str = "
    <add|min|max>.<u|s>16x2 d32, a32, b32
    <min|max>.relu.s16x2 d32, a32, b32
    <dp4a|dp2a.lo|dp2a.hi>.<u|s>32.<u|s>32 d32, a32, <b32|0x01ff8001>, c32
    prmt.b32 d32, a32, <b32|0>, <0x3210|0x7654|0x0123|0x5410|0x7632|0x6420|0x7531|0x4321|0x7770|0x8880|0xba98|0x1fc4d>
    lop3.<and|or>.b32 d32|q, a32, b32, c32, <0|0x80|0x1b>, p
    lop3.b32 d32, a32, 0xff00ff, 0x64006400, <0xea|0x6a|0xca>
";

pub(super) fn add(forms: &mut Forms) {
    for bits in [16, 32, 64] {
        forms.add(Integers(bits), bits, ANY_WIDTH);
    }
    for bits in [32, 64] {
        forms.add(Integers(bits), bits, WIDE);
    }
    forms.add(Integers(16), 16, "mul.wide.<u|s>16 d32, a16, <b16|-4> \n mad.wide.<u|s>16 d32, a16, b16, c32");
    forms.add(Integers(32), 32, WORD);
    forms.add(Integers(64), 64, LONG);
    forms.add(Bytes, 32, BYTES);
    for table in 0..256 {
        forms.add(Bytes, 32, &format!("lop3.b32 d32, a32, b32, c32, {table}"));
    }
}
