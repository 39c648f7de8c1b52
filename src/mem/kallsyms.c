/* The kernel's symbols, from lines of "ADDRESS TYPE NAME [MODULE]". */
#include "base/file.h"
#include "mem/file.h"

#include <elf.h>
#include <stdlib.h>
#include <sys/utsname.h>

#define LARGEST_LIST ((size_t)256 << 20)
#define LARGEST_SYMBOL ((uint64_t)32 << 20) /* the list has no sizes */

struct line {
    uint64_t address;
    char type;
    struct pk_span name;
    bool is_of_module;
};

static struct pk_span take_word(struct pk_span *rest)
{
    *rest = pk_span_trim(*rest);
    struct pk_span word = {rest->text, 0};
    while (word.length < rest->length && !pk_is_space(word.text[word.length]))
        word.length++;
    *rest = (struct pk_span){rest->text + word.length, rest->length - word.length};
    return word;
}

/* Without privilege, all addresses read as 0. */
static bool next_line(struct pk_span *rest, struct line *line)
{
    for (struct pk_span text; pk_span_split(rest, '\n', &text);) {
        struct pk_span address = take_word(&text);
        struct pk_span type = take_word(&text);
        line->name = take_word(&text);
        line->is_of_module = take_word(&text).length != 0;
        if (type.length == 1 && line->name.length && pk_parse_number(address, 16, &line->address) == 0 &&
            line->address) {
            line->type = type.text[0];
            return true;
        }
    }
    return false;
}

static bool add_symbol(struct pmu_mem_recording *recording, struct pk_file *file, const struct line *line)
{
    static const char *const ends[] = {"_etext", "_einittext", "__end_rodata",
                                       "_edata", "__bss_stop", "_end"};
    char type = pk_lower(line->type);
    if (!type || !strchr("twbdr", type))
        return true;
    struct pk_symbol symbol = {
        .start = line->address,
        .end = line->address > UINT64_MAX - LARGEST_SYMBOL ? UINT64_MAX : line->address + LARGEST_SYMBOL,
        .name = pk_arena_copy(&recording->arena, line->name.text, line->name.length),
        .rank = type != line->type,
        .is_unsized = true,
    };
    for (size_t i = 0; i < PK_COUNT(ends); i++)
        if (pk_span_is(line->name, ends[i]))
            symbol.end = symbol.start;
    /* In the other list it only ends the symbol before it. */
    struct pk_symbol stop = {.start = symbol.start, .end = symbol.start, .name = "____", .is_unsized = true};
    bool is_function = type == 't' || type == 'w';
    struct pk_symbols *own = is_function ? &file->functions : &file->variables;
    struct pk_symbols *other = is_function ? &file->variables : &file->functions;
    bool needs_stop =
        other->count && other->items[other->count - 1].end > other->items[other->count - 1].start;
    return symbol.name && pk_push(own, symbol) && (!needs_stop || pk_push(other, stop));
}

struct pk_build_id pk_running_kernel_id(void)
{
    struct pk_build_id id = {0};
    char *notes = NULL;
    size_t size = 0;
    if (pk_read_file(AT_FDCWD, "/sys/kernel/notes", 1 << 16, &notes, &size, NULL) != 0)
        return id;
    struct pk_bytes bytes = {(const uint8_t *)notes, size, __BYTE_ORDER == __BIG_ENDIAN, false};
    while (bytes.left && !id.size) {
        uint64_t name_size = pk_take32(&bytes);
        uint64_t value_size = pk_take32(&bytes);
        uint32_t type = pk_take32(&bytes);
        struct pk_span name = pk_bytes_text(pk_take_part(&bytes, (name_size + 3) / 4 * 4));
        const uint8_t *value = pk_take(&bytes, (value_size + 3) / 4, 4);
        if (value && type == NT_GNU_BUILD_ID && pk_span_is(name, "GNU")) {
            id.size = value_size < PK_BUILD_ID_MAX ? (uint8_t)value_size : PK_BUILD_ID_MAX;
            memcpy(id.bytes, value, id.size);
        }
    }
    free(notes);
    return id;
}

static bool may_be_running(const struct pmu_mem_recording *recording, const struct pk_file *file)
{
    const char *release = recording->metadata.release;
    struct utsname running;
    if (file->build_id.size) {
        struct pk_build_id id = pk_running_kernel_id();
        return id.size && pk_build_id_matches(&file->build_id, id.bytes, id.size);
    }
    return release && uname(&running) == 0 && strcmp(release, running.release) == 0;
}

/* A list from another boot has the kernel at another address, and its modules anywhere. */
static bool load_list(struct pmu_mem_recording *recording, struct pk_file *file, struct pk_span list,
                      bool may_have_moved)
{
    struct line line;
    bool has_anchor = false;
    for (struct pk_span rest = list; !has_anchor && next_line(&rest, &line);)
        has_anchor = pk_span_is(line.name, file->anchor);
    uint64_t bias = has_anchor && file->anchor_address ? file->anchor_address - line.address : 0;
    if (!may_have_moved && (!has_anchor || bias))
        return false;
    file->kernel_bias = bias;
    file->functions.count = file->variables.count = 0;
    while (next_line(&list, &line) && !recording->is_out_of_memory)
        if ((!line.is_of_module || !bias) && !add_symbol(recording, file, &line))
            recording->is_out_of_memory = true;
    return file->functions.count != 0;
}

bool pk_load_kallsyms(struct pmu_mem_recording *recording, struct pk_file *file)
{
    const char *given = recording->options.kallsyms;
    if (!given && !may_be_running(recording, file))
        return false;
    char *text = NULL;
    size_t size = 0;
    struct pmu_error error;
    int status = pk_read_file(AT_FDCWD, given ? given : "/proc/kallsyms", LARGEST_LIST, &text, &size, &error);
    recording->is_out_of_memory |= status == PMU_ERR_MEMORY;
    bool is_loaded =
        status == 0 && load_list(recording, file, pk_skip_byte_order_mark((struct pk_span){text, size}),
                                 given || file->build_id.size);
    free(text);
    if (given && status != 0)
        pk_note(recording, "%s", error.message);
    else if (given && !is_loaded)
        pk_note(recording, "%s has no symbol with an address: copy /proc/kallsyms as root", given);
    return is_loaded;
}
