#include "src/cpu/system_limits.h"

#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <vector>

namespace nps {
namespace {

std::string read_file(const std::string& path) {
    std::string text;
    std::ifstream file(path);
    std::getline(file, text, '\0');
    return text;
}

// The number after the first `label`; "max", a negative number and a missing file give none.
std::optional<int64_t> number_after(const std::string& text, const std::string& label = "") {
    const size_t at = text.find(label);
    if (at == std::string::npos) return std::nullopt;
    const char* const start = text.c_str() + at + label.size();
    char* end;
    const int64_t number = std::strtoll(start, &end, 10);
    return end == start || number < 0 ? std::nullopt : std::optional(number);
}

// The folders of this process's cgroups and of their ancestors, in versions 2 and 1. A container
// sees its own cgroup as the top folder.
std::vector<std::string> cgroup_folders(const std::string& root, const std::string& controller) {
    std::vector<std::string> folders;
    std::ifstream file(root + "proc/self/cgroup");
    for (std::string id, names, path; std::getline(file, id, ':') &&
                                      std::getline(file, names, ':') && std::getline(file, path);) {
        if (!names.empty() && ("," + names + ",").find("," + controller + ",") == std::string::npos)
            continue;
        const std::string top = root + "sys/fs/cgroup/" + (names.empty() ? "" : controller);
        for (size_t cut = path.size(); cut != std::string::npos; cut = path.rfind('/')) {
            path.resize(cut);
            if (path != "/") folders.push_back(top + path + "/");
        }
    }
    return folders;
}

const bool never_overcommits = number_after(read_file("/proc/sys/vm/overcommit_memory")) == 2;

}  // namespace

int64_t available_memory(const std::string& root) {
    const std::string machine = read_file(root + "proc/meminfo");
    const int64_t swap = number_after(machine, "SwapFree:").value_or(0) * 1024;
    const auto kilobytes = number_after(machine, "MemAvailable:");
    int64_t available = kilobytes ? *kilobytes * 1024 + swap : INT64_MAX;

    for (const std::string& folder : cgroup_folders(root, "memory")) {
        const auto number_in = [&](const char* file) {
            return number_after(read_file(folder + file));
        };
        const auto version_2_limit = number_in("memory.max");
        const auto limit = version_2_limit ? version_2_limit : number_in("memory.limit_in_bytes");
        if (!limit || *limit > INT64_MAX / 2) continue;
        const auto used = number_in(version_2_limit ? "memory.current" : "memory.usage_in_bytes");
        // Cached files count as used, but the kernel drops them before it kills.
        const std::string counters = "\n" + read_file(folder + "memory.stat");
        const std::string prefix = version_2_limit ? "\n" : "\ntotal_";
        const int64_t files = number_after(counters, prefix + "inactive_file ").value_or(0) +
                              number_after(counters, prefix + "active_file ").value_or(0);
        available = std::min(available, *limit - used.value_or(0) + files);
    }
    return available;
}

int64_t resident_memory() {
    const std::string status = read_file("/proc/self/status");
    const auto kilobytes = number_after(status, "RssAnon:");
    if (!kilobytes) return INT64_MAX;
    return (*kilobytes + number_after(status, "VmSwap:").value_or(0)) * 1024;
}

bool mappings_are_limited() {
    const auto is_limited = [](auto resource) {
        rlimit limit;
        return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    };
    return never_overcommits || is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA);
}

int64_t core_quota(const std::string& root) {
    int64_t cores = INT64_MAX;
    for (const std::string& folder : cgroup_folders(root, "cpu")) {
        std::string limits = read_file(folder + "cpu.max");
        if (limits.empty()) {
            limits = read_file(folder + "cpu.cfs_quota_us") + " " +
                     read_file(folder + "cpu.cfs_period_us");
        }
        const int64_t quota = number_after(limits).value_or(0);
        const int64_t period = number_after(limits, " ").value_or(0);
        if (quota > 0 && period > 0) cores = std::min(cores, (quota + period - 1) / period);
    }
    return cores;
}

}  // namespace nps
