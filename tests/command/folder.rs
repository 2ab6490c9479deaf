//! A user's folder to work in, and checks of what a command did there.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::common::{self, Compiler};

pub const SQUARES: &str = "0 1 4 9\n";
pub const LINKED: &str = "47 1 2\n";

/// Holds a copy of `fixtures/`.
pub struct Folder {
    temporary: TempDir,
    compiler: Compiler,
}

#[derive(Debug)]
pub struct Outcome {
    command: String,
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Makes two tests of a function that takes a [`Folder`]: one for each compiler.
macro_rules! with_both_compilers {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            use crate::common::Compiler;
            use crate::folder::Folder;

            #[test]
            fn nvcc() {
                super::$name(Folder::new(Compiler::Nvcc13));
            }

            #[test]
            fn clang() {
                super::$name(Folder::new(Compiler::Clang));
            }
        }
    )*};
}
pub(crate) use with_both_compilers;

impl Folder {
    pub fn new(compiler: Compiler) -> Folder {
        let folder = Folder { temporary: tempfile::tempdir().unwrap(), compiler };
        for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/command/fixtures")).unwrap() {
            let entry = entry.unwrap();
            fs::copy(entry.path(), folder.path(entry.file_name())).unwrap();
        }
        folder
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.temporary.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn write_script(&self, name: &str, body: &str) {
        self.write(name, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// A shell's command line, in which `$SOFTWARP` is the command and `$CUDACXX` the real compiler.
    pub fn command(&self, line: &str) -> Command {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &format!("softwarp() {{ \"$SOFTWARP\" \"$@\"; }}\n{line}")]);
        shell.current_dir(self.temporary.path()).stdin(Stdio::null());
        // cargo adds its own folders, in which a core library without faces may lie.
        shell.env_remove("LD_LIBRARY_PATH").env("SOFTWARP_CACHE", self.path("cache"));
        shell.env("SOFTWARP", common::executable()).env("CUDACXX", self.compiler.path());
        shell
    }

    pub fn sh(&self, line: &str) -> Outcome {
        let output = self.command(line).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Outcome { command: line.to_owned(), status: output.status.code(), stdout, stderr }
    }

    /// Builds with nvcc alone, as somebody who has never heard of softwarp would.
    #[track_caller]
    pub fn plain_nvcc(&self, arguments: &str) {
        // The wheels lack `lib64` and the unversioned name, which a toolkit has.
        let links =
            r#"lib=${CUDACXX%/bin/nvcc}/lib; mkdir -p nvidia; ln -sf "$lib"/libcudart.so.1? nvidia/libcudart.so"#;
        self.sh(&format!(r#"{links}; "$CUDACXX" -Lnvidia -L"$lib" {arguments}"#)).exits(0);
    }
}

impl Outcome {
    #[track_caller]
    pub fn exits(&self, status: i32) -> &Outcome {
        assert_eq!(self.status, Some(status), "`{}`\n{}{}", self.command, self.stdout, self.stderr);
        self
    }

    /// It succeeded, and this is all of its standard output.
    #[track_caller]
    pub fn prints(&self, text: &str) -> &Outcome {
        assert_eq!(self.exits(0).stdout, text, "`{}`\n{}", self.command, self.stderr);
        self
    }

    #[track_caller]
    pub fn shows(&self, text: &str) -> &Outcome {
        assert!(
            self.stdout.contains(text),
            "`{}` did not print `{text}`:\n{}{}",
            self.command,
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Outcome {
        assert!(self.stderr.contains(text), "`{}` did not say `{text}`:\n{}", self.command, self.stderr);
        self
    }

    #[track_caller]
    pub fn is_quiet(&self) -> &Outcome {
        assert_eq!(self.stderr, "", "`{}`", self.command);
        self
    }
}
