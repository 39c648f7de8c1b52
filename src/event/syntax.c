#include "event/syntax.h"

enum {
    NAME = 1,
    TERM = 2,
    DIGITS = 4,
    LETTERS = 8
};

static const unsigned char classes[256] = {
    ['0' ... '9'] = NAME | TERM | DIGITS,
    ['A' ... 'Z'] = NAME | TERM | DIGITS | LETTERS,
    ['a' ... 'z'] = NAME | TERM | DIGITS | LETTERS,
    ['_'] = NAME | TERM,
    ['.'] = NAME | TERM,
    ['-'] = NAME | TERM,
    ['*'] = NAME | TERM,
    ['?'] = NAME | TERM,
    ['['] = NAME | TERM,
    [']'] = NAME | TERM,
    ['!'] = NAME | TERM,
    [':'] = TERM | LETTERS,
    ['+'] = TERM,
    ['%'] = TERM,
};

static void skip_spaces(struct pk_scanner *scanner)
{
    while (pk_is_space(*scanner->at))
        scanner->at++;
}

static struct pk_span take(struct pk_scanner *scanner, unsigned class)
{
    const char *start = scanner->at, *end = start;
    while (classes[(unsigned char)*end] & class)
        end++;
    scanner->at = end;
    return (struct pk_span){start, (size_t)(end - start)};
}

static struct pk_span since(const struct pk_scanner *scanner, const char *start)
{
    return (struct pk_span){start, (size_t)(scanner->at - start)};
}

bool pk_scan_character(struct pk_scanner *scanner, char wanted)
{
    skip_spaces(scanner);
    bool found = *scanner->at == wanted;
    scanner->at += found && wanted;
    return found;
}

bool pk_scan_group_start(struct pk_scanner *scanner, struct pk_span *name)
{
    const char *start = scanner->at;
    if (start[strcspn(start, "{,")] != '{')
        return false;
    skip_spaces(scanner);
    *name = take(scanner, NAME);
    if (pk_scan_character(scanner, '{'))
        return true;
    scanner->at = start;
    return false;
}

struct pk_span pk_scan_modifiers(struct pk_scanner *scanner)
{
    const char *start = scanner->at;
    skip_spaces(scanner);
    /* After a bare name and a space, letters are another name, and the comma is missing. */
    if (*scanner->at != ':' && !strchr("/}", start[-1]))
        scanner->at = start;
    struct pk_span letters = take(scanner, LETTERS);
    if (!letters.length)
        scanner->at = start;
    return letters;
}

int pk_scan_unexpected(const struct pk_scanner *scanner, const char *expected)
{
    struct pk_span place = {scanner->at, 1};
    if (!*scanner->at)
        return pk_fail_at(scanner, place, PMU_ERR_SYNTAX, "expected %s, but the text ends", expected);
    while ((scanner->at[place.length] & 0xc0) == 0x80) /* the rest of a UTF-8 character */
        place.length++;
    return pk_fail_at(scanner, place, PMU_ERR_SYNTAX, "expected %s, not '%.*s'", expected,
                      PK_SPAN_ARGS(place));
}

static int scan_word(struct pk_scanner *scanner, unsigned class, const char *expected, struct pk_span *word)
{
    skip_spaces(scanner);
    if (*scanner->at != '\'') {
        *word = take(scanner, class);
        return word->length ? 0 : pk_scan_unexpected(scanner, expected);
    }
    struct pk_span quote = {scanner->at++, 1};
    *word = (struct pk_span){scanner->at, strcspn(scanner->at, "'")};
    scanner->at += word->length;
    if (!*scanner->at)
        return pk_fail_at(scanner, quote, PMU_ERR_SYNTAX, "this quote is never closed");
    scanner->at++;
    return word->length
               ? 0
               : pk_fail_at(scanner, quote, PMU_ERR_SYNTAX, "expected %s between the quotes", expected);
}

