//! Builds, mostly with CMake, that have never heard of softwarp.

use crate::common::Compiler;
use crate::folder::{Folder, SQUARES};

/// Configures, builds and tests `fixtures/CMakeLists.txt`, and returns CMake's cache.
fn build_and_test(compiler: Compiler) -> String {
    let folder = Folder::new(compiler);
    folder.sh("softwarp run cmake -B build").exits(0).is_quiet();
    folder.sh("softwarp run cmake --build build").exits(0);
    folder.sh("softwarp run ctest --test-dir build --output-on-failure").exits(0).shows("100% tests passed");
    folder.read("build/CMakeCache.txt")
}

#[test]
fn a_project_builds_and_passes_with_nvcc() {
    assert!(build_and_test(Compiler::Nvcc13).contains("/libnvrtc.so\n"));
}

#[test]
fn a_project_builds_and_passes_with_clang() {
    build_and_test(Compiler::Clang);
}

/// Unlike the wheels, this nvcc has NVIDIA's runtime beside it under the names that CMake looks for.
#[test]
fn a_project_in_plain_cxx_finds_our_runtime_and_not_that_of_nvcc_12() {
    let folder = Folder::new(Compiler::Nvcc12);
    folder.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.24)\nproject(host CXX)\nfind_package(CUDAToolkit REQUIRED)\n\
         add_executable(host blas_host.cpp)\n\
         target_link_libraries(host CUDA::cublas CUDA::cuda_driver CUDA::cudart_static)\n",
    );
    folder.sh("softwarp run sh -c 'cmake -B build && cmake --build build'").exits(0);
    folder.sh("softwarp run build/host").prints("14 on 1 device\n");
}

#[test]
fn gcc_finds_the_runtime_without_being_told_its_folder() {
    let folder = Folder::new(Compiler::Clang);
    folder.write("Makefile", "test:\n\t@nvcc -c squares.cu && g++ squares.o -L/absent/lib64 -lcudart && ./a.out\n");
    folder.sh("softwarp run make test").prints(SQUARES);
}

#[test]
fn a_makefile_may_name_the_usual_place_of_the_toolkit() {
    let folder = Folder::new(Compiler::Clang);
    folder.write("count.cpp", "#include <cuda_runtime.h>\nint count(int *n) { return cudaGetDeviceCount(n); }");
    let rules = "TOP = /usr/local/cuda-11.8\n\
        RELEASE := $(shell /opt/cuda/bin/nvcc --version | grep -o 'release 13')\n\
        test:\n\
        \t@g++ -I $(TOP)/include -c count.cpp && \"$(TOP)\"/bin/nvcc -c squares.cu\n\
        \t@$(MAKE) -s link\n\
        \t@./a.out; echo $(RELEASE) $(MAKEFILE_LIST) $(TOP)/lib64 /home$(TOP)/bin/nvcc\n\
        link:\n\
        \t/usr/local/cuda/bin/nvcc squares.o count.o -L$(TOP)/lib64\n\
        %::\n\
        \t@test $@ = Makefile\n";
    folder.write("Makefile", rules);
    let unchanged = "Makefile /usr/local/cuda-11.8/lib64 /home/usr/local/cuda-11.8/bin/nvcc";
    folder.sh("softwarp run make test").prints(&format!("{SQUARES}release 13 {unchanged}\n")).is_quiet();
}

#[test]
fn a_build_with_clang_keeps_the_thrust_of_the_users_toolkit() {
    let folder = Folder::new(Compiler::Clang);
    folder.write("toolkit/include/cccl/thrust/marker.h", "int from_the_toolkit;");
    folder.write("main.cu", "#include <thrust/marker.h>");
    let build = "CUDA_HOME=$PWD/toolkit softwarp run sh -c 'nvcc -E main.cu | tail -9'";
    folder.sh(build).shows("from_the_toolkit");
}

#[test]
fn clang_makes_images_for_the_driver_and_keeps_ptx() {
    let folder = Folder::new(Compiler::Clang);
    folder.sh("softwarp cc loader.c -lcuda -o loader && softwarp cc -fatbin squares.cu").exits(0);
    folder.sh("./loader _Z6squarePi 4 squares.fatbin").prints(SQUARES);
    folder.sh("mkdir kept && softwarp cc -c --keep --keep-dir kept callee.cu").exits(0);
    assert!(folder.read("kept/callee.ptx").contains(".entry"));
}
