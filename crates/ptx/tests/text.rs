//! The parser of PTX text, through its public face.

use softwarp_ptx::ast::*;
use softwarp_ptx::limits;

const SAMPLE: &str = include_str!("sample.ptx");
const HEADER: &str = ".version 8.0\n.target sm_90\n.address_size 64\n";

fn parse(items: &str) -> Module {
    Module::parse(format!("{HEADER}{items}")).unwrap()
}

fn error(text: &str) -> String {
    Module::parse(text.to_owned()).unwrap_err().to_string()
}

fn with_body(body: &str, check: impl FnOnce(Vec<StatementKind<'_>>)) {
    let module = parse(&format!(".entry k {{\n{body}\n}}"));
    check(module.body(&module.functions[0]).into_iter().map(|statement| statement.kind).collect());
}

#[track_caller]
fn check_operand(text: &str, expected: Operand<'_>) {
    with_body(&format!("mov d, {text};"), |kinds| match &kinds[..] {
        [StatementKind::Instruction(instruction)] => assert_eq!(instruction.operands[1..], [expected], "{text}"),
        other => panic!("{text}: {other:?}"),
    });
}

#[track_caller]
fn check_invalid(statement: &str, expected: &str) {
    with_body(&format!("{statement};\nret;"), |kinds| match &kinds[..] {
        [StatementKind::Invalid { text, reason }, StatementKind::Instruction(_)] => {
            assert_eq!((*text, reason.as_str()), (statement, expected));
        }
        other => panic!("{statement}: {other:?}"),
    });
}

fn int(value: i64) -> Initializer {
    Initializer::Number(Number::Int(value))
}

fn address(offset: i64, generic: bool, byte: Option<u8>) -> Initializer {
    Initializer::Address(Box::new(AddressInitializer { name: "table".to_owned(), offset, generic, byte }))
}

#[test]
fn reads_the_top_level() {
    let module = Module::parse(SAMPLE.to_owned()).unwrap();
    assert_eq!((module.version, module.target.join(" ")), ((8, 5), "sm_90a debug".to_owned()));
    assert_eq!(module.files, [(1, "/home/café/my app.cu".to_owned()), (2, "include".to_owned())]);
    assert_eq!(module.aliases, [("double".to_owned(), "twice".to_owned())]);
    assert_eq!(module.unreadable, []);
    assert_eq!((module.line(4), module.line(0), module.line(1000)), (".version 8.5", "", ""));

    let [table, pointer, packed, weights, dynamic] = &module.variables[..] else { panic!() };
    assert_eq!((table.bytes(), table.alignment(), table.line), (16, 4, 9));
    assert_eq!(table.initializer, [1, 0, 0, 0, 253, 255].map(int));
    assert_eq!((pointer.managed, pointer.linkage), (true, Linkage::Visible));
    assert_eq!(pointer.initializer, [address(4, true, None)]);
    assert_eq!(packed.initializer, [int(1), address(8, true, Some(0)), address(0, false, Some(1))]);
    let numbers = [Number::F32(0x3f80_0000), Number::Int(0), Number::F64(2.5f64.to_bits()), Number::F32(0xc000_0000)];
    assert_eq!((weights.space, weights.elements, weights.alignment()), (Space::Const, 4, 4));
    assert_eq!(weights.initializer, numbers.map(Initializer::Number));
    assert_eq!((dynamic.space, dynamic.linkage, dynamic.bytes()), (Space::Shared, Linkage::Extern, 0));

    let [vprintf, twice, kernel] = &module.functions[..] else { panic!() };
    assert_eq!((vprintf.is_defined(), vprintf.returns.len(), vprintf.parameters.len()), (false, 1, 2));
    assert_eq!((twice.linkage, twice.parameters[0].space, twice.is_kernel), (Linkage::Weak, Space::Reg, false));
    let layout: Vec<_> = kernel.parameters.iter().map(|p| (p.space, p.bytes(), p.alignment())).collect();
    assert_eq!(layout, [(Space::Param, 8, 8), (Space::Param, 24, 8)]);
    assert_eq!(kernel.directives, [("maxntid".to_owned(), vec![128, 1, 1]), ("minnctapersm".to_owned(), vec![2])]);
}

#[test]
fn reads_a_body() {
    let module = Module::parse(SAMPLE.to_owned()).unwrap();
    let outline = |statement: &Statement<'_>| match &statement.kind {
        StatementKind::Open => "{".to_owned(),
        StatementKind::Close => "}".to_owned(),
        StatementKind::Declaration(variable) => format!("{}<{}>", variable.name, variable.range.unwrap_or(0)),
        StatementKind::Label(name) => format!("{name}:"),
        StatementKind::BranchTargets { name, labels } => format!("{name}={}", labels.len()),
        StatementKind::Location(Location { position, inlined_at }) => {
            format!("loc{}/{}", position.line, inlined_at.map_or(0, |caller| caller.line))
        }
        StatementKind::Instruction(Instruction { guard, opcode, modifiers, operands }) => {
            let guard = guard.map(|guard| format!("@{}{}?", if guard.negated { "!" } else { "" }, guard.name));
            format!("{}{opcode}[{}]{}", guard.unwrap_or_default(), modifiers.join(" "), operands.len())
        }
        StatementKind::Invalid { reason, .. } => panic!("{reason}"),
    };
    let body = module.body(&module.functions[2]);
    assert_eq!(
        body.iter().map(outline).collect::<Vec<_>>().join(" "),
        "%p<3> %r<9> spare<0> depot<0> loc7/0 ld[param u64]2 loc40/8 ld[global L1::evict_last v2 u32]2 \
         shfl[sync up b32]5 @!%p1?bra[]1 { argument<0> call[uni]4 } cases=2 tex[2d v4 f32 s32]2 mov[u32]2 $L__done: ret[]0"
    );
    assert_eq!(module.line(body.last().unwrap().line), "\tret;");
}

