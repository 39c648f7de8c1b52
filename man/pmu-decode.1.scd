pmu-decode(1)

# NAME

pmu-decode - turn raw codes back into names

# SYNOPSIS

*pmu decode* [_options_] _code_...

# DESCRIPTION

Names the events that have each code in every config word. If there is none, it
gives the nearest with the same event number, and the terms that differ. It
explains the privilege and enable bits in a value from an x86 register.

A _code_ is rNNN, a hex number or pmu/terms/. A _code_ of - reads one a line
from standard input. The exit status is 1 if any could not be read.

# OPTIONS

*--all-cpus*
	Say what the code means on each CPU that the catalogs know.

*-j*, *--json*
	Print one JSON object a line.

*--cpu* _name_, *--machine* _dir_, *--catalog* _file_
	Answer for a model or a snapshot, or from another catalog. See *pmu*(1).

# EXAMPLES

```
pmu decode 0x5301d3
pmu decode --all-cpus r20016
```

# SEE ALSO

*pmu*(1), *pmu-encode*(1), *pmu-show*(1)
