//! From a CUDA source to PTX, with the detours that some sources need.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::refusals::{Refusals, drop_references};
use super::{Build, Pass, Source, UNOPTIMISED_IR};
use super::{clusters, device_launch, statics};
use crate::failure::{Context, Failure, Result, usage};

const MEND: &str = "mend clang's output";

impl Build<'_> {
    /// Gives the source as the host pass must take it.
    pub(super) fn device_pass<'a>(&self, source: Source<'a>, ptx: &Path) -> Result<Source<'a>> {
        let source = self.emit_ptx(source, ptx)?;
        if let Some(text) = fs::read_to_string(ptx).ok().filter(|text| clusters::are_used(text)) {
            fs::write(ptx, clusters::mark_in_ptx(&text, &self.unoptimised_ir(source)?)).cannot(MEND)?;
        }
        Ok(source)
    }

    /// clang names a relocatable unit after its file, so each has its own.
    pub(super) fn rewritten(&self, source: Source, pass: Pass) -> PathBuf {
        let side = if pass == Pass::Device { "device" } else { "host" };
        self.scratch.path().join(format!("{side}-{:x}.cu", self.unit(source)))
    }

    fn emit_ptx<'a>(&self, source: Source<'a>, ptx: &Path) -> Result<Source<'a>> {
        let command = || {
            let mut command = self.tracked_pass(source, Pass::Device);
            command.args(["-S", "-o"]).arg(ptx);
            command
        };
        let is_relocatable = self.arguments.is_relocatable();
        let Some(diagnostics) = self.complaints(command().arg("-ferror-limit=0"))? else {
            if is_relocatable && fs::read_to_string(ptx).is_ok_and(|text| statics::are_split(&text)) {
                self.compile_ir(&self.unoptimised_ir(source)?, ptx)?;
            }
            return Ok(source);
        };
        let Some(refusals) = Refusals::read(&diagnostics, is_relocatable) else {
            // Now clang tells the user, in its own colours.
            return self.execute(&mut command()).map(|()| source);
        };
        for &pass in source.passes() {
            let file = self.rewritten(source, pass);
            self.execute(self.tracked_pass(source, pass).args(["-E", "-o"]).arg(&file))?;
            let text = fs::read(&file).cannot(MEND)?;
            fs::write(&file, refusals.rewrite(&String::from_utf8_lossy(&text))).cannot(MEND)?;
        }
        let source = Source { is_rewritten: true, ..source };
        let ir = device_launch::lower(&drop_references(&self.unoptimised_ir(source)?))
            .ok_or_else(|| usage(format!("a launch in the device code of {} needs nvcc", source.path)))?;
        self.compile_ir(&ir, ptx).map(|()| source)
    }

    /// What the compiler has said, if it has failed.
    fn complaints(&self, command: &mut Command) -> Result<Option<String>> {
        let log = self.scratch.path().join("diagnostics");
        let file = File::create(&log).cannot("write a temporary file")?;
        match self.execute(command.arg("-fno-color-diagnostics").stderr(file)) {
            Err(Failure::Compiler(_)) => Ok(Some(String::from_utf8_lossy(&fs::read(&log).cannot(MEND)?).into_owned())),
            outcome => outcome.map(|()| None),
        }
    }

    fn unoptimised_ir(&self, source: Source) -> Result<String> {
        let file = self.scratch.path().join("device.ll");
        self.execute(self.pass(source, Pass::Device).arg(device_launch::KEEP_NAMES).args(UNOPTIMISED_IR).arg(&file))?;
        fs::read_to_string(file).cannot(MEND)
    }

    fn compile_ir(&self, ir: &str, ptx: &Path) -> Result<()> {
        let file = self.scratch.path().join("device.ll");
        fs::write(&file, statics::join(ir)).cannot(MEND)?;
        let mut command = self.driver.compiler.command();
        self.execute(command.args(&self.flags.ir).args(&self.flags.device).arg(file).args(["-S", "-o"]).arg(ptx))
    }
}
