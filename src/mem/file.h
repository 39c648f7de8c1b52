/* The programs, libraries and kernel that a recording maps. Each is read when a sample first needs it. */
#ifndef PK_MEM_FILE_H
#define PK_MEM_FILE_H

#include "mem/symbols.h"

#define PK_KERNEL_NAME "[kernel.kallsyms]"

struct Dwfl_Module;

struct pk_segment {
    uint64_t address, size, offset, file_size;
    bool is_executable;
};

struct pk_file {
    const char *path; /* on the recorded machine */
    struct pk_build_id build_id;
    uint64_t code_offset, code_size; /* of its first executable mapping */
    const char *anchor;              /* of the kernel alone: the symbol whose address was recorded */
    uint64_t anchor_address;

    _Atomic bool is_loaded; /* what follows is then final, and empty if the file was not found */
    PK_VECTOR(struct pk_segment) segments;
    struct pk_symbols functions, variables;
    uint64_t kernel_bias; /* from the addresses of the kernel's symbols to those recorded */
    const char *elf_path, *debug_path;

    struct pk_source_lines *source_lines; /* under the recording's lock */
};

void pk_init_files(struct pmu_mem_recording *recording);
void pk_free_files(struct pmu_mem_recording *recording);

/* Sets a mapping's file and names from the path that was recorded. Returns false when memory runs out. */
bool pk_name_mapping(struct pmu_mem_recording *recording, struct pk_mapping *mapping, struct pk_span path,
                     const struct pk_build_id *id, bool is_kernel);

/* The kernel's file, or NULL. */
struct pk_file *pk_kernel_file(const struct pmu_mem_recording *recording);

/* Any thread may ask. A file that cannot be used gets a note. */
void pk_load_file(struct pmu_mem_recording *recording, struct pk_file *file);

/* What to take from an address to get the one in the file's symbols, by an executable mapping of the file. */
bool pk_mapping_bias(struct pmu_mem_recording *recording, const struct pk_mapping *mapping, uint64_t *bias);

/* ---- elf.c ---- */

/* Finds the file's ELF image and loads its segments and symbols. Returns NULL, or why it could not. */
const char *pk_load_elf(struct pmu_mem_recording *recording, struct pk_file *file);

bool pk_build_id_matches(const struct pk_build_id *recorded, const void *bytes, size_t size);

/* The size is 0 if the file has none, or is no ELF image. */
struct pk_build_id pk_build_id_of_file(const char *path);

/* A libdw session on a file whose image was found, or NULL. The caller calls dwfl_end. */
struct Dwfl *pk_open_dwfl(struct pk_file *file, struct Dwfl_Module **module);

/* ---- kallsyms.c ---- */

/* Loads the kernel's symbols from the user's list, or the running kernel's if that was recorded. */
bool pk_load_kallsyms(struct pmu_mem_recording *recording, struct pk_file *file);

/* The size is 0 if it cannot be told. */
struct pk_build_id pk_running_kernel_id(void);

/* ---- source_lines.c ---- */

/* "file.c:12", or NULL. `address` is one in the file's symbols. Any thread may ask. */
const char *pk_source_line(struct pmu_mem_recording *recording, struct pk_file *file, uint64_t address);
void pk_source_lines_free(struct pk_source_lines *lines);

#endif
