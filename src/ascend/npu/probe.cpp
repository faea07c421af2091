// Compiled at configuration, to learn which chips and flags the installed bisheng knows.
#include "kernel_operator.h"

__global__ __vector__ void probe() {}
