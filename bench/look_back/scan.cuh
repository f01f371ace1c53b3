// Inclusive prefix sums in one pass, with decoupled look-back. A tile publishes its own sum, and then its
// first warp reads earlier tiles' states until it meets one that covers all before it.
// The including file gives the operations on a warp of LANES.

enum { THREADS = 128, ITEMS = 15, TILE = THREADS * ITEMS };

// A state has its kind in the upper word, and a sum in the lower. PADDING complete zeros precede the first tile's.
enum Kind { EMPTY, OWN_SUM, COMPLETE };
enum { PADDING = 64 };

DEVICE unsigned long long make_state(Kind kind, unsigned value) { return (unsigned long long)kind << 32 | value; }

DEVICE int look_back(unsigned long long *own, int own_sum, int lane) {
  if (lane == 0) publish(own, make_state(OWN_SUM, own_sum));
  int before = 0;
  Lanes complete = 0;
  for (const unsigned long long *earlier = own - 1 - lane; !complete; earlier -= LANES) {
    unsigned long long state = peek(earlier);
    while (any_lane(state >> 32 == EMPTY)) {
      pause_briefly();
      state = peek(earlier);
    }
    complete = lanes_where(state >> 32 == COMPLETE);
    bool is_needed = (complete ^ (complete - 1)) >> lane & 1;
    before += from_last_lane(warp_prefix(is_needed ? (int)state : 0, lane));
  }
  if (lane == 0) publish(own, make_state(COMPLETE, before + own_sum));
  return before;
}

template <bool IS_FULL>
DEVICE void scan_tile(const int *in, int *out, unsigned long long *state, int count, int *staged, int *warp_sums,
                      int &before_tile) {
  int lane = threadIdx.x % LANES, warp = threadIdx.x / LANES, first = warp * LANES * ITEMS + lane;
  int items[ITEMS], *own = staged + threadIdx.x * ITEMS;
#pragma unroll
  for (int i = 0; i < ITEMS; i++) items[i] = IS_FULL || first + i * LANES < count ? (in + first)[i * LANES] : 0;
#pragma unroll
  for (int i = 0; i < ITEMS; i++) staged[first + i * LANES] = items[i];
  sync_warp();
  int own_sum = 0;
#pragma unroll
  for (int i = 0; i < ITEMS; i++) own_sum += items[i] = own[i];

  int through = warp_prefix(own_sum, lane), running = through - own_sum, tile_sum = 0;
  if (lane == LANES - 1) warp_sums[warp] = through;
  __syncthreads();
#pragma unroll
  for (int other = 0; other < THREADS / LANES; other++) {
    if (other == warp) running += tile_sum;
    tile_sum += warp_sums[other];
  }
  if (warp == 0) {
    int before = look_back(state, tile_sum, lane);
    if (lane == 0) before_tile = before;
  }
  __syncthreads();

  running += before_tile;
#pragma unroll
  for (int i = 0; i < ITEMS; i++) own[i] = running += items[i];
  sync_warp();
#pragma unroll
  for (int i = 0; i < ITEMS; i++)
    if (IS_FULL || first + i * LANES < count) (out + first)[i * LANES] = staged[first + i * LANES];
}

// Tiles are handed out in the order in which blocks start, so a block waits only for blocks that are running.
KERNEL __launch_bounds__(THREADS)
look_back_scan(const int *in, int *out, unsigned long long *states, int *tickets, int n) {
  __shared__ int staged[TILE], warp_sums[THREADS / LANES], before_tile, ticket;
  if (threadIdx.x == 0) ticket = atomicAdd(tickets, 1);
  __syncthreads();
  int tile = same_in_warp(ticket), first = tile * TILE;
  if (n - first >= TILE)
    scan_tile<true>(in + first, out + first, states + PADDING + tile, TILE, staged, warp_sums, before_tile);
  else
    scan_tile<false>(in + first, out + first, states + PADDING + tile, n - first, staged, warp_sums, before_tile);
}
