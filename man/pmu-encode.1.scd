pmu-encode(1)

# NAME

pmu-encode - turn event names into perf_event_attr

# SYNOPSIS

*pmu encode* [_OPTIONS_] _SPEC_...

# DESCRIPTION

Prints the attr of each event that _SPEC_ stands for, one a line. A _SPEC_ is
written in perf's syntax: a name, _PMU_/_TERMS_/, r_NNN_, a tracepoint, a
breakpoint, or a list or group of them, with modifiers. A _SPEC_ of *-* reads
one a line from standard input.

The attr is the one to sample with, so it has the vendor's period. On a model, a
number that only the kernel knows is shown as *?*.

# OPTIONS

*--json*
	Print one object for each _SPEC_, with _events_ or _error_.

*--cpu* _NAME_, *--machine* _DIR_, *--catalog* _FILE_
	Choose the machine and the catalog; see *pmu*(1).

# EXIT STATUS

1 if any _SPEC_ could not be encoded. The others are still answered.

# SEE ALSO

*pmu*(1), *pmu-decode*(1), *pmu-list*(1), *perf_event_open*(2)
