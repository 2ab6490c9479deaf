// Launches as Visual Studio formats them. The same signs elsewhere keep their meaning.
#include <cstdio>

#define LAUNCH(kernel, value) kernel << <1, 1 >> > (value)

template <class T> struct Box {
  T value;
};
template <class T> int operator<<(Box<T> box, int bits) { return box.value << bits; }

template <class T> __global__ void show(T value) { printf("%d\n", int(value)); }

int main() {
  show << <1, 1 >> > (1);
  show<char> << < dim3(1), 8 >> 3 >>>(2);
  show<<<sizeof(Box<Box<Box<char>> >), 1 >> >
      (3);
  LAUNCH(show, operator<< <int>(Box<int>{1}, 2));
  cudaDeviceSynchronize();
  printf("%s on line %d\n", "k << <1, 1 >> > ()", __LINE__);
}
