#include "driver/jobs.h"

#include "codegen-amdgpu/codegen.h"
#include "driver/wire.h"
#include "ir/lower/lower.h"
#include "ir/pipeline.h"
#include "ir/regalloc/budget.h"
#include "ir/text.h"

enum job_kind { JOB_COMPILE, JOB_LINK };

struct bytes job_to_compile(struct arena *arena, const struct job *job)
{
    struct text out = {arena};
    wire_put_number(&out, JOB_COMPILE);
    wire_put_number(&out, (uintptr_t)job->target);
    wire_put_number(&out, (uintptr_t)job->kernel);
    return (struct bytes){out.data, out.size};
}

struct bytes job_to_link(struct arena *arena, const struct bytes *objects, size_t count,
                         struct bytes remarks)
{
    struct text out = {arena};
    wire_put_number(&out, JOB_LINK);
    wire_put_bytes(&out, remarks);
    wire_put_number(&out, count);
    for (size_t i = 0; i < count; i++)
        wire_put_bytes(&out, objects[i]);
    return (struct bytes){out.data, out.size};
}

static struct ir_module *lower(const struct job_context *context, struct job *job,
                               uint32_t max_block_size)
{
    const struct request *request = context->request;
    struct lower_options options = {
        .exact_ftz = request_has(request, PTX2GFX_EXACT_FTZ),
        .max_block_size = max_block_size,
    };
    return job->kernel ? lower_kernel(context->program, job->kernel, &options, &job->diags)
                       : lower_data(context->program);
}

static bool transform(const struct request *request, struct ir_module *module, struct job *job)
{
    struct ir_options options = {
        .target = job->target,
        .level = request->options.optimization,
        .flushing_mfma = request_has(request, PTX2GFX_FLUSHING_MFMA),
        .exact_matrices = request_has(request, PTX2GFX_EXACT_MATRICES),
        .always_schedule = request_has(request, PTX2GFX_ALWAYS_SCHEDULE),
        .verify = request_has(request, PTX2GFX_VERIFY),
        .disabled = request->options.disabled_passes,
    };
    return !module->kernel || ir_run_pipeline(module, &options, &job->diags);
}

/* Returns whether the kernel spills. */
static bool generate(const struct request *request, struct ir_module *module, struct job *job,
                     struct text *out)
{
    static const enum codegen_output outputs[] = {
        [PTX2GFX_EMIT_HSACO] = CODEGEN_OBJECT,
        [PTX2GFX_EMIT_ASM] = CODEGEN_ASSEMBLY,
        [PTX2GFX_EMIT_LLVM] = CODEGEN_LLVM,
    };
    if (request->options.emit == PTX2GFX_EMIT_IR) {
        ir_print(out, module);
        return false;
    }
    struct codegen_options options = {
        .target = job->target,
        .level = request->options.optimization,
        .debug_info = request_has(request, PTX2GFX_DEBUG_INFO),
        .verify = request_has(request, PTX2GFX_VERIFY),
        .host_atomics = request_has(request, PTX2GFX_HOST_ATOMICS),
        .stack_size = request->options.stack_size,
        .output = outputs[request->options.emit],
        .disabled = request->options.disabled_passes,
    };
    bool spills;
    return codegen_compile(module, &options, out, &spills, &job->diags) && spills;
}

const char *job_variant_name(struct arena *arena, const struct job *job)
{
    /* No PTX name has a dot. */
    return arena_printf(arena, "%s.small", job->kernel->symbol.link_name);
}

/* A kernel that declares no bound must be right for 1,024 threads, which leave each few registers.
 * The variant is an extra, so its faults refuse nothing. */
static void add_variant(const struct job_context *context, struct job *job, uint32_t block_size,
                        struct arena *arena)
{
    struct job variant = {job->target, job->kernel, .diags = {arena, context->sources}};
    struct text out = {arena};
    struct ir_module *module = lower(context, &variant, block_size);
    if (module && module->max_threads == block_size &&
        transform(context->request, module, &variant)) {
        module->kernel->name = job_variant_name(arena, job);
        generate(context->request, module, &variant, &out);
        job->variant = (struct bytes){out.data, out.size};
    }
    ir_module_free(module);
}

static void compile(const struct job_context *context, struct job *job, struct text *out)
{
    struct ir_module *module = lower(context, job, context->request->options.max_block_size);
    if (module && transform(context->request, module, job)) {
        uint32_t roomy = ir_largest_roomy_block(job->target);
        if (generate(context->request, module, job, out) && module->max_threads > roomy)
            add_variant(context, job, roomy, out->arena);
        job->scheduled_for = module->scheduled_for;
        if (module->scheduling_reason)
            job->scheduling_reason = arena_strdup(out->arena, module->scheduling_reason);
    }
    ir_module_free(module);
}

static void link_objects(struct wire_reader *in, struct job *job, struct text *out)
{
    struct bytes remarks = wire_get_bytes(in);
    size_t count = wire_get_number(in);
    struct bytes *objects = ARENA_ARRAY(out->arena, struct bytes, count);
    for (size_t i = 0; i < count; i++)
        objects[i] = wire_get_bytes(in);
    codegen_link(objects, count, remarks, out, &job->diags);
}

static const void *get_pointer(struct wire_reader *in)
{
    return (const void *)(uintptr_t)wire_get_number(in);
}

void jobs_serve(void *context, struct bytes request, struct text *reply)
{
    const struct job_context *shared = context;
    struct wire_reader in = {request};
    struct job job = {.diags = {reply->arena, shared->sources}};
    struct text output = {reply->arena};
    if (wire_get_number(&in) == JOB_LINK) {
        link_objects(&in, &job, &output);
    } else {
        job.target = get_pointer(&in);
        job.kernel = get_pointer(&in);
        compile(shared, &job, &output);
    }
    wire_put_diagnostics(reply, &job.diags);
    wire_put_bytes(reply, (struct bytes){output.data, output.size});
    wire_put_bytes(reply, job.variant);
    wire_put_number(reply, job.scheduled_for);
    wire_put_string(reply, job.scheduling_reason);
}

void job_read_reply(struct job *job, const struct worker_reply *reply)
{
    if (reply->outcome == WORKER_REPLIED) {
        struct wire_reader in = {reply->data};
        wire_get_diagnostics(&in, &job->diags);
        job->output = wire_get_bytes(&in);
        job->variant = wire_get_bytes(&in);
        job->scheduled_for = (source_loc)wire_get_number(&in);
        job->scheduling_reason = wire_get_string(&in);
        if (job->diags.error_count)
            job->status = job->kernel ? PTX2GFX_UNSUPPORTED : PTX2GFX_SYSTEM_ERROR;
    } else {
        bool is_ours = reply->outcome == WORKER_CRASHED;
        job->status = is_ours ? PTX2GFX_INTERNAL_ERROR : PTX2GFX_SYSTEM_ERROR;
        diag_error(&job->diags, NO_LOC, "%s%s", is_ours ? "internal error: " : "", reply->failure);
    }
    if (job->status && *reply->printed)
        diag_note(&job->diags, NO_LOC, "%.*s", (int)strlen(reply->printed) - 1, reply->printed);
}
