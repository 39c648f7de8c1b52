/* The parser of metric expressions, in the language of Linux's event files. */
#include "metric/expr.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>

struct parser {
    const char *text; /* a copy that ends in NUL */
    size_t length, at;
    unsigned depth;
    char *next_text;
    struct pmu_expr *expr;
    struct pmu_error *error;
};

static const struct binary_operator {
    const char *sign;
    enum pk_op op;
    unsigned precedence;
} binary_operators[] = {
    {"+", PK_OP_ADD, 5},
    {"-", PK_OP_SUBTRACT, 5},
    {"*", PK_OP_MULTIPLY, 6},
    {"/", PK_OP_DIVIDE, 6},
    {"%", PK_OP_MODULO, 6},
    {"|", PK_OP_OR, 1},
    {"^", PK_OP_XOR, 2},
    {"&", PK_OP_AND, 3},
    {"<=", PK_OP_LESS_EQUAL, 4},
    {"<", PK_OP_LESS, 4},
    {">=", PK_OP_GREATER_EQUAL, 4},
    {">", PK_OP_GREATER, 4},
};

static const struct function {
    const char *name;
    enum pk_op op;
    enum pmu_expr_name_kind argument; /* PMU_EXPR_VALUE for two expressions, or else one name */
} functions[] = {
    {"min", PK_OP_MIN, PMU_EXPR_VALUE},
    {"max", PK_OP_MAX, PMU_EXPR_VALUE},
    {"d_ratio", PK_OP_D_RATIO, PMU_EXPR_VALUE},
    {"source_count", PK_OP_SOURCE_COUNT, PMU_EXPR_SOURCE},
    {"aggr_nr", PK_OP_AGGR_NR, PMU_EXPR_SOURCE},
    {"has_event", PK_OP_NAME, PMU_EXPR_PROBE},
    {"strcmp_cpuid_str", PK_OP_NAME, PMU_EXPR_CPUID},
};

static int parse_conditional(struct parser *parser);

static bool is_word_char(char c)
{
    return pk_is_digit(c) || (pk_lower(c) >= 'a' && pk_lower(c) <= 'z') || c == '_' || c == '.' || c == ':' ||
           c == '@' || c == '?';
}

static char peek(struct parser *parser)
{
    while (pk_is_space(parser->text[parser->at]))
        parser->at++;
    return parser->text[parser->at];
}

/* Between the two '@' of an event, its terms need no escapes. */
static struct pk_span peek_word(struct parser *parser)
{
    size_t length = 0;
    bool in_terms = false;

    (void)peek(parser);
    const char *word = parser->text + parser->at;
    for (;; length++) {
        char c = word[length];
        if (c == '\\' && word[length + 1] && word[length + 1] != '\\')
            length++;
        else if (c == '@')
            in_terms = !in_terms;
        else if (!is_word_char(c) && c != '\\' && !(in_terms && (c == '=' || c == ',' || c == '-')))
            return (struct pk_span){word, length};
    }
}

static bool take_keyword(struct parser *parser, const char *keyword)
{
    struct pk_span word = peek_word(parser);

    if (!pk_span_is(word, keyword))
        return false;
    parser->at += word.length;
    return true;
}

static int fail_expected(struct parser *parser, const char *wanted)
{
    struct pk_span found = peek_word(parser);

    if (parser->at == parser->length) {
        pk_error_set(parser->error, PMU_ERR_SYNTAX, "expected %s at the end", wanted);
    } else {
        found.length += !found.length;
        pk_error_set(parser->error, PMU_ERR_SYNTAX, "expected %s at column %zu, but found '%.*s'", wanted,
                     parser->at + 1, PK_SPAN_ARGS(found));
    }
    pk_error_place(parser->error, parser->at, found.length);
    return PMU_ERR_SYNTAX;
}

static int expect(struct parser *parser, char sign)
{
    if (peek(parser) != sign)
        return fail_expected(parser, (const char[]){'\'', sign, '\'', '\0'});
    parser->at++;
    return 0;
}

static uint32_t last_step(const struct parser *parser)
{
    return (uint32_t)parser->expr->steps.count - 1;
}

