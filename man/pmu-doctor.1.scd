pmu-doctor(1)

# NAME

pmu-doctor - say what can be counted here, and why not

# SYNOPSIS

*pmu doctor* [_options_] [_events_...]

# DESCRIPTION

Tries software and hardware events, the kernel's share, whole CPUs, tracepoints
and breakpoints, and looks for this CPU's event names and for uncore PMUs. Each
answer is *yes*, *partly* or *no*, with the cause and the smallest remedy. It
changes no setting.

With _events_, it tries each of those as *pmu stat* would for a command.

The causes that it tells apart are a virtual machine with no PMU,
_perf_event_paranoid_, a missing capability, a seccomp policy, the NMI watchdog,
an event that needs *-a*, a modifier that the PMU refuses, a group that is too
large, and a CPU newer than the catalogs.

# OPTIONS

*-j*, *--json*
	Print one JSON object a line, with the keys _check_, _result_, _detail_ and
	_remedy_.

*--catalog* _file_
	Use another catalog. See *pmu*(1).

# EXIT STATUS

1 if one of the _events_ cannot be counted, or without them if nothing can.

# EXAMPLES

```
pmu doctor
pmu doctor '{cycles,instructions}:k'
```

# SEE ALSO

*pmu*(1), *pmu-stat*(1), *perf_event_open*(2)
