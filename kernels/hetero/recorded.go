package hetero

import (
	"embed"
	"encoding/json"
	"sync"
)

// Recordings are results from an H100 and its host, to show where there is no GPU.
// Each is the JSON of one of the bench commands in docs/beyond.md.
type Recordings struct {
	CPU, OpenCL        *Chart
	Hybrid, SlowHybrid *Sharing
	OutOfCore, NBody   *Streaming
}

//go:embed recorded
var recordedFiles embed.FS

// Recorded gives them. They must be shown as recorded, with their Device and Date.
var Recorded = sync.OnceValue(func() Recordings {
	return Recordings{
		CPU: recorded[Chart]("cpu"), OpenCL: recorded[Chart]("opencl"),
		Hybrid: recorded[Sharing]("hybrid"), SlowHybrid: recorded[Sharing]("hybrid-coalesced"),
		OutOfCore: recorded[Streaming]("out-of-core"), NBody: recorded[Streaming]("nbody"),
	}
})

func recorded[R any](name string) *R {
	result := new(R)
	data, err := recordedFiles.ReadFile("recorded/" + name + ".json")
	if err == nil {
		err = json.Unmarshal(data, result)
	}
	if err != nil {
		panic("an embedded recording is damaged: " + err.Error())
	}
	return result
}
