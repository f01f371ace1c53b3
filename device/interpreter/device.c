/* The back end for the interpreter. */
#include "device/backend.h"
#include "device/virtual_memory.h"
#include "driver/large_stack.h"
#include "driver/program.h"
#include "interpreter/interpreter.h"
#include "ir/lower/lower.h"
#include "ir/pipeline.h"
#include "loader/loader.h"
#include "support/clock.h"
#include "support/pages.h"
#include "support/printf_buffer.h"
#include "support/whole_word.h"

struct interpreter_device {
    struct device base;
    struct arena *arena;
    struct heap heap;
    const struct observer *observer;
    void *_Atomic spare_printf_buffer; /* of the default size */
};

struct interpreted_program {
    struct device_program base;
    struct arena *arena;
    struct sources sources;
    const struct ptx_program *tree;
    struct ir_module *data; /* NULL where the variables are another program's */
    variable_addresses addresses;
};

struct interpreted_kernel {
    struct device_kernel base;
    struct ir_module *module;
    const struct code *code;
};

/* The devices of a group share the first one's heap. */
static struct interpreter_device *interpreter_of(struct device *device)
{
    return (struct interpreter_device *)device->group.devices[0];
}

/* ---- Memory ---- */

static enum device_status allocate(struct device *device, enum device_memory kind, size_t size,
                                   void **memory, struct device_report *report)
{
    /* Nothing sees the host write to memory that it reaches itself. */
    bool is_tracked = kind == DEVICE_MEMORY_DEVICE && device->checks >> CHECK_UNINITIALISED & 1;
    *memory = heap_allocate(&interpreter_of(device)->heap,
                            is_tracked ? REGION_TRACKED : REGION_BUFFER, size);
    if (!*memory)
        device_report_error(report, "cannot allocate %zu bytes", size);
    return *memory ? DEVICE_OK : DEVICE_OUT_OF_MEMORY;
}

static bool allocate_tracked_at(struct device *device, void *address, size_t size)
{
    return heap_allocate_at(&interpreter_of(device)->heap, REGION_TRACKED, address, size);
}

static uint8_t *written_bytes(struct device *device, const void *memory, size_t size)
{
    return heap_defined_bits_at(&interpreter_of(device)->heap, memory, size);
}

static void release(struct device *device, void *memory)
{
    heap_release(&interpreter_of(device)->heap, memory);
}

static enum device_status register_host(struct device *device, void *memory, size_t size,
                                        void **mapped, struct device_report *report)
{
    *mapped = memory;
    if (heap_adopt(&interpreter_of(device)->heap, memory, size))
        return DEVICE_OK;
    device_report_error(report, "out of memory");
    return DEVICE_OUT_OF_MEMORY;
}

static enum device_status copy(struct device *device, void *to, const void *from, size_t size,
                               struct device_report *report)
{
    (void)report;
    move_keeping_word_whole(to, from, size);
    if (device->checks)
        heap_note_copy(&interpreter_of(device)->heap, to, from, size);
    return DEVICE_OK;
}

/* ---- Virtual memory ---- */

static void *reserve(struct device *device, size_t size, size_t alignment, uintptr_t hint)
{
    (void)device;
    return pages_reserve(size, alignment, hint);
}

static void unreserve(struct device *device, void *address, size_t size)
{
    (void)device;
    pages_unreserve(address, size);
}

static bool create_pages(struct device *device, size_t size, uint64_t *pages)
{
    (void)device;
    *pages = (uintptr_t)pages_new(size);
    return *pages;
}

static void release_pages(struct device *device, uint64_t pages)
{
    (void)device;
    pages_free((struct pages *)(uintptr_t)pages);
}

static bool map_pages(struct device *device, void *address, size_t size, uint64_t pages)
{
    return pages_map(address, size, (struct pages *)(uintptr_t)pages) &&
           heap_adopt(&interpreter_of(device)->heap, address, size);
}

