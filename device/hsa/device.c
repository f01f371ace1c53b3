/* The back end for an AMD GPU and for the emulator, which the loader drives alike. */
#include "codegen-amdgpu/codegen.h"
#include "device/hsa/hsa_device.h"
#include "device/plugins/plugins.h"
#include "device/virtual_memory.h"
#include "emulator/emulator.h"
#include "loader/error.h"
#include "loader/topology.h"

#include <string.h>

enum device_status device_status_of(ptx2gfx_loader_status status)
{
    static const enum device_status statuses[] = {
        [PTX2GFX_LOADER_OK] = DEVICE_OK,
        [PTX2GFX_LOADER_NO_GPU] = DEVICE_ABSENT,
        [PTX2GFX_LOADER_OUT_OF_MEMORY] = DEVICE_OUT_OF_MEMORY,
        [PTX2GFX_LOADER_INVALID_CODE] = DEVICE_BAD_PROGRAM,
        [PTX2GFX_LOADER_WRONG_TARGET] = DEVICE_BAD_PROGRAM,
        [PTX2GFX_LOADER_NOT_FOUND] = DEVICE_BAD_PROGRAM,
        [PTX2GFX_LOADER_INVALID_LAUNCH] = DEVICE_BAD_LAUNCH,
        [PTX2GFX_LOADER_RUNTIME_ERROR] = DEVICE_FAILED,
        [PTX2GFX_LOADER_MEMORY_FAULT] = DEVICE_MEMORY_FAULT,
        [PTX2GFX_LOADER_TRAP] = DEVICE_TRAP,
        [PTX2GFX_LOADER_FAULT] = DEVICE_FAULT,
    };
    return statuses[status];
}

enum device_status device_check_loader(ptx2gfx_loader_status status, struct device_report *report)
{
    if (status)
        device_report_error(report, "%s", ptx2gfx_loader_error());
    return device_status_of(status);
}

/* ---- Memory ---- */

/* The device itself, and those of its group that have a bit. */
static unsigned list_gpus(const struct device *device, uint32_t peers, ptx2gfx_gpu **gpus)
{
    unsigned count = 0;
    for (unsigned i = 0; i < device->group.count; i++) {
        if (peers >> i & 1 || device->group.devices[i] == device)
            gpus[count++] = device->group.devices[i]->gpu;
    }
    return count;
}

static bool can_reach(const struct device *device, const struct device *owner)
{
    return gpu_can_reach(device->gpu, owner->gpu);
}

static enum device_status share(struct device *owner, void *memory, uint32_t peers,
                                struct device_report *report)
{
    ptx2gfx_gpu *gpus[MOST_GPUS];
    unsigned count = list_gpus(owner, peers, gpus);
    return device_check_loader(gpu_share(gpus, count, memory), report);
}

static enum device_status allocate(struct device *device, enum device_memory kind, size_t size,
                                   void **memory, struct device_report *report)
{
    bool is_host = kind == DEVICE_MEMORY_HOST;
    enum device_status status = device_check_loader(
        ptx2gfx_gpu_allocate(device->gpu, is_host ? PTX2GFX_MEMORY_HOST : PTX2GFX_MEMORY_DEVICE,
                             size, memory),
        report);
    if (!status && is_host && device->group.count > 1 &&
        (status = share(device, *memory, UINT32_MAX, report)))
        ptx2gfx_gpu_free(device->gpu, *memory);
    return status;
}

static void free_memory(struct device *device, void *memory)
{
    ptx2gfx_gpu_free(gpu_of(device), memory);
}

static enum device_status register_host(struct device *device, void *memory, size_t size,
                                        void **mapped, struct device_report *report)
{
    ptx2gfx_gpu *gpus[MOST_GPUS];
    unsigned count = list_gpus(device, UINT32_MAX, gpus);
    return device_check_loader(gpu_register(gpus, count, memory, size, mapped), report);
}

static void unregister_host(struct device *device, void *memory)
{
    ptx2gfx_gpu_unregister(gpu_of(device), memory);
}

static enum device_status copy(struct device *device, void *to, const void *from, size_t size,
                               struct device_report *report)
{
    return device_check_loader(ptx2gfx_gpu_copy(gpu_of(device), to, from, size), report);
}

/* ---- Launches ---- */

