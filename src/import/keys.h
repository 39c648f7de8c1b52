/* The keys that an entry of an event file may have. */
#ifndef PK_IMPORT_KEYS_H
#define PK_IMPORT_KEYS_H

#include "base/text.h"

/* Some are only listed so that they don't count as unknown. */
#define PK_KEYS(X)                                        \
    X(AGGREGATION_MODE, "AggregationMode")                \
    X(ANY_THREAD, "AnyThread")                            \
    X(ARCH_STD_EVENT, "ArchStdEvent")                     \
    X(BRIEF_DESCRIPTION, "BriefDescription")              \
    X(COLLECT_PEBS_RECORD, "CollectPEBSRecord")           \
    X(COMPAT, "Compat")                                   \
    X(CONFIG_CODE, "ConfigCode")                          \
    X(COUNTER, "Counter")                                 \
    X(COUNTER_HT_OFF, "CounterHTOff")                     \
    X(COUNTER_MASK, "CounterMask")                        \
    X(COUNTERS_NUM_FIXED, "CountersNumFixed")             \
    X(COUNTERS_NUM_GENERIC, "CountersNumGeneric")         \
    X(COUNTER_TYPE, "CounterType")                        \
    X(DATA_LA, "Data_LA")                                 \
    X(DEFAULT_METRICGROUP_NAME, "DefaultMetricgroupName") \
    X(DEFAULT_SHOW_EVENTS, "DefaultShowEvents")           \
    X(DEPRECATED, "Deprecated")                           \
    X(DESCRIPTION, "Description")                         \
    X(EDGE_DETECT, "EdgeDetect")                          \
    X(ELLC, "ELLC")                                       \
    X(EN_ALL_CORES, "EnAllCores")                         \
    X(EN_ALL_SLICES, "EnAllSlices")                       \
    X(EQUAL, "Equal")                                     \
    X(ERRATA, "Errata")                                   \
    X(EVENT_STATUS, "EVENT_STATUS")                       \
    X(EVENT_CODE, "EventCode")                            \
    X(EVENTID_CODE, "EventidCode")                        \
    X(EVENT_NAME, "EventName")                            \
    X(EXPERIMENTAL, "Experimental")                       \
    X(EXT_SEL, "ExtSel")                                  \
    X(FACTS, "Facts")                                     \
    X(FC_MASK, "FCMask")                                  \
    X(FILTER, "Filter")                                   \
    X(FILTER_VALUE, "FILTER_VALUE")                       \
    X(INTERNAL, "Internal")                               \
    X(INVERT, "Invert")                                   \
    X(L1_HIT_INDICATION, "L1_Hit_Indication")             \
    X(LEGACY_CACHE_CODE, "LegacyCacheCode")               \
    X(LEGACY_CONFIG_CODE, "LegacyConfigCode")             \
    X(MEMORY_EVENT, "MemoryEvent")                        \
    X(METRIC_CONSTRAINT, "MetricConstraint")              \
    X(METRIC_EXPR, "MetricExpr")                          \
    X(METRIC_GROUP, "MetricGroup")                        \
    X(METRICGROUP_NO_GROUP, "MetricgroupNoGroup")         \
    X(METRIC_NAME, "MetricName")                          \
    X(METRIC_THRESHOLD, "MetricThreshold")                \
    X(MSR_INDEX, "MSRIndex")                              \
    X(MSR_VALUE, "MSRValue")                              \
    X(NODE_TYPE, "NodeType")                              \
    X(OFFCORE, "Offcore")                                 \
    X(PDIR_COUNTER, "PDIR_COUNTER")                       \
    X(PDIST_COUNTER, "PDISTCounter")                      \
    X(PEBS, "PEBS")                                       \
    X(PEBS_COUNTERS, "PEBScounters")                      \
    X(PER_PKG, "PerPkg")                                  \
    X(PMU, "Pmu")                                         \
    X(PORT_MASK, "PortMask")                              \
    X(PRECISE, "Precise")                                 \
    X(PRECISE_STORE, "PRECISE_STORE")                     \
    X(PUBLIC_DESCRIPTION, "PublicDescription")            \
    X(RD_WR_MASK, "RdWrMask")                             \
    X(REPLACES, "Replaces")                               \
    X(RETIREMENT_LATENCY_MAX, "RetirementLatencyMax")     \
    X(RETIREMENT_LATENCY_MEAN, "RetirementLatencyMean")   \
    X(RETIREMENT_LATENCY_MIN, "RetirementLatencyMin")     \
    X(SAMPLE_AFTER_VALUE, "SampleAfterValue")             \
    X(SCALE_UNIT, "ScaleUnit")                            \
    X(SLICE_ID, "SliceId")                                \
    X(SPECULATIVE, "Speculative")                         \
    X(TAKEN_ALONE, "TakenAlone")                          \
    X(TERMS, "Terms")                                     \
    X(THREAD_MASK, "ThreadMask")                          \
    X(UMASK, "UMask")                                     \
    X(UMASK_EXT, "UMaskExt")                              \
    X(UNIT, "Unit")

#define PK_KEY_ENUMERATOR(id, name) PK_KEY_##id,
enum pk_json_key {
    PK_KEYS(PK_KEY_ENUMERATOR) PK_KEY_COUNT
};

/* The key with this name in any letter case, or PK_KEY_COUNT. */
enum pk_json_key pk_key_find(struct pk_span name);

/* The key that `name` is probably a misspelling of, or PK_KEY_COUNT. */
enum pk_json_key pk_key_nearest(const char *name);

const char *pk_key_name(enum pk_json_key key);

#endif
