//! From PTX to core code, one routine at a time. A routine is a kernel or a function that is really called, with all
//! that is inlined into it.

mod arithmetic;
mod asynchronous;
mod body;
mod builder;
mod calls;
mod guards;
mod memory;
mod modifiers;
mod movement;
mod names;
mod notes;
mod runtime;
mod special;
mod synchronization;
mod tensor;
mod texture;

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use softwarp_ptx::ast;

use asynchronous::Pointers;
pub(crate) use builder::Builder;
pub(crate) use calls::address_taken_functions;
pub(crate) use modifiers::{Modifiers, Type, number_bits};
use names::Symbol;

use crate::link::{self, Routine};
use crate::program::FunctionId;
use crate::source::SourceMap;
use crate::{BlockId, Class, Dim3, Instruction, IntOp, IntType, Kernel, Linkage, LowerError, Op, Operand, Operation};
use crate::{Layout, Parameter, Program, SharedVariable, Terminator, VariableId, analysis, bank, passes, window};

/// The card's limits are lower; these only keep our arithmetic on sizes from overflowing.
const MAX_SPACE_BYTES: u64 = 1 << 24;
/// PTX instructions in one kernel, counted after inlining.
const MAX_INSTRUCTIONS: usize = 4_000_000;
/// Each word of a call's parameter is a register, so a few lines that declare or pass arrays could fill the host's memory.
const MAX_ARRAY_PARAMETER_BYTES: u64 = 4 << 20;
/// Parameters up to this size are bounded by the length of the text.
const SMALL_PARAMETER_WORDS: usize = 64;

/// Why an instruction cannot be lowered: a phrase such as "the modifier .foo".
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Rejection(String);

impl Rejection {
    pub fn new(reason: impl Into<String>) -> Self {
        Rejection(reason.into())
    }
}

/// What the routines of one kernel share.
pub(crate) struct Lowering<'p> {
    program: &'p Program,
    layout: Layout,
    pointers: Pointers,
    sources: SourceMap,
    symbols: crate::Symbols,
    /// Where the variables lie in each function's array of local memory, if they have been moved apart.
    depots: FxHashMap<FunctionId, Vec<Range<u64>>>,
    bodies: FxHashMap<FunctionId, Rc<[ast::Statement<'p>]>>,
    /// The functions that become routines, the kernel first.
    routines: Vec<FunctionId>,
    parameter_bytes: u32,
    variables: Vec<VariableId>,
    /// The address of each shared variable, by module, line and name.
    shared: FxHashMap<(u32, u32, String), u32>,
    shared_variables: Vec<SharedVariable>,
    /// Not counting the gaps between variables.
    shared_end: u64,
    shared_gaps: u64,
    dynamic_shared_align: u32,
    allocates_stack: bool,
    array_parameter_bytes: u64,
}

pub(crate) fn kernel(program: &Program, id: FunctionId, layout: Layout) -> Result<Kernel, LowerError> {
    let kernel = kernel_with(program, id, layout, Pointers::Relative)?;
    if kernel.cluster.meets && asynchronous::stores_pointers(&kernel.code) {
        return kernel_with(program, id, layout, Pointers::Absolute);
    }
    Ok(kernel)
}

