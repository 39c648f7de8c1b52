#include "catalog/cpu_pattern.h"

#include "base/pattern.h"
#include "base/text.h"

#include <stdio.h>

enum {
    MODELS = 256,
    STEPPINGS = 16,
    EVERY_STEPPING = (1 << STEPPINGS) - 1
};

static const uint32_t midr_version = 0x00f0000f; /* variant and revision */
static const char special[] = "\\.[](){}*+?|^$";

static bool parse_midr(const char *text, uint32_t *midr)
{
    uint64_t value;
    bool is_midr = text[0] == '0' && pk_lower(text[1]) == 'x' &&
                   pk_parse_number(pk_span_of(text), 16, &value) == 0 && value <= UINT32_MAX;
    *midr = is_midr ? (uint32_t)value : 0;
    return is_midr;
}

enum pk_architecture pk_architecture_named(const char *name)
{
    static const char *const prefixes[] = {
        [PK_ARCH_X86] = "x86",   [PK_ARCH_ARM] = "arm",     [PK_ARCH_POWER] = "powerpc",
        [PK_ARCH_S390] = "s390", [PK_ARCH_RISCV] = "riscv",
    };
    for (int architecture = PK_ARCH_X86; architecture <= PK_ARCH_RISCV; architecture++)
        if (pk_starts_with(name, prefixes[architecture]))
            return (enum pk_architecture)architecture;
    return PK_ARCH_UNKNOWN;
}

struct pk_cpu_id pk_cpu_id_parse(const char *text)
{
    struct pk_cpu_id id = {.text = text};
    /* A POWER PVR looks like a MIDR, but no Arm implementer is 0, and perf pads a MIDR to 16 digits. */
    if (parse_midr(text, &id.midr))
        id.architecture = id.midr >> 24 || strlen(text) > strlen("0x00000000") ? PK_ARCH_ARM : PK_ARCH_POWER;
    else if (pk_starts_with(text, "IBM"))
        id.architecture = PK_ARCH_S390;
    else if (pk_starts_with(text, "0x") && strchr(text, '-'))
        id.architecture = PK_ARCH_RISCV;
    struct pk_span rest = pk_span_of(text), vendor, family, model;
    uint64_t family_number, model_number, stepping = 0;
    if (pk_is_digit(text[0]) || !pk_span_split(&rest, '-', &vendor) || !pk_span_split(&rest, '-', &family) ||
        !pk_span_split(&rest, '-', &model) || pk_parse_number(family, 10, &family_number) != 0 ||
        pk_parse_number(model, 16, &model_number) != 0 || model_number >= MODELS ||
        (rest.text && (pk_parse_number(rest, 16, &stepping) != 0 || stepping >= STEPPINGS)))
        return id;
    id.architecture = PK_ARCH_X86;
    id.family_length = (size_t)(model.text - text);
    id.model_length = id.family_length + model.length;
    id.model = (unsigned)model_number;
    id.stepping = (unsigned)stepping;
    return id;
}

static bool has_model(const struct pk_file_row *row, unsigned model)
{
    return row->models[model / 8] >> model % 8 & 1;
}

static bool matches_by_kind(enum pk_row_kind kind, const char *pattern, struct pk_cpu_id *id)
{
    uint32_t midr;
    switch (kind) {
    case PK_ROW_PREFIX_ONLY:
        return true;
    case PK_ROW_LITERAL:
        return pk_span_is(pk_span_of(pattern), id->text);
    case PK_ROW_MIDR:
        return id->architecture == PK_ARCH_ARM && parse_midr(pattern, &midr) &&
               ((midr ^ id->midr) & ~midr_version) == 0 && (id->midr & midr_version) >= (midr & midr_version);
    case PK_ROW_X86_REGEX:
        return id->family_length &&
               (pk_regex_matches(pattern, (struct pk_span){id->text, id->model_length}, &id->out_of_memory) ||
                pk_regex_matches(pattern, pk_span_of(id->text), &id->out_of_memory));
    case PK_ROW_REGEX:
        return pk_regex_matches(pattern, pk_span_of(id->text), &id->out_of_memory);
    default:
        return false;
    }
}

