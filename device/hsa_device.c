/* The back end for an AMD GPU and for the emulator, which the loader drives alike. */
#include "codegen-amdgpu/codegen.h"
#include "container/container.h"
#include "device/backend.h"
#include "device/line_table.h"
#include "emulator/emulator.h"
#include "loader/loader.h"

#include <inttypes.h>
#include <string.h>

struct hsa_device {
    struct device base;
    struct arena *arena;
    ptx2gfx_gpu *gpu;
};

struct hsa_program {
    struct device_program base;
    struct arena *arena;
    ptx2gfx_module *module;
    struct device_source source;
};

static ptx2gfx_gpu *gpu_of(const struct device *device)
{
    return ((const struct hsa_device *)device)->gpu;
}

static ptx2gfx_module *module_of(const struct device_program *program)
{
    return ((const struct hsa_program *)program)->module;
}

static enum device_status status_of(ptx2gfx_loader_status status)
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

static enum device_status checked(ptx2gfx_loader_status status, struct device_report *report)
{
    if (status)
        device_report_error(report, "%s", ptx2gfx_loader_error());
    return status_of(status);
}

/* ---- Memory ---- */

static enum device_status allocate(struct device *device, enum device_memory kind, size_t size,
                                   void **memory, struct device_report *report)
{
    ptx2gfx_memory_kind pool =
        kind == DEVICE_MEMORY_HOST ? PTX2GFX_MEMORY_HOST : PTX2GFX_MEMORY_DEVICE;
    return checked(ptx2gfx_gpu_allocate(gpu_of(device), pool, size, memory), report);
}

static void free_memory(struct device *device, void *memory)
{
    ptx2gfx_gpu_free(gpu_of(device), memory);
}

static enum device_status register_host(struct device *device, void *memory, size_t size,
                                        void **mapped, struct device_report *report)
{
    return checked(ptx2gfx_gpu_register(gpu_of(device), memory, size, mapped), report);
}

static void unregister_host(struct device *device, void *memory)
{
    ptx2gfx_gpu_unregister(gpu_of(device), memory);
}

static enum device_status copy(struct device *device, void *to, const void *from, size_t size,
                               struct device_report *report)
{
    return checked(ptx2gfx_gpu_copy(gpu_of(device), to, from, size), report);
}

/* ---- Programs ---- */

static uint32_t resident_threads(const struct device_limits *limits, uint32_t registers)
{
    const struct ir_target *target = codegen_find_target(limits->arch);
    return target
               ? limits->max_threads_per_unit * ir_waves_with(target, registers) / target->max_waves
               : limits->max_threads_per_unit;
}

static struct device_kernel *describe_kernel(struct hsa_program *program,
                                             const ptx2gfx_kernel_info *info)
{
    struct device_parameter *parameters =
        ARENA_ARRAY(program->arena, struct device_parameter, info->parameter_count);
    for (uint32_t i = 0; i < info->parameter_count; i++) {
        const ptx2gfx_parameter_info *parameter = info->parameters[i];
        parameters[i] = (struct device_parameter){parameter->name, parameter->type, parameter->size,
                                                  parameter->offset};
    }
    struct device_kernel *kernel = ARENA_NEW(program->arena, struct device_kernel);
    *kernel = (struct device_kernel){
        .program = &program->base,
        .name = info->name,
        .parameter_count = info->parameter_count,
        .parameters = parameters,
        .shared_size = info->shared_size,
        .private_size = info->private_size,
        .max_block_size = info->max_block_size,
        .register_count = info->vgpr_count,
        .max_resident_threads = resident_threads(&program->base.device->limits, info->vgpr_count),
    };
    memcpy(kernel->required_block, info->required_block, sizeof kernel->required_block);
    return kernel;
}

static enum device_status load_binary(struct device *device, const struct device_source *source,
                                      struct ptx2gfx_input binary, struct device_program **loaded,
                                      struct device_report *report)
{
    ptx2gfx_module *module;
    ptx2gfx_loader_status status =
        ptx2gfx_module_load(gpu_of(device), binary.data, binary.size, &module);
    if (status) {
        device_report_error(report, "cannot load '%s': %s", binary.name, ptx2gfx_loader_error());
        return status_of(status);
    }

    const ptx2gfx_code_info *code = ptx2gfx_module_code(module);
    struct arena *arena = arena_new();
    struct hsa_program *program = ARENA_NEW(arena, struct hsa_program);
    *program = (struct hsa_program){
        {device, code->kernel_count, .ptx_target = code->ptx_target}, arena, module, *source};
    program->base.kernels = ARENA_ARRAY(arena, struct device_kernel *, code->kernel_count);
    for (uint32_t i = 0; i < code->kernel_count; i++)
        program->base.kernels[i] = describe_kernel(program, code->kernels[i]);
    *loaded = &program->base;
    return DEVICE_OK;
}

