#include "support/disassemble.h"

#include <stdio.h>
#include <string.h>

/* Where v_fmaak and its kin keep their constant, or 0 for other encodings. */
static unsigned constant_word(uint32_t first)
{
    enum { DUAL = 0x32, DPP8 = 0xe9, DPP8_FETCH = 0xea, SDWA = 0xf9, DPP = 0xfa };
    unsigned source = first & 0x1ff;
    bool is_extended = source == DPP8 || source == DPP8_FETCH || source == SDWA || source == DPP;
    return first >> 26 == DUAL ? 2 : first >> 30 == 2 || (first >> 31 == 0 && !is_extended);
}

/* LLVM takes such a constant from 128 to 255 for the code of another, or crashes. So it is shown
 * one with a high byte, which is then struck from the text. */
uint8_t disassemble_safely(disassembler_function *function, void *disassembler, const void *bytes,
                           size_t available, char *text, size_t text_size)
{
    uint32_t words[5] = {0};
    available = min_u64(available, sizeof words);
    memcpy(words, bytes, available);
    unsigned index = constant_word(words[0]);
    bool is_swapped = index && words[index] >> 7 == 1;
    if (is_swapped)
        words[index] |= 0x7a00;
    char swapped[sizeof "0xffffffff"];
    snprintf(swapped, sizeof swapped, "%#x", words[index]);
    size_t size = function(disassembler, (uint8_t *)words, available, 0, text, text_size);
    for (char *shown; is_swapped && size > 4 * index && (shown = strstr(text, swapped));)
        shown[2] = shown[3] = '0';
    return (uint8_t)size;
}
