/* CUDA's rules for ordering and errors. It needs no toolkit, and passes with NVIDIA's libraries
 * too: cc -I. tests/cuda-runtime/rules.c -lcudart -lcuda */
#include "cuda-runtime/api.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct module;
cuda_error cudaGetLastError(void), cudaPeekAtLastError(void), cudaSetDevice(int device);
cuda_error cuModuleLoadData(struct module **module, const void *image);
cuda_error cuModuleGetFunction(void **function, struct module *module, const char *name);
cuda_error cuLaunchKernel(void *function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                          unsigned by, unsigned bz, unsigned shared_size, struct stream *stream,
                          void **arguments, void **extra);

static _Atomic int failure_count;

static void expect(long got, long wanted, const char *text, int line)
{
    if (got != wanted) {
        printf("line %d: %s gave %ld, not %ld\n", line, text, got, wanted);
        failure_count++;
    }
}
#define EXPECT(value, wanted) expect((long)(value), (long)(wanted), #value, __LINE__)
#define OK(call) EXPECT(call, CUDA_SUCCESS)

/* *p = 10 * *p + digit, which records the order of launches. */
static const char ptx[] =
    ".version 8.0\n.target sm_75\n.address_size 64\n"
    ".visible .entry append(.param .u64 p, .param .u32 digit) {\n"
    ".reg .u64 a; .reg .u32 x, d; ld.param.u64 a, [p]; ld.param.u32 d, [digit];\n"
    "ld.global.u32 x, [a]; mad.lo.u32 x, x, 10, d; st.global.u32 [a], x; }\n";
static void *kernel;

static cuda_error append(unsigned *number, unsigned digit, struct stream *stream)
{
    return cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&number, &digit}, NULL);
}

static unsigned *new_number(void)
{
    unsigned *number;
    OK(cudaMalloc((void **)&number, sizeof *number));
    OK(cudaMemset(number, 0, sizeof *number));
    OK(cudaStreamSynchronize(NULL));
    return number;
}

static unsigned take_number(unsigned *number)
{
    unsigned value = 0;
    OK(cudaMemcpy(&value, number, sizeof value, DEVICE_TO_HOST));
    OK(cudaFree(number));
    return value;
}

static struct stream *new_stream(bool is_blocking)
{
    struct stream *stream;
    OK(cudaStreamCreateWithPriority(&stream, !is_blocking, 0));
    return stream;
}

static struct event *new_event(unsigned flags)
{
    struct event *event;
    OK(cudaEventCreateWithFlags(&event, flags));
    return event;
}

static sem_t gate;

static void wait_at_gate(void *unused)
{
    (void)unused;
    sem_wait(&gate);
}

static void the_default_stream_takes_turns_with_blocking_streams_only(void)
{
    struct stream *first = new_stream(true), *second = new_stream(true), *apart = new_stream(false);
    unsigned *number = new_number();
    OK(cudaLaunchHostFunc(first, wait_at_gate, NULL));
    OK(append(number, 2, first));
    EXPECT(cudaStreamQuery(NULL), CUDA_NOT_READY);
    OK(append(number, 3, NULL));
    OK(append(number, 4, second));
    OK(append(number, 1, apart));
    OK(cudaStreamSynchronize(apart));
    EXPECT(cudaStreamQuery(second), CUDA_NOT_READY);
    EXPECT(cudaGetLastError(), CUDA_SUCCESS);
    OK(cudaStreamDestroy(second)); /* its work goes on */
    sem_post(&gate);
    OK(cudaDeviceSynchronize());
    EXPECT(take_number(number), 1234);
    OK(cudaStreamDestroy(first));
    OK(cudaStreamDestroy(apart));
}

