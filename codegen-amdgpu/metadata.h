/* Each kernel is compiled with a metadata note of its own, but runtimes expect one for all. */
#pragma once

#include "support/bytes.h"
#include "support/text.h"

/* Moves the metadata of all objects into the first, and adds ptx2gfx's own note there. */
void merge_metadata(struct text *objects, size_t count, struct bytes remarks);
