//! Doing nvcc's job with clang and our own headers.
//!
//! clang would want NVIDIA's tools to pack the device code. So each CUDA source is compiled twice by hand: to PTX, and
//! then for the host with that PTX embedded as it is.

mod chevrons;
pub(super) mod clusters;
mod constructors;
pub(super) mod device_launch;
mod device_link;
mod device_pass;
mod dialect;
pub(super) mod flags;
pub(super) mod managed;
pub(super) mod refusals;
pub(super) mod statics;
pub(super) mod tokens;

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use self::flags::Flags;
use super::architecture::Architecture;
use super::arguments::{Arguments, Language, Phase};
use super::{Driver, depfile, runtime_libraries, standard, verbose};
use crate::bundle::HEADERS;
use crate::cache::hash;
use crate::compiler::{Kind, find_cccl};
use crate::failure::{Context, Result, tell, tell_plainly, usage};
use crate::scratch::Scratch;
use crate::show::print;

/// As in nvcc 13, whose interface our headers follow.
const OLDEST_ARCHITECTURE: u32 = 75;
const ARCHITECTURES: &[u32] = &[75, 80, 86, 87, 89, 90];

/// How the names of the toolkit's headers start.
const NVIDIA_HEADERS: &str = "cub/ cublas cuda/ cuda.h cuda_ cudnn cufft curand cusolver cusparse \
    nccl npp nv/ nvml nvrtc nvToolsExt nvtx thrust/";

const EMBED: [&str; 3] = ["-Xclang", "-fcuda-include-gpubinary", "-Xclang"];
const UNOPTIMISED_IR: [&str; 5] = ["-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o"];

const HELP: &str = "Usage: softwarp cc [--compiler nvcc|clang] NVCC-ARGUMENT...

The compiler in use is clang. It takes nvcc's options; those that it cannot honour are refused by name.
";

struct Build<'a> {
    driver: &'a Driver<'a>,
    arguments: Arguments,
    flags: Flags,
    scratch: Scratch,
}

#[derive(Clone, Copy)]
struct Source<'a> {
    path: &'a str,
    language: Language,
    /// Each pass then reads its own preprocessed text, as [`refusals`] has left it.
    is_rewritten: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    Host,
    Device,
}

pub fn run(driver: &Driver, mut arguments: Arguments) -> Result<()> {
    if let Some(answer) = answer_question(driver, &arguments)? {
        return print(&answer);
    }
    let architecture = Architecture::take(&mut arguments, OLDEST_ARCHITECTURE, driver.device.capability)?;
    let flags = Flags::translate(&arguments, architecture, &HEADERS.unpack(driver.cache)?.display().to_string())?;
    if verbose::is_wanted(&arguments) {
        let flag = format!("-L{}", driver.link_folder()?);
        verbose::describe(driver, architecture, &shlex::try_quote(&flag).cannot("show a command")?)?;
    }
    let scratch = Scratch::new("cc").cannot("make a temporary folder")?;
    Build { driver, arguments, flags, scratch }.run()
}

/// Builds search these answers for the kind of driver, the release and the architectures.
fn answer_question(driver: &Driver, arguments: &Arguments) -> Result<Option<String>> {
    let list = |start: &str| ARCHITECTURES.iter().map(|number| format!("{start}_{number}\n")).collect();
    Ok(if arguments.has("version") {
        let (clang, cuda) = (driver.version, driver.compiler.runtime()?);
        let ours = env!("CARGO_PKG_VERSION");
        Some(format!(
            "softwarp cc {ours}, with clang {clang}, in the place of nvcc: NVIDIA (R) Cuda compiler driver\n\
             Cuda compilation tools, release {cuda}.0, V{cuda}.0.0\n"
        ))
    } else if arguments.has("help") {
        Some(HELP.to_owned())
    } else if arguments.has("list-gpu-arch") {
        Some(list("compute"))
    } else {
        arguments.has("list-gpu-code").then(|| list("sm"))
    })
}

