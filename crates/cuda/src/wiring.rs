//! Puts the parts together, as the settings say. No other module knows which engines exist.

use std::error::Error;
use std::sync::Arc;

use softwarp_check::host::Host;
use softwarp_device::{Configuration, DeviceDescription, Engine, Platform};
use softwarp_interp::Interpreter;
use softwarp_jit::Policy;
use softwarp_protocol::{EngineChoice, Settings};

use crate::compiling::jit;
use crate::console::Console;
use crate::{checking, debugging, profiling};

pub fn platform(settings: &Settings) -> Result<Arc<Platform>, Box<dyn Error>> {
    let mut configuration = Configuration::new(DeviceDescription::named(&settings.device)?);
    configuration.devices = settings.gpus;
    settings.faults.alter(&mut configuration.description);
    // Only with one worker does a seed give the same order every time.
    let threads = settings.threads.or(settings.seed.map(|_| 1));
    configuration.threads = threads.map_or(configuration.threads, |threads| threads as usize);
    configuration.seed = settings.seed;
    configuration.listener = Arc::new(Console::new(settings));
    let host = settings.check.as_ref().map(checking::start);
    host.as_deref().map(debugging::start).transpose()?;
    // With one worker, a stop holds all kernels, and a session can be repeated.
    configuration.threads = debugging::debugger().map_or(configuration.threads, |_| 1);
    let mut engine = engine(settings, host.as_deref())?;
    if let Some(host) = host.as_ref().filter(|_| settings.gpus > 1) {
        host.checker().set_borders(|device, address| {
            let runtime = crate::runtime::started()?;
            let owner = runtime.platform.out_of_reach(device, address)?;
            Some([device, owner].map(|physical| runtime.ordinal(physical) as u32))
        });
    }
    if let Some(host) = &host {
        host.checker().set_read_only(|device, address| {
            crate::runtime::started().is_some_and(|runtime| runtime.platform.is_read_only(device, address))
        });
    }
    configuration.spread_out = host.is_some();
    configuration.observer = host.map(|host| host as _);
    if let Some(options) = settings.profile.as_ref().filter(|_| settings.check.is_none()) {
        let profiler = profiling::start(options, settings)?;
        // The profiler chooses blocks by their numbers, which a seed would shuffle in one of its two engines.
        let fast = self::engine(&Settings { seed: None, ..settings.clone() }, None)?;
        engine = profiler.engine(Arc::new(interpreter(settings)?.configured(Some(profiler.clone()), None)), fast);
        configuration.observer = Some(profiler);
    }
    let is_observed = configuration.observer.is_some();
    let platform = Platform::new(engine, configuration)?;
    if !is_observed {
        let settings = settings.clone();
        let plain = move || interpreter(&settings).unwrap_or_else(|_| Interpreter::new());
        platform.guard_devices(Box::new(move |guard| Arc::new(plain().configured(Some(guard), None))));
    }
    platform.inject(settings.faults.clone());
    platform.serve_kernels(crate::api::serve_kernel);
    Ok(platform)
}

fn interpreter(settings: &Settings) -> Result<Interpreter, Box<dyn Error>> {
    Ok(settings.vectors.as_deref().map_or_else(|| Ok(Interpreter::new()), Interpreter::with_vectors)?)
}

fn engine(settings: &Settings, host: Option<&Host>) -> Result<Arc<dyn Engine>, Box<dyn Error>> {
    let interpreter = interpreter(settings)?;
    // Only the interpreter can be observed, or told in which order to run warps.
    if host.is_some() || settings.seed.is_some() && settings.engine != EngineChoice::Jit {
        let observer = debugging::debugger().map(|debugger| debugger as _);
        let observer = observer.or(host.map(|host| host.checker().clone() as _));
        return Ok(Arc::new(interpreter.configured(observer, settings.seed)));
    }
    match settings.engine {
        EngineChoice::Interp => Ok(Arc::new(interpreter)),
        EngineChoice::Auto => Ok(Arc::new(jit(interpreter, Policy::WhenHot, settings)?)),
        EngineChoice::Jit => Ok(Arc::new(jit(interpreter, Policy::Always, settings)?)),
    }
}
