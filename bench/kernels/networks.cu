// Layers of a neural network.

// A block of 128 threads to a row.
__global__ void softmax(int width, const float *in, float *out) {
    __shared__ float partial[128];
    int t = threadIdx.x;
    const float *x = in + blockIdx.x * width;
    float *y = out + blockIdx.x * width;

    float largest = -INFINITY;
    for (int i = t; i < width; i += blockDim.x) largest = fmaxf(largest, x[i]);
    partial[t] = largest;
    __syncthreads();
    for (int step = blockDim.x / 2; step > 0; step /= 2) {
        if (t < step) partial[t] = fmaxf(partial[t], partial[t + step]);
        __syncthreads();
    }
    largest = partial[0];
    __syncthreads();

    float sum = 0;
    for (int i = t; i < width; i += blockDim.x) {
        y[i] = expf(x[i] - largest);
        sum += y[i];
    }
    partial[t] = sum;
    __syncthreads();
    for (int step = blockDim.x / 2; step > 0; step /= 2) {
        if (t < step) partial[t] += partial[t + step];
        __syncthreads();
    }
    float scale = 1.0f / partial[0];
    for (int i = t; i < width; i += blockDim.x) y[i] *= scale;
}

__device__ float warp_sum(float value) {
    for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(0xffffffff, value, step);
    return value;
}

// A warp to a row, in blocks of 128 threads.
__global__ void layer_norm(int width, const float *in, const float *weight, const float *bias, float *out) {
    int lane = threadIdx.x % 32, row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
    const float *x = in + row * width;
    float sum = 0;
    for (int i = lane; i < width; i += 32) sum += x[i];
    float mean = warp_sum(sum) / width;
    float squares = 0;
    for (int i = lane; i < width; i += 32) squares += (x[i] - mean) * (x[i] - mean);
    float scale = rsqrtf(warp_sum(squares) / width + 1e-5f);
    for (int i = lane; i < width; i += 32) out[row * width + i] = (x[i] - mean) * scale * weight[i] + bias[i];
}
