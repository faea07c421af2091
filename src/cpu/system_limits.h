// What the system lets this process use. `root` stands for "/", so that tests can supply the files.
#pragma once

#include <cstdint>
#include <string>

namespace nps {

// The bytes that can be touched before the machine, or an enclosing cgroup, runs out.
int64_t available_memory(const std::string& root);

// The bytes of this process's own memory that have been touched.
int64_t resident_memory();

// Whether memory counts against a limit as soon as it is mapped, whether it is touched or not.
bool mappings_are_limited();

// The cores' worth of time that the enclosing cgroups allow, rounded up; INT64_MAX if unlimited.
int64_t core_quota(const std::string& root);

}  // namespace nps