#[test]
fn line_endings_marks_and_padding_change_nothing() {
    let plain = Module::parse(SAMPLE.to_owned()).unwrap();
    let windows = Module::parse(format!("\u{feff}{}\0\0", SAMPLE.replace('\n', "\r\n"))).unwrap();
    assert_eq!((&windows.variables, &windows.files), (&plain.variables, &plain.files));
    assert_eq!(windows.body(&windows.functions[2]), plain.body(&plain.functions[2]));
    assert_eq!(windows.line(5), plain.line(5));
}

#[test]
fn operands() {
    use Operand::*;
    check_operand("%tid.x", Name("%tid.x"));
    check_operand("WARP_SZ", Name("WARP_SZ"));
    check_operand("!p", Not("p"));
    check_operand("-a.b0", Negated("a.b0"));
    check_operand("table + 2 * 4", Offset("table", 8));
    check_operand("table-4+1", Offset("table", -3));
    check_operand("table[3]", Element("table", 3));
    check_operand("[ %rd1 + -8 ]", Address { base: Some("%rd1"), offset: -8 });
    check_operand("[0x10]", Address { base: None, offset: 16 });
    check_operand("[t, {x}]", Coordinates(vec![Name("t"), Vector(vec![Name("x")])]));
    check_operand("{a, _}|p", Pair(Box::new(Vector(vec![Name("a"), Name("_")])), Box::new(Name("p"))));
}

#[test]
fn constants() {
    let integers = [
        ("017", 15),
        ("0b101U", 5),
        ("0x1e+1", 31),
        ("18446744073709551615", -1),
        ("-9223372036854775808", i64::MIN),
        ("1 + 2 * 3 - 8 / 2 / 2", 5),
        ("1 << 4 | 3 & ~1 ^ 1", 19),
        ("-8 >> 1", -4),
        ("-8U >> 61", 7),
        ("(.u64)-1 > 0", 1),
        ("-1 > 0", 0),
        ("1 << 64", 0),
        ("-7 / 2", -3),
        ("7 % 4", 3),
        ("!0 && 2 >= 2 || 0", 1),
        ("1 != 1 ? 5 : 0 ? 6 : 7", 7),
        ("WARP_SZ - 1", 31),
        ("1.5 < 2.0", 1),
    ];
    for (text, value) in integers {
        check_operand(text, Operand::Number(Number::Int(value)));
    }
    for (text, value) in [("1.", 1.0), (".5", 0.5), ("-2.5e-1 * 2.0", -0.5), ("1e3", 1e3), ("0d4000000000000000", 2.0)]
    {
        check_operand(text, Operand::Number(Number::F64(f64::to_bits(value))));
    }
    check_operand("0F7f800001", Operand::Number(Number::F32(0x7f80_0001)));
}

#[test]
fn initialisers_are_flattened() {
    let module = parse(
        ".global .v2 .u32 a[3] = {{1}, {2, 3}}, b = {4, 5};\n.global .u8 c[2][2][2] = {{{1}}, {{}, {0xFF00(0x1234)}}};",
    );
    let values: Vec<_> =
        module.variables.iter().map(|variable| (variable.bytes(), &variable.initializer[..])).collect();
    assert_eq!(
        values,
        [(24, &[1, 0, 2, 3].map(int)[..]), (8, &[4, 5].map(int)), (8, &[1, 0, 0, 0, 0, 0, 0x12].map(int))]
    );
}

#[test]
fn compact_and_spacious_styles() {
    with_body("# 3 \"a{.c\"\n.reg.u64 %r;@ ! %p add .s32 a,b,c;;\n.file 1 \"x\"\n.extern .func f();a:b:", |kinds| {
        let [StatementKind::Declaration(_), StatementKind::Instruction(add), labels @ ..] = &kinds[..] else {
            panic!()
        };
        assert_eq!((add.guard, &add.modifiers[..]), (Some(Guard { name: "%p", negated: true }), &["s32"][..]));
        assert_eq!(labels, [StatementKind::Label("a"), StatementKind::Label("b")]);
    });
}

