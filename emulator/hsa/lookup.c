#include "emulator/hsa/objects.h"

void *ptx2gfx_emulator_lookup(const char *name)
{
    static const struct {
        const char *name;
        void *address;
    } functions[] = {
#define OFFER(function) {"hsa_" #function, (void *)emulated_##function},
        EMULATED_FUNCTIONS(OFFER)
#undef OFFER
#define OFFER(function, parameters) {"hsa_amd_vmem_" #function, (void *)emulated_vmem_##function},
            HSA_VMEM_FUNCTIONS(OFFER)
#undef OFFER
                {"emulator_queue_counts", (void *)emulator_queue_counts},
        {"emulator_queue_fault", (void *)emulator_queue_fault},
        {"emulator_queue_limit_instructions", (void *)emulator_queue_limit_instructions},
        {"emulator_queue_shuffle", (void *)emulator_queue_shuffle},
    };
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (!strcmp(functions[i].name, name))
            return functions[i].address;
    }
    return NULL;
}
