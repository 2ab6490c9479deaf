//! Prints what becomes of a kernel: `listing FILE.ptx PART_OF_NAME X[,Y[,Z]] core|text|optimised|assembly`.

use std::error::Error;
use std::sync::Arc;

use softwarp_interp::Interpreter;
use softwarp_ir::{Dim3, Program};
use softwarp_jit::{Jit, Policy};
use softwarp_llvm::{Compiler, Output};
use softwarp_ptx::Module;

fn main() -> Result<(), Box<dyn Error>> {
    softwarp_llvm::serve_if_asked();
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [file, name, block, stage] = arguments.as_slice() else {
        return Err("usage: listing FILE.ptx PART_OF_NAME X[,Y[,Z]] core|text|optimised|assembly".into());
    };
    let program = Program::link(vec![Arc::new(Module::parse(std::fs::read_to_string(file)?)?)]);
    let name = program.kernel_names().find(|kernel| kernel.contains(name.as_str())).ok_or("no such kernel")?;
    let kernel = Arc::new(program.lower(name)?);
    let extents: Vec<u32> = block.split(',').map(str::parse).collect::<Result<_, _>>()?;
    let [x, y, z] = [0, 1, 2].map(|axis| extents.get(axis).copied().unwrap_or(1));
    let output = match stage.as_str() {
        "core" => {
            print!("{}", kernel.code);
            return Ok(());
        }
        "text" => None,
        "optimised" => Some(Output::Optimised),
        "assembly" => Some(Output::Assembly),
        _ => return Err(format!("no stage is named {stage}").into()),
    };
    let helper = std::env::current_exe()?;
    let jit = Jit::new(Interpreter::new(), Policy::Always, move || Compiler::find(&helper, None), Box::new(|_| {}));
    print!("{}", jit.listing(&kernel, Dim3::new(x, y, z), output)?);
    Ok(())
}
