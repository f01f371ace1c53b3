/* Launching a kernel: its arguments, the dispatch packet, the wait and its printf output. */
#include "loader/error.h"
#include "loader/gpu.h"
#include "support/launch_limits.h"
#include "support/printf_buffer.h"

#include <time.h>

/* A fault leaves the completion signal unchanged, so the wait looks for one this often. The unit
 * is the system's time stamp, which HSA bounds at 1 to 400 MHz and ROCr sets to 1 GHz at most. */
enum { FAULT_POLL_TICKS = 2000000 };

/* LLVM may widen a load of the last arguments up to this boundary. */
enum { ARGUMENT_BLOCK_PADDING = 64 };

static ptx2gfx_loader_status check_limits(const ptx2gfx_gpu *gpu, const struct kernel *kernel,
                                          const ptx2gfx_launch *launch)
{
    const ptx2gfx_kernel_info *info = &kernel->info;
    struct launch_limits limits = {
        .max_block_size = (uint32_t)min_u64(info->max_block_size, gpu->info.max_block_size),
        .required_block = info->required_block,
        .static_shared_size = info->shared_size,
        .max_shared_size = gpu->info.max_shared_size,
    };
    char reason[LAUNCH_REASON_SIZE];
    if (launch_check(&limits, launch->grid, launch->block, launch->shared_size, reason))
        return loader_fail(PTX2GFX_LOADER_INVALID_LAUNCH, "%s", reason);
    return PTX2GFX_LOADER_OK;
}

static bool prints(const struct kernel *kernel)
{
    VEC_EACH (hidden, &kernel->hidden_arguments) {
        if (!strcmp(hidden->kind, "hidden_printf_buffer"))
            return true;
    }
    return false;
}

static ptx2gfx_loader_status reserve_buffers(ptx2gfx_gpu *gpu, const struct kernel *kernel)
{
    size_t size = align_up(kernel->argument_block_size + 1, ARGUMENT_BLOCK_PADDING);
    if (size > gpu->argument_capacity) {
        ptx2gfx_gpu_free(gpu, gpu->argument_block);
        gpu->argument_capacity = 0;
        LOADER_TRY(ptx2gfx_gpu_allocate(gpu, PTX2GFX_MEMORY_HOST, size, &gpu->argument_block));
        gpu->argument_capacity = size;
    }
    memset(gpu->argument_block, 0, size);

    if (!prints(kernel))
        return PTX2GFX_LOADER_OK;
    if (!gpu->printf_buffer)
        LOADER_TRY(ptx2gfx_gpu_allocate(gpu, PTX2GFX_MEMORY_HOST, PRINTF_BUFFER_SIZE,
                                        &gpu->printf_buffer));
    printf_buffer_reset(gpu->printf_buffer);
    return PTX2GFX_LOADER_OK;
}

/* ROCr fills in no hidden argument. Those not listed here stay zero: remainders and global
 * offsets, which a grid of whole blocks does not have, and HIP's hostcall buffer and heap. */
static void fill_arguments(const ptx2gfx_gpu *gpu, const struct kernel *kernel,
                           const ptx2gfx_launch *launch, void *const *arguments)
{
    char *block = gpu->argument_block;
    for (uint32_t i = 0; i < kernel->info.parameter_count; i++) {
        const ptx2gfx_parameter_info *parameter = kernel->info.parameters[i];
        memcpy(block + parameter->offset, arguments[i], parameter->size);
    }

    const struct {
        const char *kind;
        uint64_t value;
    } values[] = {
        {"hidden_block_count_x", launch->grid[0]},
        {"hidden_block_count_y", launch->grid[1]},
        {"hidden_block_count_z", launch->grid[2]},
        {"hidden_group_size_x", launch->block[0]},
        {"hidden_group_size_y", launch->block[1]},
        {"hidden_group_size_z", launch->block[2]},
        {"hidden_grid_dims", 3},
        {"hidden_dynamic_lds_size", launch->shared_size},
        {"hidden_printf_buffer", (uintptr_t)gpu->printf_buffer},
        {"hidden_queue_ptr", (uintptr_t)gpu->queue},
    };
    VEC_EACH (hidden, &kernel->hidden_arguments) {
        for (size_t i = 0; i < COUNT_OF(values); i++) {
            if (!strcmp(hidden->kind, values[i].kind))
                memcpy(block + hidden->offset, &values[i].value,
                       min_u64(hidden->size, sizeof values[i].value));
        }
    }
}

static ptx2gfx_loader_status describe_dispatch(const ptx2gfx_module *module,
                                               const struct kernel *kernel,
                                               const ptx2gfx_launch *launch,
                                               hsa_kernel_dispatch_packet_t *packet)
{
    const ptx2gfx_gpu *gpu = module->gpu;
    hsa_executable_symbol_t symbol;
    if (!module_symbol(module, kernel->symbol, HSA_SYMBOL_KIND_KERNEL, &symbol))
        return loader_fail(PTX2GFX_LOADER_INVALID_CODE, "the code object has no descriptor '%s'",
                           kernel->symbol);

    uint64_t private_size = kernel->info.private_size;
    if (kernel->info.uses_dynamic_stack && module->code->is_ours)
        private_size = max_u64(private_size, launch->stack_size);
    else if (kernel->info.uses_dynamic_stack)
        private_size += launch->stack_size ? launch->stack_size : PTX2GFX_DEFAULT_STACK_SIZE;
    *packet = (hsa_kernel_dispatch_packet_t){
        .workgroup_size_x = (uint16_t)launch->block[0],
        .workgroup_size_y = (uint16_t)launch->block[1],
        .workgroup_size_z = (uint16_t)launch->block[2],
        .grid_size_x = launch->grid[0] * launch->block[0],
        .grid_size_y = launch->grid[1] * launch->block[1],
        .grid_size_z = launch->grid[2] * launch->block[2],
        .private_segment_size = (uint32_t)min_u64(align_up(private_size, 4), UINT32_MAX),
        .group_segment_size = kernel->info.shared_size + launch->shared_size,
        .kernarg_address = gpu->argument_block,
        .completion_signal = gpu->completion,
    };
    return hsa_check(&gpu->hsa,
                     gpu->hsa.executable_symbol_get_info(
                         symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &packet->kernel_object),
                     "locate the kernel");
}