struct gpu_launch hsa_describe_launch(const struct device_kernel *kernel,
                                      const struct device_launch *launch)
{
    const struct hsa_kernel *loaded = (const struct hsa_kernel *)kernel;
    struct gpu_launch described = {
        .module = loaded->module,
        .kernel = (const struct kernel *)loaded->info,
        .settings.shared_size = launch->shared_size,
        .settings.stack_size = launch->stack_size,
        .settings.print = launch->print,
        .settings.print_context = launch->print_context,
        .arguments = launch->arguments,
        .printf_size = launch->printf_size,
        .owner = kernel,
        .context = &launch->context,
    };
    memcpy(described.settings.grid, launch->grid, sizeof launch->grid);
    memcpy(described.settings.block, launch->block, sizeof launch->block);
    return described;
}

ptx2gfx_loader_status hsa_acquire_queue(const struct device *device, enum gpu_queue_kind kind,
                                        struct gpu_queue **queue)
{
    LOADER_TRY(gpu_queue_acquire(device->gpu, kind, queue));
    if (device->is_shuffled)
        EMULATOR(emulator_queue_shuffle)((*queue)->ring, device->shuffle_seed);
    return PTX2GFX_LOADER_OK;
}

static ptx2gfx_loader_status run_counted(struct gpu_queue *queue, const struct gpu_launch *launch,
                                         uint64_t instruction_limit, struct device_stats *stats)
{
    struct emulator_counts before, after;
    EMULATOR(emulator_queue_limit_instructions)(queue->ring, instruction_limit);
    EMULATOR(emulator_queue_counts)(queue->ring, &before);
    ptx2gfx_loader_status status = gpu_queue_run(queue, launch);
    EMULATOR(emulator_queue_counts)(queue->ring, &after);
    EMULATOR(emulator_queue_limit_instructions)(queue->ring, 0);
    stats->has_counts = true;
    stats->instructions = after.instructions - before.instructions;
    stats->waits = after.waits - before.waits;
    return status;
}

static enum device_status launch_kernel(const struct device_kernel *kernel,
                                        const struct device_launch *launch,
                                        struct device_stats *stats, struct device_report *report)
{
    struct device *device = kernel->program->device;
    struct gpu_queue *queue;
    ptx2gfx_loader_status status = hsa_acquire_queue(
        device, launch->is_cooperative ? QUEUE_COOPERATIVE : QUEUE_EXCLUSIVE, &queue);
    if (status)
        return device_check_loader(status, report);

    struct gpu_launch described = hsa_describe_launch(kernel, launch);
    described.settings.seconds = &stats->seconds;
    status = device->kind == DEVICE_EMULATOR
                 ? run_counted(queue, &described, launch->instruction_limit, stats)
                 : gpu_queue_run(queue, &described);
    gpu_queue_release(queue);
    return device_status_is_fault(device_status_of(status)) ? hsa_explain_fault(device, report)
                                                            : device_check_loader(status, report);
}

/* ---- Opening and closing ---- */

static void close_device(struct device *device)
{
    ptx2gfx_gpu_close(gpu_of(device));
    arena_free(((struct hsa_device *)device)->arena);
}

static const struct device_backend backend = {
    .close = close_device,
    .allocate = allocate,
    .free = free_memory,
    .register_host = register_host,
    .unregister_host = unregister_host,
    .can_reach = can_reach,
    .share = share,
    .copy = copy,
    .load = hsa_program_load,
    .unload = hsa_program_unload,
    .find_variable = hsa_program_find_variable,
    .launch = launch_kernel,
};

static struct device *wrap_gpu(ptx2gfx_gpu *gpu, enum device_kind kind)
{
    const ptx2gfx_gpu_info *info = ptx2gfx_gpu_describe(gpu);
    /* As in HIP, a unit is what one block can spread over: on RDNA, two compute units. */
    enum { BARRIERS_PER_COMPUTE_UNIT = 16 };
    uint32_t pooled = strncmp(info->arch, "gfx9", 4) ? 2 : 1;
    struct device_limits limits = {
        .name = info->product,
        .arch = info->arch,
        .wavefront_size = info->wavefront_size,
        .compute_units = (uint32_t)max_u64(info->compute_units / pooled, 1),
        .max_threads_per_unit = pooled * info->max_waves_per_unit * info->wavefront_size,
        .max_blocks_per_unit = pooled * BARRIERS_PER_COMPUTE_UNIT,
        .shared_per_unit = pooled * info->max_shared_size,
        .shared_granule = strcmp(info->arch, "gfx950") ? 512 * pooled : 1280,
        .clock_mhz = info->clock_mhz,
        .max_block_size = info->max_block_size,
        .max_shared_size = info->max_shared_size,
        .memory_size = info->memory_size,
        .details = gpu->details,
    };
    struct arena *arena = arena_new();
    struct hsa_device *device = ARENA_NEW(arena, struct hsa_device);
    *device = (struct hsa_device){{&backend, kind, limits, gpu, hsa_virtual_memory(gpu)}, arena};
    return &device->base;
}

