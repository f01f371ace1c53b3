/* The words in which ir/ops.def describes results and operands. */
#pragma once

enum ir_rule {
    RULE_END,
    RULE_VOID,
    RULE_I1,
    RULE_I32,
    RULE_I64,
    RULE_INT,
    RULE_FLOAT,
    RULE_ANY,
    RULE_SAME,
    RULE_FIRST,
    RULE_ADDRESS,
    RULE_PARTS,
    RULE_MORE,
};
