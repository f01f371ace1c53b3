/* Opening a GPU, its memory, and the faults that ROCr reports for it. */
#include "loader/gpu.h"

#include "loader/error.h"

#include <inttypes.h>
#include <stdlib.h>

/* The least that ROCr accepts. A launch waits for its packet, so the queue never fills. */
enum { QUEUE_SIZE = 64 };

/* ROCr reports a memory fault to the whole process, whose GPU work then cannot go on, and it has
 * no way to remove a handler. So this record belongs to no handle. */
static struct {
    atomic_bool happened;
    uint64_t address;
    uint32_t reasons;
} memory_fault;

static hsa_status_t note_system_event(const hsa_amd_event_t *event, void *unused)
{
    (void)unused;
    if (event->event_type != HSA_AMD_GPU_MEMORY_FAULT_EVENT)
        return HSA_STATUS_ERROR;
    memory_fault.address = event->memory_fault.virtual_address;
    memory_fault.reasons = event->memory_fault.fault_reason_mask;
    memory_fault.happened = true;
    return HSA_STATUS_SUCCESS; /* anything else makes ROCr abort */
}

static void note_queue_error(hsa_status_t status, hsa_queue_t *queue, void *gpu)
{
    (void)queue;
    ((ptx2gfx_gpu *)gpu)->queue_error = (int)status;
}

ptx2gfx_loader_status gpu_check_fault(const ptx2gfx_gpu *gpu)
{
    if (memory_fault.happened) {
        bool is_read_only = memory_fault.reasons & HSA_AMD_MEMORY_FAULT_READ_ONLY;
        return loader_fail(PTX2GFX_LOADER_MEMORY_FAULT, "%s at address 0x%" PRIx64,
                           is_read_only ? "write to read-only memory" : "invalid memory access",
                           memory_fault.address);
    }
    int status = gpu->queue_error;
    if (status == HSA_STATUS_SUCCESS)
        return PTX2GFX_LOADER_OK;
    ptx2gfx_loader_status kind = PTX2GFX_LOADER_FAULT;
    if (status == HSA_STATUS_ERROR_EXCEPTION)
        kind = PTX2GFX_LOADER_TRAP;
    else if (status == HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION ||
             status == HSA_STATUS_ERROR_MEMORY_FAULT)
        kind = PTX2GFX_LOADER_MEMORY_FAULT;
    return loader_fail(kind, "%s", hsa_describe(&gpu->hsa, (hsa_status_t)status));
}

static uint32_t agent_number(const ptx2gfx_gpu *gpu, int attribute)
{
    uint32_t value = 0;
    gpu->hsa.agent_get_info(gpu->agent, (hsa_agent_info_t)attribute, &value);
    return value;
}

static hsa_status_t note_gpu_pool(hsa_amd_memory_pool_t pool, void *context)
{
    ptx2gfx_gpu *gpu = context;
    hsa_amd_segment_t segment = HSA_AMD_SEGMENT_PRIVATE;
    size_t size = 0;
    uint32_t flags = 0;
    bool can_allocate = false;
    gpu->hsa.amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &segment);
    gpu->hsa.amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_SIZE, &size);
    if (segment == HSA_AMD_SEGMENT_GROUP)
        gpu->info.max_shared_size = (uint32_t)size;
    if (segment != HSA_AMD_SEGMENT_GLOBAL || gpu->device_pool.handle)
        return HSA_STATUS_SUCCESS;

    gpu->hsa.amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags);
    gpu->hsa.amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED,
                                      &can_allocate);
    if (can_allocate && flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED) {
        gpu->device_pool = pool;
        gpu->info.memory_size = size;
    }
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t note_cpu_pool(hsa_amd_memory_pool_t pool, void *context)
{
    ptx2gfx_gpu *gpu = context;
    uint32_t flags = 0;
    gpu->hsa.amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags);
    if (!gpu->host_pool.handle && flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT)
        gpu->host_pool = pool;
    return HSA_STATUS_SUCCESS;
}

