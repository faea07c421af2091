#pragma once

#include <functional>

namespace nps {

// What one copy of OpenBLAS exports.
struct BlasLibrary {
    // Calls task(argument + i * stride) on `count` threads, the caller first, and waits for all.
    int (*run)(int count, void (*task)(void*), void* argument, int stride);
    const volatile int* threads;
    const volatile int* has_started_threads;
};

void watch_blas(BlasLibrary library);

enum class Loan {
    made,
    needless,
    refused,  // although their threads are spinning on all the cores
};

// If BLAS's threads are spinning, tries to call work(worker) on `workers` of them, the caller being
// 0. The caller's should outlast the others that have begun. It must not throw.
Loan run_on_spinning_blas(int workers, int cores, const std::function<void(int)>& work);

// OpenBLAS ends its threads at a fork and at exit, and hangs if they are at work then. So the first
// waits until they do none of ours, and keeps it that way until the second, or in a child.
void suspend_blas_loans();
void resume_blas_loans();

}  // namespace nps
