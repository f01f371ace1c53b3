/* What the files of the back end for GPUs and the emulator share. */
#pragma once

#include "device/backend.h"
#include "device/line_table.h"
#include "loader/queue.h"

struct hsa_device {
    struct device base;
    struct arena *arena;
};

static inline ptx2gfx_gpu *gpu_of(const struct device *device)
{
    return device->gpu;
}

enum device_status device_status_of(ptx2gfx_loader_status status);

/* Also reports the loader's message for a failure. */
enum device_status device_check_loader(ptx2gfx_loader_status status, struct device_report *report);

/* ---- Programs ---- */

struct hsa_program {
    struct device_program base;
    struct arena *arena;
    ptx2gfx_module *module;
    struct device_source source;
};

struct hsa_kernel {
    struct device_kernel base;
    ptx2gfx_module *module;
    const ptx2gfx_kernel_info *info; /* one of the module's */
};

enum device_status hsa_program_load(struct device *device, const struct device_source *source,
                                    struct device_program **program, struct device_report *report);
void hsa_program_unload(struct device_program *program);
bool hsa_program_find_variable(const struct device_program *program, const char *name,
                               void **address, size_t *size);

/* Where an instruction of the kernel's code object came from. */
struct code_place hsa_program_locate(const struct device_kernel *kernel, uint64_t address,
                                     struct arena *arena);

/* ---- Launches ---- */

struct gpu_launch hsa_describe_launch(const struct device_kernel *kernel,
                                      const struct device_launch *launch);

/* gpu_queue_acquire, with the device's settings applied to the queue. */
ptx2gfx_loader_status hsa_acquire_queue(const struct device *device, enum gpu_queue_kind kind,
                                        struct gpu_queue **queue);

/* Once the loader knows of a fault: stops the GPU, and says what is known. */
enum device_status hsa_explain_fault(struct device *device, struct device_report *report);
