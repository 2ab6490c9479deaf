//! Programs that GCC builds: those with OpenACC or OpenMP regions, OpenCL's hosts, and all Fortran.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use super::survey::{CUDA_MODULE, Model, Survey, is_fortran};
use super::{Arguments, Card, Driver, Language, depfile, modules, wait_for};
use crate::bundle::HEADERS;
use crate::cache::Cache;
use crate::compiler::{Compiler, Kind, find_program};
use crate::failure::{Context, Failure, Result, tell, usage};
use crate::opencl;
use crate::toolkit::Runtime;

/// Endings of GCC's names. The one that softwarp is tested with comes first.
const VERSIONS: &[&str] = &["-12", "", "-13", "-14", "-15"];

/// Without `--no-verify`, GCC shows its PTX to any `ptxas` on `PATH`, and CUDA 13's refuses so old a target.
/// Without `-fno-pie`, it makes an alias of a function that calls itself, and has no aliases on the device.
pub const OFFLOAD_FLAGS: &[&str] =
    &["-foffload=nvptx-none", "-foffload-options=-Wa,--no-verify", "-fno-pie", "-no-pie"];

/// GCC's options whose value may be the next word, which is then no input.
const TAKE_A_WORD: &[&str] = &["-I", "-D", "-U", "-L", "-l", "-include", "-isystem", "-iquote", "-Xlinker"];

const NO_CUDA_FORTRAN: &str = "this is CUDA Fortran, which only NVIDIA's nvfortran compiles, and softwarp does not run \
    it. With gfortran, use OpenACC or OpenMP, or launch CUDA C kernels through the module cuda_runtime";

pub struct Build {
    /// In the order of compiling.
    sources: Vec<PathBuf>,
    /// GCC's flags, with objects and libraries.
    flags: Vec<String>,
    survey: Survey,
}

impl Build {
    /// `None` if the program is for the CUDA compiler. `words` are the target, and then its flags.
    pub fn plan(words: &[String]) -> Result<Option<Build>> {
        let (mut sources, mut flags) = (Vec::new(), Vec::new());
        for (before, word) in words.iter().zip(&words[1..]) {
            if !word.starts_with('-') && !TAKE_A_WORD.contains(&before.as_str()) && is_source(Path::new(word)) {
                sources.push(PathBuf::from(word));
            } else {
                flags.push(word.clone());
            }
        }
        let target = Path::new(&words[0]);
        if is_cuda(target) || flags.iter().any(|flag| flag.starts_with("-x") || flag.starts_with("--x")) {
            return Ok(None);
        }
        sources.push(target.to_owned());
        let mut survey = Survey::default();
        for source in sources.iter().filter(|source| !is_cuda(source)) {
            survey.read(source, &values(&flags, "-I"));
        }
        if survey.has(Model::CudaFortran) {
            return Err(Failure::Stopped(NO_CUDA_FORTRAN.into()));
        }
        let kernels = target.with_extension("cu");
        if survey.has(Model::UsesCudaModule) && kernels.is_file() && !sources.iter().any(|source| is_cuda(source)) {
            sources.insert(0, kernels);
        }
        let build = Build { sources: modules::in_order(sources), flags, survey };
        let is_gccs = build.has_fortran() || build.offloads() || build.survey.has(Model::OpenCl);
        Ok((is_gccs && !build.survey.has(Model::Hip)).then_some(build))
    }

    /// All that decides what is built, but for the contents of files.
    pub fn key(&self) -> (&[PathBuf], &[String]) {
        (&self.sources, &self.flags)
    }

