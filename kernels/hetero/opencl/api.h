// The part of OpenCL 1.2 that we use, so that the build needs no headers.
// A test compiles these lists against Khronos's cl.h.
#pragma once
#include <stddef.h>
#include <stdint.h>

#define OPENCL_CONSTANTS(X) \
  X(CL_SUCCESS, 0) \
  X(CL_TRUE, 1) \
  X(CL_MEM_OBJECT_ALLOCATION_FAILURE, -4) \
  X(CL_OUT_OF_HOST_MEMORY, -6) \
  X(CL_INVALID_BUFFER_SIZE, -61) \
  X(CL_PLATFORM_NAME, 0x0902) \
  X(CL_DEVICE_TYPE_CPU, 2) \
  X(CL_DEVICE_TYPE_GPU, 4) \
  X(CL_DEVICE_TYPE_ACCELERATOR, 8) \
  X(CL_DEVICE_MAX_WORK_GROUP_SIZE, 0x1004) \
  X(CL_DEVICE_MAX_WORK_ITEM_SIZES, 0x1005) \
  X(CL_DEVICE_NAME, 0x102B) \
  X(CL_DEVICE_EXTENSIONS, 0x1030) \
  X(CL_QUEUE_PROFILING_ENABLE, 2) \
  X(CL_MEM_READ_WRITE, 1) \
  X(CL_MEM_COPY_HOST_PTR, 32) \
  X(CL_PROGRAM_BUILD_LOG, 0x1183) \
  X(CL_PROFILING_COMMAND_START, 0x1282) \
  X(CL_PROFILING_COMMAND_END, 0x1283)

#define OPENCL_TYPES(X) \
  X(int32_t, cl_int) X(uint32_t, cl_uint) X(uint64_t, cl_ulong) \
  X(struct _cl_platform_id *, cl_platform_id) X(struct _cl_device_id *, cl_device_id) X(struct _cl_context *, cl_context) \
  X(struct _cl_command_queue *, cl_command_queue) X(struct _cl_mem *, cl_mem) X(struct _cl_program *, cl_program) \
  X(struct _cl_kernel *, cl_kernel) X(struct _cl_event *, cl_event)

// Each entry is a result, a symbol, its parameters, and their names.
#define OPENCL_FUNCTIONS(X) \
  X(cl_int, clGetPlatformIDs, (cl_uint room, cl_platform_id *platforms, cl_uint *count), (room, platforms, count)) \
  X(cl_int, clGetPlatformInfo, (cl_platform_id platform, cl_uint which, size_t room, void *value, size_t *bytes), \
    (platform, which, room, value, bytes)) \
  X(cl_int, clGetDeviceIDs, (cl_platform_id platform, cl_ulong type, cl_uint room, cl_device_id *devices, cl_uint *count), \
    (platform, type, room, devices, count)) \
  X(cl_int, clGetDeviceInfo, (cl_device_id device, cl_uint which, size_t room, void *value, size_t *bytes), \
    (device, which, room, value, bytes)) \
  X(cl_context, clCreateContext, (const intptr_t *properties, cl_uint count, const cl_device_id *devices, \
                                  void (*notify)(const char *, const void *, size_t, void *), void *data, cl_int *status), \
    (properties, count, devices, notify, data, status)) \
  X(cl_command_queue, clCreateCommandQueue, (cl_context context, cl_device_id device, cl_ulong properties, cl_int *status), \
    (context, device, properties, status)) \
  X(cl_program, clCreateProgramWithSource, (cl_context context, cl_uint count, const char **texts, const size_t *lengths, cl_int *status), \
    (context, count, texts, lengths, status)) \
  X(cl_int, clBuildProgram, (cl_program program, cl_uint count, const cl_device_id *devices, const char *options, \
                             void (*notify)(cl_program, void *), void *data), (program, count, devices, options, notify, data)) \
  X(cl_int, clGetProgramBuildInfo, (cl_program program, cl_device_id device, cl_uint which, size_t room, void *value, size_t *bytes), \
    (program, device, which, room, value, bytes)) \
  X(cl_kernel, clCreateKernel, (cl_program program, const char *name, cl_int *status), (program, name, status)) \
  X(cl_int, clSetKernelArg, (cl_kernel kernel, cl_uint index, size_t bytes, const void *value), (kernel, index, bytes, value)) \
  X(cl_mem, clCreateBuffer, (cl_context context, cl_ulong flags, size_t bytes, void *from, cl_int *status), \
    (context, flags, bytes, from, status)) \
  X(cl_int, clEnqueueReadBuffer, (cl_command_queue queue, cl_mem buffer, cl_uint blocking, size_t offset, size_t bytes, void *to, \
                                  cl_uint waits, const cl_event *waitFor, cl_event *event), \
    (queue, buffer, blocking, offset, bytes, to, waits, waitFor, event)) \
  X(cl_int, clEnqueueNDRangeKernel, (cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset, \
                                     const size_t *global, const size_t *local, cl_uint waits, const cl_event *waitFor, cl_event *event), \
    (queue, kernel, dimensions, offset, global, local, waits, waitFor, event)) \
  X(cl_int, clWaitForEvents, (cl_uint count, const cl_event *events), (count, events)) \
  X(cl_int, clGetEventProfilingInfo, (cl_event event, cl_uint which, size_t room, void *value, size_t *bytes), \
    (event, which, room, value, bytes)) \
  X(cl_int, clReleaseEvent, (cl_event event), (event)) \
  X(cl_int, clReleaseMemObject, (cl_mem buffer), (buffer)) \
  X(cl_int, clReleaseKernel, (cl_kernel kernel), (kernel)) \
  X(cl_int, clReleaseProgram, (cl_program program), (program)) \
  X(cl_int, clReleaseCommandQueue, (cl_command_queue queue), (queue)) \
  X(cl_int, clReleaseContext, (cl_context context), (context))

// C refuses a second typedef or declaration that differs from the first.
#define OPENCL_TYPEDEF(type, name) typedef type name;
OPENCL_TYPES(OPENCL_TYPEDEF)

#ifndef CL_VERSION_1_2
#define OPENCL_ENUMERATE(name, value) name = value,
enum { OPENCL_CONSTANTS(OPENCL_ENUMERATE) };
#endif

// Go calls each function as call_NAME, once bind_opencl has found them all.
#define OPENCL_DECLARE(result, name, parameters, arguments) result call_##name parameters;
OPENCL_FUNCTIONS(OPENCL_DECLARE)

// Returns what is missing, the library or a symbol, or NULL.
const char *bind_opencl(void);
