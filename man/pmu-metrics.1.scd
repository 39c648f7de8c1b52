pmu-metrics(1)

# NAME

pmu-metrics - work out metrics and top-down trees from saved counts

# SYNOPSIS

*pmu metrics* *--counts* _file_ [_options_] [_name_...]

# DESCRIPTION

Reads counts that *perf stat* or *pmu stat* saved with *-j* or *-x*, on this
machine or another, and prints metrics for each interval, place and cgroup in the
file. A _name_ is a metric, a group of metrics, or *all*. With no name and no
*--topdown*, it prints every metric that the counts allow.

A metric whose counts are missing has no value, and says why. *!* marks one that
is over its threshold. In a tree, *(unexplained)* is a parent less its children,
and may be negative; \* marks a value whose events were not counted at the same
time.

# OPTIONS

*--counts* _file_
	The counts. - is standard input.

*--topdown*[=_level_]
	Draw where the cycles went, down to level 2, _level_, or *all*.

*--set* _name_=_value_
	Give a formula's #_name_ a value, as in *--set smt_on=1*.

*--total*
	Add up the counts of all intervals, runs and places first.

*--html* _file_
	Also write a self-contained page with the stack as a picture, a tree that
	folds, descriptions, and a time line if there are intervals.

*-j*, *--json*
	Print one JSON object a line.

*-x* _separator_
	Print CSV with a header.

*--cpu* _name_, *--machine* _dir_, *--catalog* _file_
	The CPU that counted, as a model or a snapshot, or another catalog. See
	*pmu*(1).

# EXIT STATUS

1 if the file cannot be read or no metric has a value, and 2 for wrong usage.

# EXAMPLES

```
perf stat -j -I 1000 -o counts.json \\
	-e "$(pmu plan --cpu zen4 --topdown --format perf)" ./program
pmu metrics --cpu zen4 --counts counts.json --topdown --total --html run.html
```

# SEE ALSO

*pmu*(1), *pmu-stat*(1), *pmu-plan*(1), *perf-stat*(1)
