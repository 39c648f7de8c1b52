/* Finding the ELF image that was recorded, and its debug file, and reading their symbols. */
#include "mem/file.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define LONGEST_BUILD_ID 64

struct image {
    char path[PATH_MAX];
    int fd;
    Elf *elf;
    int64_t modified;
};

struct search {
    struct pmu_mem_recording *recording;
    struct pk_file *file;
    const char *root;
    const char *failure;
};

/* A recording can name anything, and opening a device or a FIFO is not harmless. */
static int open_regular(const char *path, struct stat *status)
{
    if (stat(path, status) != 0)
        return -1;
    errno = ENOEXEC;
    return S_ISREG(status->st_mode) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
}

static void close_image(struct image *image)
{
    elf_end(image->elf);
    close(image->fd);
}

PK_PRINTF(2, 3) static bool open_image(struct image *image, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(image->path, sizeof image->path, format, arguments);
    va_end(arguments);
    struct stat status;
    errno = ENOENT;
    image->fd = length < (int)sizeof image->path ? open_regular(image->path, &status) : -1;
    if (image->fd < 0)
        return false;
    image->modified = status.st_mtime;
    image->elf = elf_begin(image->fd, ELF_C_READ_MMAP, NULL);
    if (image->elf && elf_kind(image->elf) == ELF_K_ELF)
        return true;
    int cause = errno == ENOMEM ? ENOMEM : ENOEXEC;
    close_image(image);
    errno = cause;
    return false;
}

bool pk_build_id_matches(const struct pk_build_id *recorded, const void *bytes, size_t size)
{
    uint8_t padded[PK_BUILD_ID_MAX] = {0};
    memcpy(padded, bytes, size < sizeof padded ? size : sizeof padded);
    return (size == recorded->size || recorded->size == sizeof padded) &&
           memcmp(padded, recorded->bytes, recorded->size) == 0;
}

static struct pk_build_id build_id_of(Elf *elf)
{
    struct pk_build_id id = {0};
    const void *bytes = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    if (size > 0) {
        id.size = size < PK_BUILD_ID_MAX ? (uint8_t)size : PK_BUILD_ID_MAX;
        memcpy(id.bytes, bytes, id.size);
    }
    return id;
}

struct pk_build_id pk_build_id_of_file(const char *path)
{
    struct image image;
    elf_version(EV_CURRENT);
    if (!open_image(&image, "%s", path))
        return (struct pk_build_id){0};
    struct pk_build_id id = build_id_of(image.elf);
    close_image(&image);
    return id;
}

static bool has_build_id(Elf *elf, const struct pk_build_id *wanted)
{
    struct pk_build_id id = build_id_of(elf);
    return pk_build_id_matches(wanted, id.bytes, id.size);
}

/* Writes ".build-id/ab/cdef…". */
static void build_id_path(const struct pk_build_id *id, char path[static LONGEST_BUILD_ID])
{
    struct pk_text text = pk_text_start(path, LONGEST_BUILD_ID);
    pk_text_printf(&text, ".build-id/");
    for (size_t i = 0; i < id->size; i++)
        pk_text_printf(&text, "%02x%s", id->bytes[i], i == 0 ? "/" : "");
}

static bool is_for_architecture(Elf *elf, const char *architecture)
{
    static const struct {
        const char *prefix;
        uint16_t machine, compatible;
    } machines[] = {
        {"aarch64", EM_AARCH64, EM_ARM}, {"arm", EM_AARCH64, EM_ARM}, {"x86", EM_X86_64, EM_386},
        {"i", EM_X86_64, EM_386},        {"ppc", EM_PPC64, EM_PPC},   {"s390", EM_S390, EM_S390},
        {"riscv", EM_RISCV, EM_RISCV},
    };
    GElf_Ehdr header;
    for (size_t i = 0; architecture && gelf_getehdr(elf, &header) && i < PK_COUNT(machines); i++)
        if (pk_starts_with(architecture, machines[i].prefix))
            return header.e_machine == machines[i].machine || header.e_machine == machines[i].compatible;
    return true;
}

static bool next_segment(Elf *elf, int *index, struct pk_segment *segment)
{
    for (GElf_Phdr header; gelf_getphdr(elf, (*index)++, &header);) {
        *segment = (struct pk_segment){header.p_vaddr, header.p_memsz, header.p_offset, header.p_filesz,
                                       header.p_flags & PF_X};
        if (header.p_type == PT_LOAD)
            return true;
    }
    return false;
}

