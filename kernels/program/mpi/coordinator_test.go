package mpi

import (
	"encoding/json"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"warpstep/kernels/launch"
)

func TestOnlyConnectionsWithTheTokenAreAccepted(t *testing.T) {
	h, err := listen(t.Context(), 1, true)
	if err != nil {
		t.Fatal(err)
	}
	defer h.close()
	hostPort, token, _ := strings.Cut(h.address, " ")
	sendState := func(token, host string) net.Conn {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", hostPort)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close() })
		decoder, _ := json.Marshal(state{Host: host, Final: new(finalReport)})
		if _, err := conn.Write(append([]byte(token), decoder...)); err != nil {
			t.Fatal(err)
		}
		return conn
	}
	_, _ = io.ReadAll(sendState(strings.ToLower(token), "stranger")) // until it is shut out
	sendState(token, "member")
	if states := h.watch(t.Context(), 0, nil); states[0].Host != "member" {
		t.Errorf("%+v", states)
	}
}

func TestWhenIdleRanksHaveHung(t *testing.T) {
	in := func(call string, bytes int) state { return state{In: &mpiCall{Call: call, Bytes: bytes}} }
	receiving, ended := in("MPI_Recv", 0), state{Final: new(finalReport)}
	for name, c := range map[string]struct {
		states []state
		after  time.Duration
	}{
		"all wait":                {[]state{receiving, receiving}, deadlockTime},
		"for one that has ended":  {[]state{receiving, ended}, deadlockTime},
		"for a long message":      {[]state{receiving, in("MPI_Send", 20<<20)}, deadlockTime + 20*time.Second},
		"for one that computes":   {[]state{receiving, {}}, DefaultIdleTimeout},
		"beside other threads":    {[]state{receiving, {In: receiving.In, Threaded: true}}, DefaultIdleTimeout},
		"for a slow start":        {[]state{in("MPI_Init", 0), in("MPI_Init", 0)}, DefaultIdleTimeout},
		"for one that never will": {[]state{in("MPI_Init", 0), ended}, deadlockTime},
	} {
		if diagnose(c.states, c.after-heartbeatInterval, DefaultIdleTimeout) != nil || diagnose(c.states, c.after, DefaultIdleTimeout) == nil {
			t.Errorf("%s: not ended after just %v", name, c.after)
		}
	}
}

func TestName(t *testing.T) {
	if one, many := launch.NameRanks([]int{3}), launch.NameRanks([]int{0, 1, 2, 4, 6, 7}); one != "rank 3" || many != "ranks 0–2, 4, 6–7" {
		t.Error(one, many)
	}
}