static enum device_status open_emulator(const struct device_options *options,
                                        struct device_group *group, struct device_report *report)
{
    const char *arch = options->arch            ? options->arch
                       : options->emulated_arch ? options->emulated_arch
                                                : DEVICE_DEFAULT_ARCH;
    ptx2gfx_gpu *gpus[MOST_GPUS];
    unsigned count = (unsigned)min_u64(max_u64(options->count, 1), MOST_GPUS);
    ptx2gfx_hsa_lookup emulator = plugin_emulator(report);
    if (!emulator)
        return DEVICE_ABSENT;
    ptx2gfx_loader_status status = gpu_open_all(emulator, arch, gpus, &count);
    if (status == PTX2GFX_LOADER_NO_GPU) {
        device_report_error(report, "the emulator does not know the target '%s'", arch);
        return options->arch ? DEVICE_BAD_OPTION : DEVICE_BAD_PROGRAM;
    }
    for (unsigned i = 0; !status && i < count; i++)
        group->devices[group->count++] = wrap_gpu(gpus[i], DEVICE_EMULATOR);
    return device_check_loader(status, report);
}

/* CUDA too numbers the fastest GPU first, so that an integrated one is not the default. */
static void insert_by_size(struct device_group *group, struct device *device)
{
    unsigned place = group->count++;
    for (; place && group->devices[place - 1]->limits.compute_units < device->limits.compute_units;
         place--)
        group->devices[place] = group->devices[place - 1];
    group->devices[place] = device;
}

/* A GPU that is asked for by name may run code from another compiler, even if it is no target of
 * ours. */
static ptx2gfx_loader_status open_gpus(const char *arch, struct device_group *group,
                                       struct device_report *report)
{
    ptx2gfx_gpu *gpus[MOST_GPUS];
    unsigned count = MOST_GPUS;
    LOADER_TRY(gpu_open_all(NULL, arch, gpus, &count));
    if (!arch && topology_explain_omission(gpus, count))
        device_report_add(report, SEVERITY_WARNING, "%s", ptx2gfx_loader_error());
    ptx2gfx_loader_status refusal = PTX2GFX_LOADER_OK;
    for (unsigned i = 0; i < count; i++) {
        if (arch || codegen_find_target(gpus[i]->arch)) {
            insert_by_size(group, wrap_gpu(gpus[i], DEVICE_GPU));
            continue;
        }
        refusal = loader_fail(PTX2GFX_LOADER_NO_GPU, "the GPU %s is a %s, which is not supported",
                              gpus[i]->info.product, gpus[i]->arch);
        ptx2gfx_gpu_close(gpus[i]);
    }
    return group->count ? PTX2GFX_LOADER_OK : refusal;
}

static enum device_status open_stand_in(const struct device_options *options,
                                        struct device_group *group, struct device_report *report)
{
    bool has_gpu = topology_has_gpu();
    if (has_gpu)
        device_report_add(report, SEVERITY_WARNING, "%s", ptx2gfx_loader_error());
    enum device_status status = open_emulator(options, group, report);
    if (!status)
        device_report_note(report, "no %sAMD GPU%s was found; running on the emulator, as %s",
                           has_gpu ? "usable " : "", options->arch ? " of that kind" : "",
                           group->devices[0]->limits.arch);
    else if (status == DEVICE_ABSENT)
        device_report_note(report, "it was to stand in, since no usable AMD GPU was found");
    return status;
}

enum device_status hsa_devices_open(const struct device_options *options,
                                    struct device_group *group, struct device_report *report)
{
    if (options->kind == DEVICE_EMULATOR)
        return open_emulator(options, group, report);
    ptx2gfx_loader_status status = open_gpus(options->arch, group, report);
    if (status == PTX2GFX_LOADER_NO_GPU && options->kind == DEVICE_AUTO)
        return open_stand_in(options, group, report);
    if (!status && options->kind == DEVICE_AUTO)
        device_report_note(report, "running on %s (%s)", group->devices[0]->limits.name,
                           group->devices[0]->limits.arch);
    return device_check_loader(status, report);
}