/* Whether the recorded code mapping is just what loading the image would give, with pages of some size. */
static bool has_recorded_layout(Elf *elf, const struct pk_file *file)
{
    struct pk_segment segment;
    for (int index = 0; next_segment(elf, &index, &segment);)
        for (uint64_t page = 4096; segment.is_executable && page <= 65536; page *= 4)
            if (file->code_offset == (segment.offset & -page) &&
                file->code_offset + file->code_size ==
                    ((segment.offset + segment.file_size + page - 1) & -page))
                return true;
    return false;
}

/* Closes an image that is not the recorded one. */
static bool accept_image(struct search *search, struct image *image)
{
    const struct pk_file *file = search->file;
    struct pmu_mem_recording *recording = search->recording;
    if (file->build_id.size ? has_build_id(image->elf, &file->build_id)
                            : is_for_architecture(image->elf, recording->metadata.architecture) ||
                                  has_recorded_layout(image->elf, file))
        return true;
    search->failure = pk_intern_format(recording, "%s %s", image->path,
                                       file->build_id.size ? "has another build id than the one recorded"
                                                           : "is for another architecture");
    close_image(image);
    return false;
}

static bool find_kernel_image(struct search *search, struct image *image)
{
    static const char *const places[][2] = {
        {"/usr/lib/debug/boot/vmlinux-", ""},
        {"/usr/lib/debug/lib/modules/", "/vmlinux"},
        {"/lib/modules/", "/build/vmlinux"},
        {"/boot/vmlinux-", ""},
    };
    const char *release = search->recording->metadata.release;
    for (size_t i = 0; release && i < PK_COUNT(places); i++)
        if (open_image(image, "%s%s%s%s", search->root, places[i][0], release, places[i][1]) &&
            accept_image(search, image))
            return true;
    return *search->root && open_image(image, "%s/vmlinux", search->root) && accept_image(search, image);
}

static bool find_program_image(struct search *search, struct image *image)
{
    const char *path = search->file->path;
    if (open_image(image, "%s%s", search->root, path)) {
        if (accept_image(search, image))
            return true;
    } else if (errno != ENOENT) {
        char reason[128];
        search->failure = pk_intern_format(search->recording, "%s", strerror_r(errno, reason, sizeof reason));
    }
    /* Files are often copied from the recorded machine into one folder. */
    return *search->root && open_image(image, "%s%s", search->root, strrchr(path, '/')) &&
           accept_image(search, image);
}

static bool find_image(struct search *search, struct image *image)
{
    if (search->file->anchor ? find_kernel_image(search, image) : find_program_image(search, image))
        return true;
    const char *cache = search->recording->options.build_id_cache;
    char by_id[LONGEST_BUILD_ID];
    build_id_path(&search->file->build_id, by_id);
    return cache && search->file->build_id.size && open_image(image, "%s/%s/elf", cache, by_id) &&
           accept_image(search, image);
}

static bool accept_debug_file(struct search *search, struct image *debug, const struct pk_build_id *id)
{
    if (has_build_id(debug->elf, id))
        search->file->debug_path = pk_intern(search->recording, pk_span_of(debug->path));
    close_image(debug);
    return search->file->debug_path != NULL;
}

/* libdw's own search would not stay below the symfs, and may ask servers. */
static bool find_debug_file(struct search *search, const struct image *image)
{
    struct pk_build_id id = build_id_of(image->elf);
    struct image debug;
    char by_id[LONGEST_BUILD_ID];
    build_id_path(&id, by_id);
    const char *cache = search->recording->options.build_id_cache;
    if (id.size && open_image(&debug, "%s/usr/lib/debug/%s.debug", search->root, by_id) &&
        accept_debug_file(search, &debug, &id))
        return true;
    if (id.size && cache && open_image(&debug, "%s/%s/debug", cache, by_id) &&
        accept_debug_file(search, &debug, &id))
        return true;

    GElf_Word checksum = 0;
    const char *link = dwelf_elf_gnu_debuglink(image->elf, &checksum);
    const char *path = search->file->path;
    if (!link || path[0] != '/')
        return false;
    int here = (int)(strrchr(image->path, '/') - image->path);
    int there = (int)(strrchr(path, '/') - path);
    return (open_image(&debug, "%.*s/%s", here, image->path, link) &&
            accept_debug_file(search, &debug, &id)) ||
           (open_image(&debug, "%.*s/.debug/%s", here, image->path, link) &&
            accept_debug_file(search, &debug, &id)) ||
           (open_image(&debug, "%s/usr/lib/debug%.*s/%s", search->root, there, path, link) &&
            accept_debug_file(search, &debug, &id));
}

