// The newest variant uses a texture, which is not translated.
extern "C" __global__ void sample(float *out, cudaTextureObject_t texture)
{
#if __CUDA_ARCH__ >= 900
    *out = tex1Dfetch<float>(texture, 0);
#else
    *out = 1;
#endif
}