bool pk_row_matches(const struct pk_file_row *row, const char *pattern, struct pk_cpu_id *id)
{
    if (pk_architectures_differ((enum pk_architecture)pk_get(row->architecture), id->architecture))
        return false;
    size_t length = 0;
    for (; length < PK_ROW_PREFIX && row->prefix[length]; length++)
        if (pk_lower(id->text[length]) != row->prefix[length])
            return false;
    if (pk_get(row->kind) != PK_ROW_X86)
        return matches_by_kind((enum pk_row_kind)pk_get(row->kind), pattern, id);
    return length == id->family_length && has_model(row, id->model) &&
           (pk_get(row->steppings) >> id->stepping & 1);
}

bool pk_pattern_matches(const char *pattern, struct pk_cpu_id *id)
{
    uint32_t midr;
    if (id->architecture == PK_ARCH_ARM && parse_midr(pattern, &midr))
        return matches_by_kind(PK_ROW_MIDR, pattern, id);
    return matches_by_kind(id->family_length ? PK_ROW_X86_REGEX : PK_ROW_REGEX, pattern, id);
}

/* The text that every match starts with. */
static struct pk_span literal_prefix(const char *pattern)
{
    int depth = 0;
    for (const char *c = pattern; *c; c++) {
        depth += (*c == '(') - (*c == ')');
        if (*c == '|' && depth <= 0)
            return (struct pk_span){pattern, 0};
    }
    pattern += *pattern == '^';
    size_t length = strcspn(pattern, special);
    if (length && pattern[length] && strchr("*?{", pattern[length]))
        length--;
    return (struct pk_span){pattern, length};
}

static void set_prefix(struct pk_file_row *row, struct pk_span prefix)
{
    memset(row->prefix, 0, sizeof row->prefix);
    for (size_t i = 0; i < prefix.length && i < PK_ROW_PREFIX; i++)
        row->prefix[i] = pk_lower(prefix.text[i]);
}

/* Of the prefix's "Vendor-family-", or 0. */
static size_t family_length(struct pk_span prefix)
{
    struct pk_span rest = prefix, field;
    pk_span_split(&rest, '-', &field);
    pk_span_split(&rest, '-', &field);
    return rest.text ? (size_t)(rest.text - prefix.text) : 0;
}

/* Only a hyphen outside a bracket expression, or a wildcard, can match the one before a stepping. */
static bool may_name_stepping(const char *model_pattern)
{
    int depth = 0;
    for (const char *c = model_pattern; *c; c++) {
        depth += (*c == '[') - (*c == ']');
        if (*c == '^' || (depth == 0 && (*c == '-' || *c == '.')))
            return true;
    }
    return false;
}

static uint32_t matching_steppings(const regex_t *regex, struct pk_span family, unsigned model, bool try_each,
                                   bool *out_of_memory)
{
    char id[PK_MAX_CPU_ID];
    /* Linux's mapfile writes a small model as "1", and Intel's as "01". */
    for (int width = 1; width <= (model < 16 ? 2 : 1); width++) {
        snprintf(id, sizeof id, width == 1 ? "%.*s%X" : "%.*s%02X", PK_SPAN_ARGS(family), model);
        if (pk_regex_matches_whole(regex, id, out_of_memory))
            return EVERY_STEPPING;
    }
    uint32_t steppings = 0;
    for (unsigned stepping = 0; try_each && stepping < STEPPINGS; stepping++) {
        snprintf(id, sizeof id, "%.*s%X-%X", PK_SPAN_ARGS(family), model, stepping);
        steppings |= (uint32_t)pk_regex_matches_whole(regex, id, out_of_memory) << stepping;
    }
    return steppings;
}

static bool may_be_model(struct pk_span known_digits, unsigned model)
{
    char digits[3];
    if (model < 16 || known_digits.length == 0)
        return true;
    snprintf(digits, sizeof digits, "%x", model & 0xff);
    return pk_lower(known_digits.text[0]) == digits[0] &&
           (known_digits.length == 1 || pk_lower(known_digits.text[1]) == digits[1]);
}

