// The twins of irregular.cu.

kernel void mandelbrot(int n, int limit, global int *steps) {
    int column = get_global_id(0);
    int row = get_global_id(1);
    if (column >= n || row >= n) return;
    float cx = 3.0f * column / n - 2.0f, cy = 3.0f * row / n - 1.5f;
    float x = 0, y = 0;
    int step = 0;
    while (step < limit && x * x + y * y < 4.0f) {
        float next = x * x - y * y + cx;
        y = 2.0f * x * y + cy;
        x = next;
        step++;
    }
    steps[row * n + column] = step;
}

// Compressed sparse rows, a thread to a row.
kernel void spmv(int rows, global const int *starts, global const int *columns, global const float *values,
                 global const float *x, global float *y) {
    int row = get_global_id(0);
    if (row >= rows) return;
    float sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
    y[row] = sum;
}

kernel void binary_search(int n, global const int *wanted, int length, global const int *sorted, global int *places) {
    int i = get_global_id(0);
    if (i >= n) return;
    int key = wanted[i], low = 0, high = length;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < key) low = middle + 1;
        else high = middle;
    }
    places[i] = low;
}

// The step of k-means that gives each point its nearest centre.
kernel void kmeans(int n, int dimensions, int clusters, global const float *points,
                   global const float *centres, global int *nearest) {
    int i = get_global_id(0);
    if (i >= n) return;
    float least = INFINITY;
    int best = 0;
    for (int c = 0; c < clusters; c++) {
        float distance = 0;
        for (int d = 0; d < dimensions; d++) {
            float gap = points[i * dimensions + d] - centres[c * dimensions + d];
            distance += gap * gap;
        }
        if (distance < least) {
            least = distance;
            best = c;
        }
    }
    nearest[i] = best;
}
