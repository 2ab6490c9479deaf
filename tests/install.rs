//! `cargo install --git` gives a command that needs nothing from the checkout.

#[allow(dead_code)]
mod common;

use std::fs;
use std::path::Path;
use std::process::Command;

use common::Compiler;

#[test]
fn an_installed_command_runs_the_example_outside_the_checkout() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let temporary = tempfile::tempdir().unwrap();
    let [repository, prefix, target] = ["repository", "prefix", "target"].map(|name| temporary.path().join(name));

    // A repository of the files as they are now, so that uncommitted work is tested too.
    succeed(Command::new("git").args(["init", "--quiet"]).arg(&repository));
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        git.current_dir(root).env("GIT_DIR", repository.join(".git")).env("GIT_WORK_TREE", root);
        succeed(git.args(["-c", "user.name=test", "-c", "user.email=test@localhost"]).args(arguments));
    };
    git(&["add", "Cargo.toml", "Cargo.lock", "build", "crates", "include", "native", "src", "tests"]);
    git(&["commit", "--quiet", "--no-gpg-sign", "--no-verify", "--message", "The files under test"]);

    succeed(
        Command::new(env!("CARGO"))
            .args(["install", "--locked", "--git", &format!("file://{}", repository.display()), "--root"])
            .arg(&prefix)
            .current_dir(temporary.path())
            .env("CARGO_TARGET_DIR", &target)
            .env_remove("SOFTWARP_BUILD_DIR"),
    );
    for folder in [repository, target] {
        fs::remove_dir_all(folder).unwrap();
    }

    fs::copy(root.join("examples/vector_add.cu"), temporary.path().join("vector_add.cu")).unwrap();
    let printed = succeed(
        Command::new(prefix.join("bin/softwarp"))
            .args(["run", "vector_add.cu"])
            .current_dir(temporary.path())
            .env("CUDACXX", Compiler::Clang.path())
            .env("SOFTWARP_CACHE", temporary.path().join("cache")),
    );
    assert_eq!(printed, fs::read_to_string(root.join("examples/vector_add.out")).unwrap());
}

fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}:\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
