//! Choosing the one architecture whose PTX is embedded.
//!
//! Builds ask for machine code only, for architectures that their compiler has dropped, or for nine at once. Of all
//! that they name we keep the one that the card would run, so that `__CUDA_ARCH__` is what it would be there.

use std::fmt;

use super::arguments::Arguments;
use crate::failure::{Result, usage};

const OPTIONS: &[&str] = &["gpu-architecture", "gpu-code", "generate-code"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Architecture {
    /// 90 for sm_90.
    pub number: u32,
    /// With the features of this architecture alone, as in sm_90a.
    pub is_specific: bool,
}

impl Architecture {
    /// Takes the architecture options out of `arguments`. The compiler knows none before `oldest`.
    pub fn take(arguments: &mut Arguments, oldest: u32, device: u32) -> Result<Architecture> {
        // `code=` only says which card the PTX of `arch=` is assembled for.
        let mut names: Vec<&str> = arguments.last("gpu-architecture").into_iter().collect();
        for code in arguments.values("generate-code") {
            let name = code.split([',', '"', ' ']).find_map(|part| part.strip_prefix("arch="));
            names.push(name.ok_or_else(|| usage(format!("-gencode {code} has no arch=")))?);
        }
        let own = Architecture { number: device, is_specific: false };
        let named = names.into_iter().map(|name| Architecture::parse(name, own)).collect::<Result<Vec<_>>>()?;
        let runs = |found: &Architecture| found.number == device || (found.number < device && !found.is_specific);
        let best = named.into_iter().filter(runs).max().unwrap_or(own);
        arguments.remove(OPTIONS);
        Ok(best.max(Architecture { number: oldest, is_specific: false }))
    }

    fn parse(name: &str, own: Architecture) -> Result<Architecture> {
        let name = name.trim_matches('"');
        if matches!(name, "native" | "all" | "all-major") {
            return Ok(own);
        }
        let rest = ["sm_", "compute_", "lto_"].iter().find_map(|start| name.strip_prefix(start));
        let number = rest.and_then(|rest| rest.strip_suffix(['a', 'f']).unwrap_or(rest).parse().ok());
        let number = number.ok_or_else(|| usage(format!("`{name}` is no architecture; write one like sm_90")))?;
        Ok(Architecture { number, is_specific: name.ends_with('a') })
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.number, if self.is_specific { "a" } else { "" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cc::arguments::tests::parse;

    #[test]
    fn the_architecture_is_the_one_that_the_card_would_run() {
        for (line, expected) in [
            ("", "90"),
            ("-arch=native", "90"),
            ("-arch sm_35", "75"),
            ("-arch=compute_80 -code=sm_86", "80"),
            ("-arch=sm_90a", "90a"),
            ("-arch=sm_100a", "90"),
            ("-gencode arch=compute_80,code=sm_80 -gencode=arch=compute_120f,code=sm_120", "80"),
            ("--generate-code=code=[sm_86,compute_86],arch=compute_86 -gencode arch=compute_60,code=sm_60", "86"),
        ] {
            let mut arguments = parse(line);
            assert_eq!(Architecture::take(&mut arguments, 75, 90).unwrap().to_string(), expected, "{line}");
            assert!(arguments.0.is_empty(), "{line}");
        }
    }

    #[test]
    fn a_misspelt_architecture_is_named() {
        let failure = Architecture::take(&mut parse("-arch=sm90"), 75, 90).unwrap_err();
        assert_eq!(failure, usage("`sm90` is no architecture; write one like sm_90"));
    }
}