static int scan_term(struct pk_scanner *scanner, struct pk_typed_term *term)
{
    const char *start = scanner->at;
    if (*start == '@')
        return pk_fail_at(scanner, since(scanner, start), PMU_ERR_UNSUPPORTED,
                          "driver terms such as @sink, which choose a trace buffer, are not supported");
    PK_TRY(scan_word(scanner, TERM, "a term or the closing '/'", &term->name));
    term->value = (struct pk_span){0};
    term->whole = since(scanner, start);
    if (!pk_scan_character(scanner, '='))
        return 0;
    PK_TRY(scan_word(scanner, TERM, "a value", &term->value));
    term->whole = since(scanner, start);
    return 0;
}

/* From after the first slash. */
static int scan_terms(struct pk_scanner *scanner, struct pk_typed_event *event)
{
    event->has_terms = true;
    while (!pk_scan_character(scanner, '/')) {
        if (event->term_count == PK_MAX_TYPED_TERMS)
            return pk_fail_at(scanner, since(scanner, scanner->at), PMU_ERR_LIMIT,
                              "an event has more than %d terms", PK_MAX_TYPED_TERMS);
        PK_TRY(scan_term(scanner, &event->terms[event->term_count++]));
        if (!pk_scan_character(scanner, ',') && *scanner->at != '/')
            return pk_scan_unexpected(scanner, "',' or the closing '/'");
    }
    return 0;
}

/* From after "mem:". */
static void scan_breakpoint(struct pk_scanner *scanner, struct pk_typed_event *event)
{
    event->is_breakpoint = true;
    event->address = take(scanner, DIGITS);
    event->length = event->access = (struct pk_span){0};
    if (scanner->at[0] == '/' && pk_is_digit(scanner->at[1])) {
        scanner->at++;
        event->length = take(scanner, DIGITS);
    }
    if (scanner->at[0] == ':' && scanner->at[1] && strchr("rwx", scanner->at[1])) {
        event->access = (struct pk_span){scanner->at + 1, strspn(scanner->at + 1, "rwx")};
        scanner->at += 1 + event->access.length;
    }
}

int pk_scan_event(struct pk_scanner *scanner, struct pk_typed_event *event)
{
    event->is_breakpoint = event->has_terms = false;
    event->second = (struct pk_span){0};
    event->term_count = 0;
    skip_spaces(scanner);
    const char *start = scanner->at;
    PK_TRY(scan_word(scanner, NAME, "an event", &event->name));
    if (*scanner->at == ':') {
        scanner->at++;
        if (pk_is_digit(*scanner->at) && pk_span_is(event->name, "mem"))
            scan_breakpoint(scanner, event);
        else
            event->second = take(scanner, NAME);
    }
    if (*scanner->at == '/') {
        scanner->at++;
        PK_TRY(scan_terms(scanner, event));
    }
    event->modifiers = pk_scan_modifiers(scanner);
    event->whole = since(scanner, start);
    return 0;
}

int pk_typed_number(const struct pk_scanner *scanner, struct pk_span text, uint64_t *value)
{
    int status = pk_parse_number(text, 0, value);
    if (status == PMU_ERR_RANGE)
        return pk_fail_at(scanner, text, PMU_ERR_RANGE,
                          "%.*s is too large: the maximum is 0xffffffffffffffff", PK_SPAN_ARGS(text));
    if (status == 0)
        return 0;
    status = pk_fail_at(scanner, text, PMU_ERR_SYNTAX, "'%.*s' is not a number", PK_SPAN_ARGS(text));
    if (text.text[0] == '-' || text.text[0] == '+')
        pk_error_hint(scanner->error, "a value has no sign");
    else if (pk_parse_number(text, 16, value) == 0)
        pk_error_hint(scanner->error, "for hex, write 0x%.*s", PK_SPAN_ARGS(text));
    return status;
}

bool pk_is_raw_code(struct pk_span name, uint64_t *code)
{
    return name.length > 1 && name.text[0] == 'r' &&
           pk_parse_number((struct pk_span){name.text + 1, name.length - 1}, 16, code) == 0;
}
