#include "driver/build.h"

#include "container/bundle.h"
#include "driver/program.h"
#include "driver/remarks.h"
#include "ir/lower/lower.h"

#include <stdlib.h>

struct target_build {
    VEC(struct job) parts; /* the kernels in source order, then the variables */
    struct job whole;
};

struct build {
    struct arena *arena;
    struct job_context *context;
    const struct request *request;
    struct ptx2gfx_result *result;
    struct diagnostics *diags;
    struct worker_pool *pool;
    function_list kernels;
    struct target_build *targets;
    struct map reported; /* messages, so that several targets do not repeat one */
};

static struct job new_job(struct build *build, uint32_t target, const struct ptx_function *kernel)
{
    return (struct job){build->request->targets.items[target], kernel,
                        .diags = {build->arena, build->context->sources}};
}

static void plan(struct build *build)
{
    const struct request *request = build->request;
    /* A code object needs at least one part, even if every kernel is refused. */
    bool needs_data = request->wants_output &&
                      (lower_has_data(build->context->program) || !build->kernels.count ||
                       request_has(request, PTX2GFX_KEEP_GOING));
    build->targets = ARENA_ARRAY(build->arena, struct target_build, request->targets.count);
    for (uint32_t i = 0; i < request->targets.count; i++) {
        VEC_EACH (kernel, &build->kernels)
            VEC_PUSH(build->arena, &build->targets[i].parts, new_job(build, i, *kernel));
        if (needs_data)
            VEC_PUSH(build->arena, &build->targets[i].parts, new_job(build, i, NULL));
        build->targets[i].whole = new_job(build, i, NULL);
    }
}

static int by_falling_size(const void *left, const void *right)
{
    const struct job *a = *(struct job *const *)left, *b = *(struct job *const *)right;
    uint32_t a_size = a->kernel ? a->kernel->body.count : 0,
             b_size = b->kernel ? b->kernel->body.count : 0;
    return (a_size < b_size) - (a_size > b_size);
}

/* The largest go first, so that no worker is left alone with one at the end. */
static void compile_parts(struct build *build)
{
    const struct ptx2gfx_options *options = &build->request->options;
    VEC(struct job *) jobs = {0};
    for (uint32_t i = 0; i < build->request->targets.count; i++) {
        VEC_EACH (part, &build->targets[i].parts)
            VEC_PUSH(build->arena, &jobs, part);
    }
    if (jobs.count)
        qsort(jobs.items, jobs.count, sizeof(struct job *), by_falling_size);
    VEC_EACH (job, &jobs)
        workers_submit(build->pool, *job, job_to_compile(build->arena, *job));

    size_t done = 0, total = (size_t)build->kernels.count * build->request->targets.count;
    for (struct worker_reply reply; workers_wait(build->pool, &reply);) {
        struct job *job = reply.tag;
        job_read_reply(job, &reply);
        if (job->kernel && options->progress)
            options->progress(options->progress_context, ++done, total);
    }
}

static const char *first_error(const struct diagnostics *diags)
{
    VEC_EACH (diagnostic, &diags->list) {
        if (diagnostic->severity == SEVERITY_ERROR)
            return diagnostic->message;
    }
    return NULL;
}

static void report(struct build *build, struct job *job)
{
    if (job->status > build->result->status)
        build->result->status = job->status;
    if (job->kernel) {
        result_add_kernel(build->result,
                          (struct ptx2gfx_kernel){job->kernel->symbol.link_name, job->target->name,
                                                  first_error(&job->diags)});
        program_name_refusals(job->kernel, &job->diags, 0);
    }
    bool is_new = true;
    VEC_EACH (diagnostic, &job->diags.list) {
        if (diagnostic->severity != SEVERITY_NOTE) {
            char *key = arena_printf(build->arena, "%u %s", diagnostic->loc, diagnostic->message);
            is_new = !map_get_string(&build->reported, key);
            map_put_string(build->arena, &build->reported, key, key);
        }
        if (is_new)
            diag_report(build->diags, diagnostic->severity, diagnostic->loc, "%s",
                        diagnostic->message);
    }
}

