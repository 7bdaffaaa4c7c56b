package picture

import (
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

func drawNames(c canvas.Canvas, names [][3]string) {
	drawTable(c, [3]canvas.Style{canvas.Muted, gpuColour, canvas.MatrixC}, append([][3]string{{"", "CUDA", "OpenCL"}}, names...))
}

func (scene) drawKernelNames(c canvas.Canvas) {
	drawNames(c, [][3]string{
		{"runs the kernel", "thread", "work-item"},
		{"cooperates", "block", "work-group"},
		{"all of them", "grid", "NDRange"},
		{"in step", "warp", "sub-group"},
		{"a kernel", "__global__", "__kernel"},
		{"fast memory", "__shared__", "__local"},
		{"local index", "threadIdx.x", "get_local_id(0)"},
		{"global index", "blockIdx.x*blockDim.x+threadIdx.x", "get_global_id(0)"},
		{"barrier", "__syncthreads()", "barrier(flags)"},
	})
}

func (scene) drawHostNames(c canvas.Canvas) {
	drawNames(c, [][3]string{
		{"choose a device", "cudaSetDevice", "clGetDeviceIDs, clCreateContext"},
		{"compile", "nvcc, beforehand", "clBuildProgram, as it runs"},
		{"order the work", "a stream", "a command queue"},
		{"allocate", "cudaMalloc", "clCreateBuffer"},
		{"upload", "cudaMemcpy", "clEnqueueWriteBuffer"},
		{"pass arguments", "kernel(A, B, C)", "clSetKernelArg, for each"},
		{"launch", "<<<grid, block>>>", "clEnqueueNDRangeKernel"},
		{"download", "cudaMemcpy", "clEnqueueReadBuffer"},
		{"wait", "cudaStreamSynchronize", "clFinish"},
	})
}

// drawEvents shows which instants each interface can time.
func (scene) drawEvents(c canvas.Canvas) {
	bands := rows(c.Sub(0, 0, c.W, 20), 2)
	for i, title := range []string{"CUDA: you record an event before, and one after", "OpenCL: the launch gives one event, with four times"} {
		body := widget.Section(bands[i], title).From(0, 1)
		start, end, thick := body.W*2/5, body.W*4/5, 1+2*min(c.H/18, 1)
		body.Sub(0, thick/2, body.W, 1).Fill(canvas.Faint, "─")
		fillBox(body.Sub(start, 0, end-start, thick), canvas.Accent, "the kernel runs")
		instants := map[int]string{start: "start", end - 1: "stop"}
		call := canvas.Good.Text("cudaEventElapsedTime(&ms, start, stop)")
		if i == 1 {
			instants = map[int]string{0: "QUEUED", start / 2: "SUBMIT", start: "START", end - 1: "END"}
			call = canvas.MatrixC.Text("clGetEventProfilingInfo: END − START, in ns")
		}
		for x, name := range instants {
			put(body, x, thick, call.Style.Text("▲ "), canvas.Bold.Text(name))
		}
		put(body, start, thick+1, call)
	}
}
