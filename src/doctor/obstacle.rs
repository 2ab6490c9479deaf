//! What stands between a binary and a run, in the words that `doctor` and `run` share.

use std::fmt;

/// How many items of a list are shown.
const SHOWN: usize = 12;

const REBUILD: &str = "Rebuild it with `softwarp cc` in the place of nvcc (or run the build under `softwarp run`)";

#[derive(Debug)]
pub enum Obstacle {
    StaticRuntime,
    /// `reason` says what the file holds in its place.
    NoPtx {
        reason: String,
        capability: u32,
    },
    Damaged(String),
    HostOnlyRegions,
    /// A soname of another major version of the runtime.
    OtherRuntime(String),
    /// A soname of one of NVIDIA's libraries.
    Library(String),
    /// Functions that our libraries do not even export.
    Unexported(Vec<String>),
    Functions(Vec<String>),
    /// One line for each thing that a kernel contains and we lack.
    Instructions(Vec<String>),
    /// The same, for what the architecture of the build lacks.
    BeyondTarget(Vec<String>),
}

impl Obstacle {
    /// Whether the program is stopped for certain, and not only if it gets there.
    pub fn is_certain(&self) -> bool {
        !matches!(
            self,
            Obstacle::Library(_) | Obstacle::Functions(_) | Obstacle::Instructions(_) | Obstacle::BeyondTarget(_)
        )
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Obstacle::StaticRuntime => write!(
                f,
                "it has NVIDIA's static runtime linked in, which cannot be replaced.\n  \
                 {REBUILD}, or give nvcc `-cudart shared`."
            ),
            Obstacle::NoPtx { reason, capability } => write!(
                f,
                "{reason}. softwarp runs PTX, never machine code.\n  \
                 {REBUILD}, or give nvcc `-gencode arch=compute_{capability},code=compute_{capability}`."
            ),
            Obstacle::HostOnlyRegions => write!(
                f,
                "its OpenACC or OpenMP regions were compiled for the host alone.\n  \
                 Install gcc-12-offload-nvptx, and rebuild it with `{}`.",
                crate::cc::gcc::OFFLOAD_FLAGS.join(" ")
            ),
            Obstacle::Damaged(problem) => write!(f, "its device code cannot be read: {problem}.\n  {REBUILD}."),
            Obstacle::OtherRuntime(soname) => {
                write!(f, "it needs {soname}, and softwarp has the runtimes of CUDA 12 and 13.\n  {REBUILD}.")
            }
            Obstacle::Library(soname) => write!(
                f,
                "it needs {soname}, which softwarp lacks; NVIDIA's own works only on a card.\n  \
                 Build it without that library, if it has a way to."
            ),
            Obstacle::Unexported(names) => {
                write!(
                    f,
                    "it imports functions that softwarp does not export:{}\n  Build it without them.",
                    list(names)
                )
            }
            Obstacle::Functions(names) => write!(
                f,
                "it links functions that softwarp lacks:{}\n  \
                 A call to one returns cudaErrorNotSupported. Avoid the calls, or the options that lead to them.",
                list(names)
            ),
            Obstacle::BeyondTarget(lines) => write!(
                f,
                "its kernels have instructions that are newer than their architecture, which a card refuses too:{}",
                list(lines)
            ),
            Obstacle::Instructions(lines) => write!(
                f,
                "its kernels use what softwarp lacks:{}\n  \
                 A kernel fails when a thread gets there; the others run. Choose another path in the source, or \
                 build for an older architecture (`-arch=sm_75`) if that selects one.",
                list(lines)
            ),
        }
    }
}

fn list(items: &[String]) -> String {
    let more = (items.len() > SHOWN).then(|| format!("and {} more", items.len() - SHOWN));
    items.iter().take(SHOWN).chain(&more).map(|item| format!("\n    {item}")).collect()
}
