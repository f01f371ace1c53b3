#include "portable.cuh"

typedef unsigned long long Key;

DEVICE Key scramble(Key key) {
  key = (key ^ key >> 31) * 0x9e3779b97f4a7c15ull;
  key = (key ^ key >> 29) * 0xd6e8feb86659fd93ull;
  return key ^ key >> 32;
}

// Looks keys up in an open-addressed table whose empty slots hold 0; a miss gives -1.
KERNEL hash_probe(const Key *__restrict__ keys, const int *__restrict__ values, unsigned slots,
                  const Key *__restrict__ queries, int *__restrict__ found, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  Key wanted = queries[i];
  int value = -1;
  for (unsigned slot = scramble(wanted) % slots; keys[slot]; slot = slot + 1 == slots ? 0 : slot + 1)
    if (keys[slot] == wanted) {
      value = values[slot];
      break;
    }
  found[i] = value;
}