static int emit(struct parser *parser, struct pk_step step)
{
    return pk_push(&parser->expr->steps, step) ? 0 : pk_fail_memory(parser->error);
}

/* Takes the modifier R off an event's name. Returns false if it has none. */
static bool cut_latency_modifier(char *name)
{
    char *last = name + strlen(name) - 1;

    if (last <= name || *last != 'R' || (last[-1] != ':' && last[-1] != '/'))
        return false;
    *(last[-1] == ':' ? last - 1 : last) = '\0';
    return true;
}

static int parse_name(struct parser *parser, enum pk_op op, enum pmu_expr_name_kind kind)
{
    struct pk_span word = peek_word(parser);
    struct pmu_expr_name name = {kind, parser->next_text, parser->at};
    char *start = parser->next_text;

    /* A CPU id is spelt as in a mapfile, with dashes and brackets. */
    if (kind == PMU_EXPR_CPUID)
        word.length = strcspn(word.text, ") \t\r\n");
    for (size_t i = 0; i < word.length; i++)
        if (word.text[i] != '\\')
            *parser->next_text++ = (char)(word.text[i] == '@' ? '/' : word.text[i]);
    *parser->next_text++ = '\0';
    if (!*start)
        return fail_expected(parser, "a name");
    parser->at += word.length;
    if (kind == PMU_EXPR_VALUE && cut_latency_modifier(start))
        name.kind = PMU_EXPR_LATENCY;
    if (!pk_push(&parser->expr->names, name))
        return pk_fail_memory(parser->error);
    return emit(parser, (struct pk_step){.op = op, .index = (uint32_t)parser->expr->names.count - 1});
}

static int parse_call(struct parser *parser, struct pk_span name)
{
    const struct function *function = functions;

    while (!pk_span_is(name, function->name)) {
        if (++function < functions + PK_COUNT(functions))
            continue;
        pk_error_set(parser->error, PMU_ERR_SYNTAX, "no function is called '%.*s'", PK_SPAN_ARGS(name));
        pk_error_hint(parser->error, "there are min, max, d_ratio, source_count, aggr_nr, has_event and "
                                     "strcmp_cpuid_str");
        pk_error_place(parser->error, (size_t)(name.text - parser->text), name.length);
        return PMU_ERR_SYNTAX;
    }
    PK_TRY(expect(parser, '('));
    if (function->argument != PMU_EXPR_VALUE) {
        PK_TRY(parse_name(parser, function->op, function->argument));
        return expect(parser, ')');
    }
    PK_TRY(parse_conditional(parser));
    uint32_t first = last_step(parser);
    PK_TRY(expect(parser, ','));
    PK_TRY(parse_conditional(parser));
    PK_TRY(expect(parser, ')'));
    return emit(parser, (struct pk_step){.op = function->op, .operands = {first, last_step(parser)}});
}

/* A number, a call or a name. Names may start with digits, so the longer reading wins. */
static int parse_word(struct parser *parser)
{
    struct pk_span word = peek_word(parser);
    size_t start = parser->at;

    if (!word.length || pk_span_is(word, "if") || pk_span_is(word, "else"))
        return fail_expected(parser, "a number, a name or '('");
    if (pk_is_digit(word.text[0]) || word.text[0] == '.' || pk_span_is(word, "NaN")) {
        const char *end;
        double number = pk_strtod(word.text, &end);
        if (end >= word.text + word.length) {
            if (isinf(number))
                return fail_expected(parser, "a smaller number");
            parser->at += (size_t)(end - word.text);
            return emit(parser, (struct pk_step){.op = PK_OP_NUMBER, .number = number});
        }
    }
    parser->at += word.length;
    if (peek(parser) == '(')
        return parse_call(parser, word);
    parser->at = start;
    return parse_name(parser, PK_OP_NAME, PMU_EXPR_VALUE);
}

static int parse_nested(struct parser *parser, int (*parse)(struct parser *))
{
    if (parser->depth > PMU_EXPR_MAX_DEPTH)
        return pk_fail(parser->error, PMU_ERR_LIMIT, "the expression is nested more than %d deep",
                       PMU_EXPR_MAX_DEPTH);
    parser->depth++;
    int status = parse(parser);
    parser->depth--;
    return status;
}

