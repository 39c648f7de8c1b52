/*
 * libpmukit: names, encodings and counts of CPU performance events.
 *
 * A call that can fail returns 0 or a negative enum pmu_status, and describes the failure in its last
 * argument unless that is NULL. The library has no global state, and never prints or exits.
 */
#ifndef PMUKIT_H
#define PMUKIT_H

#include <pmukit/count.h>
#include <pmukit/cpus.h>
#include <pmukit/decode.h>
#include <pmukit/entry.h>
#include <pmukit/error.h>
#include <pmukit/event.h>
#include <pmukit/machine.h>
#include <pmukit/metric.h>
#include <pmukit/output.h>
#include <pmukit/plan.h>
#include <pmukit/search.h>
#include <pmukit/snapshot.h>

#endif
