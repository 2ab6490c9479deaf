//! HIP sources, which are CUDA to the compiler, given our headers; and hipcc's options, which are clang's.

use std::path::Path;

use super::Driver;
use super::arguments::{Argument, Arguments, Language, Phase};
use crate::failure::{Context, Result};
use crate::scratch::Scratch;

/// The first argument of `softwarp cc` when a build has called `hipcc`.
pub const HIPCC: &str = "--hipcc";

/// How the options start that steer only AMD's tools. The chosen device decides the architecture here.
const FOR_AMD: &str = "--offload-arch= --amdgpu-target= --cuda-gpu-arch= --hip- --rocm- -fgpu- -fno-gpu- -fhip- -fno-hip- \
    -munsafe-fp-atomics -mno-unsafe-fp-atomics -mcumode -mno-cumode -mwavefrontsize64 -mno-wavefrontsize64 \
    -mcode-object-version -parallel-jobs= -Rpass";

/// Our headers do their work.
const LIBRARIES: [&str; 2] = ["amdhip64", "hiprtc"];

/// The arguments of `softwarp cc`, which are hipcc's if they say so.
pub fn parse(words: &[String]) -> Result<Arguments> {
    let Some(words) = words.strip_prefix(&[HIPCC.to_owned()]) else { return Arguments::parse(words) };
    let (mut words, mut translated) = (words.iter().map(String::as_str), Vec::new());
    while let Some(word) = words.next() {
        match word {
            "--genco" => translated.push("-fatbin".to_owned()),
            "--emit-static-lib" => translated.push("-lib".into()),
            "-O" | "-Og" | "-Os" | "-Oz" | "-Ofast" => translated.push("-O2".into()),
            "-mllvm" => _ = words.next(),
            // The compilers here warn of other things than AMD's, and of their own generated code.
            _ if word.starts_with("-pedantic") || word.starts_with("-W") && !word.contains(',') => {}
            _ if word.starts_with("-std=") => translated.push(word.replace("gnu++", "c++")),
            _ => translated.push(word.to_owned()),
        }
    }
    let mut arguments = Arguments::parse(&translated)?;
    if !arguments.0.is_empty() {
        arguments.push("forward-unknown-to-host-compiler", "");
    }
    if !arguments.has("x") && arguments.inputs().into_iter().any(is_cxx_or_cuda) {
        arguments.push("x", "hip");
    }
    Ok(arguments)
}

/// Makes the arguments nvcc's. They may then name objects in the folder that is returned.
pub fn adapt(driver: &Driver, arguments: &mut Arguments) -> Result<Option<Scratch>> {
    drop_what_is_amds(arguments);
    let is_declared = arguments.last("x") == Some("hip");
    let is_hip = |input: &str| {
        input.ends_with(".hip") || if is_declared { !is_for_the_host(input) } else { includes_hip(input, arguments) }
    };
    let (sources, others): (Vec<String>, Vec<String>) =
        arguments.inputs().into_iter().map(str::to_owned).partition(|input| is_hip(input));
    if is_declared {
        arguments.remove(&["x"]);
    }
    let is_renamed = sources.iter().any(|source| is_declared || !source.ends_with(".cu")) && !arguments.has("x");
    if is_renamed && !others.is_empty() && matches!(arguments.phase(), Phase::Link | Phase::Archive) {
        return compile_apart(driver, arguments, &sources, is_declared).map(Some);
    }
    if driver.device.wavefront_lanes != 32 {
        arguments.push("define-macro", format!("SOFTWARP_WAVEFRONT_LANES={}", driver.device.wavefront_lanes));
    }
    // A source that may be CUDA as well as HIP chooses by these macros, so a mention of the header does not earn them.
    if !sources.is_empty() && (is_declared || sources.iter().all(|source| source.ends_with(".hip"))) {
        arguments.push("pre-include", "hip/hip_common.h");
    }
    if !sources.is_empty() {
        // AMD's compiler allows both without being asked.
        ["extended-lambda", "expt-relaxed-constexpr"].iter().for_each(|long| arguments.push(long, ""));
    }
    if is_renamed {
        arguments.push("x", "cu");
    }
    Ok(None)
}

fn drop_what_is_amds(arguments: &mut Arguments) {
    if arguments.0.contains(&Argument::Unknown("-fgpu-rdc".into())) {
        arguments.push("relocatable-device-code", "true");
    }
    arguments.0.retain(|argument| match argument {
        Argument::Unknown(word) => !FOR_AMD.split_whitespace().any(|start| word.starts_with(start)),
        Argument::Known(option, value) => option.long != "library" || !LIBRARIES.contains(&value.as_str()),
        Argument::Input(_) => true,
    });
}

/// nvcc's `-x cu` holds for every input, even an object. So the HIP `sources` become objects first.
fn compile_apart(driver: &Driver, arguments: &mut Arguments, sources: &[String], is_declared: bool) -> Result<Scratch> {
    let scratch = Scratch::new("hip").cannot("make a temporary folder")?;
    let mut options = arguments.clone();
    options.0.retain(|argument| !matches!(argument, Argument::Input(_)));
    options.remove(&["output-file", "output-directory", "lib", "shared", "run", "run-args"]);
    options.push("compile", "");
    if is_declared {
        options.push("x", "hip");
    }
    for (index, argument) in arguments.0.iter_mut().enumerate() {
        if matches!(argument, Argument::Input(input) if sources.contains(input)) {
            let object = format!("{}/{index}.o", scratch.path().display());
            let mut job = options.clone();
            job.push("output-file", &object);
            job.0.push(std::mem::replace(argument, Argument::Input(object)));
            driver.run(job)?;
        }
    }
    Ok(scratch)
}

fn is_cxx_or_cuda(input: &str) -> bool {
    matches!(Language::of(Path::new(input)), Some(Language::Cxx | Language::Cuda))
}

fn is_for_the_host(input: &str) -> bool {
    Language::of(Path::new(input)) == Some(Language::C) || Arguments::is_binary(input)
}

/// Most HIP programs are in `.cpp` files, and some keep the `.cu` that they had.
fn includes_hip(input: &str, arguments: &Arguments) -> bool {
    let has_header = |text: String| text.contains("hip/hip_runtime.h");
    is_cxx_or_cuda(input)
        && matches!(arguments.last("x"), None | Some("cu"))
        && softwarp_protocol::text::read_source(input).is_some_and(has_header)
}
