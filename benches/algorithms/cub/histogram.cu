#include <cub/device/device_histogram.cuh>

#include "call.cuh"

using cub::DeviceHistogram;

EXPORT(histogram_u8, DeviceHistogram::HistogramEven, c.at<const uint8_t>(0), c.at<uint32_t>(1), 257, 0, 256)
EXPORT(histogram_f32, DeviceHistogram::HistogramEven, c.at<const float>(0), c.at<uint32_t>(1), 257, 0.0f, 1.0f)