static void a_stream_waits_for_the_record_that_came_before(void)
{
    struct stream *first = new_stream(false), *second = new_stream(false);
    struct event *start = new_event(0), *end = new_event(0), *untimed = new_event(2);
    unsigned *number = new_number();
    float milliseconds = -1;
    OK(cudaEventQuery(end));
    OK(cudaStreamWaitEvent(second, end, 0));
    OK(cudaEventRecord(start, first));
    EXPECT(cudaEventElapsedTime(&milliseconds, start, end), CUDA_INVALID_HANDLE);

    OK(cudaLaunchHostFunc(first, wait_at_gate, NULL));
    OK(append(number, 1, first));
    OK(cudaEventRecord(end, first));
    OK(cudaStreamWaitEvent(second, end, 0));
    OK(append(number, 2, second));
    OK(cudaEventRecord(untimed, second));
    EXPECT(cudaEventQuery(untimed), CUDA_NOT_READY);
    EXPECT(cudaEventElapsedTime(&milliseconds, start, end), CUDA_NOT_READY);
    sem_post(&gate);
    OK(cudaEventSynchronize(untimed));
    EXPECT(take_number(number), 12);
    OK(cudaEventElapsedTime(&milliseconds, start, end));
    EXPECT(milliseconds >= 0, true);
    EXPECT(cudaEventElapsedTime(&milliseconds, start, untimed), CUDA_INVALID_HANDLE);
    OK(cudaEventDestroy(start) | cudaEventDestroy(end) | cudaEventDestroy(untimed));
    OK(cudaStreamDestroy(first) | cudaStreamDestroy(second));
}

static void pageable_memory_is_read_before_the_call_returns(void)
{
    struct stream *stream = new_stream(true);
    unsigned *number = new_number(), source = 7;
    OK(cudaLaunchHostFunc(stream, wait_at_gate, NULL));
    OK(cudaMemcpyAsync(number, &source, sizeof source, HOST_TO_DEVICE, stream));
    source = 8;
    sem_post(&gate);
    EXPECT(take_number(number), 7);
    OK(cudaStreamDestroy(stream));
}

static void boxes(void)
{
    char *device, host[2][2][3];
    size_t pitch;
    OK(cudaMallocPitch((void **)&device, &pitch, 4, 6));
    struct pitched_pointer box = {device, pitch, 4, 3};
    OK(cudaMemset3D(box, '.', (struct extent){4, 3, 2}));
    OK(cudaMemset2D(device + 4 * pitch + 2, pitch, 'x', 2, 2));
    OK(cudaMemcpy2D(device + pitch + 1, pitch, "ab cd", 3, 2, 2, HOST_TO_DEVICE));
    OK(cudaMemcpy3D(&(struct copy_parameters){
        NULL, {1, 1, 0}, box, .to = {**host, 3, 3, 2}, {3, 2, 2}, DEVICE_TO_HOST}));
    EXPECT(memcmp(host, "ab.cd..xx.xx", sizeof host), 0);
    EXPECT(cudaMemcpy2D(device, pitch, host, 2, 3, 2, HOST_TO_DEVICE), CUDA_INVALID_PITCH);
    OK(cudaFree(device));
}

static void kinds_of_memory(void)
{
    char *managed, *pinned, own[64];
    struct {
        struct pointer_attributes known;
        long reserved[8];
    } attributes;
    OK(cudaMallocManaged((void **)&managed, 8, 1) | cudaHostAlloc((void **)&pinned, 8, 0));
    OK(cudaHostRegister(own + 1, 20, 0) | cudaHostRegister(own + 33, 20, 0));
    EXPECT(cudaHostRegister(own + 1, 20, 0), CUDA_ALREADY_REGISTERED);
    const void *pointers[] = {
        [MEMORY_UNREGISTERED] = &failure_count, own + 5, new_number(), managed + 4};
    for (int type = 0; type < 4; type++) {
        OK(cudaPointerGetAttributes(&attributes.known, pointers[type]));
        EXPECT(attributes.known.type, type);
    }
    EXPECT(cudaFree(pinned), CUDA_INVALID_VALUE);
    EXPECT(cudaFreeHost(managed), CUDA_INVALID_VALUE);
    OK(cudaHostUnregister(own + 1) | cudaHostUnregister(own + 33));
    EXPECT(cudaHostUnregister(own + 1), CUDA_NOT_REGISTERED);
    OK(cudaFree(managed) | cudaFreeHost(pinned) | cudaFree((void *)pointers[MEMORY_DEVICE]));
}

