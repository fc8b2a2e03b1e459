#include <cub/device/device_scan.cuh>

#include "call.cuh"

using cub::DeviceScan;

EXPORT(inclusive_sum_u32, DeviceScan::InclusiveSum, c.at<const uint32_t>(0), c.at<uint32_t>(1))
EXPORT(exclusive_sum_f32, DeviceScan::ExclusiveSum, c.at<const float>(0), c.at<float>(1))
EXPORT(inclusive_sum_u64, DeviceScan::InclusiveSum, c.at<const uint64_t>(0), c.at<uint64_t>(1))
