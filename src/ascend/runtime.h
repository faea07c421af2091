// Starting and leaving ACL, the calling thread's context, and ACL's errors.
#pragma once

#include <cstdint>
#include <optional>

#include "acl/acl.h"
#include "src/backend/error.h"

// Calls an ACL function, and throws an Error with its code and text if it fails.
#define NPS_ACL(function, ...) ::nps::check_acl(#function, function(__VA_ARGS__))

namespace nps {

void check_acl(const char* what, aclError code);

// Drops the calling thread's error, so that it is not blamed on a later call.
void forget_acl_error();

// A launch returns nothing, and each request for the thread's error writes a line to the user's
// log. So the launches between two waits are asked about together, unless NPSPARSE_CHECK_LAUNCHES
// is set.
void before_launch();
void after_launch(const char* name);

// Asks now, ahead of a call whose failure would replace theirs.
void collect_launch_failure();

// What went wrong with this thread's launches since it last asked.
std::optional<Error> take_launch_failure();

// Makes a card's context the calling thread's for as long as it lives. torch_npu remembers each
// thread's card and does not look again, so the thread must get its own context back.
class ContextGuard {
  public:
    // Starts ACL and the card if need be.
    explicit ContextGuard(int ordinal);
    ~ContextGuard();

    ContextGuard(const ContextGuard&) = delete;
    ContextGuard& operator=(const ContextGuard&) = delete;

  private:
    aclrtContext previous_ = nullptr;  // null if there is nothing to restore
};

// Says that the process is exiting, when another library may shut ACL down at any moment.
void begin_exit();

// False from then on, and in a forked child. A destructor then leaves what it owns to the system.
bool may_clean_up();

int64_t device_attribute(int ordinal, aclrtDevAttr attribute);

}  // namespace nps
