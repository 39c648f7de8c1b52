pmu-cpus(1)

# NAME

pmu-cpus - list the CPUs that the catalogs know

# SYNOPSIS

*pmu cpus* [_options_] [_word_...]

# DESCRIPTION

Lists the names that *--cpu* takes, and marks this machine's CPU. With words,
lists those that have them all in their name, architecture or id. A further name
for a CPU, such as neoverse-v2, says whose tables it uses.

# OPTIONS

*-j*, *--json*
	Print one JSON object a line.

*--cpu* _name_, *--machine* _dir_, *--catalog* _file_
	Answer for a model or a snapshot, or from another catalog. See *pmu*(1).

# EXAMPLES

```
pmu cpus arm64
```

# SEE ALSO

*pmu*(1), *pmu-list*(1), *pmu-compile*(1)
