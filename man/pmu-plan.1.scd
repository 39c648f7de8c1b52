pmu-plan(1)

# NAME

pmu-plan - say whether events fit the counters, and in which groups

# SYNOPSIS

*pmu plan* [_OPTIONS_] *-e* _EVENTS_ | *-M* _METRICS_ | *--topdown*[=_LEVEL_]

# DESCRIPTION

Prints the fewest groups that hold the events, with each metric's events together
where they fit, and the reason where they do not. It needs no PMU. On a live
machine each group is also tried on the kernel.

# OPTIONS

*-e*, *--event* _EVENTS_
	Events in perf's syntax. Those in braces are to share a group.

*-M*, *--metrics* _NAMES_
	Metrics, groups of metrics, or *all*.

*--topdown*[=_LEVEL_]
	The top-down tree or CPI stack.

*--format* text|json|perf
	*json* prints one group a line; *perf* prints an argument for *perf stat -e*.
	With either, reasons go to standard error.

*--json*
	The same as *--format json*.

*--smt* on|off, *--nmi-watchdog* on|off
	Plan for this setting instead of the machine's. A model has SMT on and the
	watchdog off.

*--per-task*
	The plan will count tasks only, not whole CPUs.

*--set* _NAME_=_VALUE_
	Give a metric's literal a value.

*--cpu* _NAME_, *--machine* _DIR_, *--catalog* _FILE_
	See *pmu*(1).

# EXIT STATUS

1 if an event or a named metric cannot be counted, or if a group in braces does
not fit; 2 for wrong usage; otherwise 0.

# SEE ALSO

*pmu*(1), *pmu-stat*(1), *pmu-metrics*(1)
