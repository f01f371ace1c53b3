#include "portable.cuh"

// The Levenshtein distance from each word to one pattern of at most 63 letters. The row of the
// table is a per-thread array with run-time indices, so it lives in local memory.
KERNEL edit_distance(const unsigned char *__restrict__ text, const int *__restrict__ starts,
                     const unsigned char *__restrict__ pattern, int length, int *__restrict__ distances, int n) {
  int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id >= n) return;
  int row[64];
  for (int j = 0; j <= length; j++) row[j] = j;
  for (int at = starts[id], end = starts[id + 1]; at < end; at++) {
    unsigned char letter = text[at];
    int diagonal = row[0], left = ++row[0];
    for (int j = 1; j <= length; j++) {
      int above = row[j];
      left = min(min(left, above) + 1, diagonal + (letter != pattern[j - 1]));
      row[j] = left;
      diagonal = above;
    }
  }
  distances[id] = row[length];
}
