// Streams and events. Their work is always done, so to ask is the same as to wait.

extern "C" {

cudaError_t cudaDeviceSynchronize() { return call("awaitDevice"); }
cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
  NOT_NULL(stream);
  KNOWN_FLAGS(flags <= cudaStreamNonBlocking);
  return call("createStream", stream, flags == cudaStreamDefault);
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }
cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int) { return cudaStreamCreateWithFlags(stream, flags); }
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return call("destroyStream", stream); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return call("awaitStream", stream); }
cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) { return call("followEvent", event, stream); }

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
  if (least) *least = 0;
  if (greatest) *greatest = -5;
  return cudaSuccess;
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *data, unsigned) {
  NOT_NULL(callback);
  return callback(stream, cudaStreamSynchronize(stream), data), cudaSuccess;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data) {
  NOT_NULL(function);
  cudaError_t error = cudaStreamSynchronize(stream);
  if (!error) function(data);
  return error;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
  NOT_NULL(event);
  KNOWN_FLAGS(flags <= (cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess));
  return call("createEvent", event, !(flags & cudaEventDisableTiming));
}

cudaError_t cudaEventCreate(cudaEvent_t *event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return call("destroyEvent", event); }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) { return call("recordEvent", event, stream); }
cudaError_t cudaEventSynchronize(cudaEvent_t event) { return call("awaitEvent", event); }
cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
  NOT_NULL(milliseconds);
  return call("elapsed", milliseconds, start, end);
}

}  // extern "C"
