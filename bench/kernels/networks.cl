// The twins of networks.cu.

// A block of 128 threads to a row.
kernel void softmax(int width, global const float *in, global float *out) {
    local float partial[128];
    int t = get_local_id(0);
    global const float *x = in + get_group_id(0) * width;
    global float *y = out + get_group_id(0) * width;

    float largest = -INFINITY;
    for (int i = t; i < width; i += get_local_size(0)) largest = fmax(largest, x[i]);
    partial[t] = largest;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
        if (t < step) partial[t] = fmax(partial[t], partial[t + step]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    largest = partial[0];
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0;
    for (int i = t; i < width; i += get_local_size(0)) {
        y[i] = exp(x[i] - largest);
        sum += y[i];
    }
    partial[t] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
        if (t < step) partial[t] += partial[t + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    float scale = 1.0f / partial[0];
    for (int i = t; i < width; i += get_local_size(0)) y[i] *= scale;
}

// The sum over each run of 32 work-items, through local memory, for want of a shuffle.
float warp_sum(float value, local float *partial) {
    int t = get_local_id(0);
    partial[t] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 16; step > 0; step /= 2) {
        if (t % 32 < step) partial[t] += partial[t + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return partial[t - t % 32];
}

// A warp to a row, in blocks of 128 threads.
kernel void layer_norm(int width, global const float *in, global const float *weight,
                       global const float *bias, global float *out) {
    local float sums[128], square_sums[128];
    int lane = get_local_id(0) % 32, row = get_global_id(0) / 32;
    global const float *x = in + row * width;
    float sum = 0;
    for (int i = lane; i < width; i += 32) sum += x[i];
    float mean = warp_sum(sum, sums) / width;
    float squares = 0;
    for (int i = lane; i < width; i += 32) squares += (x[i] - mean) * (x[i] - mean);
    float scale = rsqrt(warp_sum(squares, square_sums) / width + 1e-5f);
    for (int i = lane; i < width; i += 32) out[row * width + i] = (x[i] - mean) * scale * weight[i] + bias[i];
}
