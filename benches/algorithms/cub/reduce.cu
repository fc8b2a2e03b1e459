#include <cub/device/device_reduce.cuh>

#include "call.cuh"

using cub::DeviceReduce;

EXPORT(sum_u32, DeviceReduce::Sum, c.at<const uint32_t>(0), c.at<uint32_t>(1))
EXPORT(sum_f32, DeviceReduce::Sum, c.at<const float>(0), c.at<float>(1))
EXPORT(sum_f64, DeviceReduce::Sum, c.at<const double>(0), c.at<double>(1))
EXPORT(min_i32, DeviceReduce::Min, c.at<const int32_t>(0), c.at<int32_t>(1))
EXPORT(max_f32, DeviceReduce::Max, c.at<const float>(0), c.at<float>(1))
EXPORT(arg_max_f32, DeviceReduce::ArgMax, c.at<const float>(0), c.at<float>(2), c.at<int64_t>(1))
