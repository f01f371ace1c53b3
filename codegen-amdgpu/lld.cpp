#include "codegen-amdgpu/lld.h"

#include <lld/Common/Driver.h>

LLD_HAS_DRIVER(elf)

bool run_lld(int count, const char *const *arguments)
{
    return lld::lldMain({arguments, arguments + count}, llvm::outs(), llvm::errs(),
                        {{lld::Gnu, &lld::elf::link}})
               .retCode == 0;
}
