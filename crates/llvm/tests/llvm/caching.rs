//! What the cache's key covers. Damage, limits and concurrent writers are tested beside the cache itself.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use softwarp_llvm::{Compiler, Library, Vectors};

use crate::{assert_adds, call, compiler, helper};

#[test]
fn a_warm_start_needs_no_helper() {
    let folder = tempfile::tempdir().unwrap();
    let (helper, cache) = (folder.path().join("le hélper"), folder.path().join("le caché"));
    symlink(crate::helper(), &helper).unwrap();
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
    let with_helper = |helper: &Path| Compiler::with_libraries(libraries.clone(), helper, cache).unwrap();
    assert_adds(&with_helper(&helper()));
    let hit = |compiler: Compiler| compiler.cached(b"add").is_some();

    assert!(hit(with_helper(&helper())));
    assert!(with_helper(&helper()).cached(b"another kernel").is_none());
    assert!(!hit(with_helper("/another/build/softwarp-llvm".as_ref())));
    assert!(!hit(with_helper(&helper()).with_llvm_arguments(&["-enable-misched=false"])));
    assert_eq!(hit(with_helper(&helper()).with_vectors(Vectors::Plain)), Vectors::host() == Vectors::Plain);
    assert!(!hit(compiler(cache)));
    fs::write(&libraries.last().unwrap().path, "upgraded in place").unwrap();
    assert!(!hit(with_helper(&helper())));
}

#[test]
fn a_folder_that_cannot_be_written_is_no_error() {
    // Even root cannot make a folder there.
    let compiler = compiler(Some("/proc/softwarp".as_ref()));
    assert_adds(&compiler);
    assert!(compiler.cached(b"add").is_none());
}
