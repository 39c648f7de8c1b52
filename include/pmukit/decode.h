/* Decoding: from raw codes back to names. */
#ifndef PMUKIT_DECODE_H
#define PMUKIT_DECODE_H

#include <pmukit/search.h>

PMU_BEGIN_DECLS

/* Bits of an x86 event select register that are no part of the event. The kernel sets them itself. */
enum pmu_control_bit {
    PMU_CONTROL_USER = 1 << 0,      /* count in user space */
    PMU_CONTROL_KERNEL = 1 << 1,    /* count in the kernel */
    PMU_CONTROL_INTERRUPT = 1 << 2, /* interrupt on overflow */
    PMU_CONTROL_ENABLE = 1 << 3,    /* the counter is on */
    PMU_CONTROL_GUEST = 1 << 4,     /* AMD: count in guests only */
    PMU_CONTROL_HOST = 1 << 5,      /* AMD: count in the host only */
};

struct pmu_meaning {
    struct pmu_match match;
    const char *differs;   /* the terms that turn this event into the code: "cmask=20"; NULL if it is exact */
    unsigned control_bits; /* enum pmu_control_bit: set in the code, and left out of the comparison */
    bool is_repeat;        /* an earlier meaning, on another PMU or CPU, has the same name */
};

/* Either every meaning is exact or none is. Each CPU's best comes first. */
struct pmu_decoding {
    const struct pmu_meaning *const *meanings;
    size_t count; /* 0 where no event shares the code's event number */
    bool is_exact;
    unsigned control_bits; /* of the code, even where no event is near */
};

/* Remembers the encodings of each PMU that it is asked about. One thread at a time may use it. */
struct pmu_decoder;

/* `flags` is 0 or PMU_SEARCH_ALL_CPUS. Free the decoder before closing its machine. */
PMU_API int pmu_decoder_new(struct pmu_machine *machine, unsigned flags, struct pmu_decoder **decoder,
                            struct pmu_error *error);

/* Accepts NULL. */
PMU_API void pmu_decoder_free(struct pmu_decoder *decoder);

/*
 * `spec` is a hex number or one event in perf's syntax, such as "r1d3" or "cpu/event=0xd3,umask=1/". The
 * decoding lasts until the decoder is next used, and the names in it as long as the machine.
 */
PMU_API int pmu_decode(struct pmu_decoder *decoder, const char *spec, const struct pmu_decoding **decoding,
                       struct pmu_error *error);

/* The same for an event that was encoded on the decoder's machine. */
PMU_API int pmu_decode_event(struct pmu_decoder *decoder, const struct pmu_event *event,
                             const struct pmu_decoding **decoding, struct pmu_error *error);

PMU_END_DECLS

#endif
