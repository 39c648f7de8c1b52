pmu-mem(1)

# NAME

pmu-mem - find slow loads and contended cache lines

# SYNOPSIS

*pmu mem record* [_options_] [_command_...]++
*pmu mem report* [_options_] [_file_]++
*pmu mem c2c* [_options_] [_file_]++
*pmu mem dump* [_options_] [_file_]

# DESCRIPTION

*record* samples memory accesses; see *pmu-mem-record*(1). The other commands
read its recordings and perf's, from any machine. _file_ is _perf.data_ by
default. It may be *-* for standard input, the folder of
*perf record --threads*, or compressed with zstd.

*report* sums accesses, those with the most latency first, and shows
percentiles and a histogram. Latencies are in cycles.

*c2c* lists the cache lines that are written and then loaded from another
core's cache. Sharing is true where threads use the same offset of a line, and
false where each has its own.

*dump* writes CSV with a header and a row for each access. An absent value is
an empty cell.

Filters, lost or damaged records and missing symbols are noted on standard
error. Of a cut file, all that can be read is.

# COMMON OPTIONS

*-i*, *--input* _file_
	The same as the argument _file_.

*--raw*
	The input is a bare Arm SPE trace.

*--cpu* _name_
	The core that wrote the SPE trace: a name from *pmu-cpus*(1), or a MIDR
	such as 0x410fd0c0. By default the recording says.

*--symfs* _dir_
	Find the recorded machine's programs, libraries and debug files below
	_dir_, at their paths or by their names alone. Build ids must match.

*--kallsyms* _file_
	A copy of the recorded machine's _/proc/kallsyms_, made as root.

*--jobs* _n_
	Decode on at most _n_ threads. The default is one on each CPU.

# REPORT OPTIONS

*-s*, *--sort* _key_,...
	A row for each combination of *op*, *level*, *tlb*, *symbol*, *dso*,
	*srcline*, *pc*, *data*, *page*, *cpu*, *thread*, *process* and *event*.
	The default is *op,level,symbol,data*. *data* is the variable, or in
	brackets the mapping.

*-t*, *--type* *load* | *store* | *ldst*
	Count only loads, only stores, or both.

*-a*, *--all*
	Also count branches and other samples that are no memory access.

*-n*, *--limit* _n_
	Show _n_ rows. The default is 30 on a terminal, and elsewhere all.

*--page-size* _bytes_
	For the key *page*: 4096 by default.

*-j*, *--json*
	Print one JSON object a row.

# C2C OPTIONS

*-a*, *--all*
	Also list lines that came from another core but had no sampled write, or
	only one sampled thread.

*-n*, *--limit* _n_
	Show _n_ lines. The default is 10 on a terminal, and elsewhere all.

*--line-size* _bytes_
	A power of two from 16 to 4096. The default is the recorded machine's.

*-j*, *--json*
	Print one JSON object a line, with every thread's part in it.

# DUMP OPTIONS

*-a*, *--all*
	Write a row for each sample or SPE record of any kind.

*--srcline*
	Add a column with the source line.

# LEVELS

*l1*, *l2* and *l3* are caches, and *lfb* is a line that was already on its way.
*peer* is another core's cache on this socket, *dram* this socket's memory, and
*remote* anything on another socket. *pmem* is persistent memory, and *io* a
device. With *unknown* the hardware did not say.

# ENVIRONMENT

*HOME*
	perf's cache of programs, _~/.debug_, is searched by build id.

*TMPDIR*
	Where a pipe or a compressed file is copied if it must be read out of
	order. The default is _/tmp_.

# EXAMPLES

```
pmu mem report --sort level,symbol,srcline
pmu mem c2c --symfs root --kallsyms kallsyms server.data
perf record -e page-faults -d -o - ./app | pmu mem report -s data -
pmu mem dump --raw --cpu neoverse-n1 trace.spe > trace.csv
```

# SEE ALSO

*pmu*(1), *pmu-mem-record*(1), *libpmukit*(3), *perf-record*(1)