#[test]
fn a_bad_statement_spares_its_neighbours() {
    check_invalid("mov a, <b>", "expected an operand, found `<`");
    check_invalid("mov {a b}, c", "expected `}`, found `b`");
    check_invalid("mov a, 1 / 0", "division by zero in a constant");
    check_invalid("mov a, 0f123", "`0f123` is not a valid number");
    check_invalid("mov a, 99999999999999999999", "`99999999999999999999` is not a valid number");
    check_invalid("mov a, 1.5 << 1", "`<<` needs integers");
    check_invalid("mov é", "expected an operand, found the character `é`");
    check_invalid(".reg .b256 wide", "expected a type, found `.b256`");
    check_invalid(".local .align 3 .b8 x", "the alignment 3 is not a power of two");
    check_invalid(".novel 1, 2", "expected a declaration or an instruction, found `.novel`");
    with_body("{ .novel 1\nkept: mov a }", |kinds| {
        use StatementKind::*;
        assert!(matches!(kinds[..], [Open, Invalid { .. }, Label("kept"), Invalid { .. }, Close]), "{kinds:?}");
    });
}

#[test]
fn newer_syntax_at_the_top_spares_the_rest() {
    let module = parse(
        ".language 3\n\
         .global .b256 wide[2] = {1, 2};\n\
         .visible .entry novel(.param .tile<4> t) { ret; }\n\
         .tensormem .b32 t;\n\
         .global .u32 fine;\n\
         .entry plain() .newhint 4 { ret; }\n\
         .trailer on\n",
    );
    let found: Vec<_> = module.unreadable.iter().map(|item| (item.name.as_deref(), item.line)).collect();
    assert_eq!(found, [(None, 4), (Some("wide"), 5), (Some("novel"), 6), (Some("t"), 7), (Some("on"), 10)]);
    assert_eq!(module.find_unreadable("wide").unwrap().reason, "expected a type, found `.b256`");
    assert_eq!(module.variables.len(), 1);
    let [novel, plain] = &module.functions[..] else { panic!() };
    assert!(novel.is_kernel && novel.linkage == Linkage::Visible);
    assert!(matches!(module.body(novel)[..], [Statement { line: 6, kind: StatementKind::Invalid { .. } }]));
    assert!(matches!(module.body(plain)[..], [Statement { line: 9, kind: StatementKind::Instruction(_) }]));
}

#[test]
fn damage_is_reported_with_its_place() {
    assert_eq!(
        error(""),
        "PTX line 1, column 1: expected `.version`, with which PTX starts, found the end of the text"
    );
    assert_eq!(error(".version 8"), "PTX line 1, column 10: expected a version such as 8.0, found `8`");
    assert_eq!(error(".version 8.0\n.entry k {}"), "PTX line 2, column 1: expected `.target`, found `.entry`");
    let cases = [
        (".address_size 32", "4, column 1: only `.address_size 64` is supported"),
        (".entry k()\n{\nret;", "5, column 1: this `{` is never closed: the text seems to be cut short"),
        (".entry k(.param .u", "4, column 19: the text ends inside the declaration that starts on line 4"),
        (".global .u32 x", "4, column 15: expected `;`, found the end of the text"),
        (".global .u32 x[2] = {1,", "4, column 21: this `{` is never closed: the text seems to be cut short"),
        (".global .u32 x\u{1};", "4, column 15: expected `;`, found the character `\\u{1}`"),
        (".global .u32 x[2);", "4, column 17: expected `]`, found `)`"),
        (".file 1 \"a.cu\n", "4, column 9: expected a path in quotes, found a string that is never closed"),
        ("/* open", "4, column 1: expected a directive, found a comment that is never closed"),
        (".entry k { ret; } }", "4, column 19: expected a directive, found `}`"),
    ];
    for (items, expected) in cases {
        assert_eq!(error(&format!("{HEADER}{items}")), format!("PTX line {expected}"));
    }
}

#[test]
fn limits_are_refusals() {
    let deep = 100_000;
    let scopes = format!("{HEADER}.entry k {}{}", "{".repeat(deep), "}".repeat(deep));
    assert_eq!(error(&scopes), "PTX line 4, column 10: braces nested more than 1024 deep");
    for opening in ["(", "-", "[a,", "1?"] {
        check_invalid(&format!("mov {}1", opening.repeat(deep)), "nested more than 64 deep");
    }
    check_invalid(&format!(".reg .b32 r<{}>", limits::REGISTER_RANGE + 1), "more than 16777216 names in one range");
    check_invalid(".local .b64 x[4294967296][4294967296]", "`x` is over 1099511627776 bytes");
    check_invalid(".local .b8 x[-1]", "`x` is over 1099511627776 bytes");
    check_invalid(".const .b8 x[2][99999999] = {{1}, {2}}", "initialisers leave out more than 4194304 zeros");
    check_invalid(".const .b8 x[2] = {1, 2, 3}", "too many values for `x`");
}
