// With ldmatrix and mma. A warp computes 64 x 32 of C.
#include "tiling.cuh"

DEVICE void load_matrices(unsigned (&r)[4], const __half *row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
               : "r"((unsigned)__cvta_generic_to_shared(row)));
}

DEVICE void multiply(float (&c)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

KERNEL __launch_bounds__(THREADS) gemm(const __half *a, const __half *b, float *c, int n, int k) {
  __shared__ __align__(16) __half a_tile[SIDE][PITCH], b_tile[SIDE][PITCH];
  int lane = threadIdx.x % 32, top = threadIdx.x / 128 * 64, left = threadIdx.x / 32 % 4 * 32;
  float sums[4][4][4] = {};
  for (int first_k = 0; first_k < k; first_k += DEPTH) {
    stage(a_tile, a, blockIdx.y * SIDE, first_k, k);
    stage(b_tile, b, blockIdx.x * SIDE, first_k, k);
    __syncthreads();
#pragma unroll
    for (int step = 0; step < DEPTH; step += 16) {
      unsigned a_part[4], b_parts[2][4];
#pragma unroll
      for (int j = 0; j < 2; j++)
        load_matrices(b_parts[j], &b_tile[left + 16 * j + lane % 16][step + lane / 16 * 8]);
#pragma unroll
      for (int i = 0; i < 4; i++) {
        load_matrices(a_part, &a_tile[top + 16 * i + lane % 16][step + lane / 16 * 8]);
#pragma unroll
        for (int j = 0; j < 4; j++)
          multiply(sums[i][j], a_part, b_parts[j / 2][j % 2], b_parts[j / 2][j % 2 + 2]);
      }
    }
    __syncthreads();
  }
  c += (blockIdx.y * SIDE + top + lane / 4) * n + blockIdx.x * SIDE + left + lane % 4 * 2;
#pragma unroll
  for (int i = 0; i < 8; i++)
#pragma unroll
    for (int j = 0; j < 4; j++)
      *(float2 *)&c[8 * i * n + 8 * j] = make_float2(sums[i / 2][j][i % 2 * 2], sums[i / 2][j][i % 2 * 2 + 1]);
}