static void unmap_pages(struct device *device, void *address, size_t size)
{
    release(device, address);
    pages_unmap(address, size);
}

static const struct virtual_memory virtual_memory = {reserve,       unreserve, create_pages,
                                                     release_pages, map_pages, unmap_pages};

/* ---- Programs ---- */

struct loading {
    struct interpreted_program *program;
    const struct device_source *source;
    struct diagnostics diags;
    enum device_status status;
};

static void describe_kernel(struct arena *arena, struct device_kernel *kernel,
                            const struct ir_module *module)
{
    struct device_parameter *parameters =
        ARENA_ARRAY(arena, struct device_parameter, module->arguments.count);
    VEC_EACH (argument, &module->arguments)
        parameters[kernel->parameter_count++] =
            (struct device_parameter){(*argument)->name, (*argument)->type_name,
                                      (uint32_t)(*argument)->size, (*argument)->offset};
    kernel->parameters = parameters;
    kernel->max_resident_threads = kernel->program->device->limits.max_threads_per_unit;
    kernel->shared_size = module->shared_size;
    kernel->needs = module->needs;
    kernel->max_block_size = module->max_threads;
    memcpy(kernel->required_block, module->required_block, sizeof kernel->required_block);
}

static void add_kernel(struct loading *job, const struct ptx_program *tree,
                       const struct ptx_function *function)
{
    struct interpreted_program *program = job->program;
    const struct interpreter_device *device = interpreter_of(program->base.device);
    const struct ptx2gfx_options *options = &job->source->options;
    bool is_observed = device->base.checks || device->observer;
    struct lower_options lowering = {.exact_ftz = true,
                                     .observe = is_observed,
                                     .clusters = true,
                                     .max_block_size = options->max_block_size};
    struct ir_options passes = {.level = is_observed ? 0 : options->optimization,
                                .verify = options->flags & PTX2GFX_VERIFY,
                                .disabled = options->disabled_passes};

    uint32_t first_message = job->diags.list.count;
    struct ir_module *module = lower_kernel(tree, function, &lowering, &job->diags);
    if (!module || !ir_run_pipeline(module, &passes, &job->diags)) {
        program_name_refusals(function, &job->diags, first_message);
        ir_module_free(module);
        return;
    }
    struct interpreted_kernel *kernel = ARENA_NEW(program->arena, struct interpreted_kernel);
    *kernel = (struct interpreted_kernel){
        {&program->base, function->symbol.link_name},
        module,
        interpreter_prepare(module, &program->sources, &program->addresses, device->observer)};
    describe_kernel(program->arena, &kernel->base, module);
    program->base.kernels[program->base.kernel_count++] = &kernel->base;
}

static bool read_tree(struct loading *job)
{
    struct interpreted_program *program = job->program;
    const struct device_source *source = job->source;
    const struct ptx_program *tree = program->tree = program_read(
        source->inputs, source->input_count, &source->options, &program->sources, &job->diags);
    if (!tree)
        return false;
    program->base.source_kernels = ARENA_ARRAY(program->arena, const char *, tree->functions.count);
    VEC_EACH (function, &tree->functions) {
        if ((*function)->is_kernel)
            program->base.source_kernels[program->base.source_kernel_count++] =
                (*function)->symbol.link_name;
    }
    program->data = lower_data(tree);
    program->base.variables =
        ARENA_ARRAY(program->arena, const char *, program->data->variables.count);
    VEC_EACH (variable, &program->data->variables)
        program->base.variables[program->base.variable_count++] = (*variable)->name;
    if (interpreter_place_variables(program->arena, &interpreter_of(program->base.device)->heap,
                                    program->data, &program->addresses))
        return true;
    diag_error(&job->diags, NO_LOC, "there is not enough memory for the program's variables");
    job->status = DEVICE_OUT_OF_MEMORY;
    return false;
}

