/* A parsed expression: steps in an order that puts operands before their operators. */
#ifndef PK_METRIC_EXPR_H
#define PK_METRIC_EXPR_H

#include "base/memory.h"

#include <pmukit/metric.h>

enum pk_op {
    PK_OP_NUMBER,
    /* Parsed only. `index` is a name. */
    PK_OP_NAME,
    PK_OP_SOURCE_COUNT,
    PK_OP_AGGR_NR,
    /* Compiled only. */
    PK_OP_COUNT,    /* `index` is a reference to an event */
    PK_OP_COUNTERS, /* the same, for aggr_nr() */
    PK_OP_FORMULA,  /* `index` is a formula, whose value a threshold reads */
    PK_OP_UNKNOWN,  /* `index` is a reason */
    /* One operand. */
    PK_OP_NEGATE,
    /* Two. */
    PK_OP_OR,
    PK_OP_XOR,
    PK_OP_AND,
    PK_OP_LESS,
    PK_OP_GREATER,
    PK_OP_LESS_EQUAL,
    PK_OP_GREATER_EQUAL,
    PK_OP_ADD,
    PK_OP_SUBTRACT,
    PK_OP_MULTIPLY,
    PK_OP_DIVIDE,
    PK_OP_MODULO,
    PK_OP_MIN,
    PK_OP_MAX,
    PK_OP_D_RATIO,
    /* Three: the condition, the value if it holds, and the value if not. */
    PK_OP_IF,
    PK_OP_EITHER, /* compiled only: the branch whose events were counted */
};

struct pk_step {
    uint8_t op;     /* enum pk_op */
    uint8_t traits; /* for the compiler's use */
    uint32_t operands[3];
    union {
        double number;
        uint32_t index;
    };
};

static inline unsigned pk_operand_count(enum pk_op op)
{
    return (unsigned)(op >= PK_OP_NEGATE) + (op >= PK_OP_OR) + (op >= PK_OP_IF);
}

/* The last step gives the value. */
struct pmu_expr {
    PK_VECTOR(struct pk_step) steps;
    PK_VECTOR(struct pmu_expr_name) names;
    char *texts; /* of the names */
};

/* What an operator gives. NaN is "no value" and spreads, except past an operand that decides alone. */
double pk_apply(enum pk_op op, double first, double second, double third);

#endif
