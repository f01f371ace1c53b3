/* What all kinds of device share; the rest goes to the back end. */
#include "device/grids/grids.h"
#include "device/plugins/plugins.h"
#include "support/number.h"

#include <string.h>

static const char *const kind_names[] = {
    [DEVICE_AUTO] = "auto",
    [DEVICE_GPU] = "gpu",
    [DEVICE_EMULATOR] = "emulator",
    [DEVICE_INTERPRETER] = "interpreter",
};

const char *device_kind_name(enum device_kind kind)
{
    return kind_names[kind];
}

bool device_kind_parse(const char *name, enum device_kind *kind)
{
    for (size_t i = 0; i < COUNT_OF(kind_names); i++) {
        if (!strcmp(name, kind_names[i])) {
            *kind = (enum device_kind)i;
            return true;
        }
    }
    return false;
}

void device_options_from_word(struct device_options *options, const char *word)
{
    options->kind = DEVICE_EMULATOR;
    options->arch = device_kind_parse(word, &options->kind) ? NULL : word;
}

static enum device_status open_interpreters(const struct device_options *options,
                                            struct device_group *group,
                                            struct device_report *report)
{
    enum device_status status;
    do
        status = plugin_open_interpreter(options, &group->devices[group->count], report);
    while (!status && ++group->count < min_u64(options->count, MOST_GPUS));
    return status;
}

static enum device_status open_backend(const struct device_options *options,
                                       struct device_group *group, struct device_report *report)
{
    bool is_observed = options->checks || options->observer;
    if (options->kind == DEVICE_INTERPRETER ||
        (options->kind == DEVICE_AUTO && (is_observed || options->shuffle)))
        return open_interpreters(options, group, report);
    if (is_observed) {
        device_report_error(report,
                            "checking and tracing need the interpreter, not the device '%s'",
                            device_kind_name(options->kind));
        return DEVICE_BAD_OPTION;
    }
    if (options->shuffle && options->kind == DEVICE_GPU) {
        device_report_error(report, "shuffling needs the interpreter or the emulator, not a GPU");
        return DEVICE_BAD_OPTION;
    }
    return hsa_devices_open(options, group, report);
}

enum device_status device_open_all(const struct device_options *options, struct device_group *group,
                                   struct device_report *report)
{
    *group = (struct device_group){0};
    uint64_t fill = 0, seed = 0;
    const char *error =
        options->fill ? number_parse(report->arena, "--fill", options->fill, 0, UINT8_MAX, &fill)
                      : NULL;
    if (!error && options->shuffle)
        error = number_parse(report->arena, "--shuffle", options->shuffle, 0, INT64_MAX, &seed);
    if (error) {
        device_report_error(report, "%s", error);
        return DEVICE_BAD_OPTION;
    }
    enum device_status status = open_backend(options, group, report);
    for (unsigned i = 0; i < group->count; i++) {
        struct device *device = group->devices[i];
        device->group = *group;
        device->first_place = i;
        device->fills_memory = options->fill;
        device->fill = (uint8_t)fill;
        device->is_shuffled = options->shuffle;
        device->shuffle_seed = seed;
        pthread_mutex_init(&device->fault_lock, NULL);
        pthread_mutex_init(&device->lock, NULL);
        pthread_cond_init(&device->event_issued, NULL);
    }
    if (status)
        device_group_keep(group, NULL, 0);
    return status;
}

void device_group_keep(struct device_group *group, const unsigned *places, unsigned count)
{
    struct device_group kept = {count};
    for (unsigned i = 0; i < count; i++) {
        kept.devices[i] = group->devices[places[i]];
        group->devices[places[i]] = NULL;
    }
    for (unsigned i = 0; i < group->count; i++)
        device_close(group->devices[i]);
    for (unsigned i = 0; i < count; i++)
        kept.devices[i]->group = kept;
    *group = kept;
}

enum device_status device_open(const struct device_options *options, struct device **device,
                               struct device_report *report)
{
    struct device_group group;
    enum device_status status = device_open_all(options, &group, report);
    device_group_keep(&group, (unsigned[]){0}, !status);
    *device = group.devices[0];
    return status;
}

void device_close(struct device *device)
{
    if (!device)
        return;
    for (void *staging; (staging = device->spare_staging); device_free(device, staging))
        device->spare_staging = *(void **)staging;
    device_free(device, device->spare_workspace.memory);
    device_free(device, device->spare_launch_queue.memory);
    device->backend->close(device);
}