fn kernel_with(program: &Program, id: FunctionId, layout: Layout, pointers: Pointers) -> Result<Kernel, LowerError> {
    let function = program.function(id);
    let too_large = |what, limit| LowerError::TooLarge { kernel: function.name.clone(), what, limit };
    let parameters = lay_out_parameters(function).ok_or_else(|| too_large("bytes of parameters", MAX_SPACE_BYTES))?;
    let mut lowering = Lowering {
        program,
        layout,
        pointers,
        depots: FxHashMap::default(),
        shared_variables: Vec::new(),
        shared_gaps: 0,
        sources: SourceMap::new(program.modules.clone()),
        symbols: crate::Symbols::default(),
        bodies: FxHashMap::default(),
        routines: vec![id],
        parameter_bytes: parameters.last().map_or(0, |last| last.offset + last.bytes),
        variables: Vec::new(),
        shared: FxHashMap::default(),
        shared_end: window::RESERVED_SHARED_BYTES.into(),
        dynamic_shared_align: 16,
        allocates_stack: false,
        array_parameter_bytes: 0,
    };

    if layout == Layout::Debug {
        // A debugger may ask for any variable, also one that the kernel does not use.
        for (index, variable) in program.variables().iter().enumerate() {
            lowering.variables.push(VariableId(index as u32));
            lowering.symbols.variables.push((variable.name.clone(), bank::variable(lowering.parameter_bytes, index)));
        }
        lowering.symbols.modules = program.modules.clone();
    }

    let mut lowered = Vec::new();
    while let Some(&next) = lowering.routines.get(lowered.len()) {
        lowered.push(lowering.routine(next, &parameters));
        if let Some((what, limit)) = lowering.exceeded_limit() {
            return Err(too_large(what, limit));
        }
    }
    let gaps = lowering.shared_gaps + lowering.shared_gap_before(0, lowering.dynamic_shared_align);
    let dynamic_shared_start = (lowering.shared_end + gaps).next_multiple_of(lowering.dynamic_shared_align.into());
    if dynamic_shared_start > MAX_SPACE_BYTES {
        return Err(too_large("bytes of shared memory", MAX_SPACE_BYTES));
    }
    let local_bytes = lowered.iter().fold(0u64, |sum, (_, frame)| sum.saturating_add(frame.padded_bytes()));
    if local_bytes > MAX_SPACE_BYTES {
        return Err(too_large("bytes of local memory", MAX_SPACE_BYTES));
    }

    let module = &program.modules[id.module as usize];
    let fuses = !module.is_debug();
    let mut routines = Vec::new();
    for (mut routine, frame) in lowered {
        frame.set_up(&mut routine, dynamic_shared_start as u32);
        passes::optimize(&mut routine.code, lowering.parameter_bytes, fuses)
            .map_err(|(what, limit)| too_large(what, limit))?;
        routines.push(routine);
    }
    let pressure = routines.iter().map(|routine| analysis::register_pressure(&routine.code)).max().unwrap_or(0);
    let linked = link::link(routines);

    let directive = |name: &str| Some(&function.directives.iter().find(|directive| directive.0 == name)?.1);
    let extent = |values: &Vec<u32>| {
        let [x, y, z] = [0, 1, 2].map(|axis| values.get(axis).copied().unwrap_or(1));
        Dim3::new(x, y, z)
    };
    let max_threads = directive("maxntid").map(|values| extent(values).count().min(u32::MAX.into()) as u32);
    let register_limit = directive("maxnreg").and_then(|values| values.first().copied()).unwrap_or(255);
    let register_limit = register_limit.min(max_threads.map_or(255, |threads| (65536 / threads.max(1)) & !7));
    let calls_runtime = linked.code.instructions().any(runtime::is_call);
    let wavefront = crate::Operation::Collective(crate::Collective::Wavefront);
    let has_wavefronts = linked.code.instructions().any(|instruction| instruction.operation == wavefront);
    Ok(Kernel {
        name: function.name.clone(),
        polls: linked.code.blocks.iter().any(|block| block.polls),
        has_wavefronts,
        calls_runtime,
        cluster: asynchronous::cluster_needs(function, &linked.code),
        code: linked.code,
        entry: linked.entry,
        parameters,
        parameter_bytes: lowering.parameter_bytes,
        static_shared_bytes: lowering.shared_end as u32 - window::RESERVED_SHARED_BYTES,
        shared_variables: lowering.shared_variables,
        dynamic_shared_start: dynamic_shared_start as u32,
        local_bytes: local_bytes as u32,
        grows_stack: linked.recursive || lowering.allocates_stack,
        max_threads,
        required_block: directive("reqntid").map(extent),
        register_estimate: (pressure + 8).min(register_limit).clamp(8, 255),
        target: module.architecture().map_or(0, |target| target.architecture),
        symbols: (layout == Layout::Debug).then_some(lowering.symbols),
        variables: lowering.variables,
        sources: lowering.sources,
    })
}

