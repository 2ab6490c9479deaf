//! Reading back what `--json` wrote. Launches are summed by kernel as they pass, so a large file takes little memory.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{BufRead, BufReader, Read};

use serde::Deserialize;
use serde::de::{self, Deserializer, SeqAccess, Visitor};
use softwarp_protocol::profile::VERSION;

#[derive(Deserialize)]
#[serde(expecting = "a profile, which is an object")]
pub struct StoredProfile {
    #[serde(rename = "version", deserialize_with = "this_version")]
    _version: (),
    pub(super) device: String,
    pub(super) validated: Option<bool>,
    pub(super) complete: Option<bool>,
    pub(super) elapsed: Option<u64>,
    /// By name, then by signature.
    #[serde(rename = "launches", deserialize_with = "sum_launches")]
    pub(super) kernels: Kernels,
}

pub(super) type Kernels = BTreeMap<String, BTreeMap<String, Sums>>;

#[derive(Clone, Default)]
pub(super) struct Sums {
    pub launches: u64,
    /// Only those that every launch has.
    pub metrics: BTreeMap<String, f64>,
}

#[derive(Debug, thiserror::Error)]
pub enum StoredError {
    #[error("`{field}`: {problem}")]
    Field { field: String, problem: String },
    #[error("{0}")]
    File(String),
}

#[derive(Deserialize)]
#[serde(expecting = "a launch, which is an object")]
struct Launch {
    kernel: String,
    signature: Option<String>,
    metrics: BTreeMap<String, Figure>,
}

#[derive(Deserialize)]
#[serde(try_from = "f64")]
struct Figure(f64);

impl StoredProfile {
    pub fn read(file: impl Read) -> Result<StoredProfile, StoredError> {
        let whole = |error: &dyn fmt::Display| StoredError::File(error.to_string());
        let mut file = BufReader::new(file);
        let mark = "\u{feff}".as_bytes();
        if file.fill_buf().map_err(|error| whole(&error))?.starts_with(mark) {
            file.consume(mark.len());
        }
        let mut parser = serde_json::Deserializer::from_reader(file);
        let profile =
            serde_path_to_error::deserialize(&mut parser).map_err(|error| match error.path().iter().len() {
                0 => whole(error.inner()),
                _ => StoredError::Field { field: error.path().to_string(), problem: error.inner().to_string() },
            })?;
        parser.end().map_err(|error| whole(&error))?;
        Ok(profile)
    }
}

impl Sums {
    fn add(&mut self, metrics: BTreeMap<String, Figure>) {
        if self.launches == 0 {
            self.metrics = metrics.into_iter().map(|(name, Figure(value))| (name, value)).collect();
        } else {
            self.metrics.retain(|name, sum| metrics.get(name).map(|Figure(value)| *sum += value).is_some());
        }
        self.launches += 1;
    }
}

impl TryFrom<f64> for Figure {
    type Error = &'static str;

    fn try_from(value: f64) -> Result<Figure, &'static str> {
        if (0.0..1e100).contains(&value) { Ok(Figure(value)) } else { Err("it must be a number from 0 to 1e100") }
    }
}

fn this_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<(), D::Error> {
    match u32::deserialize(deserializer)? {
        VERSION => Ok(()),
        other => Err(de::Error::custom(format!("this softwarp reads version {VERSION}, not {other}"))),
    }
}

fn sum_launches<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Kernels, D::Error> {
    struct Summer;

    impl<'de> Visitor<'de> for Summer {
        type Value = Kernels;

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("a list of launches")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut launches: A) -> Result<Kernels, A::Error> {
            let mut kernels = Kernels::new();
            while let Some(Launch { kernel, signature, metrics }) = launches.next_element()? {
                let signature = signature.unwrap_or_else(|| kernel.clone());
                kernels.entry(kernel).or_default().entry(signature).or_default().add(metrics);
            }
            Ok(kernels)
        }
    }

    deserializer.deserialize_seq(Summer)
}
