// expect: clean
// The kernel gets the new table.
#include <cstdio>

__global__ void look_up(const int *table, int *out) {
    out[threadIdx.x] = table[threadIdx.x * 3 % 256];
}

int main() {
    int host[256], *out, *old_table, *new_table;
    for (int i = 0; i < 256; i++) host[i] = i;
    cudaMalloc(&out, sizeof host);
    cudaMalloc(&old_table, sizeof host);
    cudaMemcpy(old_table, host, sizeof host, cudaMemcpyHostToDevice);
    cudaFree(old_table);
    cudaMalloc(&new_table, sizeof host);
    cudaMemset(new_table, 0, sizeof host);
    look_up<<<1, 256>>>(new_table, out);
    cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    puts(host[5] == 0 ? "ok" : "wrong");
    cudaFree(new_table);
    cudaFree(out);
}
