package hardware

import (
	"bytes"
	"encoding/csv"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"warpstep/kernels/internal/devicetest"
)

var (
	record   = flag.String("record", "", "measure again, with Nsight Compute, the instructions and the kernels that match this `regexp`")
	profiled = flag.Bool("profiled", false, "only launch what -record chooses, as it does under the profiler")
)

// wholeKernel names the metrics that add up to each counter. Those for shared
// requests leave out instructions in which no lane took part.
var wholeKernel = map[string][]string{
	"global_load_requests":  {"l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"},
	"global_load_sectors":   {"l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"},
	"global_store_requests": {"l1tex__t_requests_pipe_lsu_mem_global_op_st.sum"},
	"global_store_sectors":  {"l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"},
	"shared_load_requests":  {"smsp__sass_inst_executed_op_shared_ld.sum", "smsp__sass_inst_executed_op_ldsm.sum"},
	"shared_store_requests": {
		"smsp__sass_inst_executed_op_shared_st.sum", "smsp__sass_inst_executed_op_shared_stsm.sum",
		"smsp__sass_inst_executed_op_ldgsts.sum",
	},
}

// These metrics are taken for each instruction. The kernel-wide count of
// wavefronts includes noise from arbitration.
const (
	wavefronts = "memory_l1_wavefronts_shared"
	ideal      = "memory_l1_wavefronts_shared_ideal"
	sectors    = "memory_l2_theoretical_sectors_global"
	space      = "memory_type"
	operation  = "memory_access_type"
)

func TestTablesCoverEveryKernel(t *testing.T) {
	switch {
	case *profiled:
		d := devicetest.GPU(t)
		for _, r := range chosenRows(t, readTable(t, countersFile)) {
			_, hash := workloadOf(t, r, "").run(t, d)
			fmt.Println("hash", r["kernel"], hash)
		}
		rows := readTable(t, instructionsFile).rows
		launchInstructions(t, d, rows)
		for _, r := range uncachedCopies(rows) {
			launchInstructions(t, d, []row{r})
		}
	case *record != "":
		recordTables(t)
	}
	missing, err := filepath.Glob("testdata/*.cu")
	check(t, err)
	for _, r := range readTable(t, countersFile).rows {
		missing = slices.DeleteFunc(missing, func(file string) bool { return filepath.Base(file) == r["kernel"]+".cu" })
	}
	if len(missing) > 0 {
		t.Errorf("%s has no row for %v", countersFile, missing)
	}
}

func chosenRows(t *testing.T, counters *table) []row {
	t.Helper()
	chosen, err := regexp.Compile(*record)
	check(t, err)
	return slices.DeleteFunc(slices.Clone(counters.rows), func(r row) bool { return !chosen.MatchString(r["kernel"]) })
}

func recordTables(t *testing.T) {
	t.Helper()
	metrics := []string{wavefronts, ideal, sectors, space, operation}
	for _, names := range wholeKernel {
		metrics = append(metrics, names...)
	}
	report := filepath.Join(t.TempDir(), "report.ncu-rep")
	profile := func(metrics []string, choice ...string) []byte {
		return ncu(t, append(choice, "--clock-control", "none", "--cache-control", "none", "--metrics", strings.Join(metrics, ","),
			"--force-overwrite", "--export", report, os.Args[0], "-test.run", t.Name(), "-record", *record, "-profiled")...)
	}
	counters := readTable(t, countersFile)
	wholeLaunches := strconv.Itoa(len(chosenRows(t, counters)) + 1)
	printed := profile(metrics, "--launch-count", wholeLaunches)
	hashes := regexp.MustCompile(`(?m)^hash \S+ (\w+)`).FindAllSubmatch(printed, -1)
	raw := page(t, report, "raw")
	launches := rowsOf(raw[0], raw[2:]) // under the headings are the units
	listings := splitListings(page(t, report, "source"))

	for i, r := range chosenRows(t, counters) {
		if r["hash"] != "-" {
			r["hash"] = string(hashes[i][1])
		}
		fillCounters(t, r, launches[i], listings[i])
	}
	counters.save(t)

	instructions := readTable(t, instructionsFile)
	for i, r := range instructions.rows {
		measured := listings[len(listings)-1][i]
		r["sectors"], r["wavefronts"], r["ideal_wavefronts"] = measured[sectors], measured[wavefronts], measured[ideal]
	}
	loadSectors := wholeKernel["global_load_sectors"]
	profile(loadSectors, "--launch-skip", wholeLaunches)
	raw = page(t, report, "raw")
	for i, r := range uncachedCopies(instructions.rows) {
		r["sectors"], _, _ = strings.Cut(rowsOf(raw[0], raw[2:])[i][loadSectors[0]], ".")
	}
	instructions.save(t)
}

// uncachedCopies each need a launch of their own. For cp.async.cg, the sectors that
// Nsight Compute works out for an instruction are not those that the card counts.
func uncachedCopies(rows []row) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !strings.HasPrefix(r["instruction"], "cp.async.cg") })
}

func fillCounters(t *testing.T, r, launch row, listing []row) {
	t.Helper()
	totals := map[string]int64{}
	add := func(counter, cell string) {
		n, err := strconv.ParseFloat(strings.ReplaceAll(cell, ",", ""), 64)
		check(t, err)
		totals[counter] += int64(n)
	}
	for counter, metrics := range wholeKernel {
		for _, metric := range metrics {
			add(counter, launch[metric])
		}
	}
	for _, instruction := range listing {
		counter := "shared_atomic_wavefronts"
		switch instruction[operation] {
		case "Load":
			counter = "shared_load_wavefronts"
		case "Store", "Load,Store":
			counter = "shared_store_wavefronts"
		default:
			add("global_atomic_sectors", instruction[sectors])
		}
		if cell, ok := instruction[wavefronts]; ok {
			add(counter, cell)
			add("shared_ideal_wavefronts", instruction[ideal])
		}
	}
	for _, counter := range counterNames {
		r[counter] = strconv.FormatInt(totals[counter], 10)
	}
}

// splitListings gives, for each launch, its instructions that reached global or
// shared memory.
func splitListings(records [][]string) (listings [][]row) {
	opensListing := func(record []string) bool { return record[0] == "Kernel Name" }
	for len(records) > 0 {
		end := slices.IndexFunc(records[1:], opensListing) + 1
		if end == 0 {
			end = len(records)
		}
		listings = append(listings, slices.DeleteFunc(rowsOf(records[1], records[2:end]), func(r row) bool {
			return !strings.Contains(r[space], "Global") && !strings.Contains(r[space], "Shared")
		}))
		records = records[end:]
	}
	return listings
}

func page(t *testing.T, report, name string) [][]string {
	t.Helper()
	reader := csv.NewReader(bytes.NewReader(ncu(t, "--import", report, "--page", name, "--csv")))
	reader.FieldsPerRecord = -1
	records, err := reader.ReadAll()
	check(t, err)
	return records
}

func ncu(t *testing.T, args ...string) []byte {
	t.Helper()
	printed, err := exec.CommandContext(t.Context(), "ncu", args...).Output()
	if err != nil {
		t.Fatalf("ncu: %v\n%s", err, printed)
	}
	return printed
}
