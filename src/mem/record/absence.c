/* Why a machine cannot sample memory accesses, and what would change that. */
#include "base/text.h"
#include "count/diagnose.h"
#include "mem/record/recorder.h"

#include <unistd.h>

struct absence {
    const char *cause;
    const char *remedy; /* or NULL */
};

static bool file_has(const struct pmu_machine *machine, const char *path, const char *part)
{
    char text[4096];
    return pmu_machine_read(machine, path, text, sizeof text) && strstr(text, part);
}

/* Other architectures' ids are shorter, or no plain number. */
static bool is_arm64(struct pmu_machine *machine)
{
    const char *id = pmu_machine_cpu_id(machine);
    const char *core = pmu_machine_fact(machine, "model/core");
    return pk_starts_with(id, "0x") && strlen(id) == strlen("0x00000000410fd0c0") &&
           !(core && (pk_starts_with(core, "armv6") || pk_starts_with(core, "armv7")));
}

static bool model_has(struct pmu_machine *machine, const char *pmu)
{
    const char *pmus = pmu_machine_fact(machine, "model/pmus");
    return pmus && strstr(pmus, pmu);
}

static bool has_kpti(const struct pmu_machine *machine)
{
    return file_has(machine, "sys/devices/system/cpu/vulnerabilities/meltdown", "PTI") ||
           file_has(machine, "proc/cmdline", "kpti=1") || file_has(machine, "proc/cmdline", "kpti=on");
}

static struct absence explain_spe(struct pmu_machine *machine)
{
    bool is_live = pmu_machine_kind(machine) == PMU_MACHINE_LIVE;
    if (has_kpti(machine))
        return (struct absence){"the Arm SPE driver does not start while page-table isolation (kpti) is on",
                                "if the CPU has SPE and is safe from Meltdown, boot with kpti=off"};
    if (is_live && access("/sys/bus/platform/drivers/arm_spe_pmu", F_OK) != 0)
        return (struct absence){"the kernel has not loaded the Arm SPE driver",
                                "run `sudo modprobe arm_spe_pmu` (CONFIG_ARM_SPE_PMU); SPE also needs a CPU "
                                "that has it, and no hypervisor"};
    /* The firmware's table has this device. Address randomisation can turn kpti on with no other sign. */
    if (is_live && access("/sys/bus/platform/devices/arm,spe-v1", F_OK) == 0)
        return (struct absence){"the Arm SPE driver refused the device, as it does while kpti is on",
                                "see `dmesg | grep -i spe`"};
    if (!model_has(machine, "arm_spe"))
        return (struct absence){"there is no Arm SPE PMU: the CPU lacks it, or a hypervisor hides it", NULL};
    return (struct absence){
        "this CPU has Arm SPE, but the kernel shows no PMU for it, as in a virtual machine",
        "on hardware, enable SPE in the firmware and see `dmesg | grep -i spe`"};
}

static struct absence explain(struct pmu_machine *machine)
{
    struct pmu_device *const *cores;
    size_t count = 0;
    pmu_machine_core_devices(machine, &cores, &count, NULL);
    const struct pmu_device_info *core = count ? pk_info_of(cores[0]) : NULL;
    struct pmu_event loads;

    if (pmu_machine_kind(machine) == PMU_MACHINE_MODEL)
        return (struct absence){"this CPU has no known event that does", NULL};
    if (!core || core->flags & PMU_DEVICE_MODELLED)
        return (struct absence){"the kernel has no PMU for the CPU, as in most virtual machines", NULL};
    if (is_arm64(machine))
        return explain_spe(machine);
    if (model_has(machine, "ibs_op"))
        return (struct absence){"the kernel has no ibs_op PMU, as in a virtual machine",
                                "on hardware, enable IBS in the firmware"};
    if (pk_event_for_role(cores[0], "mem_load", &loads))
        return (struct absence){"the PMU has no precise sampling (PEBS), as in most virtual machines", NULL};
    return (struct absence){"this CPU has no known event that does", NULL};
}

int pk_explain_absence(struct pmu_machine *machine, struct pmu_error *error)
{
    struct absence absence = explain(machine);
    pk_error_set(error, PMU_ERR_NO_PMU, "cannot sample loads and stores: %s", absence.cause);
    pk_error_hint(error, "%s%s`-e page-faults` samples real addresses on any machine",
                  absence.remedy ? absence.remedy : "", absence.remedy ? "; or " : "");
    return PMU_ERR_NO_PMU;
}
