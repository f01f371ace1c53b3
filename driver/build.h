/* The back half of the driver: from a linked syntax tree to the output for every target. */
#pragma once

#include "driver/jobs.h"
#include "driver/result.h"

/* Sets the result's status, kernels and output. Messages go to `diags`. */
void build_program(struct job_context *context, struct ptx2gfx_result *result,
                   struct diagnostics *diags);
