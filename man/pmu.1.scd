pmu(1)

# NAME

pmu - find, explain, count and analyse CPU performance events

# SYNOPSIS

*pmu* _command_ [_options_] [_arguments_]

*pmu* *--help* | *--version*

# DESCRIPTION

*pmu* knows the performance events of every CPU that Linux supports, under the
names and in the syntax of *perf*(1). Everything but counting also works for a
CPU that you don't have.

Options follow the command. *pmu* _command_ *--help* lists them all.

# COMMANDS

*pmu-list*(1)
	List events and metrics by topic, or search them.

*pmu-show*(1)
	Show all that is known of one event or metric.

*pmu-cpus*(1)
	List the CPUs that the catalogs know.

*pmu-encode*(1)
	Turn event names into _perf_event_attr_.

*pmu-decode*(1)
	Turn raw codes back into names.

*pmu-plan*(1)
	Say whether events or metrics fit the counters, and in which groups.

*pmu-stat*(1)
	Count events and metrics, with the flags of *perf stat*.

*pmu-metrics*(1)
	Work out metrics from saved counts.

*pmu-mem*(1)
	Record and analyse memory accesses.

*pmu-compile*(1)
	Turn vendors' event files into a catalog.

*pmu-snapshot*(1)
	Save this machine as files.

*pmu-doctor*(1)
	Say what can be counted here, and why not.

# COMMON OPTIONS

*--cpu* _name_
	Use a model of a CPU, by the name or id that *pmu cpus* shows.

*--machine* _dir_
	Use a snapshot that *pmu snapshot* wrote.

*--catalog* _file_
	Use this catalog in place of the added and vendor catalogs. *none* leaves
	only the built-in tables and sysfs.

*--json*
	Print one JSON object a line. 64-bit codes and addresses are hex strings.

# FILES

Where two places define an event, the first here wins.

_$XDG_DATA_HOME/pmukit/\*.cat_, _PREFIX/share/pmukit/added/\*.cat_
	Added catalogs, in file-name order. *pmu compile --install* writes them.

_PREFIX/share/pmukit/pmukit-vendor.cat_
	The vendor catalog, compiled from the Linux source. A file of this name
	beside the program is used in its place.

_/sys/bus/event_source/devices_
	The kernel's PMUs, bit layouts and event aliases.

# ENVIRONMENT

*NO_COLOR*
	Turns colour off. Colour is only ever used on a terminal.

*XDG_DATA_HOME*
	Holds your added catalogs. The default is _~/.local/share_.

# EXIT STATUS

0 for success, 1 for a failure and 2 for wrong usage. *pmu stat* and *pmu mem
record* pass on the status of the command that they ran.

# EXAMPLES

```
pmu stat -- make
pmu list l2 miss
pmu encode --cpu sapphirerapids l2_rqsts.miss:u
pmu decode --all-cpus r20016
```

# SEE ALSO

*libpmukit*(3), *perf*(1), *perf_event_open*(2)
