// An instruction or a syntax from a newer toolkit fails only the kernel that reaches it, by name and line. Only clang
// lets such text through.
// compilers: clang
// stderr: frobnicate
// stderr: unknown_instruction.cu:12
// stderr: unknown_instruction.cu:17
#include "common.h"

__global__ void plain(int *out) { *out = 1; }

__global__ void newInstruction(bool reach, int *out) {
  if (reach) asm volatile("frobnicate.sync.b32 %0, 1;" : "=r"(out[1]));
  *out = 2;
}

__global__ void newSyntax(bool reach, int *out) {
  if (reach) asm volatile("mov.b32 %0, <<1 ~> 2>>;" : "=r"(out[1]));
  *out = 3;
}

static void attempt(void (*kernel)(bool, int *)) {
  int *out = zeroed<int>(2);
  plain<<<1, 1>>>(out);
  printArray("plain", out, 1);
  kernel<<<1, 1>>>(false, out);
  printArray("not reached", out, 1);
  kernel<<<1, 1>>>(true, out);
}

int main() {
  inOwnProcess("instruction", [] { attempt(newInstruction); });
  inOwnProcess("syntax", [] { attempt(newSyntax); });
}
