//! The commands that only print: `env`, `devices` and `cache`.

use std::io::{self, ErrorKind, Write};

use softwarp_protocol::profile::DeviceModel;
use softwarp_protocol::{Attribute, DeviceDescription, Settings};
use softwarp_report::profile::device_table;

use crate::cache::{Cache, KINDS};
use crate::compiler::{Compiler, Kind};
use crate::failure::{Context, Result, usage};
use crate::toolkit::{self, Runtime};

pub fn environment(cache: &Cache, wanted: Option<Kind>, settings: &Settings) -> Result<()> {
    let compiler = Compiler::find_if_any(wanted)?;
    let mut text = Vec::new();
    for (name, value) in toolkit::environment(cache, &Runtime::unpack(cache)?, compiler.as_ref(), settings)? {
        text.extend(
            ["export ".as_bytes(), name.as_bytes(), b"=", &toolkit::quote(value).cannot("quote a path")?, b"\n"]
                .concat(),
        );
    }
    print(text)
}

pub fn devices(settings: &Settings) -> Result<()> {
    let mut text = format!("  {:<8}{:<26}{:<8}{:>5}{:>11}\n", "NAME", "CARD", "ARCH", "SMS", "MEMORY");
    for name in DeviceDescription::names() {
        let device = DeviceDescription::named(name).cannot("read a device")?;
        text += &format!(
            "{} {name:<8}{:<26}sm_{:<5}{:>5}{:>7.1} GiB\n",
            if name.eq_ignore_ascii_case(&settings.device) { '*' } else { ' ' },
            device.name,
            device.compute_capability(),
            device.attribute(Attribute::MultiProcessorCount),
            device.memory_bytes as f64 / f64::from(1 << 30),
        );
    }
    let models = DeviceModel::names().map(|name| DeviceModel::load(name).map(|model| model.summary()));
    let models = models.collect::<Result<Vec<_>, _>>().cannot("read a device")?;
    print(format!("{text}\nModels for `softwarp profile --device`:\n{}", device_table(&models)))
}

pub fn device_file(name: &str) -> Result<()> {
    let model = DeviceModel::load(name).map_err(usage)?;
    print(DeviceModel::text(name).map_or_else(|| device_table(&[model.summary()]), str::to_owned))
}

pub fn cache(cache: &Cache) -> Result<()> {
    let mut text = format!("{}\n", cache.root().display());
    for kind in KINDS {
        let (count, bytes) = cache.measure(kind);
        text += &format!("  {kind:<10}{count:>6}{:>10.1} MB\n", bytes as f64 / 1e6);
    }
    print(text)
}

/// Writes to standard output. A reader that has seen enough, such as `head`, is no error.
pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    match io::stdout().write_all(text.as_ref()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.cannot("write to standard output"),
    }
}