struct search {
    ptx2gfx_gpu *gpu;
    const char *arch;
    bool found;
};

static hsa_status_t note_agent(hsa_agent_t agent, void *context)
{
    struct search *search = context;
    ptx2gfx_gpu *gpu = search->gpu;
    hsa_device_type_t type = HSA_DEVICE_TYPE_DSP;
    gpu->hsa.agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type);
    if (type == HSA_DEVICE_TYPE_CPU)
        return gpu->hsa.amd_agent_iterate_memory_pools(agent, note_cpu_pool, gpu);
    if (type != HSA_DEVICE_TYPE_GPU || search->found)
        return HSA_STATUS_SUCCESS;

    gpu->hsa.agent_get_info(agent, HSA_AGENT_INFO_NAME, gpu->arch);
    if (search->arch && strcmp(search->arch, gpu->arch) != 0)
        return HSA_STATUS_SUCCESS;
    search->found = true;
    gpu->agent = agent;
    return gpu->hsa.amd_agent_iterate_memory_pools(agent, note_gpu_pool, gpu);
}

static ptx2gfx_loader_status find_agent(ptx2gfx_gpu *gpu, const char *arch)
{
    struct search search = {gpu, arch};
    LOADER_TRY(hsa_check(&gpu->hsa, gpu->hsa.iterate_agents(note_agent, &search), "list the GPUs"));
    if (!search.found && *gpu->arch)
        return loader_fail(PTX2GFX_LOADER_NO_GPU,
                           "no AMD GPU was found that is a %s; there is a %s", arch, gpu->arch);
    if (!search.found)
        return loader_fail(PTX2GFX_LOADER_NO_GPU, "no AMD GPU was found");
    if (!gpu->host_pool.handle)
        return loader_fail(PTX2GFX_LOADER_RUNTIME_ERROR, "ROCr has no memory for kernel arguments");
    if (!gpu->device_pool.handle)
        gpu->device_pool = gpu->host_pool; /* an APU may have no memory of its own */

    gpu->hsa.agent_get_info(gpu->agent, (hsa_agent_info_t)HSA_AMD_AGENT_INFO_PRODUCT_NAME,
                            gpu->product);
    gpu->info.arch = gpu->arch;
    gpu->info.product = *gpu->product ? gpu->product : gpu->arch;
    gpu->info.wavefront_size = agent_number(gpu, HSA_AGENT_INFO_WAVEFRONT_SIZE);
    gpu->info.compute_units = agent_number(gpu, HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT);
    gpu->info.max_waves_per_unit = agent_number(gpu, HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU);
    gpu->info.clock_mhz = agent_number(gpu, HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY);
    gpu->info.max_block_size = agent_number(gpu, HSA_AGENT_INFO_WORKGROUP_MAX_SIZE);
    return PTX2GFX_LOADER_OK;
}

static ptx2gfx_loader_status start(ptx2gfx_gpu *gpu, ptx2gfx_hsa_lookup lookup, const char *arch)
{
    const struct hsa *hsa = &gpu->hsa;
    LOADER_TRY(hsa_bind(&gpu->hsa, lookup));
    /* Without the kernel driver ROCr claims to be out of resources, which would mislead. */
    if (hsa->init() != HSA_STATUS_SUCCESS)
        return loader_fail(PTX2GFX_LOADER_NO_GPU,
                           "no AMD GPU was found: ROCr needs the amdgpu driver and access to "
                           "/dev/kfd");
    gpu->is_initialised = true;
    LOADER_TRY(find_agent(gpu, arch));

    /* This fails where another user of ROCr has its own handler, which then gets the faults. */
    if (hsa->amd_register_system_event_handler)
        hsa->amd_register_system_event_handler(note_system_event, NULL);
    LOADER_TRY(
        hsa_check(hsa,
                  hsa->queue_create(gpu->agent, QUEUE_SIZE, HSA_QUEUE_TYPE_MULTI, note_queue_error,
                                    gpu, UINT32_MAX, UINT32_MAX, &gpu->queue),
                  "create a queue"));
    if (hsa->system_get_info && hsa->amd_profiling_get_dispatch_time &&
        hsa->amd_profiling_set_profiler_enabled &&
        hsa->amd_profiling_set_profiler_enabled(gpu->queue, true) == HSA_STATUS_SUCCESS)
        hsa->system_get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &gpu->ticks_per_second);
    return hsa_check(hsa, hsa->signal_create(1, 0, NULL, &gpu->completion), "create a signal");
}

