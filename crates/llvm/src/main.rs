//! The process in which LLVM runs. softwarp starts it; people have no use for it.

fn main() {
    softwarp_llvm::serve()
}
