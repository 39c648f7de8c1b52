pmu-show(1)

# NAME

pmu-show - show all that is known of an event or metric

# SYNOPSIS

*pmu show* [_options_] _name_...

# DESCRIPTION

Shows an event's descriptions, terms and encoding, a string that gives the same
encoding in *perf*(1), its counters, precise sampling, errata and any correction.
For a metric it shows the formula, groups and threshold. Both come with their
catalog and the other CPUs that have the name.

A group of metrics, such as *TopdownL1*, shows each of its members. A _name_ of -
reads one a line from standard input.

# OPTIONS

*-j*, *--json*
	Print one JSON object a line.

*--cpu* _name_, *--machine* _dir_, *--catalog* _file_
	Answer for a model or a snapshot, or from another catalog. See *pmu*(1).

# EXAMPLES

```
pmu show --cpu skylake mem_load_retired.l3_miss
```

# SEE ALSO

*pmu*(1), *pmu-list*(1), *pmu-encode*(1)
