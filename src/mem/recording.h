/*
 * An open recording. Reading one goes:
 *
 *   scan.c      walks the records on one thread, and cuts samples and traces into pieces
 *   sideband.c  takes threads and mappings into the timeline, and metadata.c all that describes the events
 *   decode.c    turns pieces into samples on all cores, with spe.c and sample.c, and hands them to a sink
 *   names.c     names a sample's code and data for the sinks: read.c, report.c and c2c.c
 */
#ifndef PK_MEM_RECORDING_H
#define PK_MEM_RECORDING_H

#include "mem/feed.h"
#include "mem/metadata.h"
#include "mem/timeline.h"

#include <pmukit/mem.h>
#include <pthread.h>

struct pmu_mem_recording {
    struct pmu_mem_options options;
    PK_VECTOR(struct pk_feed) inputs; /* the first has the header; the others are a folder's data.N */
    bool is_pipe_format;
    bool was_read;
    uint64_t data_offset, data_size; /* the size is 0 if the header does not say */
    struct pk_metadata metadata;
    struct pk_timeline timeline;
    struct pmu_mem_summary summary;
    uint64_t foreign_trace_bytes;

    /* Decoding threads hold the lock to use what follows. It is recursive. */
    pthread_mutex_t lock;
    struct pk_arena arena;
    PK_VECTOR(const char *) strings;
    struct pk_index string_index;
    struct pk_map files; /* see file.h */
    PK_VECTOR(const char *) notes;
    bool is_out_of_memory; /* in a call that had no way to say so */
};

/* Equal texts give equal pointers. Returns NULL, and remembers it, when memory runs out. */
const char *pk_intern(struct pmu_mem_recording *recording, struct pk_span text);
const char *pk_intern_format(struct pmu_mem_recording *recording, const char *format, ...) PK_PRINTF(2, 3);

/* For libraries that fail in one way for all causes: remembers it if errno, cleared before, is ENOMEM. */
void pk_check_memory(struct pmu_mem_recording *recording);

/* Adds a note, unless it is there already. */
#define pk_note(recording, ...) pk_add_note((recording), pk_intern_format((recording), __VA_ARGS__))
void pk_add_note(struct pmu_mem_recording *recording, const char *interned);

/* Reads the header of the first input, and of a file also its events and features. In header.c. */
int pk_read_header(struct pmu_mem_recording *recording, struct pmu_error *error);

/* Puts the summary and the events' filters into notes. In notes.c. */
void pk_note_findings(struct pmu_mem_recording *recording);

/* Takes a kernel's record about threads, mappings or losses. False when memory runs out. In sideband.c. */
bool pk_take_sideband(struct pmu_mem_recording *recording, const struct pk_record *record,
                      bool wants_timeline);

#endif
