/* ptx2gfx's own note in a code object: a MessagePack map, which the loader reads. */
#pragma once

#include "driver/jobs.h"

struct bytes remarks_write(struct arena *arena, const struct job_context *context,
                           const struct job *jobs, size_t count);