    /// Makes `program`, and returns the files that went into it.
    pub fn run(
        &self,
        (scratch, program): (&Path, &Path),
        wanted: Option<Kind>,
        cache: &Cache,
        device: Card,
    ) -> Result<Vec<PathBuf>> {
        if self.flags.iter().any(|flag| matches!(&**flag, "-c" | "-S" | "-E" | "-shared") || flag.starts_with("-o")) {
            return Err(usage("--flags cannot choose what is made, or where"));
        }
        let headers = HEADERS.unpack(cache)?;
        let mut sources = self.sources.clone();
        if self.survey.has(Model::UsesCudaModule) && !self.survey.has(Model::DefinesCudaModule) {
            sources.insert(0, headers.join(format!("fortran/{CUDA_MODULE}.f90")));
        }
        let (version, options) = (self.find_version()?, self.options(&headers)?);
        let mut read: Vec<PathBuf> = self.survey.files.iter().cloned().chain(self.linked_files()).collect();
        let mut link = gcc(if self.has_fortran() { "gfortran" } else { "gcc" }, version)?;
        let mut major = 13;
        for (index, source) in sources.iter().enumerate() {
            let [object, rule] = ["o", "d"].map(|extension| scratch.join(format!("{index}.{extension}")));
            if is_cuda(source) {
                let compiler = Compiler::find(wanted)?;
                Driver::new(&compiler, cache, device)?.run(self.cuda_arguments(source, &object, &rule)?)?;
                major = compiler.runtime()?;
                read.push(compiler.path);
            } else {
                let mut compile = gcc(driver_for(source), version)?;
                read.push(compile.get_program().into());
                compile.args(&options).args(self.flags.iter().filter(|flag| !is_linked_file(flag)));
                // gfortran lists what it has read only if it preprocesses, which would change the language.
                if is_fortran(source) {
                    compile.arg("-J").arg(scratch);
                } else {
                    compile.args(["-MD", "-MT", "object", "-MF"]).arg(&rule);
                }
                wait_for(compile.arg("-c").arg(source).arg("-o").arg(&object).stdout(io::stderr()), Command::status)?;
            }
            if !is_fortran(source) {
                let text = fs::read(&rule).cannot("read the compiler's list of dependencies")?;
                read.extend(depfile::parse(&String::from_utf8_lossy(&text)).into_iter().map(PathBuf::from));
            }
            link.arg(object);
        }
        link.args(&options).arg("-L").arg(Runtime::unpack(cache)?.link_folder(major)).args(&self.flags);
        link.args(["-Wl,--push-state,--as-needed", "-lcudart", "-lcuda", "-lcublas", "-lcufft", "-lcurand"]);
        link.args(["-Wl,--pop-state", "-lm"]);
        if self.offloads() {
            // The object that registers the device's code joins the link last, and may be libgomp's only user.
            link.args(["-Wl,--no-as-needed", "-lgomp"]);
        }
        link.args(sources.iter().any(|source| driver_for(source) == "g++").then_some("-lstdc++"));
        if self.survey.has(Model::OpenCl) {
            let pocl = opencl::Pocl::require()?;
            link.arg("-L").arg(pocl.libraries()).args(["-l:libOpenCL.so.1", "-Xlinker", "-rpath", "-Xlinker"]);
            link.arg(pocl.libraries());
        }
        wait_for(link.arg("-o").arg(program).stdout(io::stderr()), Command::status)?;
        Ok(read)
    }

    fn has_fortran(&self) -> bool {
        self.sources.iter().any(|source| is_fortran(source))
    }

    fn has_flag(&self, flag: &str) -> bool {
        self.flags.iter().any(|given| given == flag)
    }

    fn offloads(&self) -> bool {
        self.has_flag("-fopenacc") || self.survey.has(Model::OpenAcc) || self.survey.has(Model::OpenMpTarget)
    }

    /// What every step gets before the user's flags, which can so overrule it.
    fn options(&self, headers: &Path) -> Result<Vec<String>> {
        let mut options = vec!["-O2".to_owned(), "-g".into(), format!("-idirafter{}", headers.display())];
        let has_targets = self.survey.has(Model::OpenMpTarget);
        // GCC offloads only one of the two in a program.
        if !self.has_flag("-fopenacc") && !self.has_flag("-fopenmp") {
            if self.survey.has(Model::OpenAcc) {
                options.push("-fopenacc".into());
                if has_targets {
                    tell("building the OpenACC directives and ignoring OpenMP's; --flags=-fopenmp chooses those");
                }
            } else if has_targets || self.survey.has(Model::OpenMp) {
                options.push("-fopenmp".into());
            }
        }
        if self.offloads() {
            options.extend(OFFLOAD_FLAGS.iter().map(|&flag| flag.into()));
            // Some of GCC's passes for `acc kernels` stop at the debugging statements that these two leave out.
            options.extend(["-fno-var-tracking-assignments", "-gno-statement-frontiers"].map(String::from));
            let fortran = if self.has_fortran() { "-lgfortran " } else { "" };
            options.push(format!("-foffload-options={fortran}-lm -latomic"));
        } else {
            options.push("-foffload=disable".into());
        }
        if self.survey.has(Model::OpenCl) {
            options.push(format!("-idirafter{}", opencl::Pocl::require()?.headers().display()));
        }
        Ok(options)
    }

