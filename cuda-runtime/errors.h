#pragma once

#include "cuda-runtime/api.h"

cuda_error as_driver_error(cuda_error error);