static void errors_are_kept_until_they_are_read(void)
{
    unsigned *number = new_number(), two[2];
    void *memory = two;
    cudaGetLastError();
    EXPECT(cudaMemcpy(two, number, sizeof two, DEVICE_TO_HOST), CUDA_INVALID_VALUE);
    EXPECT(cudaMemcpy(two, number, 4, (enum copy_kind)9), CUDA_INVALID_DIRECTION);
    OK(cudaFree(NULL));
    EXPECT(cudaPeekAtLastError(), CUDA_INVALID_DIRECTION);
    EXPECT(cudaGetLastError(), CUDA_INVALID_DIRECTION);
    EXPECT(cuLaunchKernel(kernel, 1, 1, 1, 2048, 1, 1, 0, NULL, (void *[]){&number, two}, NULL),
           CUDA_INVALID_VALUE);
    EXPECT(cuModuleLoadData(&(struct module *){0}, ".version 8.0 nonsense"), CUDA_INVALID_PTX);
    OK(cudaGetLastError());
    EXPECT(cudaMalloc(&memory, (size_t)1 << 50), CUDA_OUT_OF_MEMORY);
    EXPECT(cudaSetDevice(99), CUDA_INVALID_DEVICE);
    OK(cudaMalloc(&memory, 0));
    EXPECT(memory, NULL);
    OK(cudaFree(number));
    EXPECT(cudaFree(number), CUDA_INVALID_VALUE);
}

static void *work_in_own_stream(void *unused)
{
    OK(cudaPeekAtLastError() | cudaSetDevice(0));
    for (unsigned round = 0; round < 10; round++) {
        struct stream *stream = new_stream(round % 2);
        struct event *event = new_event(0);
        unsigned *number = new_number();
        for (unsigned digit = 1; digit < 5; digit++)
            OK(append(number, digit, stream));
        OK(cudaEventRecord(event, stream) | cudaStreamWaitEvent(NULL, event, 0));
        OK(cudaEventDestroy(event) | cudaStreamDestroy(stream));
        EXPECT(take_number(number), 1234);
    }
    return unused;
}

static void many_threads(void)
{
    pthread_t threads[4];
    for (unsigned i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, work_in_own_stream, NULL);
    for (unsigned i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

static void a_fault_is_sticky(void)
{
    OK(append((unsigned *)64, 1, NULL));
    EXPECT(cudaDeviceSynchronize(), CUDA_ILLEGAL_ADDRESS);
    EXPECT(cudaGetLastError(), CUDA_ILLEGAL_ADDRESS);
    OK(cudaGetLastError());
    EXPECT(cudaMalloc(&(void *){0}, 4), CUDA_ILLEGAL_ADDRESS);
    EXPECT(cudaStreamQuery(NULL), CUDA_ILLEGAL_ADDRESS);
}

int main(void)
{
    struct module *module;
    sem_init(&gate, 0, 0);
    OK(cudaSetDevice(0));
    OK(cuModuleLoadData(&module, ptx));
    OK(cuModuleGetFunction(&kernel, module, "append"));
    EXPECT(cuModuleGetFunction(&(void *){0}, module, "absent"), CUDA_NOT_FOUND);
    the_default_stream_takes_turns_with_blocking_streams_only();
    a_stream_waits_for_the_record_that_came_before();
    pageable_memory_is_read_before_the_call_returns();
    boxes();
    kinds_of_memory();
    errors_are_kept_until_they_are_read();
    many_threads();
    a_fault_is_sticky();
    return failure_count != 0;
}
