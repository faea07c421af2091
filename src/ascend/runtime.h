// Starting ACL, choosing the calling thread's device, and ACL's errors.
#pragma once

#include <cstdint>

#include "acl/acl.h"
#include "src/backend/error.h"

// Calls an ACL function, and throws an Error with its code and text if it fails.
#define NPS_ACL(function, ...) ::nps::check_acl(#function, function(__VA_ARGS__))

namespace nps {

void check_acl(const char* what, aclError code);

// Drops the calling thread's error, so that it is not blamed on a later call.
void forget_acl_error();

// Starts ACL if need be, and makes `ordinal` the calling thread's device.
void bind_device(int ordinal);

// Whether this process was forked from one that had started ACL, which then is of no use here.
bool is_forked_child();

int64_t device_attribute(int ordinal, aclrtDevAttr attribute);

}  // namespace nps