static bool is_binary(const struct device_source *source)
{
    return source->input_count == 1 &&
           ptx2gfx_is_binary(source->inputs->data, source->inputs->size);
}

static struct ptx2gfx_result *translate(const struct device *device,
                                        const struct device_source *source, uint32_t more_flags)
{
    struct ptx2gfx_options options = source->options;
    options.arch = device->limits.arch;
    options.emit = PTX2GFX_EMIT_HSACO;
    options.flags |= more_flags;
    return ptx2gfx_translate(source->inputs, source->input_count, &options);
}

static enum device_status load(struct device *device, const struct device_source *source,
                               struct device_program **program, struct device_report *report)
{
    struct ptx2gfx_input binary = source->inputs[0];
    if (is_binary(source))
        return load_binary(device, source, binary, program, report);

    struct ptx2gfx_result *result = translate(device, source, 0);
    device_report_result(report, result);
    binary.data = ptx2gfx_result_output(result, &binary.size);
    enum device_status status =
        binary.data ? load_binary(device, source, binary, program, report) : DEVICE_BAD_PROGRAM;
    ptx2gfx_result_free(result);
    return status;
}

static void unload(struct device_program *program)
{
    ptx2gfx_module_free(module_of(program));
    arena_free(((struct hsa_program *)program)->arena);
}

static bool find_variable(const struct device_program *program, const char *name, void **address,
                          size_t *size)
{
    return !ptx2gfx_module_variable(module_of(program), name, address, size);
}

/* ---- Launches ---- */

/* A program that was translated without line tables is translated again, with them. */
static struct code_place locate(const struct hsa_program *program, uint64_t address,
                                struct arena *arena)
{
    const ptx2gfx_code_info *info = ptx2gfx_module_code(program->module);
    struct bytes code = {info->data, info->size}, twin;
    struct code_place place = line_table_find(arena, code, address);
    if (place.file || is_binary(&program->source))
        return place;
    struct ptx2gfx_result *result =
        translate(program->base.device, &program->source, PTX2GFX_DEBUG_INFO);
    twin.data = ptx2gfx_result_output(result, &twin.size);
    if (twin.data && line_table_describes(arena, twin, code))
        place = line_table_find(arena, twin, address);
    ptx2gfx_result_free(result);
    return place;
}

static const char *excerpt_of(const struct device_source *source, struct code_place place,
                              struct arena *arena)
{
    struct text excerpt = {arena};
    for (uint32_t i = 0; place.file && i < source->input_count; i++) {
        const struct ptx2gfx_input *input = &source->inputs[i];
        if (strcmp(input->name, place.file) != 0 ||
            container_recognises((struct bytes){input->data, input->size}))
            continue;
        struct sources sources = {arena};
        const struct source_file *file = sources_add(
            &sources, input->name, arena_copy(arena, input->data, input->size), input->size);
        diag_render_excerpt(&excerpt, (struct source_position){file, place.line,
                                                               (uint32_t)max_u64(place.column, 1)});
    }
    return text_string(&excerpt);
}

static enum device_status report_emulated_fault(const struct device_kernel *kernel,
                                                const struct emulator_fault *fault,
                                                struct device_report *report)
{
    const struct hsa_program *program = (const struct hsa_program *)kernel->program;
    struct text address = {report->arena};
    struct code_place place = {0};
    if (fault->has_instruction) {
        text_printf(&address, " at 0x%" PRIx64, fault->instruction_address);
        place = locate(program, fault->instruction_address, report->arena);
    }
    struct device_message message = {
        SEVERITY_ERROR,
        place.file,
        place.line,
        place.column,
        .text = arena_printf(report->arena, "kernel '%s' faulted%s: %s", kernel->name,
                             text_string(&address), fault->reason),
        .excerpt = excerpt_of(&program->source, place, report->arena),
        .kind = "fault",
        .count = 1,
        .source_file = place.source_file,
        .source_line = place.source_line,
    };
    device_report_message(report, message);
    if (fault->has_instruction) {
        struct text thread = {report->arena};
        if (fault->has_lane)
            text_printf(&thread, ", lane %u, which is thread (%u,%u,%u)", fault->lane,
                        fault->work_item[0], fault->work_item[1], fault->work_item[2]);
        device_report_note(report, "the instruction is '%s', in block (%u,%u,%u), wave %u%s",
                           fault->instruction, fault->group[0], fault->group[1], fault->group[2],
                           fault->wave, text_string(&thread));
    }
    switch (fault->kind) {
    case EMULATOR_FAULT_MEMORY: return DEVICE_MEMORY_FAULT;
    case EMULATOR_FAULT_TRAP: return DEVICE_TRAP;
    case EMULATOR_FAULT_LIMIT: return DEVICE_LIMIT_REACHED;
    default: return DEVICE_FAULT;
    }
}

