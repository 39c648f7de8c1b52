libpmukit(3)

# NAME

libpmukit - names, encodings and counts of CPU performance events

# SYNOPSIS

*#include <pmukit.h>*

*cc* _program.c_ *$(pkg-config --cflags --libs pmukit)*

# DESCRIPTION

libpmukit turns event names in the syntax of *perf*(1) into _perf_event_attr_,
counts them, and evaluates metrics. It needs the C library alone, has no global
state, reads no environment variables, and never prints or exits.

Each call is documented in its header. All headers also compile as C++.

_pmukit/machine.h_
	Open this machine, a snapshot or a model of a CPU. Walk its PMUs, events
	and metrics.

_pmukit/event.h_
	Encode events.

_pmukit/count.h_
	Count for a thread, processes or CPUs.

_pmukit/metric.h_, _pmukit/plan.h_
	Evaluate metrics, and split their events into groups that fit the counters.

Two more libraries have dependencies of their own:

*pmukit-import*, _pmukit/import.h_ and _pmukit/saved.h_
	Compile vendors' event files, and read saved counts.

*pmukit-mem*, _pmukit/mem.h_ and _pmukit/record.h_
	Record and analyse memory accesses.

# CONVENTIONS

Option structs begin with _size_. Zero the struct and set _size_ to its *sizeof*,
and the program keeps working with later versions. Structs that the library
returns by pointer may grow at the end.

Threads may share a _pmu_machine_. Every other handle is for one thread at a
time, and must be closed before its machine.

# RETURN VALUE

A call that can fail returns 0 or a negative _enum pmu_status_. Unless its last
argument is NULL, it then fills that _struct pmu_error_ with the cause
(_message_), the fix (_hint_), any _errno_ (_system_error_), and the place in the
input (_offset_, _length_).

# EXAMPLES

```
#include <err.h>
#include <pmukit.h>
#include <stdio.h>

int main(void)
{
    struct pmu_counters *counters;
    struct pmu_count count;
    struct pmu_error error;

    if (pmu_counters_open(NULL, "page-faults", NULL, &counters, &error) ||
        pmu_counters_start(counters, &error))
        errx(1, "%s", error.message);
    puts("the work to measure");
    if (pmu_counters_read(counters, &count, 1, &error))
        errx(1, "%s", error.message);
    if (count.state == PMU_COUNTED)
        printf("%llu page faults\\n", (unsigned long long)count.value);
    pmu_counters_close(counters);
}
```

# SEE ALSO

*pmu*(1), *perf_event_open*(2)