impl<'p> Lowering<'p> {
    fn routine(&mut self, id: FunctionId, parameters: &[Parameter]) -> (Routine, builder::Frame) {
        let program = self.program;
        let function = program.function(id);
        let origin = self.sources.add_origin(id, function.line, None);
        let mut b = Builder::new(self, origin);
        // The first block is left for `Frame::set_up`.
        let start = b.new_block();
        b.end_block(Terminator::Jump(start), start);
        if function.is_kernel {
            b.activate(id, None);
            for (variable, parameter) in function.parameters.iter().zip(parameters) {
                b.define(variable, Symbol::KernelParameter(bank::PARAMETERS + parameter.offset));
            }
            b.lower_body();
        } else {
            b.lower_called_function(id);
        }
        let routine = Routine {
            code: b.code,
            address: program.function_address(id),
            signature: (!function.is_kernel).then(|| calls::signature(function)),
        };
        (routine, b.frame)
    }

    /// Once there is one, lowering skips all further statements.
    fn exceeded_limit(&self) -> Option<(&'static str, u64)> {
        if self.sources.origin_count() > MAX_INSTRUCTIONS {
            return Some(("instructions", MAX_INSTRUCTIONS as u64));
        }
        (self.array_parameter_bytes > MAX_ARRAY_PARAMETER_BYTES)
            .then_some(("bytes of arguments in its calls", MAX_ARRAY_PARAMETER_BYTES))
    }

    /// How many words of a parameter to make or copy: all, or none once the kernel is too large anyway.
    fn admit_parameter(&mut self, words: usize) -> usize {
        if words > SMALL_PARAMETER_WORDS {
            self.array_parameter_bytes += 4 * words as u64;
        }
        if self.exceeded_limit().is_some() { 0 } else { words }
    }

    fn body(&mut self, id: FunctionId) -> Rc<[ast::Statement<'p>]> {
        let program = self.program;
        let parse = || {
            let mut statements = program.modules[id.module as usize].body(program.function(id));
            if self.layout != Layout::Tight {
                self.depots.insert(id, guards::spread_depot(&mut statements));
            }
            statements.into()
        };
        self.bodies.entry(id).or_insert_with(parse).clone()
    }

    /// The gap before the next shared variable. It is sized so that all gaps together keep its alignment.
    fn shared_gap_before(&self, bytes: u64, align: u32) -> u64 {
        let last = self.shared_variables.last().map_or(0, |variable| variable.bytes.into());
        (self.shared_gaps + guards::shared_gap(self.layout, last, bytes)).next_multiple_of(align.into())
            - self.shared_gaps
    }
}

impl builder::Frame {
    fn padded_bytes(&self) -> u64 {
        self.bytes.saturating_add(15) / 16 * 16 + u64::from(self.align - 16)
    }

    /// Gives the frame's registers their values, now that all sizes are known.
    fn set_up(&self, routine: &mut Routine, dynamic_shared_start: u32) {
        let entry = &mut routine.code.blocks[BlockId(0).index()];
        let origin = entry.origin;
        let stack = match entry.instructions.first() {
            Some(enter) if enter.operation == Operation::Linkage(Linkage::Enter) => enter.results[1].into(),
            _ => Operand::Immediate(0),
        };
        let int = |op| Op::Int(op, IntType::U32);
        let constant = |value: u32| Operand::Immediate(value.into());
        let slack = self.align - 16;
        let steps: [(Op, _, &[Operand]); 4] = [
            (Op::Move(Class::B32), self.dynamic_shared, &[constant(dynamic_shared_start)]),
            (int(IntOp::Add), self.top, &[stack, constant(self.padded_bytes() as u32)]),
            (int(IntOp::Add), self.base, &[stack, constant(slack)]),
            (int(IntOp::And), self.base, &[self.base.into(), constant(!slack)]),
        ];
        for (op, result, arguments) in steps {
            entry.instructions.push(Instruction::new(Operation::Compute(op), &[result], arguments, origin));
        }
    }
}

fn lay_out_parameters(function: &ast::Function) -> Option<Vec<Parameter>> {
    let mut end = 0u64;
    let place = |parameter: &ast::Variable| {
        let offset = end.next_multiple_of(alignment(parameter).into());
        end = offset.checked_add(parameter.bytes()).filter(|&end| end <= MAX_SPACE_BYTES)?;
        Some(Parameter { offset: offset as u32, bytes: parameter.bytes() as u32 })
    };
    function.parameters.iter().map(place).collect()
}

fn alignment(variable: &ast::Variable) -> u32 {
    variable.alignment().clamp(1, MAX_SPACE_BYTES as u32).next_power_of_two()
}