/* Tries the pattern on every model of its family now, so that no reader has to compile it. */
static void index_x86(struct pk_file_row *row, const regex_t *regex, struct pk_span prefix,
                      bool *out_of_memory)
{
    row->kind = pk_put(PK_ROW_X86_REGEX);
    struct pk_span family = {prefix.text, family_length(prefix)};
    if (!family.length || family.length > PK_ROW_PREFIX)
        return;
    struct pk_span digits = {prefix.text + family.length, prefix.length - family.length};
    bool try_each = may_name_stepping(digits.text);
    uint32_t shared = 0;
    for (unsigned model = 0; model < MODELS; model++) {
        uint32_t steppings = may_be_model(digits, model)
                                 ? matching_steppings(regex, family, model, try_each, out_of_memory)
                                 : 0;
        if (!steppings)
            continue;
        if (shared && steppings != shared)
            return;
        shared = steppings;
        row->models[model / 8] |= (unsigned char)(1U << model % 8);
    }
    row->kind = pk_put(PK_ROW_X86);
    row->steppings = pk_put(shared);
    set_prefix(row, family);
}

int pk_row_index(struct pk_file_row *row, const char *architecture, const char *pattern,
                 struct pmu_error *error)
{
    uint32_t midr;
    row->architecture = pk_put(pk_architecture_named(architecture));
    if (pk_get(row->architecture) == PK_ARCH_ARM && parse_midr(pattern, &midr)) {
        row->kind = pk_put(PK_ROW_MIDR);
        return 0;
    }
    regex_t regex;
    PK_TRY(pk_regex_compile(&regex, pattern, error));
    struct pk_span prefix = literal_prefix(pattern);
    set_prefix(row, prefix);
    bool out_of_memory = false;
    if (prefix.length && prefix.length <= PK_ROW_PREFIX && strcmp(prefix.text + prefix.length, ".*") == 0)
        row->kind = pk_put(PK_ROW_PREFIX_ONLY);
    else if (pk_get(row->architecture) == PK_ARCH_X86)
        index_x86(row, &regex, prefix, &out_of_memory);
    else
        row->kind = pk_put(prefix.length == strlen(pattern) ? PK_ROW_LITERAL : PK_ROW_REGEX);
    regfree(&regex);
    return out_of_memory ? pk_fail_memory(error) : 0;
}

/* The first character that the bracket expression at `*pattern` allows. Moves past the expression. */
static char bracket_example(const char **pattern)
{
    const char *c = *pattern + 1;
    char example = (char)(*c == '[' || *c == '^' ? '0' : *c);
    for (int depth = 1; *c && depth; c++)
        depth += (*c == '[') - (*c == ']');
    *pattern = c;
    return example;
}

static const char *skip_alternatives(const char *pattern)
{
    for (int depth = 0; *pattern && (depth || *pattern != ')'); pattern++)
        depth += (*pattern == '(') - (*pattern == ')');
    return pattern;
}

/* A guess at a match: first alternatives, each repeated as few times as allowed. */
static void guess_match(const char *pattern, struct pk_text *id)
{
    while (*pattern) {
        char atom = (char)(*pattern == '.' ? ',' : *pattern); /* s390's fields are joined by commas */
        if (atom == '|') {
            pattern = skip_alternatives(pattern);
            continue;
        }
        if (atom == '[') {
            atom = bracket_example(&pattern);
        } else if (atom == '\\' && pattern[1]) {
            atom = pattern[1];
            pattern += 2;
        } else if (strchr("^$()+*?", *pattern++)) {
            continue;
        }
        int times = *pattern == '*' || *pattern == '?' ? 0 : 1;
        if (*pattern == '{') {
            times = pk_is_digit(pattern[1]) ? pattern[1] - '0' : 0;
            pattern += strcspn(pattern, "}");
            pattern += *pattern == '}';
        }
        while (times--)
            pk_text_printf(id, "%c", atom);
    }
}

bool pk_row_example(const struct pk_file_row *row, const char *pattern, unsigned nth, char *id)
{
    struct pk_text text = pk_text_start(id, PK_MAX_CPU_ID);
    if (pk_get(row->kind) != PK_ROW_X86) {
        guess_match(pattern, &text);
        struct pk_cpu_id parsed = pk_cpu_id_parse(id);
        return nth == 0 && pk_row_matches(row, pattern, &parsed);
    }
    struct pk_span prefix = literal_prefix(pattern);
    uint32_t steppings = pk_get(row->steppings);
    for (unsigned model = 0; model < MODELS; model++) {
        if (!has_model(row, model) || nth--)
            continue;
        pk_text_printf(&text, "%.*s%X", (int)family_length(prefix), prefix.text, model);
        if (steppings != EVERY_STEPPING)
            pk_text_printf(&text, "-%X", (unsigned)__builtin_ctz(steppings));
        return true;
    }
    return false;
}
