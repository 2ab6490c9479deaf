//! Records the sweep on a card.
//!
//! ```text
//! cargo run -p softwarp-sweep --example record -- write DIR        # kernels and operands
//! cd DIR                                          # on a machine with the card
//! nvcc record.cu -lcuda -o record
//! for f in *.ptx; do ptxas -arch=sm_90 $f -o ${f%.ptx}.cubin; done
//! ./record > results
//! cargo run -p softwarp-sweep --example record -- digest DIR > crates/sweep/h100.txt
//! cargo run -p softwarp-sweep --example record -- compare DIR      # the operands on which the interpreter differs
//! ```

use std::collections::HashMap;
use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::ExitCode;

use softwarp_sweep::{Batch, Case, Machine, batches};

type Outcome = Result<(), Box<dyn Error>>;

fn main() -> ExitCode {
    // The tests start this program as LLVM's process.
    softwarp_llvm::serve_if_asked();
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["write", folder] => write(folder.as_ref()),
        ["digest", folder] => digest(folder.as_ref()),
        ["compare", folder] => compare(folder.as_ref()),
        _ => Err("usage: record write|digest|compare DIR".into()),
    };
    outcome.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn write(folder: &Path) -> Outcome {
    fs::create_dir_all(folder)?;
    let mut launches = String::new();
    let mut written = Vec::new();
    for (index, batch) in batches().iter().enumerate() {
        let operands = batch.operands.name();
        if !written.contains(&batch.operands) {
            written.push(batch.operands);
            fs::write(folder.join(&operands), Batch::operand_bytes(&batch.operands.cases()))?;
        }
        fs::write(folder.join(format!("{index}.ptx")), batch.ptx())?;
        launches += &format!("{index} {operands} {}\n", batch.forms.len());
    }
    fs::write(folder.join("record.cu"), include_str!("../record.cu"))?;
    Ok(fs::write(folder.join("launches"), launches)?)
}

fn digest(folder: &Path) -> Outcome {
    each_recorded(folder, |batch, cases, recorded| {
        for (form, results) in batch.forms.iter().zip(recorded.chunks(cases.len())) {
            println!("{:08x} {}", form.hash(cases, results), form.text);
        }
        Ok(())
    })
}

fn compare(folder: &Path) -> Outcome {
    const SHOWN: usize = 6;
    let (machine, engine) = (Machine::new()?, softwarp_interp::Interpreter::new());
    each_recorded(folder, |batch, cases, recorded| {
        let computed = machine.run(&engine, &batch.lower()?, batch.forms.len(), cases)?;
        for ((form, card), ours) in
            batch.forms.iter().zip(recorded.chunks(cases.len())).zip(computed.chunks(cases.len()))
        {
            let differs =
                |&index: &usize| form.essence(cases[index], card[index]) != form.essence(cases[index], ours[index]);
            let differing: Vec<usize> = (0..cases.len()).filter(differs).collect();
            if !differing.is_empty() {
                println!("{}: {} differ", form.text, differing.len());
            }
            for &index in differing.iter().step_by(differing.len().div_ceil(SHOWN).max(1)) {
                println!("    {:x?}: card {:x}, ours {:x}", cases[index], card[index], ours[index]);
            }
        }
        Ok(())
    })
}

fn each_recorded(folder: &Path, mut visit: impl FnMut(&Batch, &[Case], &[u64]) -> Outcome) -> Outcome {
    let recorded: Vec<u64> =
        fs::read(folder.join("results"))?.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
    let batches = batches();
    if recorded.len() != batches.iter().map(|batch| batch.forms.len() * batch.operands.count()).sum() {
        return Err("the results were recorded for other forms".into());
    }
    let (mut rest, mut cases) = (&recorded[..], HashMap::new());
    for batch in &batches {
        let cases = cases.entry(batch.operands).or_insert_with(|| batch.operands.cases());
        let own;
        (own, rest) = rest.split_at(batch.forms.len() * cases.len());
        visit(batch, cases, own)?;
    }
    Ok(())
}