static int parse_operand(struct parser *parser)
{
    switch (peek(parser)) {
    case '-':
        parser->at++;
        PK_TRY(parse_nested(parser, parse_operand));
        return emit(parser, (struct pk_step){.op = PK_OP_NEGATE, .operands = {last_step(parser)}});
    case '(':
        parser->at++;
        PK_TRY(parse_conditional(parser));
        return expect(parser, ')');
    case '#':
        parser->at++;
        return parse_name(parser, PK_OP_NAME, PMU_EXPR_LITERAL);
    default:
        return parse_word(parser);
    }
}

static const struct binary_operator *peek_operator(struct parser *parser)
{
    char next = peek(parser);

    for (size_t i = 0; i < PK_COUNT(binary_operators); i++) {
        const char *sign = binary_operators[i].sign;
        if (sign[0] == next && (!sign[1] || sign[1] == parser->text[parser->at + 1]))
            return &binary_operators[i];
    }
    return NULL;
}

static int parse_binary(struct parser *parser, unsigned least_precedence)
{
    PK_TRY(parse_operand(parser));
    for (;;) {
        const struct binary_operator *next = peek_operator(parser);
        uint32_t left = last_step(parser);
        if (!next || next->precedence < least_precedence)
            return 0;
        parser->at += strlen(next->sign);
        PK_TRY(parse_binary(parser, next->precedence + 1));
        PK_TRY(emit(parser, (struct pk_step){.op = next->op, .operands = {left, last_step(parser)}}));
    }
}

static int parse_if_else(struct parser *parser)
{
    PK_TRY(parse_binary(parser, 0));
    if (!take_keyword(parser, "if"))
        return 0;
    uint32_t if_true = last_step(parser);
    PK_TRY(parse_binary(parser, 0));
    uint32_t condition = last_step(parser);
    if (!take_keyword(parser, "else"))
        return fail_expected(parser, "'else'");
    PK_TRY(parse_conditional(parser));
    return emit(parser,
                (struct pk_step){.op = PK_OP_IF, .operands = {condition, if_true, last_step(parser)}});
}

static int parse_conditional(struct parser *parser)
{
    return parse_nested(parser, parse_if_else);
}

static int parse_whole(struct pmu_expr *expr, const char *text, size_t length, struct pmu_error *error)
{
    /* The input, then the names. A name's terminator takes the place of the sign that ends it. */
    expr->texts = malloc(2 * (length + 2));
    if (!expr->texts)
        return pk_fail_memory(error);
    if (length)
        memcpy(expr->texts, text, length);
    expr->texts[length] = '\0';

    struct parser parser = {.text = expr->texts,
                            .length = length,
                            .next_text = expr->texts + length + 1,
                            .expr = expr,
                            .error = error};
    PK_TRY(parse_conditional(&parser));
    (void)peek(&parser);
    return parser.at == length ? 0 : fail_expected(&parser, "an operator");
}

int pmu_expr_parse(const char *text, size_t length, struct pmu_expr **expr, struct pmu_error *error)
{
    *expr = NULL;
    if (length > PMU_EXPR_MAX_LENGTH)
        return pk_fail(error, PMU_ERR_LIMIT, "the expression is longer than %d bytes", PMU_EXPR_MAX_LENGTH);
    struct pmu_expr *parsed = calloc(1, sizeof(*parsed));
    if (!parsed)
        return pk_fail_memory(error);
    int status = parse_whole(parsed, text, length, error);
    if (status)
        pmu_expr_free(parsed);
    else
        *expr = parsed;
    return status;
}

void pmu_expr_free(struct pmu_expr *expr)
{
    if (!expr)
        return;
    free(expr->steps.items);
    free(expr->names.items);
    free(expr->texts);
    free(expr);
}

const struct pmu_expr_name *pmu_expr_name(const struct pmu_expr *expr, size_t index)
{
    return index < expr->names.count ? &expr->names.items[index] : NULL;
}
