/* The target's classes are private to LLVM, so we cannot derive from them, and change their tables
 * of virtual functions instead. For the C++ files of this folder. */
#pragma once

#include <llvm/CodeGen/TargetLowering.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <sys/mman.h>
#include <unistd.h>

/* Returns the function that was there, or null if the system does not let us. In the Itanium C++
 * ABI, a pointer to a virtual member starts with its offset in the table, plus one except on Arm.
 */
template <typename Object, typename Member, typename Function>
Function *replace_virtual(const Object *object, Member member, Function *replacement)
{
    size_t offset;
    memcpy(&offset, &member, sizeof offset);
    Function **slot = *reinterpret_cast<Function **const *>(object) + offset / sizeof *slot;
    size_t page_size = sysconf(_SC_PAGESIZE);
    char *page = reinterpret_cast<char *>(slot) - reinterpret_cast<uintptr_t>(slot) % page_size;
    return mprotect(page, page_size, PROT_READ | PROT_WRITE) ? nullptr
                                                             : std::exchange(*slot, replacement);
}

/* Stops the target's rewriting of the selection graph where that is wrong. */
bool repair_combines(const llvm::TargetSubtargetInfo &subtarget);
