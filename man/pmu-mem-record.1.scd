pmu-mem-record(1)

# NAME

pmu-mem-record - sample loads and stores into a perf.data file

# SYNOPSIS

*pmu mem record* [_OPTIONS_] [*--*] _COMMAND_...++
*pmu mem record* [_OPTIONS_] *-p* _PID_ | *-a* [_COMMAND_...]++
*pmu mem record* [_OPTIONS_] *-e list* | *--dry-run*

# DESCRIPTION

Samples memory accesses with Arm SPE, Intel PEBS, AMD IBS or POWER's marked
instructions, for *pmu-mem*(1) or perf to read. Where the machine has none of
them it says why; *-e page-faults* samples real addresses anywhere.

The file has mode 0600. It takes its name only once it is finished, also on
Ctrl-C, and an earlier file then gets _.old_ added to its own. After a failure,
earlier files are as they were. Lost and truncated data is counted.

Without privilege, the kernel's accesses and physical addresses are left out,
with a note.

Only the recording of page faults has run on a real machine. SPE recording has
not run on hardware.

# EVENTS

*-t*, *--type* *load*|*store*|*ldst*
	Use this machine's events for loads, stores or both. The default is *ldst*.

*-e*, *--event* _SPEC_
	Use these events, in perf's syntax. *-e list* shows the memory events.

*--ldlat* _CYCLES_
	Leave out faster loads, and with *spe-ldst* faster stores. The default is 30
	on SPE and Intel; 0 turns the filter off.

*-c*, *--count* _N_, *-F*, *--freq* _N_
	Take a sample every _N_ events, or _N_ samples a second. SPE takes only *-c*.

*--phys-data*
	Record physical addresses too, where the kernel permits it.

*-U*, *--all-user*, *-K*, *--all-kernel*
	Sample only user space, or only the kernel.

# TARGETS

With *-p*, *-a* or *-C*, a _COMMAND_ only sets how long to record.

*-p*, *--pid* _LIST_
	Running processes, with all their threads.

*-a*, *--all-cpus*
	Everything on every CPU.

*-C*, *--cpu* _LIST_
	Everything on CPUs such as 0-3,8; with *-p*, those processes there.

*-i*, *--no-inherit*
	Leave out the threads and processes that start later.

# OUTPUT

*-o*, *--output* _FILE_
	The default is _perf.data_. It cannot be a pipe.

*-m*, *--mmap-pages* _SIZE_[,_SIZE_]
	The size of each CPU's ring, and of its ring for SPE: pages, or bytes with
	B, K, M or G, rounded up to a power of two. The largest is 1G.

*-q*, *--quiet*
	Leave out the closing summary.

*--dry-run*
	Print the attrs and record nothing.

*--json*
	With *--dry-run* or *-e list*, print JSON.

*--cpu* _NAME_, *--machine* _DIR_
	With those two, use a model or a snapshot; see *pmu*(1).

*--catalog* _FILE_
	Choose the catalog; see *pmu*(1).

# EXIT STATUS

That of _COMMAND_, or 1 if the recording failed.

# SEE ALSO

*pmu*(1), *pmu-mem*(1), *perf_event_open*(2)
