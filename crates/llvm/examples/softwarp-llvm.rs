//! The process in which LLVM runs. It is an example only because `cargo install --git` wants one package with binaries.

fn main() -> std::process::ExitCode {
    softwarp_llvm::serve_if_asked();
    eprintln!("softwarp starts this program by itself, to compile kernels");
    2.into()
}