static void build(void *context)
{
    struct loading *job = context;
    struct interpreted_program *program = job->program;
    const struct device_source *source = job->source;
    const struct interpreted_program *owner = (const struct interpreted_program *)source->variables;
    if (owner) {
        program->tree = owner->tree;
        program->sources = owner->sources;
        program->addresses = owner->addresses;
    } else if (!read_tree(job)) {
        return;
    }
    const struct ptx_program *tree = program->tree;
    function_list kernels;
    if (!program_choose_kernels(tree, source->options.kernels, &kernels, &job->diags))
        return;

    program->base.ptx_target = program_ptx_target(tree);
    program->base.kernels = ARENA_ARRAY(program->arena, struct device_kernel *, kernels.count);
    VEC_EACH (kernel, &kernels)
        add_kernel(job, tree, *kernel);
    if (!job->diags.error_count || source->options.flags & PTX2GFX_KEEP_GOING)
        job->status = DEVICE_OK;
}

static void unload(struct device_program *base)
{
    struct interpreted_program *program = (struct interpreted_program *)base;
    for (uint32_t i = 0; i < base->kernel_count; i++)
        ir_module_free(((struct interpreted_kernel *)base->kernels[i])->module);
    for (uint32_t i = 0; program->data && i < program->addresses.entries.count; i++)
        release(base->device, program->addresses.entries.items[i].value);
    ir_module_free(program->data);
    arena_free(program->arena);
}

static enum device_status load(struct device *device, const struct device_source *source,
                               struct device_program **loaded, struct device_report *report)
{
    if (ptx2gfx_is_binary(source->inputs->data, source->inputs->size)) {
        device_report_error(report, "'%s' is machine code, but the interpreter runs PTX",
                            source->inputs->name);
        return DEVICE_BAD_PROGRAM;
    }
    struct arena *arena = arena_new();
    struct interpreted_program *program = ARENA_NEW(arena, struct interpreted_program);
    *program = (struct interpreted_program){{device}, arena, {arena}};
    struct loading job = {program, source, {arena, &program->sources}, DEVICE_BAD_PROGRAM};
    if (run_on_large_stack(build, &job))
        arena_out_of_memory();
    device_report_diagnostics(report, &job.diags);
    if (job.status)
        unload(&program->base);
    else
        *loaded = &program->base;
    return job.status;
}

static bool find_variable(const struct device_program *base, const char *name, void **address,
                          size_t *size)
{
    const struct interpreted_program *program = (const struct interpreted_program *)base;
    VEC_EACH (variable, &program->data->variables) {
        if (!strcmp((*variable)->name, name)) {
            *address = map_get_string(&program->addresses, name);
            *size = (*variable)->size;
            return true;
        }
    }
    return false;
}

/* ---- Launches ---- */

static void *take_printf_buffer(struct interpreter_device *device, uint32_t size)
{
    void *buffer =
        size == PRINTF_BUFFER_SIZE ? atomic_exchange(&device->spare_printf_buffer, NULL) : NULL;
    if (!buffer && !(buffer = heap_allocate(&device->heap, REGION_BUFFER, size)))
        arena_out_of_memory();
    printf_buffer_reset(buffer, size);
    return buffer;
}

static void return_printf_buffer(struct interpreter_device *device, void *buffer, uint32_t size)
{
    if (size == PRINTF_BUFFER_SIZE)
        buffer = atomic_exchange(&device->spare_printf_buffer, buffer);
    if (buffer)
        heap_release(&device->heap, buffer);
}

