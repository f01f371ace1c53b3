extern __device__ int scale(int x);

extern "C" __global__ void fill(int *out)
{
    out[threadIdx.x] = scale(threadIdx.x);
}