/* Off a GPU this is no copy, so the checker still takes the memory for unwritten. */
static enum device_status fill_new_memory(struct device *device, char *memory, size_t size,
                                          struct device_report *report)
{
    enum { PIECE = 1 << 20 };
    if (device->kind != DEVICE_GPU) {
        memset(memory, device->fill, size);
        return DEVICE_OK;
    }
    void *piece = memset(arena_alloc(report->arena, PIECE), device->fill, PIECE);
    enum device_status status = DEVICE_OK;
    for (size_t done = 0; done < size && !status; done += PIECE)
        status = device_copy(device, memory + done, piece, min_u64(size - done, PIECE), report);
    return status;
}

enum device_status device_allocate(struct device *device, enum device_memory kind, size_t size,
                                   void **memory, struct device_report *report)
{
    enum device_status status = device->backend->allocate(device, kind, size, memory, report);
    if (!status && device->fills_memory &&
        (status = fill_new_memory(device, *memory, size, report))) {
        device_free(device, *memory);
        *memory = NULL;
    }
    return status;
}

void device_free(struct device *device, void *memory)
{
    if (memory)
        device->backend->free(device, memory);
}

bool device_allocate_tracked_at(struct device *device, void *address, size_t size)
{
    return device->checks >> CHECK_UNINITIALISED & 1 &&
           device->backend->allocate_tracked_at(device, address, size);
}

uint8_t *device_written_bytes(struct device *device, const void *memory, size_t size)
{
    return device->checks >> CHECK_UNINITIALISED & 1
               ? device->backend->written_bytes(device, memory, size)
               : NULL;
}

enum device_status device_register(struct device *device, void *memory, size_t size, void **mapped,
                                   struct device_report *report)
{
    return device->backend->register_host(device, memory, size, mapped, report);
}

void device_unregister(struct device *device, void *memory)
{
    device->backend->unregister_host(device, memory);
}

bool device_can_reach(const struct device *device, const struct device *owner)
{
    return !device->backend->can_reach || device->backend->can_reach(device, owner);
}

enum device_status device_share(struct device *owner, void *memory, uint32_t peers,
                                struct device_report *report)
{
    return owner->backend->share ? owner->backend->share(owner, memory, peers, report) : DEVICE_OK;
}

enum device_status device_copy(struct device *device, void *to, const void *from, size_t size,
                               struct device_report *report)
{
    return size ? device->backend->copy(device, to, from, size, report) : DEVICE_OK;
}

enum device_status device_load(struct device *device, const struct device_source *source,
                               struct device_program **program, struct device_report *report)
{
    *program = NULL;
    return device->backend->load(device, source, program, report);
}

void device_unload(struct device_program *program)
{
    if (program)
        program->device->backend->unload(program);
}

struct device_kernel *device_find_kernel(const struct device_program *program, const char *name)
{
    for (uint32_t i = 0; i < program->kernel_count; i++) {
        if (!strcmp(program->kernels[i]->name, name))
            return program->kernels[i];
    }
    return NULL;
}

bool device_find_variable(const struct device_program *program, const char *name, void **address,
                          size_t *size)
{
    return program->device->backend->find_variable(program, name, address, size);
}

enum device_status device_check_launch(const struct device_kernel *kernel,
                                       const struct device_launch *launch,
                                       struct device_report *report)
{
    char reason[LAUNCH_REASON_SIZE];
    if (grids_check(kernel, launch, reason) == LAUNCH_FITS)
        return DEVICE_OK;
    if (report)
        device_report_error(report, "cannot launch '%s': %s", kernel->name, reason);
    return DEVICE_BAD_LAUNCH;
}

static void discard_output(void *context, bool is_error, const char *text, size_t size)
{
    (void)context, (void)is_error, (void)text, (void)size;
}

enum device_status device_launch(const struct device_kernel *kernel,
                                 const struct device_launch *launch, struct device_stats *stats,
                                 struct device_report *report)
{
    struct device_stats unwanted;
    stats = stats ? stats : &unwanted;
    *stats = (struct device_stats){0};
    enum device_status status = device_check_launch(kernel, launch, report);
    if (status)
        return status;

    struct device_launch complete = *launch;
    complete.print = launch->print ? launch->print : discard_output;
    return grids_launch(kernel, &complete, stats, report);
}
