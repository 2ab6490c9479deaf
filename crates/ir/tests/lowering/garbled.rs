//! Whatever parses is lowered or refused, and what is lowered is code that an engine can trust.

use std::sync::Arc;

use softwarp_fuzz as fuzz;
use softwarp_ir::tensor_map::{ElementType, TensorMap};
use softwarp_ir::{Code, Layout, Operation, Program, VariableId};
use softwarp_ptx::Module;

const SEED: &str = include_str!("seed.ptx");

/// Words that the seed lacks, to be put in the place of its own.
const ODD_WORDS: &str = "_ b8 b128 pred f16 f64 v8 reg param exit";

/// Engines size their reads and writes by class, and follow edges unchecked.
fn assert_well_formed(code: &Code) {
    for block in &code.blocks {
        assert!(block.terminator.successors().iter().all(|next| next.index() < code.blocks.len()));
        for (position, instruction) in block.instructions.iter().enumerate() {
            match instruction.operation {
                Operation::Compute(op) => assert_eq!(code.class(instruction.results[0]), op.signature().result),
                Operation::Collective(softwarp_ir::Collective::Matrix(_)) => {}
                Operation::Collective(_) => assert_eq!(position, 0),
                Operation::Linkage(_) => panic!("{instruction} is left"),
                _ => {}
            }
            for (index, argument) in instruction.arguments.iter().enumerate() {
                let class = argument.register().map(|register| code.class(register));
                assert!(class.is_none_or(|class| class == instruction.argument_class(index)), "{instruction}");
            }
        }
    }
}

/// Whether the text came as far as a kernel.
fn lowers(text: &str, layout: Layout) -> bool {
    let Ok(module) = Module::parse(text.to_owned()) else { return false };
    let program = Program::link(vec![Arc::new(module)]);
    let addresses = vec![0; program.variables().len()];
    for (id, variable) in (0..).zip(program.variables()) {
        let bytes = program.initial_bytes(VariableId(id), &addresses).unwrap_or_default();
        assert!(bytes.len() as u64 <= variable.bytes);
    }
    program.lower_with("k", layout).map(|kernel| assert_well_formed(&kernel.code)).is_ok()
}

#[test]
fn the_seed_lacks_nothing() {
    let program = Program::link(vec![Arc::new(Module::parse(SEED.to_owned()).unwrap())]);
    assert_eq!(program.lower("k").unwrap().missing(), []);
}

#[test]
fn garbled_text_never_panics() {
    let mut layouts = [Layout::Tight, Layout::Guarded, Layout::Debug].into_iter().cycle();
    fuzz::text(&[SEED, SEED, SEED, ODD_WORDS], 1000, |text| lowers(text, layouts.next().unwrap()));
}

#[test]
fn a_garbled_tensor_map_is_refused_or_can_be_followed() {
    let tiled = TensorMap {
        address: 4096,
        element: ElementType::F32,
        rank: 3,
        sizes: [64, 8, 8, 1, 1],
        strides: [256, 2048, 0, 0],
        box_sizes: [8, 4, 2, 1, 1],
        steps: [1; 5],
        interleave: 0,
        swizzle: 1,
        fills_with_nan: false,
        corners: None,
    };
    let im2col = TensorMap { corners: Some([[-1; 3]; 2]), ..tiled.clone() };
    fuzz::bytes(&[tiled.encode(), im2col.encode()], 2000, |bytes| {
        let Some(map) = bytes.first_chunk().and_then(TensorMap::decode) else { return false };
        assert_eq!(TensorMap::decode(&map.encode()).as_ref(), Some(&map));
        assert_eq!(map.rows([-1; 5], [0; 5]).take(100).count() as u64, map.row_count().min(100));
        true
    });
}
