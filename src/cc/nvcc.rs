//! Driving nvcc. All that we do not rewrite goes to it as it came, for it to judge.

use std::path::Path;

use super::architecture::Architecture;
use super::arguments::{Arguments, Phase};
use super::{Driver, runtime_libraries, verbose};
use crate::bundle::{HEADERS, LIBRARY_HEADERS};
use crate::failure::{Result, usage};

/// nvcc puts paths between double quotes in lines for a shell, where these would start a command or end the quotes.
const SHELL_SIGNS: [&str; 4] = ["$(", "${", "`", "\""];

pub fn run(driver: &Driver, mut arguments: Arguments) -> Result<()> {
    arguments.inputs().into_iter().try_for_each(refuse_shell_signs)?;
    let oldest = if driver.version.major == 12 { 50 } else { 75 };
    let architecture = Architecture::take(&mut arguments, oldest, driver.device.capability)?;
    let mut ours = Arguments::default();
    ours.push("generate-code", format!("arch=compute_{architecture},code=compute_{architecture}"));
    if arguments.has("cubin") {
        // Our driver loads no machine code. It takes a fat binary wherever a program passes a cubin.
        let named = arguments.inputs().into_iter().find_map(|input| Path::new(input).file_name());
        let output = arguments.output(&Path::new(named.unwrap_or_default()).with_extension("cubin").to_string_lossy());
        arguments.remove(&["cubin", "output-file", "output-directory"]);
        arguments.push("fatbin", "");
        arguments.push("output-file", output.to_string_lossy());
    }
    if architecture.number < 75 {
        ours.push("Wno-deprecated-gpu-targets", "");
    }
    // These come after nvcc's own folder, so NVIDIA's headers win where they are installed.
    arguments.push("system-include", HEADERS.unpack(driver.cache)?.join(LIBRARY_HEADERS).display().to_string());
    if matches!(arguments.phase(), Phase::DeviceLink | Phase::Link) {
        let folder = driver.link_folder()?;
        // nvcc hands this to a shell. As a RUNPATH, it lets the program run by itself and still yields to `softwarp run`.
        ours.push("linker-options", format!("--enable-new-dtags,-rpath,\"{folder}\""));
        ours.push("library-path", folder);
        for library in runtime_libraries(&arguments) {
            arguments.push("library", *library);
        }
        if matches!(arguments.last("cudart"), None | Some("static")) {
            arguments.remove(&["cudart"]);
            arguments.push("cudart", "shared");
        }
        // nvcc looks in `lib64`, which the wheels do not have.
        if let Some(nvidia) = driver.compiler.nvidia_folder() {
            arguments.push("library-path", nvidia.join("lib").display().to_string());
        }
    }
    let mut nvcc = driver.compiler.command();
    nvcc.args(ours.words()).args(arguments.words());
    if !verbose::is_wanted(&arguments) {
        return driver.execute(&mut nvcc);
    }
    verbose::describe(driver, architecture, &format!("-L\"{}\"", driver.link_folder()?))?;
    driver.execute_by(&mut nvcc, verbose::run_undescribed)
}

fn refuse_shell_signs(input: &str) -> Result<()> {
    // It passes on the path as it was given, and the real one.
    let Ok(real) = Path::new(input).canonicalize() else { return Ok(()) };
    let real = real.to_string_lossy();
    SHELL_SIGNS.iter().find(|&sign| input.contains(sign) || real.contains(sign)).map_or(Ok(()), |sign| {
        Err(usage(format!("nvcc would let a shell read the {sign} in {real}; rename it, or use --compiler clang")))
    })
}
