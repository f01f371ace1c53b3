/* Ends a launch that cannot go on exactly, and says why. */
#pragma once

#include "ir/builder.h"

/* The message goes to standard error through the printf buffer, and then the kernel traps. */
void ir_stop_if(struct ir_builder *b, struct ir_value *condition, unsigned wave_size,
                const char *message);
