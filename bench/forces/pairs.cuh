// Lennard-Jones and Coulomb forces between clusters of 8 atoms. A block of (8, 8) owns 8 clusters, and walks a list
// of their neighbours. Thread (x, y) pairs atom x of an own cluster with atom y of a neighbour.
// The including file gives the operations across lanes.

enum { ATOMS = 8, OWN = 8, NEIGHBOURS = 4, THREADS = ATOMS * ATOMS };

// Bit OWN * j + i of a warp's mask says that neighbour j is in reach of own cluster i. The kernel clears the bits
// that no longer hold. `allowed` indexes a table with the same bits for each thread, which leave out bonded atoms.
struct Entry {
  int clusters[NEIGHBOURS];
  struct { unsigned mask; int allowed; } warps[2];
};

// Leaves the sum of component c over a row of threads in the thread whose x is c.
DEVICE float sum_over_row(float fx, float fy, float fz) {
  bool odd = threadIdx.x & 1, upper = threadIdx.x & 2;
  float plane = (odd ? fy : fx) + from_xor<1>(odd ? fx : fy);
  fz += from_xor<1>(fz);
  float own = (upper ? fz : plane) + from_xor<2>(upper ? plane : fz);
  return own + from_4_above(own);
}

// The same over a warp's four rows, for the thread whose y % 4 is c.
DEVICE float sum_over_column(float fx, float fy, float fz) {
  bool odd = threadIdx.y & 1, upper = threadIdx.y & 2;
  float plane = (odd ? fy : fx) + from_xor<8>(odd ? fx : fy);
  fz += from_xor<8>(fz);
  return (upper ? fz : plane) + from_xor<16>(upper ? plane : fz);
}

// An atom's w is its charge, and its `shape` holds the roots of its two Lennard-Jones coefficients.
KERNEL __launch_bounds__(THREADS, 16)
forces(const float4 *__restrict__ atoms, const float2 *__restrict__ shapes, const int *__restrict__ starts,
       Entry *entries, const unsigned *__restrict__ allowed_table, float *out, float reach2, float cutoff2, float field) {
  __shared__ float4 own_atoms[OWN][ATOMS];
  __shared__ float2 own_shapes[OWN][ATOMS];
  unsigned x = threadIdx.x, y = threadIdx.y, thread = y * blockDim.x + x, warp = same_in_warp(thread / 32);
  own_atoms[y][x] = atoms[blockIdx.x * THREADS + thread];
  own_shapes[y][x] = shapes[blockIdx.x * THREADS + thread];
  __syncthreads();

  float own_forces[OWN][3] = {};
  for (int e = starts[blockIdx.x], end = starts[blockIdx.x + 1]; e < end; e++) {
    unsigned mask = same_in_warp(entries[e].warps[warp].mask);
    if (!mask) continue;
    unsigned allowed = allowed_table[entries[e].warps[warp].allowed * 32 + thread % 32];
#pragma unroll 1
    for (int j = 0; j < NEIGHBOURS; j++) {
      if (!(mask >> OWN * j & 0xff)) continue;
      int index = entries[e].clusters[j] * ATOMS + y;
      float4 other = atoms[index];
      float2 shape = shapes[index];
      float fx = 0, fy = 0, fz = 0;
#pragma unroll
      for (int i = 0; i < OWN; i++) {
        unsigned bit = 1u << (OWN * j + i);
        if (!(mask & bit)) continue;
        float4 own = own_atoms[i][x];
        float dx = own.x - other.x, dy = own.y - other.y, dz = own.z - other.z, r2 = dx * dx + dy * dy + dz * dz;
        if (!any_in_warp(r2 < reach2)) mask &= ~bit;
        if (r2 < cutoff2) {
          float2 own_shape = own_shapes[i][x];
          float counts = allowed & bit ? 1.0f : 0.0f, inverse = rsqrtf(fmaxf(r2, 1e-4f)), inverse2 = inverse * inverse;
          float inverse6 = inverse2 * inverse2 * inverse2 * counts;
          float push = inverse6 * (own_shape.y * shape.y * inverse6 - own_shape.x * shape.x) * inverse2;
          push += own.w * other.w * (counts * inverse2 * inverse - field);
          own_forces[i][0] += dx * push, own_forces[i][1] += dy * push, own_forces[i][2] += dz * push;
          fx -= dx * push, fy -= dy * push, fz -= dz * push;
        }
      }
      float component = sum_over_row(fx, fy, fz);
      if (x < 3) atomicAdd(&out[3 * index + x], component);
    }
    entries[e].warps[warp].mask = mask;
  }

#pragma unroll
  for (int i = 0; i < OWN; i++) {
    float component = sum_over_column(own_forces[i][0], own_forces[i][1], own_forces[i][2]);
    if (y % 4 < 3) atomicAdd(&out[3 * (blockIdx.x * THREADS + i * ATOMS + x) + y % 4], component);
  }
}
