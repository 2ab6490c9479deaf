#pragma once

template <int Value> __global__ void put(int *out) { *out = Value; }

void launchFromSecondFile(int *out);
