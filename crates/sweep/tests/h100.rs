//! Holds every engine to the recording.

use std::collections::HashMap;

use softwarp_engine::Engine;
use softwarp_interp::Interpreter;
use softwarp_jit::{Jit, Notice, Policy};
use softwarp_llvm::Compiler;
use softwarp_sweep::{Batch, Machine, Operands, batches};

type Engines = Vec<(String, Box<dyn Engine>)>;

fn interpreters() -> Engines {
    let engine = |vectors| Box::new(Interpreter::with_vectors(vectors).unwrap()) as _;
    Interpreter::available_vectors()
        .into_iter()
        .map(|vectors| (format!("interpreter on {vectors}"), engine(vectors)))
        .collect()
}

/// `cargo test` builds the example that serves as LLVM's process, unless it is told to build only some targets.
fn jit() -> Engines {
    let helper = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("examples/record");
    let compiler = Compiler::find(&helper, None).unwrap();
    let listener = |notice: Notice| {
        if let Notice::Interpreted { reason, .. } = notice {
            panic!("the JIT left a kernel to the interpreter: {reason}");
        }
    };
    vec![("JIT".into(), Box::new(Jit::new(Interpreter::new(), Policy::Always, || Ok(compiler), Box::new(listener))))]
}

#[test]
fn the_interpreter_gives_what_the_card_gave() {
    sweep(&interpreters(), |_| true);
}

/// Without the forms on bytes, which are over half of all and lower to operations that the others cover.
#[test]
fn the_jit_gives_what_the_card_gave() {
    sweep(&jit(), |batch| batch.operands != Operands::Bytes);
}

fn sweep(engines: &Engines, is_wanted: fn(&Batch) -> bool) {
    let mut recorded: HashMap<&str, u32> = include_str!("../h100.txt")
        .lines()
        .map(|line| line.split_once(' ').unwrap())
        .map(|(hash, form)| (form, u32::from_str_radix(hash, 16).unwrap()))
        .collect();
    let machine = Machine::new().unwrap();
    let (mut operands, mut wrong) = (HashMap::new(), Vec::new());
    for batch in batches() {
        let cases = operands.entry(batch.operands).or_insert_with(|| batch.operands.cases());
        let take = |text: &str| recorded.remove(text).unwrap_or_else(|| panic!("not recorded: {text}"));
        let hashes: Vec<u32> = batch.forms.iter().map(|form| form.text.as_str()).map(take).collect();
        if !is_wanted(&batch) {
            continue;
        }
        let kernel = batch.lower().unwrap();
        for (name, engine) in engines {
            let results = machine.run(&**engine, &kernel, batch.forms.len(), cases).unwrap();
            for ((form, &hash), results) in batch.forms.iter().zip(&hashes).zip(results.chunks(cases.len())) {
                if form.hash(cases, results) != hash {
                    wrong.push(format!("{name}: {}", form.text));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{} differ from the card:\n{}", wrong.len(), wrong.join("\n"));
    assert!(recorded.is_empty(), "recorded, but no longer swept: {recorded:?}");
}

/// Each line is a form, its operands and its result, in hexadecimal.
#[test]
fn results_that_the_manual_leaves_open_are_the_cards() {
    let (machine, engines) = (Machine::new().unwrap(), interpreters().into_iter().chain(jit()).collect::<Engines>());
    let number = |text: &str| u64::from_str_radix(text, 16).unwrap();
    for line in include_str!("edge-cases.txt").lines().filter(|line| !line.starts_with('#')) {
        let (form, rest) = line.split_once(": ").unwrap();
        let (operands, expected) = rest.split_once(" -> ").unwrap();
        let mut operands = operands.split(' ').map(number);
        let cases = vec![[(); 3].map(|()| operands.next().unwrap_or(0)); Operands::Bytes.count()];
        let kernel = Batch::of(form, Operands::Bytes).lower().unwrap();
        for (name, engine) in &engines {
            let result = machine.run(&**engine, &kernel, 1, &cases).unwrap()[0];
            assert_eq!(result, number(expected), "{name} gave {result:x} for {line}");
        }
    }
}

#[test]
fn what_we_do_not_know_is_refused_by_name() {
    let (machine, cases) = (Machine::new().unwrap(), Operands::Bytes.cases());
    for (form, reason) in [
        ("add.fancy.s32 d32, a32, b32", "the modifier .fancy"),
        ("add.sat.u32 d32, a32, b32", "the modifier .sat"),
        ("add.rn.rz.f32 d32, a32, b32", "the modifier .rz"),
        ("add.rz.f16 d16, a16, b16", "the modifier .rz"),
        ("mul.ftz.f64 d64, a64, b64", "the modifier .ftz"),
        ("add.rn.f32x2 d64, a64, b64", "the type .f32x2"),
        ("popc.b16 d32, a16", "the type .b16"),
        ("sqrt.rn.f16 d16, a16", "the type .f16"),
        ("max.f32 d32, a32, b32, c32", "4 operands instead of 3"),
        ("neg.s32 d32", "1 operands instead of 2"),
        ("fma.f32 d32, a32, b32, c32", "no rounding modifier"),
        ("cvt.rs.f16x2.f32 d32, a32, b32, c32", "no rounding modifier"),
        ("mul.s32 d32, a32, b32", "no .lo or .hi"),
        ("setp.ltu.s32 q, a32, b32", "no comparison that this type has"),
        ("lop3.b32 d32, a32, b32, c32, a32", "a truth table that is not a constant"),
        ("vadd.u32.u32.u32 d32, a32.b4, b32", "the selector .b4"),
        ("vadd4.u32.u32.u32 d32, a32.b8210, b32, c32", "the selector .b8210"),
    ] {
        let kernel = Batch::of(form, Operands::Bytes).lower().unwrap();
        let message = machine.run(&Interpreter::new(), &kernel, 1, &cases).unwrap_err().to_string();
        assert!(message.contains(reason), "{form}: {message}");
    }
}