impl Build<'_> {
    fn run(&self) -> Result<()> {
        let inputs = self.arguments.inputs();
        if inputs.is_empty() {
            return Err(usage("there is no input file"));
        }
        let phase = self.arguments.phase();
        if matches!(phase, Phase::DeviceLink | Phase::Archive | Phase::Link) {
            let objects = inputs.iter().enumerate().map(|(index, input)| self.object(index, input));
            let objects = objects.collect::<Result<Vec<_>>>()?;
            return match phase {
                Phase::DeviceLink => {
                    self.device_link(&self.unlinked_units(&objects)?, &self.arguments.output("a_dlink.o"))
                }
                Phase::Archive => self.archive(&objects),
                _ => self.link(objects),
            };
        }
        let sources: Vec<Source> = inputs.iter().filter_map(|path| self.source(path)).collect();
        if sources.is_empty() {
            return Err(usage(format!("{} is no source file; if it is CUDA, add `-x cu`", inputs[0])));
        }
        if sources.len() > 1 && self.arguments.has("output-file") {
            return Err(usage("-o names one file, but each of several sources makes its own"));
        }
        sources.into_iter().try_for_each(|source| match phase {
            Phase::Dependencies => self.list_dependencies(source),
            Phase::Preprocess => self.preprocess(source),
            Phase::Ptx => self.translate(source, &self.arguments.output(&source.named("ptx"))),
            Phase::Image => self.make_image(source),
            _ => self.compile(source, &self.arguments.output(&source.named("o")), true),
        })
    }

    fn source<'a>(&self, path: &'a str) -> Option<Source<'a>> {
        Some(Source { path, language: self.arguments.language(path)?, is_rewritten: false })
    }

    /// The input as the linker takes it.
    fn object(&self, index: usize, input: &str) -> Result<PathBuf> {
        let Some(source) = self.source(input) else { return Ok(input.into()) };
        // An archive knows its members by name, so the number goes in the folder's.
        let folder = self.scratch.path().join(index.to_string());
        fs::create_dir(&folder).cannot("make a temporary folder")?;
        let object = folder.join(source.named("o"));
        self.compile(source, &object, false)?;
        Ok(object)
    }

    fn preprocess(&self, source: Source) -> Result<()> {
        let output = self.arguments.last("output-file").unwrap_or("-");
        self.execute(self.pass(source, source.passes()[0]).args(["-E", "-o", output]))
    }

    fn list_dependencies(&self, source: Source) -> Result<()> {
        let flag = if self.arguments.has("generate-dependencies") { "-M" } else { "-MM" };
        for &pass in source.passes() {
            self.execute(self.pass(source, pass).args([flag, "-MF"]).arg(self.depfile(pass)))?;
        }
        let target = Path::new(self.arguments.last("output-directory").unwrap_or_default()).join(source.named("o"));
        let file = self.arguments.last("dependency-output").or(self.arguments.last("output-file"));
        self.write_rule(source, source.passes(), &target, file.map(Path::new))
    }

    fn translate(&self, source: Source, ptx: &Path) -> Result<()> {
        if source.language != Language::Cuda {
            return Err(usage(format!("{} is no CUDA source, so it has no PTX", source.path)));
        }
        self.device_pass(source, ptx)?;
        self.write_side_rule(source, &[Pass::Device], ptx)
    }

    /// Our driver takes PTX wherever a program passes a cubin or a fat binary.
    fn make_image(&self, source: Source) -> Result<()> {
        let extension = if self.arguments.has("cubin") { "cubin" } else { "fatbin" };
        let image = self.arguments.output(&source.named(extension));
        self.translate(source, &image)?;
        self.terminate(&image)
    }

    /// The runtime and the driver are told where a text starts, and not how long it is.
    fn terminate(&self, ptx: &Path) -> Result<()> {
        if self.arguments.has("dryrun") {
            return Ok(());
        }
        let file = OpenOptions::new().append(true).open(ptx);
        file.and_then(|mut file| file.write_all(b"\0")).cannot(format!("write {}", ptx.display()))
    }

    /// Of the files that nvcc keeps, only the PTX has a counterpart here.
    fn keep(&self, source: Source, ptx: &Path) -> Result<()> {
        if self.arguments.has("dryrun") || !(self.arguments.has("keep") || self.arguments.has("save-temps")) {
            return Ok(());
        }
        let kept = Path::new(self.arguments.last("keep-dir").unwrap_or_default()).join(source.named("ptx"));
        fs::copy(ptx, &kept).map(drop).cannot(format!("write {}", kept.display()))
    }

    /// `is_final` says that the user asked for this object, and not only for what is linked from it.
    fn compile(&self, source: Source, object: &Path, is_final: bool) -> Result<()> {
        self.run_passes(source, object).inspect_err(|_| self.explain_absent_header(source))?;
        let target = if is_final { object.to_owned() } else { self.arguments.output(&source.named("o")) };
        self.write_side_rule(source, source.passes(), &target)
    }

    fn run_passes(&self, source: Source, object: &Path) -> Result<()> {
        let ptx = self.scratch.path().join("device.ptx");
        let source = if source.language == Language::Cuda { self.device_pass(source, &ptx)? } else { source };
        let mut host = self.tracked_pass(source, Pass::Host);
        if source.language == Language::Cuda {
            self.keep(source, &ptx)?;
            self.terminate(&ptx)?;
            host.args(EMBED).arg(&ptx);
        }
        self.execute(host.args(["-c", "-o"]).arg(object))?;
        if source.language != Language::Cuda || self.arguments.has("dryrun") {
            return Ok(());
        }
        self.mend_managed(source, &ptx, object)?;
        let action = format!("rewrite {}", object.display());
        let mut bytes = fs::read(object).cannot(&action)?;
        constructors::register_first(&mut bytes);
        fs::write(object, bytes).cannot(&action)
    }

    /// Compiles the host's side again, if the unit has `__managed__` variables.
    fn mend_managed(&self, source: Source, ptx: &Path, object: &Path) -> Result<()> {
        let action = "mend clang's output";
        let (names, text) =
            (managed::defined(&fs::read(object).cannot(action)?), fs::read_to_string(ptx).cannot(action)?);
        if names.is_empty() && !managed::may_import(&text) {
            return Ok(());
        }
        fs::write(ptx, managed::mark_in_ptx(&text, &names)).cannot(action)?;
        let ir = self.scratch.path().join("host.ll");
        self.execute(self.pass(source, Pass::Host).arg("-w").args(EMBED).arg(ptx).args(UNOPTIMISED_IR).arg(&ir))?;
        let redirected = managed::redirect(&fs::read_to_string(&ir).cannot(action)?).map_err(|name| {
            usage(format!(
                "the address of the __managed__ variable {name} is no constant, so it cannot be an initial value"
            ))
        })?;
        fs::write(&ir, redirected).cannot(action)?;
        let mut command = self.driver.compiler.command();
        command.args(&self.flags.common).args(&self.flags.host).args(["-Qunused-arguments", "-w", "-x", "ir"]).arg(ir);
        self.execute(command.args(["-c", "-o"]).arg(object))
    }

    /// clang's "file not found" does not say that a header is NVIDIA's, nor that there is a way on.
    fn explain_absent_header(&self, source: Source) {
        let Ok(output) = self.pass(source, source.passes()[0]).args(["-M", "-MG"]).output() else { return };
        let files = depfile::parse(&String::from_utf8_lossy(&output.stdout));
        if files.iter().any(|file| file == "omp.h" && !Path::new(file).exists()) {
            let major = self.driver.version.major;
            return tell(&format!(
                "clang needs its own OpenMP (Debian, Ubuntu: `sudo apt-get install libomp-{major}-dev`)"
            ));
        }
        let is_nvidias = |file: &str| NVIDIA_HEADERS.split(' ').any(|start| file.starts_with(start));
        let Some(header) = files.iter().find(|file| is_nvidias(file) && !Path::new(file).exists()) else { return };
        if standard::is_cccl(header) && find_cccl().is_none() {
            tell(&format!("<{header}> is open source, and comes with `pip install 'nvidia-cuda-cccl==13.0.*'`"));
        } else {
            let advice = Kind::Nvcc.how_to_get();
            tell(&format!(
                "our headers for clang have no <{header}>, so use nvcc (--compiler nvcc). To get it, {advice}"
            ));
        }
    }

    fn pass(&self, source: Source, pass: Pass) -> Command {
        let mut command = self.driver.compiler.command();
        if source.language == Language::Cuda {
            // clang's driver passes the option on to the device pass only, and would otherwise make up its own.
            let unit = format!("-cuid={:x}", self.unit(source));
            command.args(if source.is_rewritten { &[][..] } else { &self.flags.prelude });
            command.args(&self.flags.cuda).args([&unit, "-Xclang", &unit]);
            command.arg(if pass == Pass::Device { "--cuda-device-only" } else { "--cuda-host-only" });
        }
        if source.language != Language::C {
            command.args(&self.flags.cxx);
        }
        command.args(&self.flags.common);
        command.args(if pass == Pass::Device { &self.flags.device } else { &self.flags.host });
        let language = match source.language {
            Language::Cuda => "cuda",
            Language::Cxx => "c++",
            Language::C => "c",
        };
        command.args(["-x", language]);
        // Warnings would quote text that the user has not written.
        match source.is_rewritten {
            true => command.arg("-w").arg(self.rewritten(source, pass)),
            false => command.arg(source.path),
        };
        command
    }

    /// Both passes must give one name to each static kernel and variable, and no other unit may give it.
    fn unit(&self, source: Source) -> u64 {
        hash((std::path::absolute(source.path).ok(), &self.arguments))
    }

    /// A pass that also lists the files that it reads, if the user wants them.
    fn tracked_pass(&self, source: Source, pass: Pass) -> Command {
        let mut command = self.pass(source, pass);
        if let Some(flag) = self.tracking_flag().filter(|_| !source.is_rewritten) {
            command.args([flag, "-MF"]).arg(self.depfile(pass));
        }
        command
    }

    fn tracking_flag(&self) -> Option<&'static str> {
        let options =
            [("generate-dependencies-with-compile", "-MD"), ("generate-nonsystem-dependencies-with-compile", "-MMD")];
        options.into_iter().find(|(long, _)| self.arguments.has(long)).map(|(_, flag)| flag)
    }

    fn depfile(&self, pass: Pass) -> PathBuf {
        self.scratch.path().join(if pass == Pass::Device { "device.d" } else { "host.d" })
    }

    fn write_side_rule(&self, source: Source, passes: &[Pass], target: &Path) -> Result<()> {
        if self.tracking_flag().is_none() {
            return Ok(());
        }
        let file = self.arguments.last("dependency-output").map_or_else(|| target.with_extension("d"), PathBuf::from);
        self.write_rule(source, passes, target, Some(&file))
    }

    /// One rule for all passes: a header may be included under `__CUDA_ARCH__` only.
    fn write_rule(&self, source: Source, passes: &[Pass], target: &Path, file: Option<&Path>) -> Result<()> {
        if self.arguments.has("dryrun") {
            return Ok(());
        }
        let mut files = vec![source.path.to_owned()];
        for &pass in passes {
            let text = fs::read_to_string(self.depfile(pass)).cannot("read clang's list of dependencies")?;
            let new: Vec<String> = depfile::parse(&text).into_iter().filter(|file| !files.contains(file)).collect();
            files.extend(new);
        }
        let target = depfile::escape(&target.to_string_lossy());
        let target = self.arguments.last("dependency-target-name").unwrap_or(&target);
        let rule = depfile::write(target, &files, self.arguments.has("generate-dependency-targets"));
        match file {
            Some(file) => fs::write(file, rule).cannot(format!("write {}", file.display())),
            None => print(&rule),
        }
    }

    fn unlinked_units(&self, objects: &[PathBuf]) -> Result<Vec<String>> {
        if self.arguments.has("dryrun") {
            return Ok(Vec::new());
        }
        device_link::unlinked_units(&[objects, &self.arguments.libraries()].concat())
    }

    fn device_link(&self, units: &[String], object: &Path) -> Result<()> {
        let source = self.scratch.path().join("device_link.c");
        fs::write(&source, device_link::source(units)).cannot("write a temporary file")?;
        self.execute(self.driver.compiler.command().args(["-x", "c", "-fPIC", "-c"]).arg(source).arg("-o").arg(object))
    }

    fn archive(&self, objects: &[PathBuf]) -> Result<()> {
        let archive = self.arguments.output("a.a");
        if archive.is_file() && !self.arguments.has("dryrun") {
            fs::remove_file(&archive).cannot(format!("replace {}", archive.display()))?;
        }
        let archiver = self.arguments.last("archiver-binary").unwrap_or("ar");
        self.execute(Command::new(archiver).arg("qcs").arg(archive).args(objects))
    }

    fn link(&self, mut objects: Vec<PathBuf>) -> Result<()> {
        let units = self.unlinked_units(&objects)?;
        if !units.is_empty() && !self.arguments.has("no-device-link") {
            let linked = self.scratch.path().join("device_link.o");
            self.device_link(&units, &linked)?;
            objects.insert(0, linked);
        }
        let (folder, program) = (self.driver.link_folder()?, self.arguments.output("a.out"));
        let mut command = self.driver.compiler.command();
        command.args([
            "--driver-mode=g++",
            "-Qunused-arguments",
            "-Wno-unknown-warning-option",
            &format!("-L{folder}"),
        ]);
        // As with nvcc, the order of objects and libraries does not matter.
        command.arg(format!("-Wl,--enable-new-dtags,-rpath,{folder},--start-group"));
        command.args(objects).args(&self.flags.link);
        command.args(runtime_libraries(&self.arguments).iter().map(|library| format!("-l{library}")));
        self.execute(command.args(["-Wl,--end-group", "-o"]).arg(&program))
    }

    fn execute(&self, command: &mut Command) -> Result<()> {
        if verbose::is_wanted(&self.arguments) {
            let words =
                [command.get_program()].into_iter().chain(command.get_args()).map(|word| word.to_string_lossy());
            let words: Vec<_> = words.collect();
            tell_plainly(&format!("#$ {}", shlex::try_join(words.iter().map(AsRef::as_ref)).cannot("show a command")?));
        }
        if self.arguments.has("dryrun") { Ok(()) } else { self.driver.execute(command) }
    }
}

impl Source<'_> {
    fn passes(self) -> &'static [Pass] {
        if self.language == Language::Cuda { &[Pass::Device, Pass::Host] } else { &[Pass::Host] }
    }

    /// The source's name, without its folder and with another extension.
    fn named(self, extension: &str) -> String {
        format!("{}.{extension}", Path::new(self.path).file_stem().unwrap_or_default().display())
    }
}
