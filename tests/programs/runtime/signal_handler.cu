// The program's own handler still gets the fault when the host reads device memory.
// stderr: the host touched device memory
#include <signal.h>
#include <unistd.h>

#include "report.h"

int *device;

void handle(int, siginfo_t *information, void *) {
  SHOW(information->si_addr == device);
  fflush(stdout);
  _exit(0);
}

int main() {
  struct sigaction action = {};
  action.sa_sigaction = handle;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, nullptr);
  CHECK(cudaMalloc(&device, 4));
  return *(volatile int *)device + 1;
}

// findings: host-access
