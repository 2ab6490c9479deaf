//! Judging the device code in a binary: whether its kernels have PTX, and whether we can run all of that.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use softwarp_ir::{Kernel, Missing, Program};
use softwarp_ptx::Module;
use softwarp_ptx::fatbin::{self, EntryKind, FatbinError, Image, Section};
use softwarp_report::names::demangle;

use super::obstacle::Obstacle;

/// Machine code has a section of this name and the kernel's for each kernel. The names are all that we read of it.
const KERNEL_SECTION: &str = ".nv.constant0.";
/// Marks the image that NVIDIA's libcudadevrt.a adds to every `-rdc=true` build. What it does is built into softwarp.
const DEVICE_RUNTIME: &str = "cuda_device_runtime_cu";

#[derive(Default)]
pub struct Findings {
    pub kernels: usize,
    pub obstacles: Vec<Obstacle>,
}

/// The test that is cheap enough to come before every run: kernels, and no PTX for any of them.
pub fn glance(file: &[u8], capability: u32) -> Option<Obstacle> {
    let images = match fatbin::embedded_images(file) {
        Ok(images) => images,
        Err(error) => return Some(Obstacle::Damaged(error.to_string())),
    };
    let has_ptx = |image: &Image| match image {
        Image::Container(entries) => fatbin::best_entry(entries, capability).is_ok(),
        Image::Ptx(_) => true,
    };
    if images.iter().any(|(_, image)| has_ptx(image)) {
        return None;
    }
    images.iter().find_map(|(_, image)| lack_of_ptx(image, image.best_ptx(capability).err()?, capability, &[].into()))
}

/// Decodes every kernel, as its first launch would.
pub fn examine(file: &[u8], capability: u32) -> Findings {
    let mut findings = Findings::default();
    let images = fatbin::embedded_images(file).unwrap_or_else(|error| {
        findings.obstacles.push(Obstacle::Damaged(error.to_string()));
        Vec::new()
    });
    let (mut programs, mut relocatable, mut without_ptx) = (Vec::new(), Vec::new(), Vec::new());
    for (section, image) in &images {
        match image.best_ptx(capability).map(Module::parse) {
            Ok(Ok(module)) if *section == Section::Relocatable => relocatable.push(Arc::new(module)),
            Ok(Ok(module)) => programs.push(Program::link(vec![Arc::new(module)])),
            Ok(Err(error)) => findings.obstacles.push(Obstacle::Damaged(error.to_string())),
            Err(error) => without_ptx.push((image, error)),
        }
    }
    programs.push(Program::link(relocatable));

    // One line for each kind of thing, however many kernels have it.
    let [mut lacking, mut too_new] = [BTreeMap::new(), BTreeMap::new()];
    for (program, name) in programs.iter().flat_map(|program| program.kernel_names().map(move |name| (program, name))) {
        findings.kernels += 1;
        match program.lower(name) {
            Ok(kernel) => kernel.missing().into_iter().for_each(|missing| {
                let lines = if missing.is_beyond_target { &mut too_new } else { &mut lacking };
                lines.entry(missing.what.clone()).or_insert_with(|| describe(&kernel, &missing));
            }),
            Err(error) => _ = lacking.insert(name.to_owned(), error.to_string()),
        }
    }
    let names = programs.iter().flat_map(Program::kernel_names).collect();
    findings
        .obstacles
        .extend(without_ptx.into_iter().find_map(|(image, error)| lack_of_ptx(image, error, capability, &names)));
    if !lacking.is_empty() {
        findings.obstacles.push(Obstacle::Instructions(lacking.into_values().collect()));
    }
    if !too_new.is_empty() {
        findings.obstacles.push(Obstacle::BeyondTarget(too_new.into_values().collect()));
    }
    findings
}

fn describe(kernel: &Kernel, missing: &Missing) -> String {
    let place = kernel.place(missing.origin);
    let source = place.source.map(|(file, line)| format!("{file}:{line}, ")).unwrap_or_default();
    format!("{}, in {} ({source}PTX line {})", missing.what, demangle(&kernel.name), place.ptx_line)
}

/// Why an image that gave no PTX matters, if it does. Every link adds one whose kernels are `covered` by other images.
fn lack_of_ptx(image: &Image, error: FatbinError, capability: u32, covered: &BTreeSet<&str>) -> Option<Obstacle> {
    let (Image::Container(entries), FatbinError::NoPtx { .. } | FatbinError::NoPtxForDevice { .. }) = (image, &error)
    else {
        return Some(Obstacle::Damaged(error.to_string()));
    };
    let machine_code = entries.iter().find(|entry| entry.target.kind == EntryKind::MachineCode);
    let matters = machine_code.and_then(|entry| entry.text().ok()).map_or(!entries.is_empty(), |text| {
        let mut kernels = text.split('\0').filter_map(|name| name.strip_prefix(KERNEL_SECTION));
        kernels.any(|name| !covered.contains(name) && !name.contains(DEVICE_RUNTIME))
    });
    matters.then(|| Obstacle::NoPtx { reason: error.to_string(), capability })
}
