pmu-stat(1)

# NAME

pmu-stat - count events and metrics

# SYNOPSIS

*pmu stat* [_options_] [*--*] [_command_ [_arguments_]]

# DESCRIPTION

Counts events for a command and its children, for running tasks, or for CPUs.
The flags are those of *perf-stat*(1), and one that is not supported is refused
by name. Counts go to standard error.

A count that is an estimate says for how much of the time it ran. An event that
never ran is _<not counted>_, and one that this machine lacks is _<not
supported>_. A name gets _:u_ if the kernel's share was left out for lack of
privilege. Notes give the cause and the remedy for each.

The boxes of an uncore event, and the kinds of core of a hybrid CPU, are added
up to one total.

# EVENTS

*-e*, *--event* _events_
	Count these, in perf's syntax. It may be repeated. The default is the clock,
	context switches, migrations, page faults, cycles, instructions, branches
	and branch misses.

*-d*, *--detailed*
	Add cache events. *-dd* and *-ddd* add more.

*-n*, *--null*
	Count nothing, and only time the command.

*--all-user*, *--all-kernel*
	Count every event in user space, or in the kernel, only.

*--catalog* _file_
	Use another catalog. See *pmu*(1).

# METRICS

*pmu-plan*(1) shows the groups in which their events are counted.

*-M*, *--metrics* _names_
	Work out these metrics, or groups of them.

*--topdown*[=_level_], *--td-level* _level_
	Show where the cycles went, as a tree. _level_ may be *all*.

*--replay*
	Run the command once for each group, for exact counts.

*--html* _file_
	Also write the metrics as a page.

*--metric-only*
	Leave out the counts.

*--set* _name_=_value_
	Give a metric's #_name_ a value.

# TARGET

With *-p*, *-t*, *-a* or *-C*, a command only sets how long to count.

*-p*, *--pid* _pids_
	Count running processes, with all their threads.

*-t*, *--tid* _tids_
	Count running threads.

*-a*, *--all-cpus*
	Count on every CPU. It is the default without a command, and if all events
	are uncore ones.

*-C*, *--cpu* _list_
	Count on these CPUs, such as 0-3,8.

*-G*, *--cgroup* _names_
	With *-a* or *-C*, count the tasks of a cgroup. Give one name for all the
	events before it, or one for each event.

*-i*, *--no-inherit*
	Leave out threads and processes that start later.

# ROWS

*-A*, *--no-aggr*
	Show a row for each CPU and PMU.

*--no-merge*
	Show a row for each PMU, and with *-a* for each CPU.

*--per-core*, *--per-cluster*, *--per-cache*[=_level_], *--per-die*, *--per-socket*, *--per-node*
	With *-a* or *-C*, show a row for each of these. A cache's _level_ is such
	as L2, and by default the last.

*--per-thread*
	With *-p*, *-t* or *-a*, show a row for each thread.

# TIME

*-r*, *--repeat* _n_
	Run _n_ times, and show the mean and its standard error. With 0, run for
	ever and show each run.

*-I*, *--interval-print* _ms_
	Show the counts of every _ms_ milliseconds.

*--interval-count* _n_
	Stop after _n_ intervals.

*--summary*
	Add the intervals up at the end.

*-D*, *--delay* _ms_
	Start counting late. With -1, wait for *--control*.

*--timeout* _ms_
	Stop after this long, and end the command with SIGTERM.

*--control* fd:_ctl_[,_ack_] | fifo:_ctl_[,_ack_]
	Read *enable*, *disable*, *stop* and *ping* from _ctl_, and answer each on
	_ack_.

*--pre* _command_, *--post* _command_
	Run a shell command before, or after, each run.

*-S*, *--sync*
	Call *sync*(2) before each run.

# OUTPUT

*-x*, *--field-separator* _separator_
	Print perf's CSV columns. A line that starts with # is a note.

*-j*, *--json-output*, *--json*
	Print perf's JSON keys, one object a line.

*-o*, *--output* _file_
	Write there. The file is replaced once the first report is whole.

*--append*
	Add to that file instead.

*--log-fd* _n_
	Write to this descriptor.

*--no-scale*
	Don't scale up events that ran for part of the time.

*--no-csv-summary*
	Leave _summary_ out of the first column.

*--hide-zero-events*
	Leave out counts of 0.

*-B*, *--big-num*, *--no-big-num*
	Group digits, as on a terminal, or don't.

*-v*, *--verbose*
	Also show default events that are not supported.

# EXIT STATUS

That of the command, or of its first run that failed. If a signal killed the
command, *pmu* ends by the same signal. Otherwise 126 or 127 if the command
cannot be run, 1 if nothing can be counted or written, and 2 for wrong usage.

# EXAMPLES

```
pmu stat -- make
pmu stat -r 10 -e '{cycles,instructions}:u' -- ./benchmark
pmu stat -a --per-socket -I 1000 -x, -e uncore_imc/cas_count_read/
pmu stat --topdown -p "$(pidof postgres)" -- sleep 10
```

# SEE ALSO

*pmu*(1), *pmu-doctor*(1), *pmu-list*(1), *pmu-plan*(1), *perf-stat*(1)
