// What needs nvcc: registration, symbols, launches with <<<>>>, and the BLAS library. It passes
// with NVIDIA's libraries too. With an argument, it has a race instead.
#include <cmath>
#include <cstdio>
#include <cublas_v2.h>

#define EXPECT(value, wanted) \
  if (double got = (value); !(fabs(got - (wanted)) <= 1e-5 * fabs(double(wanted)))) \
    failures++, printf("line %d: %s gave %g, not %g\n", __LINE__, #value, got, double(wanted))
#define OK(call) EXPECT(call, 0)

static int failures;
__managed__ int total = 5;
__constant__ int weights[3];
extern __device__ int scale(int x);  // corpus/containers/callee.cu multiplies by 7

struct padded { char tag; double number; };

template <class T> __global__ void add(T extra, int *also) {
  atomicAdd(&total, scale(weights[threadIdx.x]) + int(extra.number));
  atomicAdd(also, extra.tag);
}

__global__ void race(int *out) { *out = threadIdx.x; }

template <class T, size_t N> T *on_device(const T (&values)[N]) {
  T *copy;
  OK(cudaMallocManaged(&copy, sizeof values));
  OK(cublasSetVector(N, sizeof(T), values, 1, copy, 1));
  return copy;
}

static void launches() {
  int host[] = {1, 2, 3};
  OK(cudaMemcpyToSymbol(weights, host, sizeof host));
  EXPECT(cudaMemcpyToSymbol(weights, host, sizeof host, 4), cudaErrorInvalidValue);
  EXPECT(cudaMemcpyToSymbol(failures, host, 4), cudaErrorInvalidSymbol);
  total++;
  add<<<1, 3>>>(padded{100, 1000.5}, &total);
  OK(cudaDeviceSynchronize());
  EXPECT(total, 6 + 42 + 3300);
  OK(cudaMemcpyFromSymbol(host, total, 4));
  EXPECT(host[0], total);

  cudaGetLastError();
  race<<<1, 2048>>>(nullptr);
  EXPECT(cudaGetLastError(), cudaErrorInvalidValue);
  race<<<0, 1>>>(nullptr);
  EXPECT(cudaGetLastError(), cudaErrorInvalidValue);
  race<<<1, 1, 60000>>>(nullptr);
  EXPECT(cudaGetLastError(), cudaErrorInvalidValue);
  cudaFuncAttributes attributes;
  OK(cudaFuncGetAttributes(&attributes, race));
  EXPECT(attributes.ptxVersion, 75);

  cudaDeviceProp properties;
  OK(cudaGetDeviceProperties(&properties, 0));
  int count, opt_in, blocks;
  OK(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
  OK(cudaDeviceGetAttribute(&opt_in, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, race, 256, 0));
  EXPECT(properties.multiProcessorCount, count);
  EXPECT(properties.sharedMemPerBlockOptin, opt_in);
  EXPECT(properties.maxThreadsPerMultiProcessor / 256, blocks);
  EXPECT(properties.memoryPoolsSupported + properties.managedMemory + properties.warpSize, 34);
}

static void vectors(cublasHandle_t blas) {
  float *x = on_device({3.f, -4.f, 12.f}), *y = on_device({1.f, 2.f, 3.f}), two = 2, result;
  int index;
  OK(cublasSnrm2(blas, 3, x, 1, &result)); EXPECT(result, 13);
  OK(cublasSasum(blas, 2, x, 2, &result)); EXPECT(result, 15);
  OK(cublasSdot(blas, 3, x, 1, y, -1, &result)); EXPECT(result, 9 - 8 + 12);
  OK(cublasIsamax(blas, 2, x, 1, &index)); EXPECT(index, 2);
  OK(cublasIsamin(blas, 3, x, 1, &index)); EXPECT(index, 1);
  OK(cublasSaxpy(blas, 3, &two, x, 1, y, 1) | cublasSswap(blas, 3, x, 1, y, 1) | cublasSscal(blas, 1, &two, y, 1));
  OK(cudaDeviceSynchronize()); EXPECT(x[2], 27); EXPECT(y[0], 6); EXPECT(y[1], -4);

  double a = 3, b = 4, c, s, *u = on_device({3., 3e200, 4e200}), *v = on_device({4., 0.}), norm;
  OK(cublasDnrm2(blas, 2, u + 1, 1, &norm)); EXPECT(norm, 5e200);
  OK(cublasDrotg(blas, &a, &b, &c, &s)); EXPECT(a, 5); EXPECT(b, 1 / 0.6); EXPECT(s, 0.8);
  OK(cublasDrot(blas, 1, u, 1, v, 1, &c, &s) | cublasDcopy(blas, 1, u, 1, v + 1, 1));
  OK(cudaDeviceSynchronize()); EXPECT(v[1], 5); EXPECT(v[0] + 1, 1);

  double d1 = 2, d2 = 3, x1 = 4, y1 = 1, h[5];
  OK(cublasDrotmg(blas, &d1, &d2, &x1, &y1, h)); EXPECT(h[0], 0); EXPECT(d1 * x1 * x1, 35);
  u[0] = 4, v[0] = 1;
  OK(cublasDrotm(blas, 1, u, 1, v, 1, h) | cudaDeviceSynchronize()); EXPECT(u[0], x1); EXPECT(v[0], 0);
}

static void matrices(cublasHandle_t blas) {
  double *a = on_device({1., 2., 3., 4., 5., 6.}), *c = on_device({(double)NAN, 0., 0., 0.}), *scalars = on_device({1., 0., 2.});
  OK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
  OK(cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_T, 2, 2, 3, scalars, a, 2, a, 2, scalars + 1, c, 2));
  OK(cudaDeviceSynchronize()); EXPECT(c[0], 35); EXPECT(c[1], 44); EXPECT(c[3], 56);
  OK(cublasDgemv(blas, CUBLAS_OP_T, 3, 2, scalars, a, 3, a, 1, scalars + 2, c, 3));
  OK(cudaDeviceSynchronize()); EXPECT(c[0], 14 + 70); EXPECT(c[3], 32 + 112);
  EXPECT(cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, scalars, a, 1, a, 2, scalars, c, 2), CUBLAS_STATUS_INVALID_VALUE);
}

int main(int argc, char **) {
  if (argc > 1) {
    race<<<1, 2>>>(&total);
    return cudaDeviceSynchronize();
  }
  cublasHandle_t blas;
  OK(cublasCreate(&blas));
  launches();
  vectors(blas);
  matrices(blas);
  OK(cublasDestroy(blas));
  return failures != 0;
}
