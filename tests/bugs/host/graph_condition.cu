// expect: race
// twin: ordered
// A conditional node does not depend on the kernel that sets its value.
#include <cstdio>

__global__ void choose(cudaGraphConditionalHandle handle) { cudaGraphSetConditional(handle, 1); } // fault

int main(int count, char **) {
  cudaGraph_t graph;
  cudaGraphNode_t first, second;
  cudaGraphExec_t exec;
  cudaGraphNodeParams branch = {cudaGraphNodeTypeConditional};
  cudaGraphCreate(&graph, 0);
  cudaGraphConditionalHandleCreate(&branch.conditional.handle, graph, 0, cudaGraphCondAssignDefault);
  branch.conditional.type = cudaGraphCondTypeIf;
  branch.conditional.size = 1;
  void *arguments[] = {&branch.conditional.handle};
  cudaKernelNodeParams launch = {(void *)choose, 1, 1, 0, arguments, nullptr};
  cudaGraphAddKernelNode(&first, graph, nullptr, 0, &launch);
  cudaGraphAddNode(&second, graph, &first, nullptr, count - 1, &branch);
  cudaGraphInstantiate(&exec, graph);
  cudaGraphLaunch(exec, 0);
  cudaGraphLaunch(exec, 0);
  cudaDeviceSynchronize();
  puts("ok");
}
