// What nearly every Ascend source includes. The checks that compile them all parse it only once.
#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

// The stand-in for bisheng cuts here.
#pragma end_of_prelude