    /// The first GCC that has all the languages, and the compiler for the device if that is needed.
    fn find_version(&self) -> Result<&'static str> {
        let has_languages = |version: &&str| {
            let mut sources = self.sources.iter().filter(|source| !is_cuda(source));
            sources.all(|source| gcc(driver_for(source), version).is_ok())
        };
        let found =
            VERSIONS.iter().copied().filter(has_languages).find(|version| !self.offloads() || offloads(version));
        found.ok_or_else(|| {
            let (what, package) =
                if self.offloads() { (" that offloads to nvptx", " gcc-12-offload-nvptx") } else { ("", "") };
            let (name, languages) = if self.has_fortran() { ("gfortran", "gfortran-12") } else { ("GCC", "g++-12") };
            Failure::Stopped(format!(
                "no {name}{what} was found (Debian, Ubuntu: `sudo apt-get install {languages}{package}`)"
            ))
        })
    }

    /// Of GCC's flags, a CUDA source gets the macros and the include folders.
    fn cuda_arguments(&self, source: &Path, object: &Path, rule: &Path) -> Result<Arguments> {
        let mut arguments = Arguments::parse(&[source.display().to_string()])?;
        for (short, long) in [("-I", "include-path"), ("-D", "define-macro")] {
            values(&self.flags, short).into_iter().for_each(|value| arguments.push(long, value));
        }
        arguments.push("compiler-options", "-g1");
        arguments.compile_with_dependencies(&object.display().to_string(), &rule.display().to_string());
        Ok(arguments)
    }

    fn linked_files(&self) -> Vec<PathBuf> {
        let mut files: Vec<PathBuf> = self.flags.iter().filter(|flag| is_linked_file(flag)).map(Into::into).collect();
        for (folder, name) in values(&self.flags, "-L")
            .into_iter()
            .flat_map(|folder| values(&self.flags, "-l").into_iter().map(move |name| (Path::new(folder), name)))
        {
            let forms = ["so", "a"].map(|extension| folder.join(format!("lib{name}.{extension}")));
            files.extend(forms.into_iter().filter(|path| path.is_file()));
        }
        files
    }
}

pub fn is_source(path: &Path) -> bool {
    Language::of(path).is_some() || is_fortran(path)
}

/// The GCC that would build OpenACC and OpenMP regions.
pub fn find_offloader() -> Option<PathBuf> {
    let version = VERSIONS.iter().find(|version| offloads(version))?;
    Some(gcc("gcc", version).ok()?.get_program().into())
}

fn is_cuda(path: &Path) -> bool {
    Language::of(path) == Some(Language::Cuda)
}

fn is_linked_file(word: &str) -> bool {
    !word.starts_with('-') && [".o", ".a", ".so"].iter().any(|ending| word.ends_with(ending))
}

fn driver_for(source: &Path) -> &'static str {
    match Language::of(source) {
        Some(Language::C) => "gcc",
        Some(_) => "g++",
        None => "gfortran",
    }
}

fn gcc(driver: &str, version: &str) -> Result<Command> {
    let name = format!("{driver}{version}");
    find_program(OsStr::new(&name)).map(Command::new).ok_or_else(|| Failure::Stopped(format!("{name} was not found")))
}

/// Debian's GCC accepts `-foffload` without the package for it, and then builds for the host alone.
fn offloads(version: &str) -> bool {
    let ask = |mut gcc: Command| gcc.arg("-print-prog-name=accel/nvptx-none/mkoffload").output().ok();
    gcc("gcc", version).ok().and_then(ask).is_some_and(|answer| answer.stdout.starts_with(b"/"))
}

/// The values of an option, written as `-Ione` or `-I two`.
fn values<'a>(flags: &'a [String], option: &str) -> Vec<&'a str> {
    let value = |(index, flag): (usize, &'a String)| match flag.strip_prefix(option)? {
        "" => flags.get(index + 1).map(String::as_str),
        attached => Some(attached),
    };
    flags.iter().enumerate().filter_map(value).collect()
}
