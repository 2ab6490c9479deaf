// What the programs in this folder share.
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../support/check.h"

template <class T> T *zeroed(size_t count) {
  T *pointer;
  CHECK(cudaMalloc(&pointer, count * sizeof(T)));
  CHECK(cudaMemset(pointer, 0, count * sizeof(T)));
  CHECK(cudaDeviceSynchronize());
  return pointer;
}

template <class T> T fetch(const T *device) {
  T value;
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(&value, device, sizeof(T), cudaMemcpyDeviceToHost));
  return value;
}

template <class T> void printArray(const char *name, const T *device, int count) {
  printf("%s", name);
  for (int i = 0; i < count; i++) printf(" %lld", (long long)fetch(device + i));
  printf("\n");
}

// A fault spoils the device for the rest of a process, so each case gets a process of its own. The parent must not
// have used the device.
template <class Case> void inOwnProcess(const char *name, Case launch) {
  fflush(stdout);
  if (fork() == 0) {
    launch();
    cudaError_t first = cudaDeviceSynchronize();
    void *pointer;
    cudaError_t later = cudaMalloc(&pointer, 4);
    printf("%s: %s%s\n", name, cudaGetErrorName(first), first != cudaSuccess && later == first ? ", sticky" : "");
    exit(0);
  }
  int status;
  wait(&status);
  if (WIFSIGNALED(status)) printf("%s: the process died of signal %d\n", name, WTERMSIG(status));
}
