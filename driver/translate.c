/* The public entry points: options, cache, choice of PTX variant. */
#include "driver/build.h"
#include "driver/large_stack.h"
#include "driver/program.h"

struct call {
    struct request request;
    const struct ptx2gfx_options *given;
    struct ptx2gfx_result *result;
};

static struct ptx2gfx_result *failure(enum ptx2gfx_status status, const struct diagnostics *diags)
{
    struct ptx2gfx_result *result = result_new();
    result->status = status;
    result_add_diagnostics(result, diags);
    return result;
}

static struct ptx2gfx_result *try_choice(const struct request *request, struct inputs *inputs,
                                         const struct choice *choice)
{
    struct arena *arena = arena_new();
    struct sources sources = {arena};
    struct diagnostics diags = {arena, &sources};
    struct job_context context = {
        request, &sources,
        program_build(inputs, choice, request->options.heap_size, &sources, &diags)};
    struct ptx2gfx_result *result = result_new();
    if (context.program)
        build_program(&context, result, &diags);
    else
        result->status = PTX2GFX_INVALID_INPUT;
    if (inputs->choices.count > 1)
        diag_note(&diags, NO_LOC, "took the PTX for %s%s", choice->variant,
                  choice == inputs->choices.items ? ", the newest"
                                                  : ", since the newer PTX does not translate");
    result_add_diagnostics(result, &diags);
    arena_free(arena);
    return result;
}

static size_t count_failures(const struct ptx2gfx_result *result)
{
    size_t refusals = 0;
    VEC_EACH (kernel, &result->kernels)
        refusals += kernel->refusal != NULL;
    return result->status == PTX2GFX_INVALID_INPUT ? SIZE_MAX : refusals;
}

/* The newest variant that translates; failing that, the newest with the fewest refusals. */
static struct ptx2gfx_result *try_choices(struct arena *arena, const struct request *request)
{
    struct diagnostics diags = {arena};
    struct inputs inputs;
    if (!inputs_read(arena, request->files, request->file_count, request->options.ptx_variant,
                     &inputs, &diags))
        return failure(PTX2GFX_INVALID_INPUT, &diags);

    struct ptx2gfx_result *best = NULL;
    VEC_EACH (choice, &inputs.choices) {
        struct ptx2gfx_result *result = try_choice(request, &inputs, choice);
        bool is_better = !best || count_failures(result) < count_failures(best);
        ptx2gfx_result_free(is_better ? best : result);
        best = is_better ? result : best;
        if (!best->status || best->status == PTX2GFX_SYSTEM_ERROR)
            break;
    }
    if (best)
        result_add_diagnostics(best, &diags);
    return best;
}

static struct ptx2gfx_result *try_through_cache(struct arena *arena, const struct request *request)
{
    struct cache cache = {request->options.cache_directory, request->options.cache_size};
    struct cache_key key = request_cache_key(request);
    struct bytes entry;
    struct ptx2gfx_result *result =
        cache_fetch(arena, &cache, key, &entry) ? result_decode(entry) : NULL;
    if (result)
        return result;

    result = try_choices(arena, request);
    bool is_repeatable = result->status == PTX2GFX_OK || result->status == PTX2GFX_UNSUPPORTED;
    int error = is_repeatable ? cache_store(arena, &cache, key, result_encode(arena, result)) : 0;
    if (error)
        result_add_message(result, PTX2GFX_WARNING,
                           arena_printf(arena, "cannot write to the cache '%s': %s",
                                        cache.directory, strerror(error)));
    return result;
}

static void answer(void *context)
{
    struct call *call = context;
    struct arena *arena = arena_new();
    struct diagnostics diags = {arena};
    if (!request_read_options(&call->request, call->given, &diags))
        call->result = failure(PTX2GFX_INVALID_OPTIONS, &diags);
    else if (call->request.options.cache_directory)
        call->result = try_through_cache(arena, &call->request);
    else
        call->result = try_choices(arena, &call->request);
    arena_free(arena);
}

static struct ptx2gfx_result *make_call(struct call call)
{
    return run_on_large_stack(answer, &call) ? NULL : call.result;
}

struct ptx2gfx_result *ptx2gfx_translate(const struct ptx2gfx_input *inputs, size_t input_count,
                                         const struct ptx2gfx_options *options)
{
    return make_call((struct call){{inputs, input_count, true}, options});
}

struct ptx2gfx_result *ptx2gfx_check(const struct ptx2gfx_input *inputs, size_t input_count,
                                     const struct ptx2gfx_options *options)
{
    return make_call((struct call){{inputs, input_count, false}, options});
}
