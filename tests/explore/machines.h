/* A small Intel server, and catalogs of it and of two other CPUs. */
#ifndef TESTS_EXPLORE_MACHINES_H
#define TESTS_EXPLORE_MACHINES_H

#include "../fixture.h"

#include <string.h>

static inline void write_server(void)
{
    fixture_write("m/cpuid", "GenuineIntel-6-55-4\n");
    fixture_pmu("cpu", "type=4 format/event=config:0-7 format/umask=config:8-15 format/edge=config:18 "
                       "format/inv=config:23 format/cmask=config:24-31 format/ldlat=config1:0-15 "
                       "format/offcore_rsp=config1:0-63 events/instructions=event=0xc0");
    fixture_pmu("uncore_imc_0", "type=10 cpumask=0 format/event=config:0-7 events/clockticks=event=0xff");
    fixture_pmu("uncore_imc_1", "type=11 cpumask=0 format/event=config:0-7 events/clockticks=event=0xff");
    fixture_catalog("c", "cpu x86 server GenuineIntel-6-55\n"
                         "event - inst_retired.any_p event=0xc0,period=2000003\n"
                         "event - l2_rqsts.miss event=0x24,umask=0x3f\n"
                         "event - l2_rqsts.hit event=0x24,umask=0xc0\n"
                         "event - ml2_dismissed event=0x25\n"
                         "event - ocr.local event=0xb7,umask=1,offcore_rsp=0x10001\n"
                         "event - ocr.remote event=0xb7,umask=1,offcore_rsp=0x20001\n"
                         "event uncore_imc unc_m_reads event=4\n"
                         "event uncore_upi unc_upi_flits event=2,umask=0xf\n"
                         "metric l2_miss_ratio l2_rqsts.miss/l2_rqsts.hit\n"
                         "cpu x86 hybrid GenuineIntel-6-97\n"
                         "event cpu_core big.loads event=0xd0,umask=0x81\n"
                         "event cpu_atom small.loads event=0xd0,umask=0x81\n"
                         "event cpu_core l2_rqsts.miss event=0x24,umask=0x3f\n"
                         "cpu powerpc power9 0x004e[[:xdigit:]]{4}\n"
                         "event - pm_st_fin event=0x20016\n"
                         "system arm64\n"
                         "event imx8_ddr board.cycles event=0 i.MX8MM\n");
}

static inline struct pmu_machine *open_server(void)
{
    write_server();
    return fixture_machine(NULL, "c");
}

#endif