static void submit(const ptx2gfx_gpu *gpu, const hsa_kernel_dispatch_packet_t *packet)
{
    uint32_t header = HSA_PACKET_TYPE_KERNEL_DISPATCH << HSA_PACKET_HEADER_TYPE |
                      1 << HSA_PACKET_HEADER_BARRIER |
                      HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                      HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
    uint32_t setup = 3 << HSA_KERNEL_DISPATCH_PACKET_SETUP_DIMENSIONS;

    gpu->hsa.signal_store_screlease(gpu->completion, 1);
    uint64_t index = gpu->hsa.queue_add_write_index_relaxed(gpu->queue, 1);
    char *slot = (char *)gpu->queue->base_address + index % gpu->queue->size * sizeof *packet;

    /* The GPU may take the packet as soon as its first word is valid, so that goes last. */
    memcpy(slot + sizeof header, (const char *)packet + sizeof header,
           sizeof *packet - sizeof header);
    __atomic_store_n((uint32_t *)slot, header | setup << 16, __ATOMIC_RELEASE);
    gpu->hsa.signal_store_screlease(gpu->queue->doorbell_signal, (hsa_signal_value_t)index);
}

static ptx2gfx_loader_status wait_for_completion(const ptx2gfx_gpu *gpu)
{
    while (gpu->hsa.signal_wait_scacquire(gpu->completion, HSA_SIGNAL_CONDITION_LT, 1,
                                          FAULT_POLL_TICKS, HSA_WAIT_STATE_BLOCKED) >= 1)
        LOADER_TRY(gpu_check_fault(gpu));
    return gpu_check_fault(gpu);
}

static double host_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The GPU's own time stamps leave out the time that the host takes to wake up. */
static double dispatch_seconds(const ptx2gfx_gpu *gpu, double host_start)
{
    hsa_amd_profiling_dispatch_time_t time;
    if (gpu->ticks_per_second && gpu->hsa.amd_profiling_get_dispatch_time(
                                     gpu->agent, gpu->completion, &time) == HSA_STATUS_SUCCESS)
        return (double)(time.end - time.start) / (double)gpu->ticks_per_second;
    return host_seconds() - host_start;
}

struct printing {
    const ptx2gfx_module *module;
    const ptx2gfx_launch *launch;
};

static void print_output(void *context)
{
    const struct printing *job = context;
    printf_buffer_decode(job->module->gpu->printf_buffer, &job->module->code->printf_formats,
                         job->launch->print, job->launch->print_context);
}

static ptx2gfx_loader_status dispatch(const ptx2gfx_module *module, const struct kernel *kernel,
                                      const ptx2gfx_launch *launch, void *const *arguments)
{
    ptx2gfx_gpu *gpu = module->gpu;
    hsa_kernel_dispatch_packet_t packet;
    LOADER_TRY(gpu_check_fault(gpu));
    LOADER_TRY(reserve_buffers(gpu, kernel));
    LOADER_TRY(describe_dispatch(module, kernel, launch, &packet));
    fill_arguments(gpu, kernel, launch, arguments);

    double start = host_seconds();
    submit(gpu, &packet);
    ptx2gfx_loader_status status = wait_for_completion(gpu);
    if (launch->seconds)
        *launch->seconds = status ? 0 : dispatch_seconds(gpu, start);

    struct printing printing = {module, launch};
    if (launch->print && prints(kernel) && !arena_guard(print_output, &printing) && !status)
        return loader_out_of_memory();
    return status;
}

static const struct kernel *choose_variant(const struct kernel *kernel,
                                           const ptx2gfx_launch *launch)
{
    const struct kernel *variant = kernel->variant;
    uint32_t threads = launch->block[0] * launch->block[1] * launch->block[2];
    bool fits = variant && threads <= variant->info.max_block_size &&
                variant->info.shared_size <= kernel->info.shared_size;
    return fits ? variant : kernel;
}

ptx2gfx_loader_status ptx2gfx_module_launch(ptx2gfx_module *module, const char *kernel,
                                            const ptx2gfx_launch *launch, void *const *arguments)
{
    /* A caller built against another version of the header has another size. */
    ptx2gfx_launch settings = {0};
    if (launch->struct_size < offsetof(ptx2gfx_launch, shared_size))
        return loader_fail(PTX2GFX_LOADER_INVALID_LAUNCH, "the launch's struct_size is not set");
    memcpy(&settings, launch, min_u64(launch->struct_size, sizeof settings));

    const struct kernel *found = map_get_string(&module->code->kernels_by_name, kernel);
    if (!found || found->is_variant)
        return loader_fail(PTX2GFX_LOADER_NOT_FOUND, "there is no kernel named '%s'", kernel);
    if (found->info.parameter_count && !arguments)
        return loader_fail(PTX2GFX_LOADER_INVALID_LAUNCH, "'%s' takes arguments", kernel);
    LOADER_TRY(check_limits(module->gpu, found, &settings));

    pthread_mutex_lock(&module->gpu->launch_lock);
    ptx2gfx_loader_status status =
        dispatch(module, choose_variant(found, &settings), &settings, arguments);
    pthread_mutex_unlock(&module->gpu->launch_lock);
    return status;
}
