/* NVIDIA's fat binary format. */
#pragma once

#include "container/container.h"

bool fatbin_recognises(struct bytes data);

/* Adds a module for each of the fat binaries that lie back to back in `data`, unless it is empty.
 * They are relocatable if `linking` or their own assembler options say so. */
bool fatbin_read(struct container_set *set, const char *name, struct bytes data,
                 enum container_linking linking, struct diagnostics *diags);
