/* The environment variables through which `ptx2gfx exec`, or a user, instructs the CUDA runtime. */
#pragma once

#define SETTING_DEVICE "PTX2GFX_DEVICE"
#define SETTING_ARCH "PTX2GFX_ARCH"
#define SETTING_CHECKS "PTX2GFX_CHECK"
#define SETTING_VARIANT "PTX2GFX_PTX_VARIANT"
#define SETTING_NO_CACHE "PTX2GFX_NO_CACHE"
#define SETTING_FINDINGS "PTX2GFX_FINDINGS" /* a file that grows when a checker finds something */
