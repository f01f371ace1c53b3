__device__ int factor = 7;

__device__ int scale(int x)
{
    return factor * x;
}