static enum device_status launch_kernel(const struct device_kernel *kernel,
                                        const struct device_launch *launch,
                                        struct device_stats *stats, struct device_report *report)
{
    const struct device *device = kernel->program->device;
    hsa_queue_t *queue = ptx2gfx_gpu_hsa_queue(gpu_of(device));
    bool is_emulated = device->kind == DEVICE_EMULATOR;
    struct emulator_counts before = {0}, after = {0};
    if (is_emulated) {
        emulator_queue_limit_instructions(queue, launch->instruction_limit);
        emulator_queue_counts(queue, &before);
    }

    ptx2gfx_launch settings = {
        .struct_size = sizeof settings,
        .shared_size = launch->shared_size,
        .stack_size = launch->stack_size,
        .print = launch->print,
        .print_context = launch->print_context,
        .seconds = &stats->seconds,
    };
    memcpy(settings.grid, launch->grid, sizeof settings.grid);
    memcpy(settings.block, launch->block, sizeof settings.block);
    ptx2gfx_loader_status status = ptx2gfx_module_launch(module_of(kernel->program), kernel->name,
                                                         &settings, launch->arguments);

    if (is_emulated) {
        emulator_queue_counts(queue, &after);
        stats->has_counts = true;
        stats->instructions = after.instructions - before.instructions;
        stats->waits = after.waits - before.waits;
    }
    if (!device_status_is_fault(status_of(status)))
        return checked(status, report);
    struct emulator_fault fault;
    if (is_emulated && emulator_queue_fault(queue, &fault))
        return report_emulated_fault(kernel, &fault, report);
    device_report_error(report, "kernel '%s' faulted: %s", kernel->name, ptx2gfx_loader_error());
    return status_of(status);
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
    .copy = copy,
    .load = load,
    .unload = unload,
    .find_variable = find_variable,
    .launch = launch_kernel,
};

static struct device *wrap_gpu(ptx2gfx_gpu *gpu, enum device_kind kind)
{
    const ptx2gfx_gpu_info *info = ptx2gfx_gpu_describe(gpu);
    struct device_limits limits = {
        .name = info->product,
        .arch = info->arch,
        .wavefront_size = info->wavefront_size,
        .compute_units = info->compute_units,
        .max_threads_per_unit = info->max_waves_per_unit * info->wavefront_size,
        .clock_mhz = info->clock_mhz,
        .max_block_size = info->max_block_size,
        .max_shared_size = info->max_shared_size,
        .memory_size = info->memory_size,
    };
    struct arena *arena = arena_new();
    struct hsa_device *device = ARENA_NEW(arena, struct hsa_device);
    *device = (struct hsa_device){{&backend, kind, limits}, arena, gpu};
    return &device->base;
}

static enum device_status open_emulator(const struct device_options *options, ptx2gfx_gpu **gpu,
                                        struct device_report *report)
{
    const char *arch = options->arch            ? options->arch
                       : options->emulated_arch ? options->emulated_arch
                                                : DEVICE_DEFAULT_ARCH;
    ptx2gfx_loader_status status = ptx2gfx_gpu_open(ptx2gfx_emulator_lookup, arch, gpu);
    if (status == PTX2GFX_LOADER_NO_GPU) {
        device_report_error(report, "the emulator does not know the target '%s'", arch);
        return options->arch ? DEVICE_BAD_OPTION : DEVICE_BAD_PROGRAM;
    }
    if (!status && options->kind == DEVICE_AUTO)
        device_report_note(report, "no AMD GPU%s was found; running on the emulator, as %s",
                           options->arch ? " of that kind" : "", arch);
    return checked(status, report);
}

enum device_status hsa_device_open(const struct device_options *options, struct device **device,
                                   struct device_report *report)
{
    ptx2gfx_gpu *gpu = NULL;
    if (options->kind != DEVICE_EMULATOR) {
        ptx2gfx_loader_status status = ptx2gfx_gpu_open(NULL, options->arch, &gpu);
        if (status && (status != PTX2GFX_LOADER_NO_GPU || options->kind == DEVICE_GPU))
            return checked(status, report);
    }
    enum device_kind kind = gpu ? DEVICE_GPU : DEVICE_EMULATOR;
    enum device_status status = gpu ? DEVICE_OK : open_emulator(options, &gpu, report);
    if (status)
        return status;
    *device = wrap_gpu(gpu, kind);
    if (kind == DEVICE_GPU && options->kind == DEVICE_AUTO)
        device_report_note(report, "running on %s (%s)", (*device)->limits.name,
                           (*device)->limits.arch);
    return DEVICE_OK;
}
