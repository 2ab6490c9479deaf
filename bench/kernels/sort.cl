// The counterpart of CUB's radix sort: stable passes of four bits, each a count, a scan of the counts
// (reductions.cl) and a scatter. A work-item owns 16 keys in a row and a column of counters, so it needs no atomics.

#define GROUP 128
#define KEYS 16
#define DIGITS 16

void count_own_keys(global const uint *own, int shift, local int *counts) {
    int t = get_local_id(0);
    for (int digit = 0; digit < DIGITS; digit++) counts[digit * GROUP + t] = 0;
    for (int k = 0; k < KEYS; k++) counts[(own[k] >> shift) % DIGITS * GROUP + t]++;
}

kernel void count_digits(int shift, global const uint *keys, global int *totals) {
    local int counts[DIGITS * GROUP];
    int t = get_local_id(0);
    count_own_keys(keys + get_global_id(0) * KEYS, shift, counts);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < DIGITS) {
        int total = 0;
        for (int i = 0; i < GROUP; i++) total += counts[t * GROUP + i];
        totals[t * get_num_groups(0) + get_group_id(0)] = total;
    }
}

kernel void scatter_digits(int shift, global const uint *keys, global const int *scanned_totals, global uint *out) {
    local int places[DIGITS * GROUP];
    int t = get_local_id(0);
    global const uint *own = keys + get_global_id(0) * KEYS;
    count_own_keys(own, shift, places);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < DIGITS) {
        int slot = t * get_num_groups(0) + get_group_id(0);
        int place = slot > 0 ? scanned_totals[slot - 1] : 0;
        for (int i = 0; i < GROUP; i++) {
            int count = places[t * GROUP + i];
            places[t * GROUP + i] = place;
            place += count;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < KEYS; k++) out[places[(own[k] >> shift) % DIGITS * GROUP + t]++] = own[k];
}
