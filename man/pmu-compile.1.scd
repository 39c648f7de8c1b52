pmu-compile(1)

# NAME

pmu-compile - turn vendors' event files into a catalog

# SYNOPSIS

*pmu compile* [_options_] _source_... *-o* _file_ | *--install* | *--check*

# DESCRIPTION

A _source_ is Linux's _tools/perf/pmu-events/arch_, Intel's perfmon repository,
Arm's data repository, a folder or file of one of those, or a platform event
list. Where sources describe the same event of a CPU, the earlier one wins.

The same sources give the same bytes on any host. On failure an existing output
stays as it was.

# OPTIONS

*-o*, *--output* _file_
	Write the catalog to _file_, or with *-* to standard output.

*--install*
	Add the catalog to _$XDG_DATA_HOME/pmukit_, where it outranks the vendor
	catalog. It is named after the first source, or by *-o*. Delete the file
	to remove it.

*--check*
	Report unknown keys, duplicate names, codes too wide for the CPU, and
	metrics that name missing events. If there are any, write nothing and
	exit with status 1.

*--cpuid* _id_
	The CPU of a source with no mapfile: an id, a mapfile pattern, or a name
	from *pmu-cpus*(1).

*--pmu* _name_
	With *--cpuid* of a hybrid CPU: the core PMU that the source describes.

*--only* _cpu_,...
	Keep only these CPUs, by name or id.

*--emit* *catalog* | *c*
	With *c*, write C source that links the catalog into a program.

*--symbol* _name_
	What that source calls the catalog: _pmu_embedded_catalog_ by default.

*-j*, *--jobs* _n_
	Read at most _n_ files at once. The default is one on each CPU.

*-q*, *--quiet*
	Print only errors and mistakes.

*--catalog* _file_
	Take CPU names and standard events from _file_, or from *none*, and not
	from the installed catalogs.

# EXAMPLES

```
pmu compile --install ~/src/perfmon
pmu compile --check my-cpu --cpuid 0x00000000410fd990
pmu compile ~/src/linux --only neoverse-n1 --emit c -o events.c
```

# SEE ALSO

*pmu*(1), *pmu-cpus*(1), *pmu-list*(1)
