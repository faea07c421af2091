#include "src/sim/fiber.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "src/sim/failure.h"

#if defined(__has_feature) && !defined(__SANITIZE_ADDRESS__)
#if __has_feature(address_sanitizer)
#define __SANITIZE_ADDRESS__ 1
#endif
#endif

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

extern "C" __attribute__((visibility("hidden"))) void nps_switch_context(void** from, void* to);

#define NPS_ASSEMBLY_FUNCTION(name, body)                                                   \
    asm(".pushsection .text\n.balign 16\n.globl " #name "\n.hidden " #name "\n.type " #name \
        ", %function\n" #name ":\n" body ".size " #name ", . - " #name "\n.popsection\n")

namespace nps::sim {
namespace {

#if defined(__x86_64__)

// Six registers, the return address, and the null return address of the entry function.
constexpr size_t kFrameWords = 8;
constexpr size_t kEntryWord = 6;

NPS_ASSEMBLY_FUNCTION(nps_switch_context, R"(
    pushq %rbp; pushq %rbx; pushq %r12; pushq %r13; pushq %r14; pushq %r15
    movq %rsp, (%rdi)
    movq %rsi, %rsp
    popq %r15; popq %r14; popq %r13; popq %r12; popq %rbx; popq %rbp
    ret
)");

#elif defined(__aarch64__)

// x19 to x30, then d8 to d15. The switch returns to x30.
constexpr size_t kFrameWords = 20;
constexpr size_t kEntryWord = 11;

NPS_ASSEMBLY_FUNCTION(nps_switch_context, R"(
    sub sp, sp, #160
    stp x19, x20, [sp, #0];   stp x21, x22, [sp, #16];  stp x23, x24, [sp, #32]
    stp x25, x26, [sp, #48];  stp x27, x28, [sp, #64];  stp x29, x30, [sp, #80]
    stp d8, d9, [sp, #96];    stp d10, d11, [sp, #112]; stp d12, d13, [sp, #128]
    stp d14, d15, [sp, #144]
    mov x2, sp
    str x2, [x0]
    mov sp, x1
    ldp x19, x20, [sp, #0];   ldp x21, x22, [sp, #16];  ldp x23, x24, [sp, #32]
    ldp x25, x26, [sp, #48];  ldp x27, x28, [sp, #64];  ldp x29, x30, [sp, #80]
    ldp d8, d9, [sp, #96];    ldp d10, d11, [sp, #112]; ldp d12, d13, [sp, #128]
    ldp d14, d15, [sp, #144]
    add sp, sp, #160
    ret
)");

#else
#error "The simulator runs on x86-64 and aarch64"
#endif

// An odd number of pages, so that the stacks' tops spread over the sets of the TLB.
constexpr size_t kStackBytes = 65 * 4096;

// Stacks start at different offsets in their pages, or all their tops would share a few cache sets.
constexpr size_t kStagger = 448;
constexpr size_t kStaggerRange = 4096;

char* map_stack() {
    void* stack = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED) fail("the host has no memory for a simulated thread's stack");
    mprotect(stack, sysconf(_SC_PAGESIZE), PROT_NONE);
    return static_cast<char*>(stack);
}

auto& stacks = *new std::vector<char*>;

Context first_frame(size_t stack, void (*entry)()) {
    while (stacks.size() <= stack) stacks.push_back(map_stack());
    char* top = stacks[stack] + kStackBytes - stack * kStagger % kStaggerRange;
    uintptr_t* frame = reinterpret_cast<uintptr_t*>(top) - kFrameWords;
    std::fill_n(frame, kFrameWords, 0);
    frame[kEntryWord] = reinterpret_cast<uintptr_t>(entry);
    return frame;
}

}  // namespace

#ifndef __SANITIZE_ADDRESS__

Context start_context(size_t stack, void (*entry)()) { return first_frame(stack, entry); }

void switch_context(Context* suspended, Context resumed) { nps_switch_context(suspended, resumed); }

#else

// AddressSanitizer has to be told which stack is in use.
namespace {

void (*fiber_entry)();
const void* host_stack;
size_t host_stack_bytes;
bool left_host_stack;

const char* stack_around(const void* address) {
    const auto found = std::find_if(stacks.begin(), stacks.end(), [&](const char* stack) {
        return address >= stack && address < stack + kStackBytes;
    });
    return found == stacks.end() ? nullptr : *found;
}

void arrive(void* saved) {
    __sanitizer_finish_switch_fiber(saved, left_host_stack ? &host_stack : nullptr,
                                    left_host_stack ? &host_stack_bytes : nullptr);
}

}  // namespace

Context start_context(size_t stack, void (*entry)()) {
    if (stack < stacks.size()) ASAN_UNPOISON_MEMORY_REGION(stacks[stack], kStackBytes);
    fiber_entry = entry;
    return first_frame(stack, [] {
        arrive(nullptr);
        fiber_entry();
    });
}

void switch_context(Context* suspended, Context resumed) {
    const char* stack = stack_around(resumed);
    void* saved = nullptr;
    left_host_stack = stack_around(__builtin_frame_address(0)) == nullptr;
    __sanitizer_start_switch_fiber(&saved, stack ? stack : host_stack,
                                   stack ? kStackBytes : host_stack_bytes);
    nps_switch_context(suspended, resumed);
    arrive(saved);
}

#endif

}  // namespace nps::sim
