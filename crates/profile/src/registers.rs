//! Asks NVIDIA's assembler how many registers kernels take. Only its report is read, never the code that it makes.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{fs, io};

use rustc_hash::FxHashMap;
use softwarp_ir::Kernel;

/// A module up to this size is assembled whole, and once. Of a larger one, only the kernel at hand is.
const WHOLE_MODULE_BYTES: usize = 256 << 10;

pub struct Assembler {
    pub ptxas: PathBuf,
    pub cache: Option<PathBuf>,
    pub reports: FxHashMap<u64, String>,
}

impl Assembler {
    /// Nothing if the assembler cannot tell, as when the module needs others.
    pub fn registers(&mut self, kernel: &Kernel) -> Option<u32> {
        let ptx = kernel.ptx(kernel.code.block(kernel.entry).origin).0;
        let entry = (ptx.len() > WHOLE_MODULE_BYTES).then_some(kernel.name.as_str());
        let mut hasher = DefaultHasher::new();
        (ptx, entry, &self.ptxas, fs::metadata(&self.ptxas).ok()?.len()).hash(&mut hasher);
        let key = hasher.finish();
        if !self.reports.contains_key(&key) {
            let path = self.cache.as_ref().map(|cache| cache.join(format!("{key:016x}")));
            let cached = path.as_ref().and_then(|path| fs::read_to_string(path).ok());
            let report = cached.or_else(|| self.assemble(ptx, entry, path).ok());
            self.reports.insert(key, report.unwrap_or_default());
        }
        find(&self.reports[&key], &kernel.name)
    }

    fn assemble(&self, ptx: &str, entry: Option<&str>, keep_at: Option<PathBuf>) -> io::Result<String> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("module.ptx"), ptx)?;
        let target = ptx.lines().find_map(|line| line.trim().strip_prefix(".target")).unwrap_or_default();
        let mut command = Command::new(&self.ptxas);
        command.args(["-v", if target.contains("sm_90a") { "-arch=sm_90a" } else { "-arch=sm_90" }, "module.ptx"]);
        command.args(entry.into_iter().flat_map(|name| ["--entry", name]));
        let output = command.current_dir(folder.path()).env_remove("LD_PRELOAD").stdin(Stdio::null()).output()?;
        let report = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        if let Some((path, cache)) = keep_at.zip(self.cache.as_ref()).filter(|_| output.status.success()) {
            let keep = || -> io::Result<()> {
                fs::create_dir_all(cache)?;
                let file = tempfile::NamedTempFile::new_in(cache)?;
                fs::write(file.path(), &report)?;
                Ok(file.persist(path).map(drop)?)
            };
            // A cache that cannot be written costs only time.
            keep().ok();
        }
        Ok(report)
    }
}

fn find(report: &str, kernel: &str) -> Option<u32> {
    let after = report.split_once(&format!("entry function '{kernel}'"))?.1;
    after.split_once("Used ")?.1.split_once(" register")?.0.parse().ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_kernel_has_its_own_count() {
        let report = "entry function 'ab' for\nUsed 8 registers, more\nentry function 'a' for\nUsed 40 registers";
        assert_eq!(["a", "ab", "b"].map(|kernel| super::find(report, kernel)), [Some(40), Some(8), None]);
    }
}
