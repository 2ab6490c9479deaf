//! What nvcc's options mean to clang. An option that is not here fails by name.

use crate::cc::architecture::Architecture;
use crate::cc::arguments::{Argument, Arguments, split_list, split_words};
use crate::cc::host;
use crate::failure::{Result, usage};

/// Read where they matter: by the driver, or at the end of [`Flags::translate`].
const READ_ELSEWHERE: &str = "archiver-binary compile cudadevrt cudart default-stream dependency-output \
    dependency-target-name device-c device-debug device-link device-w dopt dryrun fmad ftz generate-dependencies \
    generate-dependencies-with-compile generate-dependency-targets generate-line-info generate-nonsystem-dependencies \
    generate-nonsystem-dependencies-with-compile lib link no-device-link output-directory output-file preprocess \
    prec-div prec-sqrt ptx relocatable-device-code use_fast_math verbose x cubin fatbin keep keep-dir save-temps";

/// These steer NVIDIA's own tools, or ask for what clang always does.
const WITHOUT_EFFECT: &str = "allow-unsupported-compiler brief-diagnostics compress-mode cudafe-options \
    device-entity-has-hidden-visibility diag-error diag-suppress diag-warn display-error-number expt-extended-lambda \
    expt-relaxed-constexpr extended-lambda extra-device-vectorization fatbin-options forward-unknown-opts \
    forward-unknown-to-host-compiler forward-unknown-to-host-linker jobserver jump-table-density \
    keep-device-functions m64 machine maxrregcount no-compress no-display-error-number nvlink-options \
    objdir-as-tempdir Ofast-compile optimization-info ptxas-options resource-usage restrict \
    source-in-ptx split-compile split-compile-extended static-global-template-stub threads Wdefault-stream-launch \
    Wext-lambda-captures-this Wmissing-launch-bounds Wno-deprecated-gpu-targets";

const TRUTH: &[&str] = &["true", "false"];
const CHOICES: &[(&str, &[&str])] = &[
    ("cudart", &["none", "shared", "static"]),
    ("default-stream", &["legacy", "null", "per-thread"]),
    ("fmad", TRUTH),
    ("ftz", TRUTH),
    ("machine", &["64"]),
    ("prec-div", TRUTH),
    ("prec-sqrt", TRUTH),
    ("relocatable-device-code", TRUTH),
    ("x", &["c", "c++", "cu"]),
];

/// clang rejects these by default, where the GCC behind nvcc only warns.
const LENIENT: &[&str] = &[
    "-Wno-c++11-narrowing",
    "-Wno-register",
    "-Wno-reserved-user-defined-literal",
    "-Wno-error=implicit-function-declaration",
    "-Wno-error=implicit-int",
    "-Wno-error=int-conversion",
    "-Wno-unknown-warning-option",
    "-Wno-unknown-cuda-version",
    "-Wno-unknown-pragmas",
    "-Qunused-arguments",
];

#[derive(Default)]
pub struct Flags {
    /// For every source.
    pub common: Vec<String>,
    /// For C++ and CUDA sources.
    pub cxx: Vec<String>,
    /// For both passes over a CUDA source.
    pub cuda: Vec<String>,
    /// What a CUDA source has without an `#include`.
    pub prelude: Vec<String>,
    /// For everything but the device pass.
    pub host: Vec<String>,
    /// Last in the device pass, to undo what the user asked of the host's code.
    pub device: Vec<String>,
    /// For turning the device's LLVM IR into PTX, when that is a step of its own.
    pub ir: Vec<String>,
    pub link: Vec<String>,
}

