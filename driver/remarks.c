#include "driver/remarks.h"

#include "driver/program.h"

#include <msgpack.h>

enum { REMARKS_VERSION = 1 };

static int append(void *out, const char *data, size_t size)
{
    text_append(out, data, size);
    return 0;
}

static void pack_string(msgpack_packer *packer, const char *string)
{
    msgpack_pack_str(packer, strlen(string));
    msgpack_pack_str_body(packer, string, strlen(string));
}

static void pack_named_string(msgpack_packer *packer, const char *key, const char *string)
{
    pack_string(packer, key);
    pack_string(packer, string);
}

static void pack_named_number(msgpack_packer *packer, const char *key, uint32_t number)
{
    pack_string(packer, key);
    msgpack_pack_uint32(packer, number);
}

static bool was_scheduled(const struct job *job)
{
    return !job->status && job->scheduling_reason;
}

static void pack_variants(struct arena *arena, msgpack_packer *packer, const struct job *jobs,
                          size_t count)
{
    size_t variants = 0;
    for (size_t i = 0; i < count; i++)
        variants += jobs[i].variant.size != 0;
    pack_string(packer, "variants");
    msgpack_pack_array(packer, variants);
    for (const struct job *job = jobs; job < jobs + count; job++) {
        if (!job->variant.size)
            continue;
        msgpack_pack_map(packer, 2);
        pack_named_string(packer, "kernel", job->kernel->symbol.link_name);
        pack_named_string(packer, "variant", job_variant_name(arena, job));
    }
}

struct bytes remarks_write(struct arena *arena, const struct job_context *context,
                           const struct job *jobs, size_t count)
{
    struct text out = {arena};
    msgpack_packer packer;
    msgpack_packer_init(&packer, &out, append);
    msgpack_pack_map(&packer, 4);
    pack_named_number(&packer, "version", REMARKS_VERSION);
    pack_named_number(&packer, "ptx_target", program_ptx_target(context->program));

    size_t scheduled = 0;
    for (size_t i = 0; i < count; i++)
        scheduled += was_scheduled(&jobs[i]);
    pack_string(&packer, "scheduled");
    msgpack_pack_array(&packer, scheduled);
    for (const struct job *job = jobs; job < jobs + count; job++) {
        if (!was_scheduled(job))
            continue;
        msgpack_pack_map(&packer, 3);
        pack_named_string(&packer, "kernel", job->kernel->symbol.link_name);
        pack_named_string(&packer, "reason", job->scheduling_reason);
        pack_named_number(&packer, "line",
                          sources_locate(context->sources, job->scheduled_for).line);
    }
    pack_variants(arena, &packer, jobs, count);
    return (struct bytes){out.data, out.size};
}
