package grade

import (
	"strings"
	"testing"

	"warpstep/sim/finding"
)

const ranksSettings = `limits = { seconds = 120 }
function = [{ name = "matmatdist", kind = "ranks", inputs = "double", args = "M,N,K,alpha,A,lda,B,ldb,beta,C,ldc" }]
case = [{ size = "23x19x17", padding = 2, ranks = 6 }]
rubric = [{ name = "right", points = 10, check = "correct" }]`

const lastPanelCall = "MPI_Comm_free(&myRow),"

func TestRankTraps(t *testing.T) {
	solution := lookUp(t, "cluster").Files["solution.cu"]
	for name, c := range map[string]struct {
		old, changed string
		kind         finding.Kind
		text         string
	}{
		"a panel is never sent": {"MPI_Bcast(panelB.data(), depth * n, MPI_DOUBLE, ownerB, myColumn);", "", finding.WrongResult, "0 of 10"},
		"ldb is ignored":        {"+ i) * ldb, n,", "+ i) * n, n,", finding.WrongResult, "NaN"},
		"padding is written":    {lastPanelCall, "C[n] = 0; " + lastPanelCall, finding.WrongResult, "between the rows"},
		"a lone barrier":        {lastPanelCall, "if (row == 1) MPI_Barrier(grid); " + lastPanelCall, finding.Limit, "Deadlock"},
		"no such root":          {"MPI_DOUBLE, ownerA, myRow", "MPI_DOUBLE, 2, myRow", finding.API, "no such rank"},
		"one rank crashes":      {"MPI_Comm myRow,", "if (row + column == 3) abort(); MPI_Comm myRow,", finding.Crash, "On rank 5"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			expect(t, gradeOf(t, own(t, ranksSettings, ""), edited(t, solution, c.old, c.changed)), c.kind, c.text)
		})
	}
}

func TestWhatTheStandInLacksIsNoZero(t *testing.T) {
	t.Parallel()
	source := edited(t, lookUp(t, "cluster").Files["solution.cu"], lastPanelCall, "MPI_Win window; "+lastPanelCall)
	if g := gradeOf(t, own(t, ranksSettings, ""), source); g.Status != Review || !strings.Contains(g.Reason, "does not have MPI_Win") {
		t.Error(g.Text())
	}
}

func TestAnUndeclaredMPINameIsTheStudentsMistake(t *testing.T) {
	t.Parallel()
	if g := gradeOf(t, own(t, ranksSettings, ""), "void unfinished() {}"); g.Status != Rejected {
		t.Error(g.Text())
	}
}

func TestAWrongMatmatdistLosesOnlyItsOwnPoints(t *testing.T) {
	t.Parallel()
	a := lookUp(t, "cluster")
	g := gradeOf(t, a, edited(t, a.Files["solution.cu"], "n, k == 0 ? beta : 1, C, ldc", "n, 1, C, ldc"))
	for _, item := range g.Items {
		if item.Full() == strings.HasPrefix(item.Name, "matmatdist") {
			t.Errorf("%+v", item)
		}
	}
	if g.Points != 74 {
		t.Error(g.Text())
	}
}
