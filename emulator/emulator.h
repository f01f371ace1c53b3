/* The emulator: runs linked AMDGPU code objects on the CPU, behind ROCr's HSA interface.
 *
 * It offers one CPU agent, and eight GPU agents of each target, which HSA_AGENT_INFO_NAME gives.
 * Device addresses are host addresses, but a kernel may touch only its GPU's memory, what
 * hsa_amd_agents_allow_access or hsa_amd_memory_lock opened to it, and the loaded code objects.
 * Any thread may call any function. Queues run side by side, each its packets in order.
 *
 * A fault stops its queue for good and leaves the completion signal unchanged, as on hardware.
 * Every kind of fault, memory faults too, goes to the callback of hsa_queue_create.
 *
 * ptx2gfx_emulator_lookup also finds the functions of this header. */
#pragma once

#include "emulator/lookup.h"

#include <hsa/hsa.h>
#include <stdbool.h>
#include <stdint.h>

/* Totals over all that a queue has run. A dual-issue pair is one instruction. */
struct emulator_counts {
    uint64_t instructions; /* without waits and hints */
    uint64_t waits;        /* s_wait*, s_nop, s_delay_alu, s_clause and prefetches */
};

enum emulator_fault_kind {
    EMULATOR_FAULT_PACKET,      /* a packet or kernel descriptor that cannot be run */
    EMULATOR_FAULT_INSTRUCTION, /* unknown, or not allowed as it was used */
    EMULATOR_FAULT_MEMORY,
    EMULATOR_FAULT_MISSING_WAIT,
    EMULATOR_FAULT_TRAP,
    EMULATOR_FAULT_LIMIT,       /* the instruction limit was reached */
    EMULATOR_FAULT_HOST_MEMORY, /* the emulator itself is out of memory */
};

struct emulator_fault {
    enum emulator_fault_kind kind;
    char reason[256]; /* a phrase that needs no other field, with any memory address in it */
    char kernel[256]; /* cut short if need be; empty if the packet names none */

    bool has_instruction; /* whether the fields from here on hold anything */
    char instruction[160];
    uint64_t instruction_address; /* in the ELF file, as llvm-objdump shows it */
    uint32_t group[3];
    uint32_t wave; /* within the work-group */

    bool has_lane;
    uint32_t lane;         /* within the wave */
    uint32_t work_item[3]; /* that lane's id within the work-group */

    bool has_memory_address;
    uint64_t memory_address; /* for LDS and scratch, the offset */
};

void emulator_queue_counts(const hsa_queue_t *queue, struct emulator_counts *counts);

/* False if the queue has not faulted. The queue's callback may call this. */
bool emulator_queue_fault(const hsa_queue_t *queue, struct emulator_fault *fault);

/* Later dispatches fault once their waves have together executed about `limit` instructions.
 * 0, the default, means no limit. */
void emulator_queue_limit_instructions(hsa_queue_t *queue, uint64_t limit);

/* In later dispatches, the waves of a work-group take turns of lengths that the seed decides, and
 * one may run far ahead of the others. */
void emulator_queue_shuffle(hsa_queue_t *queue, uint64_t seed);