static bool may_give_output(const struct build *build)
{
    enum ptx2gfx_status status = build->result->status;
    return build->request->wants_output &&
           (!status ||
            (status != PTX2GFX_SYSTEM_ERROR && request_has(build->request, PTX2GFX_KEEP_GOING)));
}

static void submit_link(struct build *build, struct target_build *target)
{
    VEC(struct bytes) objects = {0};
    VEC_EACH (part, &target->parts) {
        if (!part->status)
            VEC_PUSH(build->arena, &objects, part->output);
        if (part->variant.size)
            VEC_PUSH(build->arena, &objects, part->variant);
    }
    struct bytes remarks =
        remarks_write(build->arena, build->context, target->parts.items, target->parts.count);
    workers_submit(build->pool, &target->whole,
                   job_to_link(build->arena, objects.items, objects.count, remarks));
}

static void link_targets(struct build *build)
{
    uint32_t count = build->request->targets.count;
    for (uint32_t i = 0; i < count; i++)
        submit_link(build, &build->targets[i]);
    for (struct worker_reply reply; workers_wait(build->pool, &reply);)
        job_read_reply(reply.tag, &reply);

    struct bundle_entry *entries = ARENA_ARRAY(build->arena, struct bundle_entry, count);
    for (uint32_t i = 0; i < count; i++) {
        struct job *whole = &build->targets[i].whole;
        report(build, whole);
        if (whole->status)
            return;
        entries[i] = (struct bundle_entry){whole->target->name, whole->output};
    }
    bool is_bundle = count > 1 || request_has(build->request, PTX2GFX_BUNDLE);
    result_set_output(build->result,
                      is_bundle ? bundle_write(build->arena, entries, count) : entries[0].code);
}

static void join_listings(struct build *build)
{
    struct text out = {build->arena};
    for (uint32_t i = 0; i < build->request->targets.count; i++) {
        VEC_EACH (part, &build->targets[i].parts) {
            if (part->status)
                continue;
            text_printf(&out, "%s; %s for %s\n", out.size ? "\n" : "",
                        part->kernel ? part->kernel->symbol.link_name : "variables",
                        part->target->name);
            text_append(&out, part->output.data, part->output.size);
            if (part->variant.size) {
                text_printf(&out, "\n; %s for %s\n", job_variant_name(build->arena, part),
                            part->target->name);
                text_append(&out, part->variant.data, part->variant.size);
            }
        }
    }
    result_set_output(build->result, (struct bytes){text_string(&out), out.size});
}

static void run_stages(void *context)
{
    struct build *build = context;
    compile_parts(build);
    for (uint32_t i = 0; i < build->request->targets.count; i++) {
        VEC_EACH (part, &build->targets[i].parts)
            report(build, part);
    }
    if (!may_give_output(build))
        return;
    if (build->request->options.emit == PTX2GFX_EMIT_HSACO)
        link_targets(build);
    else
        join_listings(build);
}

void build_program(struct job_context *context, struct ptx2gfx_result *result,
                   struct diagnostics *diags)
{
    struct build build = {diags->arena, context, context->request, result, diags};
    if (!program_choose_kernels(context->program, build.request->options.kernels, &build.kernels,
                                diags)) {
        result->status = PTX2GFX_INVALID_INPUT;
        return;
    }
    if (!build.request->targets.count) {
        VEC_EACH (kernel, &build.kernels)
            result_add_kernel(result, (struct ptx2gfx_kernel){(*kernel)->symbol.link_name});
        return;
    }
    plan(&build);
    build.pool = workers_new(build.arena, build.request->options.jobs, jobs_serve, context);
    bool had_memory = arena_guard(run_stages, &build);
    workers_close(build.pool);
    if (!had_memory)
        arena_out_of_memory();
}
