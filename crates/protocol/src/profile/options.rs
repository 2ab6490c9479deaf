//! What the user asks of a profile.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use regex_lite::Regex;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProfileOptions {
    /// What [`super::DeviceModel::load`] takes; paths must be absolute. Without any, the device that runs the program.
    pub devices: Vec<String>,
    pub clock: ClockChoice,
    /// What [`KernelFilter`] takes.
    pub kernel_name: Option<String>,
    /// This and the next count the launches of one process that match `kernel_name`.
    pub launch_skip: u64,
    pub launch_count: Option<u64>,
    /// About how many blocks of each launch to count. Without it, that depends on their work.
    pub sample_blocks: Option<u64>,
    /// NVIDIA's assembler, to ask for register counts.
    pub ptxas: Option<PathBuf>,
}

/// What events and device clocks tell the program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ClockChoice {
    #[default]
    Model,
    Wall,
}

/// As in Nsight Compute: a function's name without its parameters, or `regex:` and a pattern to look for in it.
#[derive(Clone, Debug)]
pub enum KernelFilter {
    Exact(String),
    Pattern(Regex),
}

impl KernelFilter {
    pub fn matches(&self, kernel: &str) -> bool {
        match self {
            KernelFilter::Exact(name) => name == kernel,
            KernelFilter::Pattern(pattern) => pattern.is_match(kernel),
        }
    }
}

impl FromStr for KernelFilter {
    type Err = String;

    fn from_str(text: &str) -> Result<KernelFilter, String> {
        let Some(pattern) = text.strip_prefix("regex:") else { return Ok(KernelFilter::Exact(text.to_owned())) };
        Regex::new(pattern).map(KernelFilter::Pattern).map_err(|error| format!("`{pattern}` is no pattern: {error}"))
    }
}

impl FromStr for ProfileOptions {
    type Err = serde_json::Error;

    fn from_str(text: &str) -> Result<ProfileOptions, serde_json::Error> {
        serde_json::from_str(text)
    }
}

/// As JSON, which has no room for a `ptxas` whose path is not Unicode: the profile then does without.
impl fmt::Display for ProfileOptions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ptxas = self.ptxas.clone().filter(|path| path.to_str().is_some());
        formatter.write_str(&serde_json::to_string(&ProfileOptions { ptxas, ..self.clone() }).map_err(|_| fmt::Error)?)
    }
}
