#!/usr/bin/env python3
"""Prints made-up counts of a POWER7 that add up, as `perf stat -x, -I 500` would save its ten groups.

    made_up.py [INTERVALS]
"""
import math
import sys

# Shares of the run cycles, while the program computes and while it walks memory.
LEAVES = {
    "base": (.33, .12), "expansion": (.03, .01),
    "GCT_NOSLOT_IC_MISS": (.03, .01), "GCT_NOSLOT_BR_MPRED": (.09, .02), "GCT_NOSLOT_BR_MPRED_IC_MISS": (.01, .005),
    "gct other": (.02, .005),
    "CMPLU_STALL_ERAT_MISS": (.01, .11), "reject other": (.01, .03), "CMPLU_STALL_DCACHE_MISS": (.05, .50),
    "CMPLU_STALL_STORE": (.02, .05), "lsu other": (.02, .03),
    "CMPLU_STALL_DIV": (.05, .01), "fxu other": (.06, .02),
    "CMPLU_STALL_DFU": (0, 0), "CMPLU_STALL_VECTOR_LONG": (.02, 0), "vector other": (.09, .01),
    "CMPLU_STALL_SCALAR_LONG": (.02, .005), "scalar other": (.05, .005),
    "CMPLU_STALL_THRD": (.03, .02), "CMPLU_STALL_BRU": (.02, .01), "ifu other": (.01, .01), "stall other": (.03, .02),
}
SUMS = {
    "1PLUS_PPC_CMPL": ["base"],
    "GRP_CMPL": ["base", "expansion"],
    "GCT_NOSLOT_CYC": ["GCT_NOSLOT_IC_MISS", "GCT_NOSLOT_BR_MPRED", "GCT_NOSLOT_BR_MPRED_IC_MISS", "gct other"],
    "CMPLU_STALL_REJECT": ["CMPLU_STALL_ERAT_MISS", "reject other"],
    "CMPLU_STALL_LSU": ["CMPLU_STALL_REJECT", "CMPLU_STALL_DCACHE_MISS", "CMPLU_STALL_STORE", "lsu other"],
    "CMPLU_STALL_FXU": ["CMPLU_STALL_DIV", "fxu other"],
    "CMPLU_STALL_VECTOR": ["CMPLU_STALL_VECTOR_LONG", "vector other"],
    "CMPLU_STALL_SCALAR": ["CMPLU_STALL_SCALAR_LONG", "scalar other"],
    "CMPLU_STALL_IFU": ["CMPLU_STALL_BRU", "ifu other"],
    "CMPLU_STALL": ["CMPLU_STALL_LSU", "CMPLU_STALL_FXU", "CMPLU_STALL_DFU", "CMPLU_STALL_VECTOR", "CMPLU_STALL_SCALAR",
                    "CMPLU_STALL_THRD", "CMPLU_STALL_IFU", "stall other"],
    "RUN_CYC": ["GRP_CMPL", "GCT_NOSLOT_CYC", "CMPLU_STALL"],
}
GROUPS = [
    ["1PLUS_PPC_CMPL", "CMPLU_STALL_LSU", "GRP_CMPL", "CMPLU_STALL"],
    ["GCT_NOSLOT_CYC", "GCT_NOSLOT_IC_MISS", "GCT_NOSLOT_BR_MPRED"],
    ["CMPLU_STALL_THRD", "CMPLU_STALL_DCACHE_MISS", "GCT_NOSLOT_BR_MPRED_IC_MISS"],
    ["CMPLU_STALL_STORE", "CMPLU_STALL_REJECT"],
    ["CMPLU_STALL_FXU", "CMPLU_STALL_DIV"],
    ["CMPLU_STALL_DFU", "CMPLU_STALL_ERAT_MISS"],
    ["CMPLU_STALL_VECTOR", "CMPLU_STALL_VECTOR_LONG"],
    ["CMPLU_STALL_SCALAR_LONG", "CMPLU_STALL_SCALAR"],
    ["CMPLU_STALL_IFU"],
    ["CMPLU_STALL_BRU"],
]


def counts(memory, cycles=1.8e9):
    """Each event's count, where `memory` goes from 0 (computing) to 1 (walking memory)."""
    made = {name: round(cycles * (low + memory * (high - low))) for name, (low, high) in LEAVES.items()}
    for name, parts in SUMS.items():
        made[name] = sum(made[part] for part in parts)
    return made | {"RUN_INST_CMPL": 3 * made["base"]}


def rows(made, lead="", stretch=lambda group: 1):
    """`stretch` gives each group a longer or shorter run, as multiplexing and replaying do."""
    for number, group in enumerate(GROUPS):
        for name in ["RUN_CYC", "RUN_INST_CMPL", *group]:
            yield f"{lead}{made[name] * stretch(number)},,PM_{name},{50_000_000 + 100_000 * (number % 2)},10.00,,\n"


def intervals(count):
    for i in range(count):
        wave = 1 / (1 + math.exp(-5 * math.sin(i / 7 - 1.3) - 1.5))
        yield from rows(counts(0.9 * wave + 0.05 + 0.04 * math.sin(2.4 * i)), f"{(i + 1) / 2:.9f},")


if __name__ == "__main__":
    sys.stdout.writelines(intervals(int(sys.argv[1])) if len(sys.argv) > 1 else rows(counts(0.6)))