impl Flags {
    pub fn translate(arguments: &Arguments, architecture: Architecture, headers: &str) -> Result<Flags> {
        let mut flags = Flags::default();
        add(&mut flags.common, LENIENT);
        add(&mut flags.common, &["-isystem", headers]);
        if let Some(cccl) = crate::compiler::find_cccl() {
            add(&mut flags.cxx, &["-idirafter", &cccl.display().to_string()]);
        }
        // Behind nvcc a function that forgets its `return` carries on, where clang would trap.
        add(&mut flags.cxx, &["-std=gnu++17", "-fno-strict-return"]);
        // Home-made random numbers overflow signed integers, and GCC nearly always lets them wrap.
        add(&mut flags.host, &["-fwrapv"]);
        let forwards = arguments.has("forward-unknown-to-host-compiler") || arguments.has("forward-unknown-opts");
        for argument in &arguments.0 {
            match argument {
                Argument::Input(_) => {}
                Argument::Known(option, value) => flags.add_option(option.long, option.short, value)?,
                Argument::Unknown(word) if forwards => flags.add_host(&[word]),
                Argument::Unknown(word) if arguments.has("forward-unknown-to-host-linker") => {
                    add(&mut flags.link, &[word]);
                }
                Argument::Unknown(word) => return Err(usage(format!("unknown option {word}"))),
            }
        }
        flags.add_cuda(arguments, architecture, headers);
        Ok(flags)
    }

    fn add_option(&mut self, long: &str, short: &str, value: &str) -> Result<()> {
        if let Some((_, choices)) = CHOICES.iter().find(|(name, choices)| *name == long && !choices.contains(&value)) {
            return Err(usage(format!("-{short} takes one of {}, not `{value}`", choices.join(", "))));
        }
        let items = split_list(value);
        let each = |flag: &str| -> Vec<String> {
            items.iter().flat_map(|item| [flag.to_owned(), item.trim_matches('"').to_owned()]).collect()
        };
        let shell_words = || split_words(&items.join(" "), &format!("-{short}"));
        match long {
            "define-macro" => self.common.extend(items.iter().map(|item| format!("-D{item}"))),
            "undefine-macro" | "include-path" | "system-include" | "pre-include" => {
                self.common.extend(each(&format!("-{short}")));
            }
            "library" | "library-path" => self.link.extend(each(&format!("-{short}"))),
            "shared" => add(&mut self.link, &["-shared"]),
            "compiler-options" => self.add_host(&shell_words()?),
            "compiler-bindir" => self.add_host(&host::implied_flags(value)?),
            "linker-options" => self.link.extend(shell_words()?.into_iter().flat_map(|word| ["-Xlinker".into(), word])),
            "optimize" => self.common.push(format!("-O{value}")),
            "debug" | "profile" => self.add_host(&[format!("-{short}")]),
            // Our headers need C++11.
            "std" if value == "c++03" => add(&mut self.cxx, &["-std=gnu++11"]),
            "std" | "ftemplate-depth" | "ftemplate-backtrace-limit" => self.cxx.push(format!("-{short}={value}")),
            "no-exceptions" => add(&mut self.cxx, &["-fno-exceptions"]),
            "disable-warnings" | "Wreorder" | "Wno-deprecated-declarations" => self.common.push(format!("-{short}")),
            // For the reason at `host::makes_warnings_fatal`.
            "Werror" => {}
            _ if READ_ELSEWHERE.split(' ').chain(WITHOUT_EFFECT.split(' ')).any(|name| name == long) => {}
            _ => return Err(usage(format!("-{short} needs nvcc, and the compiler in use is clang"))),
        }
        Ok(())
    }

    /// The host compiler is also the one that links.
    fn add_host(&mut self, words: &[impl AsRef<str>]) {
        let is_kept = |word: &&str| !host::makes_warnings_fatal(word) && !host::only_tunes_gcc(word);
        for word in words.iter().map(AsRef::as_ref).filter(is_kept) {
            let flags = match word {
                _ if word.starts_with("-std=") && word.contains("++") => &mut self.cxx,
                _ if host::is_for_the_cpu(word) => &mut self.host,
                _ => &mut self.common,
            };
            add(flags, &[word]);
            add(&mut self.link, &[word]);
        }
    }

