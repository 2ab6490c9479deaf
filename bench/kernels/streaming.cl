// The twins of streaming.cu.

kernel void saxpy(int n, float a, global const float *x, global float *y) {
    int i = get_global_id(0);
    if (i < n) y[i] = a * x[i] + y[i];
}

kernel void vector_add(int n, global const float *a, global const float *b, global float *c) {
    int i = get_global_id(0);
    if (i < n) c[i] = a[i] + b[i];
}

kernel void grid_stride(int n, float a, global const float *x, global float *y) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) y[i] = a * x[i];
}

kernel void grayscale(int width, int height, global const uchar *rgb, global uchar *gray) {
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x >= width || y >= height) return;
    int i = y * width + x;
    gray[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}
