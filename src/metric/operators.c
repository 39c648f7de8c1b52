/* The arithmetic of expressions, for folding constants and for evaluating. */
#include "metric/expr.h"

#include <math.h>

static bool is_true(double value)
{
    return !isnan(value) && value != 0;
}

static double whole_remainder(double dividend, double divisor)
{
    const double limit = 0x1p63;

    if (!(dividend > -limit && dividend < limit && divisor > -limit && divisor < limit) || !(int64_t)divisor)
        return NAN;
    return (double)((int64_t)dividend % (int64_t)divisor);
}

static double apply_to_values(enum pk_op op, double left, double right)
{
    switch (op) {
    case PK_OP_OR:
        return left != 0 || right != 0;
    case PK_OP_XOR:
        return (left != 0) != (right != 0);
    case PK_OP_AND:
        return left != 0 && right != 0;
    case PK_OP_LESS:
        return left < right;
    case PK_OP_GREATER:
        return left > right;
    case PK_OP_LESS_EQUAL:
        return left <= right;
    case PK_OP_GREATER_EQUAL:
        return left >= right;
    case PK_OP_ADD:
        return left + right;
    case PK_OP_SUBTRACT:
        return left - right;
    case PK_OP_MULTIPLY:
        return left * right;
    case PK_OP_DIVIDE:
        return right == 0 ? NAN : left / right;
    case PK_OP_MODULO:
        return whole_remainder(left, right);
    case PK_OP_MIN:
        return left < right ? left : right;
    case PK_OP_MAX:
        return left > right ? left : right;
    case PK_OP_D_RATIO:
        return right == 0 ? 0 : left / right;
    default:
        return NAN;
    }
}

double pk_apply(enum pk_op op, double first, double second, double third)
{
    if (op == PK_OP_NEGATE)
        return -first;
    if (op == PK_OP_IF)
        return isnan(first) ? NAN : first != 0 ? second : third;
    if (op == PK_OP_EITHER)
        return isnan(second) ? third : isnan(third) || second == third ? second : NAN;
    if (!isnan(first) && !isnan(second))
        return apply_to_values(op, first, second);
    if (op == PK_OP_OR && (is_true(first) || is_true(second)))
        return 1;
    if (op == PK_OP_AND && (first == 0 || second == 0))
        return 0;
    return NAN;
}
