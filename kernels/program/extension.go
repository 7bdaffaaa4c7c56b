package program

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync/atomic"

	"warpstep/sim/ptx"
)

// Extension is the Go side of a library beside CUDA, such as MPI. Its C++ side
// goes into the request's Runtime, and makes its calls with ask.
type Extension struct {
	Calls map[string]func(Call) uint64
	// Activity, unless nil, goes up as each call of any kind begins and as it
	// ends. So it is odd while one is being answered.
	Activity *atomic.Int64
	// Inherit holds files for the program, by the variable that will give each one's
	// descriptor.
	Inherit map[string]*os.File
}

// ErrStopped asks for a report on the run so far, if it is the cause that ends Run's context.
var ErrStopped = errors.New("the program was stopped")

func (e Extension) count() {
	if e.Activity != nil {
		e.Activity.Add(1)
	}
}

func (e Extension) passOn(cmd *exec.Cmd) {
	const firstExtra = 3
	for name, file := range e.Inherit {
		cmd.Env = append(cmd.Environ(), fmt.Sprintf("%s=%d", name, firstExtra+len(cmd.ExtraFiles)))
		cmd.ExtraFiles = append(cmd.ExtraFiles, file)
	}
}

// Call is one of an Extension's. The program waits until it is answered.
type Call struct {
	Args []uint64
	s    *session
}

// Int is an argument that the program gave as a signed number.
func (c Call) Int(index int) int { return int(int64(c.Args[index])) }

// Position is the user's line that made the call.
func (c Call) Position() ptx.Position { return c.s.here() }

// Read fetches the program's memory, given as an address and the length after it.
func (c Call) Read(index int) []byte { return c.s.host.read(c.Args[index], c.Int(index+1)) }

// Write stores at the address that an argument gives.
func (c Call) Write(index int, data []byte) { c.s.host.write(c.Args[index], data) }
