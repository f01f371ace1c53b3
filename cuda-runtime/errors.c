/* The names of errors, and each thread's last one. */
#include "cuda-runtime/errors.h"

#include "cuda-runtime/state.h"

static const struct error {
    int number;
    const char *name, *driver_name, *text;
} errors[] = {
#define ERROR(name, ...) {__VA_ARGS__},
#include "cuda-runtime/errors.def"
#undef ERROR
};

static const struct error *find(int number)
{
    static const struct error unknown = {-1, "unrecognized error code", NULL,
                                         "unrecognized error code"};
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        if (errors[i].number == number)
            return &errors[i];
    }
    return &unknown;
}

cuda_error as_driver_error(cuda_error error)
{
    return find(error)->driver_name ? error : CUDA_INVALID_VALUE;
}

const char *cudaGetErrorName(int error)
{
    return find(error)->name;
}

const char *cudaGetErrorString(int error)
{
    return find(error)->text;
}

cuda_error cuGetErrorName(int error, const char **name)
{
    *name = find(error)->driver_name;
    return *name ? CUDA_SUCCESS : CUDA_INVALID_VALUE;
}

cuda_error cuGetErrorString(int error, const char **text)
{
    *text = find(error)->driver_name ? find(error)->text : NULL;
    return *text ? CUDA_SUCCESS : CUDA_INVALID_VALUE;
}

cuda_error cudaPeekAtLastError(void)
{
    return this_thread.last_error;
}

cuda_error cudaGetLastError(void)
{
    cuda_error error = this_thread.last_error;
    this_thread.last_error = CUDA_SUCCESS;
    return error;
}