ptx2gfx_loader_status ptx2gfx_gpu_open(ptx2gfx_hsa_lookup lookup, const char *arch,
                                       ptx2gfx_gpu **gpu)
{
    *gpu = calloc(1, sizeof **gpu);
    if (!*gpu)
        return loader_out_of_memory();
    pthread_mutex_init(&(*gpu)->launch_lock, NULL);
    ptx2gfx_loader_status status = start(*gpu, lookup, arch);
    if (status) {
        ptx2gfx_gpu_close(*gpu);
        *gpu = NULL;
    }
    return status;
}

void ptx2gfx_gpu_close(ptx2gfx_gpu *gpu)
{
    if (!gpu)
        return;
    if (gpu->queue)
        gpu->hsa.queue_destroy(gpu->queue);
    if (gpu->completion.handle)
        gpu->hsa.signal_destroy(gpu->completion);
    ptx2gfx_gpu_free(gpu, gpu->argument_block);
    ptx2gfx_gpu_free(gpu, gpu->printf_buffer);
    if (gpu->is_initialised)
        gpu->hsa.shut_down();
    pthread_mutex_destroy(&gpu->launch_lock);
    free(gpu);
}

const ptx2gfx_gpu_info *ptx2gfx_gpu_describe(const ptx2gfx_gpu *gpu)
{
    return &gpu->info;
}

void *ptx2gfx_gpu_hsa_queue(const ptx2gfx_gpu *gpu)
{
    return gpu->queue;
}

ptx2gfx_loader_status ptx2gfx_gpu_allocate(ptx2gfx_gpu *gpu, ptx2gfx_memory_kind kind, size_t size,
                                           void **memory)
{
    const struct hsa *hsa = &gpu->hsa;
    hsa_amd_memory_pool_t pool = kind == PTX2GFX_MEMORY_HOST ? gpu->host_pool : gpu->device_pool;
    *memory = NULL;
    hsa_status_t status = hsa->amd_memory_pool_allocate(pool, max_u64(size, 1), 0, memory);
    if (status == HSA_STATUS_SUCCESS && pool.handle == gpu->host_pool.handle)
        status = hsa->amd_agents_allow_access(1, &gpu->agent, NULL, *memory);
    if (status != HSA_STATUS_SUCCESS) {
        ptx2gfx_gpu_free(gpu, *memory);
        *memory = NULL;
    }
    return hsa_check(hsa, status, "allocate memory");
}

void ptx2gfx_gpu_free(ptx2gfx_gpu *gpu, void *memory)
{
    if (memory)
        gpu->hsa.amd_memory_pool_free(memory);
}

ptx2gfx_loader_status ptx2gfx_gpu_register(ptx2gfx_gpu *gpu, void *memory, size_t size,
                                           void **mapped)
{
    return hsa_check(&gpu->hsa, gpu->hsa.amd_memory_lock(memory, size, &gpu->agent, 1, mapped),
                     "register host memory");
}

void ptx2gfx_gpu_unregister(ptx2gfx_gpu *gpu, void *memory)
{
    if (memory)
        gpu->hsa.amd_memory_unlock(memory);
}

ptx2gfx_loader_status ptx2gfx_gpu_copy(ptx2gfx_gpu *gpu, void *to, const void *from, size_t size)
{
    if (!size)
        return PTX2GFX_LOADER_OK;
    return hsa_check(&gpu->hsa, gpu->hsa.memory_copy(to, from, size), "copy memory");
}
