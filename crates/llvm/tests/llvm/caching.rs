//! What the cache's key covers. Damage, limits and concurrent writers are tested beside the cache itself.

use std::fs;
use std::os::unix::fs::symlink;

use softwarp_llvm::{Compiler, Library, Vectors};

use crate::{HELPER, assert_adds, call, compiler};

#[test]
fn a_warm_start_needs_no_helper() {
    let folder = tempfile::tempdir().unwrap();
    let (helper, cache) = (folder.path().join("le hélper"), folder.path().join("le caché"));
    symlink(HELPER, &helper).unwrap();
    let compiler = || Compiler::with_libraries(Library::installed(), &helper, Some(&cache)).unwrap();
    assert!(compiler().cached(b"add").is_none());
    assert_adds(&compiler());
    fs::remove_file(&helper).unwrap();
    assert_eq!(call(&compiler().cached(b"add").unwrap(), 1, 2), 3);
}

#[test]
fn all_that_shapes_the_code_is_in_the_key() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Some(folder.path());
    let mut libraries = Library::installed();
    libraries.push(Library { path: folder.path().join("libLLVM-15.so.1"), version: Some(15) });
    let with_helper = |helper: &str| Compiler::with_libraries(libraries.clone(), helper.as_ref(), cache).unwrap();
    assert_adds(&with_helper(HELPER));
    let hit = |compiler: Compiler| compiler.cached(b"add").is_some();

    assert!(hit(with_helper(HELPER)));
    assert!(with_helper(HELPER).cached(b"another kernel").is_none());
    assert!(!hit(with_helper("/another/build/softwarp-llvm")));
    assert!(!hit(with_helper(HELPER).with_llvm_arguments(&["-enable-misched=false"])));
    assert_eq!(hit(with_helper(HELPER).with_vectors(Vectors::Plain)), Vectors::host() == Vectors::Plain);
    assert!(!hit(compiler(cache)));
    fs::write(&libraries.last().unwrap().path, "upgraded in place").unwrap();
    assert!(!hit(with_helper(HELPER)));
}

#[test]
fn a_folder_that_cannot_be_written_is_no_error() {
    // Even root cannot make a folder there.
    let compiler = compiler(Some("/proc/softwarp".as_ref()));
    assert_adds(&compiler);
    assert!(compiler.cached(b"add").is_none());
}
