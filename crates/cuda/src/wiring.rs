//! Puts the parts together, as the settings say. No other module knows which engines exist.

use std::error::Error;
use std::sync::Arc;

use softwarp_device::{Configuration, DeviceDescription, Engine, Platform};
use softwarp_interp::Interpreter;
use softwarp_jit::Policy;
use softwarp_protocol::{EngineChoice, Settings};

use crate::compiling::jit;
use crate::console::Console;

pub fn platform(settings: &Settings) -> Result<Arc<Platform>, Box<dyn Error>> {
    let mut configuration = Configuration::new(DeviceDescription::named(&settings.device)?);
    configuration.devices = settings.gpus;
    configuration.threads = settings.threads.map_or(configuration.threads, |threads| threads as usize);
    configuration.listener = Arc::new(Console::new(settings));
    Ok(Platform::new(engine(settings)?, configuration)?)
}

fn engine(settings: &Settings) -> Result<Arc<dyn Engine>, Box<dyn Error>> {
    let interpreter = match &settings.vectors {
        Some(name) => Interpreter::with_vectors(name)?,
        None => Interpreter::new(),
    };
    match settings.engine {
        EngineChoice::Interp => Ok(Arc::new(interpreter)),
        EngineChoice::Auto => Ok(Arc::new(jit(interpreter, Policy::WhenHot, settings)?)),
        EngineChoice::Jit => Ok(Arc::new(jit(interpreter, Policy::Always, settings)?)),
    }
}