/* libdw asks a second time for a dwz file, which it then finds by itself. */
static int give_debug_file(Dwfl_Module *module, void **user_data, const char *name, Dwarf_Addr base,
                           const char *file_name, const char *link, GElf_Word checksum, char **debug_name)
{
    (void)module, (void)name, (void)base, (void)file_name, (void)link, (void)checksum, (void)debug_name;
    const char *path = *user_data;
    *user_data = NULL;
    struct stat status;
    return path ? open_regular(path, &status) : -1;
}

Dwfl *pk_open_dwfl(struct pk_file *file, Dwfl_Module **module)
{
    static const Dwfl_Callbacks callbacks = {
        .find_debuginfo = give_debug_file,
        .section_address = dwfl_offline_section_address,
    };
    Dwfl *dwfl = file->elf_path ? dwfl_begin(&callbacks) : NULL;
    *module = dwfl ? dwfl_report_elf(dwfl, file->path, file->elf_path, -1, 0, true) : NULL;
    if (!*module || dwfl_report_end(dwfl, NULL, NULL) != 0) {
        dwfl_end(dwfl);
        return NULL;
    }
    void **user_data = NULL;
    dwfl_module_info(*module, &user_data, NULL, NULL, NULL, NULL, NULL, NULL);
    *user_data = (void *)file->debug_path;
    return dwfl;
}

static bool add_symbol(struct pmu_mem_recording *recording, struct pk_file *file, Dwfl_Module *module,
                       int index)
{
    GElf_Sym symbol;
    GElf_Addr address = 0;
    GElf_Word section_index = SHN_UNDEF;
    Elf *elf = NULL;
    Dwarf_Addr bias = 0;
    const char *name = dwfl_module_getsym_info(module, index, &symbol, &address, &section_index, &elf, &bias);
    /* Arm and RISC-V mark stretches of code and data with names that start with a dollar. */
    if (!name || !name[0] || name[0] == '$')
        return true;
    if (file->anchor && strcmp(name, file->anchor) == 0)
        file->kernel_bias = file->anchor_address - address;
    GElf_Shdr section;
    if (section_index == SHN_UNDEF || !gelf_getshdr(elf_getscn(elf, section_index), &section))
        return true;
    unsigned type = GELF_ST_TYPE(symbol.st_info);
    bool is_function =
        type == STT_FUNC || type == STT_GNU_IFUNC || (type == STT_NOTYPE && section.sh_flags & SHF_EXECINSTR);
    if (!is_function && (type != STT_OBJECT || symbol.st_size == 0))
        return true;
    /* A copy of a library's variable has that library's version in its name. */
    struct pk_symbol added = {
        .start = address,
        .end = symbol.st_size ? address + symbol.st_size : section.sh_addr + bias + section.sh_size,
        .name = pk_arena_copy(&recording->arena, name, strcspn(name, "@")),
        .rank = GELF_ST_BIND(symbol.st_info) == STB_GLOBAL ? 2 : GELF_ST_BIND(symbol.st_info) == STB_WEAK,
        .is_unsized = symbol.st_size == 0,
    };
    return added.name && pk_push(is_function ? &file->functions : &file->variables, added);
}

static const char *read_symbols(struct pmu_mem_recording *recording, struct pk_file *file)
{
    Dwfl_Module *module = NULL;
    errno = 0;
    Dwfl *dwfl = pk_open_dwfl(file, &module);
    int count = dwfl ? dwfl_module_getsymtab(module) : -1;
    pk_check_memory(recording);
    for (int i = 1; i < count && !recording->is_out_of_memory; i++)
        if (!add_symbol(recording, file, module, i))
            recording->is_out_of_memory = true;
    dwfl_end(dwfl);
    return file->functions.count ? NULL : "it is stripped";
}

const char *pk_load_elf(struct pmu_mem_recording *recording, struct pk_file *file)
{
    const char *symfs = recording->options.symfs;
    struct search search = {recording, file, symfs ? symfs : "", NULL};
    struct image image;
    elf_version(EV_CURRENT);
    if (!find_image(&search, &image)) {
        if (search.failure)
            return search.failure;
        return symfs ? "it is not in the symfs folder" : "it is not on this machine";
    }
    int64_t recorded = recording->inputs.items[0].modified;
    if (!file->build_id.size && !symfs && recorded && image.modified > recorded)
        pk_note(recording, "%s is newer than the recording, which has no build id for it: names may be wrong",
                image.path);
    struct pk_segment segment;
    for (int index = 0; next_segment(image.elf, &index, &segment);)
        if (!pk_push(&file->segments, segment))
            recording->is_out_of_memory = true;
    file->elf_path = pk_intern(recording, pk_span_of(image.path));
    find_debug_file(&search, &image);
    close_image(&image);
    return read_symbols(recording, file);
}
