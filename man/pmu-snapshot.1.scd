pmu-snapshot(1)

# NAME

pmu-snapshot - save this machine as files

# SYNOPSIS

*pmu snapshot* [_options_] _dir_

# DESCRIPTION

Saves the CPU id, the PMUs and the topology, so that *--machine* _dir_ lists,
encodes and plans elsewhere as this machine does. It saves no host name or serial
number. _dir_ must be new or empty.

# OPTIONS

*--machine* _dir_
	Copy another snapshot, less all that *pmu* does not need.

# EXAMPLES

```
pmu snapshot server
pmu list --machine server
```

# SEE ALSO

*pmu*(1), *pmu-list*(1)
