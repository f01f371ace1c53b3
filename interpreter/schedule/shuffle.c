/* Repeatable random choices, which shake out what depends on the order of threads. */
#include "interpreter/schedule/schedule.h"
#include "support/random.h"

uint32_t random_below(struct machine *machine, uint32_t bound)
{
    return (uint32_t)(random_bits(&machine->random) % bound);
}

void random_order(struct machine *machine, uint8_t *order, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        uint32_t other = random_below(machine, i + 1);
        order[i] = order[other];
        order[other] = (uint8_t)i;
    }
}