    fn add_cuda(&mut self, arguments: &Arguments, architecture: Architecture, headers: &str) {
        let without_toolkit = ["-nocudainc", "-nocudalib", "--cuda-path=/nonexistent", "--cuda-feature=+ptx85"];
        add(&mut self.cuda, &without_toolkit);
        add(&mut self.ir, &without_toolkit);
        add(
            &mut self.ir,
            &["--target=nvptx64-nvidia-cuda", "-Qunused-arguments", &format!("-march=sm_{architecture}")],
        );
        // Without a version, clang would launch through calls that CUDA has dropped.
        add(&mut self.cuda, &["-Xclang", "-target-sdk-version=12.0"]);
        add(&mut self.prelude, &["-include", &format!("{headers}/cuda_runtime.h")]);
        // libcu++ declares such functions to steer overloads, and calls none.
        add(&mut self.cuda, &["-Xclang", "-fcuda-allow-variadic-functions"]);
        // For the host's code, where clang would otherwise fuse as it does on the device.
        add(&mut self.cuda, &["-ffp-contract=off"]);
        self.cuda.push(format!("--cuda-gpu-arch=sm_{architecture}"));
        self.cuda.push(format!("-D__CUDA_ARCH_LIST__={}0", architecture.number));
        if arguments.is_relocatable() {
            add(&mut self.cuda, &["-fgpu-rdc", "-D__CUDACC_RDC__"]);
        }
        if arguments.last("default-stream") == Some("per-thread") {
            add(&mut self.common, &["-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1"]);
        }

        // The host pass sees the same code and gives the same warnings.
        add(&mut self.device, &["-w", "-O3", "-g0", "-fno-fast-math", "-fno-math-errno"]);
        add(&mut self.device, &["-fno-lto", "-fno-stack-protector"]);
        // These make vectors of 16 bytes at any address, which clang 19 then loads as if they were aligned.
        add(&mut self.device, &["-fno-slp-vectorize", "-fno-vectorize"]);
        // nvcc draws no conclusions from types or from null pointers, and kernels rely on that.
        add(&mut self.device, &["-fno-strict-aliasing", "-fno-delete-null-pointer-checks", "-fcheck-new"]);
        // Nor from an argument that has no value, as that of a shuffle often has in all lanes but one.
        add(&mut self.device, &["-Xclang", "-no-enable-noundef-analysis"]);
        if arguments.has("device-debug") {
            add(&mut self.cuda, &["-D__CUDACC_DEBUG__"]);
            add(&mut self.device, &[if arguments.has("dopt") { "-O3" } else { "-O0" }, "-g"]);
        } else if arguments.has("generate-line-info") {
            add(&mut self.device, &["-gline-tables-only"]);
        }
        let is_fast = arguments.has("use_fast_math");
        if is_fast {
            add(&mut self.cuda, &["-D__USE_FAST_MATH__"]);
        }
        for (long, flag) in [("prec-div", "-nvptx-prec-divf32=0"), ("prec-sqrt", "-nvptx-prec-sqrtf32=0")] {
            if arguments.last(long).map_or(is_fast, |value| value == "false") {
                add(&mut self.device, &["-mllvm", flag]);
            }
        }
        if arguments.last("ftz").map_or(is_fast, |value| value == "true") {
            add(&mut self.device, &["-fgpu-flush-denormals-to-zero", "-D__CUDA_FTZ"]);
        }
        if arguments.last("fmad") == Some("false") {
            add(&mut self.device, &["-ffp-contract=off", "-D__SOFTWARP_NO_FMAD"]);
        } else {
            add(&mut self.device, &["-ffp-contract=fast-honor-pragmas"]);
        }
    }
}

fn add(flags: &mut Vec<String>, words: &[&str]) {
    flags.extend(words.iter().map(|&word| word.to_owned()));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cc::options::OPTIONS;

    #[test]
    fn every_listed_name_is_an_option() {
        for name in READ_ELSEWHERE.split(' ').chain(WITHOUT_EFFECT.split(' ')) {
            assert!(OPTIONS.iter().any(|option| option.long == name), "{name}");
        }
    }
}