static enum device_status launch_kernel(const struct device_kernel *kernel,
                                        const struct device_launch *launch,
                                        struct device_stats *stats, struct device_report *report)
{
    static const enum device_status statuses[] = {
        [ENDED_NORMALLY] = DEVICE_OK,
        [ENDED_BY_MEMORY_FAULT] = DEVICE_MEMORY_FAULT,
        [ENDED_BY_TRAP] = DEVICE_TRAP,
        [ENDED_BY_DEADLOCK] = DEVICE_FAULT,
        [ENDED_BY_LIMIT] = DEVICE_LIMIT_REACHED,
        [ENDED_BY_OBSERVER] = DEVICE_OK,
    };
    struct interpreter_device *device = interpreter_of(kernel->program->device);
    uint32_t printf_size = launch->printf_size ? launch->printf_size : PRINTF_BUFFER_SIZE;
    void *printf_buffer = take_printf_buffer(device, printf_size);
    struct interpreter_launch settings = {
        .shared_size = launch->shared_size,
        .arguments = launch->arguments,
        .context = launch->context,
        .printf_buffer = (uintptr_t)printf_buffer,
        .instruction_limit = launch->instruction_limit,
        .checks = device->base.checks,
        .is_shuffled = device->base.is_shuffled,
        .shuffle_seed = device->base.shuffle_seed,
        .observer = device->observer,
        .is_cancelled = &kernel->program->device->is_stopping,
    };
    memcpy(settings.grid, launch->grid, sizeof settings.grid);
    memcpy(settings.block, launch->block, sizeof settings.block);

    uint64_t start = clock_nanoseconds();
    struct interpreter_result result = interpreter_run(
        report->arena, &device->heap, ((const struct interpreted_kernel *)kernel)->code, &settings);
    *stats = (struct device_stats){true, result.instructions,
                                   .seconds = 1e-9 * (double)(clock_nanoseconds() - start)};
    printf_buffer_decode(printf_buffer, printf_size, NULL, launch->print, launch->print_context);
    return_printf_buffer(device, printf_buffer, printf_size);
    VEC_EACH (finding, &result.findings)
        device_report_finding(report, &((struct interpreted_program *)kernel->program)->sources,
                              *finding);
    return !statuses[result.ending] && result.findings.count ? DEVICE_FINDINGS
                                                             : statuses[result.ending];
}

/* ---- Opening and closing ---- */

static void close_device(struct device *device)
{
    struct interpreter_device *own = (struct interpreter_device *)device;
    heap_destroy(&own->heap);
    arena_free(own->arena);
}

static const struct device_backend backend = {
    .close = close_device,
    .allocate = allocate,
    .free = release,
    .register_host = register_host,
    .unregister_host = release,
    .copy = copy,
    .allocate_tracked_at = allocate_tracked_at,
    .written_bytes = written_bytes,
    .load = load,
    .unload = unload,
    .find_variable = find_variable,
    .launch = launch_kernel,
};

/* Shared memory is an H100's, so that any kernel for NVIDIA hardware can be examined. */
static const struct device_limits limits = {
    .name = "ptx2gfx interpreter",
    .wavefront_size = 32,
    .compute_units = 4,
    .max_threads_per_unit = 2048,
    .max_blocks_per_unit = 32,
    .shared_per_unit = MAX_SHARED_SIZE,
    .shared_granule = 1,
    .clock_mhz = 1000,
    .max_block_size = 1024,
    .max_shared_size = MAX_SHARED_SIZE,
    .memory_size = UINT64_C(8) << 30,
    .details.has_host_atomics = true,
};

enum device_status interpreter_device_open(const struct device_options *options,
                                           struct device **device, struct device_report *report)
{
    unsigned checks = 0;
    const char *error =
        options->checks ? interpreter_parse_checks(report->arena, options->checks, &checks) : NULL;
    if (error) {
        device_report_error(report, "%s", error);
        return DEVICE_BAD_OPTION;
    }
    struct arena *arena = arena_new();
    struct interpreter_device *opened = ARENA_NEW(arena, struct interpreter_device);
    *opened = (struct interpreter_device){
        {&backend, DEVICE_INTERPRETER, limits, .virtual_memory = &virtual_memory, .checks = checks},
        arena,
        {.regions = {PTHREAD_MUTEX_INITIALIZER}, .remembers = checks != 0},
        options->observer};
    *device = &opened->base;
    return DEVICE_OK;
}
