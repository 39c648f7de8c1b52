pmu-list(1)

# NAME

pmu-list - list or search events and metrics

# SYNOPSIS

*pmu list* [_options_] [_word_...]

# DESCRIPTION

Lists events and metrics by topic. With words, lists those that have them all in
their name or description, best first. A word with \*, ? or [ is a glob for the
whole name. Letter case does not matter. Finding nothing is not a failure.

# OPTIONS

*-t*, *--topic* _topic_
	Only this topic or metric group. Takes globs.

*-p*, *--pmu* _pmu_
	Only this PMU or family of PMUs. Takes globs.

*--events*, *--metrics*
	Only that kind.

*--deprecated*
	Deprecated names too.

*--absent*
	Events whose PMU the machine lacks too.

*--all-cpus*
	Search every CPU that the catalogs know.

*-n*, *--limit* _n_
	Stop after _n_ names.

*-l*, *--long*
	Add long descriptions, terms and formulas.

*--format* text|json|names|platform
	A platform list has the code, name, allowed periods and description of each
	core event that a code alone describes. *pmu-compile*(1) reads it.

*-j*, *--json*
	Print one JSON object a line.

*--cpu* _name_, *--machine* _dir_, *--catalog* _file_
	Answer for a model or a snapshot, or from another catalog. See *pmu*(1).

# EXAMPLES

```
pmu list l2 miss
pmu list --cpu neoverse-v2 'l2d_*'
```

# SEE ALSO

*pmu*(1), *pmu-show*(1), *pmu-cpus*(1)
