package doctor

import (
	"context"
	"fmt"
	"strings"
	"time"

	"warpstep/kernels/gpu"
	"warpstep/kernels/gpu/isolate"
)

type cardState struct {
	name           string
	driver, cublas gpu.Version
	err, cublasErr error
}

func examineCard(ctx context.Context) (s cardState) {
	card, err := isolate.Open(ctx, time.Minute) // a child, since a broken driver may crash
	if err != nil {
		return cardState{err: err, cublasErr: err}
	}
	defer card.Close()
	p := card.Properties()
	s.name = fmt.Sprintf("%s, compute capability %d.%d, %.1f GiB", p.Name, p.Major, p.Minor, float64(p.MemoryBytes)/(1<<30))
	s.driver = card.Driver()
	s.cublas, s.cublasErr = card.CUBLAS()
	return s
}

func (s cardState) checks() []Check {
	if s.err != nil {
		return []Check{{Name: "GPU", Detail: strings.TrimPrefix(s.err.Error(), gpu.ErrNoGPU.Error()+": ")}}
	}
	cublas := Check{"cuBLAS", true, s.cublas.String()}
	if s.cublasErr != nil {
		cublas = Check{Name: "cuBLAS", Detail: strings.TrimPrefix(s.cublasErr.Error(), gpu.ErrNoCUBLAS.Error()+": ")}
	}
	return []Check{{"GPU", true, s.name}, {"Driver", true, "supports CUDA " + s.driver.String()}, cublas}
}

func (s cardState) uses(system System) []Check {
	onGPU, timing := Check{"Running on a GPU", true, "measured speed, beside the simulator's checks"}, Check{"Benchmarks", true, "beside cuBLAS"}
	switch {
	case s.err != nil:
		onGPU = Check{Name: onGPU.Name, Detail: "kernels run in the simulator instead"}
		timing = Check{Name: timing.Name, Detail: "they need a GPU"}
		if system.Kind == Windows {
			onGPU.Detail = "it needs WSL; here " + onGPU.Detail
		}
	case s.cublasErr != nil:
		timing.Detail = "without cuBLAS to compare with"
	}
	return []Check{onGPU, timing}
}
