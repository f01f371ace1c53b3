/* The work that is done in worker processes: compiling one kernel, and linking. */
#pragma once

#include "driver/request.h"
#include "driver/workers.h"
#include "ptx-parser/ptx.h"

/* The context of jobs_serve. */
struct job_context {
    const struct request *request;
    const struct sources *sources;
    const struct ptx_program *program;
};

struct job {
    const struct ir_target *target;
    const struct ptx_function *kernel; /* NULL for the variables, and for linking */

    /* The reply. */
    enum ptx2gfx_status status;
    struct diagnostics diags;
    struct bytes output;
    struct bytes variant; /* of the kernel for small blocks, or empty */
    source_loc scheduled_for;
    const char *scheduling_reason;
};

worker_function jobs_serve;

struct bytes job_to_compile(struct arena *arena, const struct job *job);
struct bytes job_to_link(struct arena *arena, const struct bytes *objects, size_t count,
                         struct bytes remarks);

const char *job_variant_name(struct arena *arena, const struct job *job);

/* `job->diags` has its arena. */
void job_read_reply(struct job *job, const struct worker_reply *reply);
