package gemm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"warpstep/kernels/problem"
	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// A thread that computes C[i][j] needs row i of A and column j of B. A trace has addresses
// and no values, so all that we know of an element of shared memory is which threads stored
// it. It may hold whatever they loaded, and a read is blamed only if none of that fits.

// pairingSteps is enough for a warp to reach its stores to C, on a small problem.
const pairingSteps = 1 << 13

// blamePairing moves a wrong result to the read of shared memory that gets the wrong elements.
func (r *experiments) blamePairing(ctx context.Context, f *finding.Finding) {
	if f.Kind != finding.WrongResult || r.Outcome.Mistake.Explained || r.Outcome.Mistake.Unwritten || r.Outcome.Mistake.Map == nil {
		return
	}
	// Lanes that pass values among themselves load for one another.
	if r.Signature.ColumnMajor || r.Mentions("shfl.sync", "mma.sync", "ldmatrix", "wgmma.", "cp.async.bulk", "mbarrier.") {
		return
	}
	for _, size := range []Size{r.size, Cube(r.period())} { // no tile overhangs the second
		trace, block, shape := r.Trace(ctx, size.Generic(), pairingSteps)
		if trace == nil {
			return
		}
		d := newDataFlow(trace, shape)
		if !d.traceable() {
			continue
		}
		if read, blamed := d.blame(f); blamed && size == r.size {
			f.Thread = &finding.Thread{Block: block, Thread: read.thread, Step: read.step}
		} else if blamed {
			f.Message += fmt.Sprintf(" The thread was traced at %v.", size)
		}
		return
	}
}

// elementAccess is one thread's access to one element.
type elementAccess struct {
	site         *access.Site
	thread, step int
	array        *access.Array
	address      uint64
}

func (t elementAccess) place() (row, column int) {
	index := int(t.address-t.array.Base) / t.array.ElementBytes
	return index / t.array.Columns, index % t.array.Columns
}

func (t elementAccess) String() string {
	if t.array.Columns == 0 {
		return fmt.Sprintf("byte %d of %s", t.address-t.array.Base, t.array.Name)
	}
	row, column := t.place()
	return fmt.Sprintf("%s[%d][%d]", t.array.Name, row, column)
}

// threadFlow is what one thread moves.
type threadFlow struct {
	loads, reads, results          []elementAccess // from A and B; from shared memory, the first of each element; to C
	rowsOfA, columnsOfB            bitset.BitSet
	rowsOfC, columnsOfC            bitset.BitSet
	loadedBytes, sharedStoredBytes int
}

// dataFlow is who moved what in a block.
type dataFlow struct {
	*access.Trace
	block   device.Dim3
	threads []threadFlow
	stores  map[uint64][]elementAccess // each thread's first to an address in shared memory
}

func newDataFlow(trace *access.Trace, block device.Dim3) *dataFlow {
	d := &dataFlow{trace, block, make([]threadFlow, len(trace.Warps)*access.WarpSize), map[uint64][]elementAccess{}}
	for warp, w := range trace.Warps {
		for lane := range access.WarpSize {
			read := map[uint64]bool{}
			for step := range w.Accesses {
				a := &w.Accesses[step]
				array := trace.ArrayAt(a.Space, a.Addr[lane])
				if array == nil || !a.Mask.Has(lane) || a.Site.Op == access.Barrier {
					continue
				}
				bytes := min(a.Site.Width, cmp.Or(array.ElementBytes, access.BankBytes))
				for offset := 0; offset < a.Site.Width; offset += bytes {
					d.add(elementAccess{a.Site, warp*access.WarpSize + lane, step, array, a.Addr[lane] + uint64(offset)}, bytes, read)
				}
			}
		}
	}
	return d
}

func (d *dataFlow) add(t elementAccess, bytes int, read map[uint64]bool) {
	thread, isLoad := &d.threads[t.thread], t.site.Op == access.Load
	switch matrix := problem.Role(t.array.Name); {
	case t.array.Space == ptx.Shared && isLoad:
		if !read[t.address] {
			read[t.address], thread.reads = true, append(thread.reads, t)
		}
	case t.array.Space == ptx.Shared:
		if stores := d.stores[t.address]; len(stores) == 0 || stores[len(stores)-1].thread != t.thread {
			d.stores[t.address] = append(stores, t)
		}
		thread.sharedStoredBytes += bytes
	case matrix == C && !isLoad:
		row, column := t.place()
		thread.results = append(thread.results, t)
		thread.rowsOfC.Set(uint(row))
		thread.columnsOfC.Set(uint(column))
	case matrix == A || matrix == B:
		thread.loads, thread.loadedBytes = append(thread.loads, t), thread.loadedBytes+bytes
		if row, column := t.place(); matrix == A {
			thread.rowsOfA.Set(uint(row))
		} else {
			thread.columnsOfB.Set(uint(column))
		}
	}
}

// traceable is false if the trace is cut short, or shared memory holds more than elements
// of A and B: the zeros of an overhanging tile, partial sums, or C on its way out.
func (d *dataFlow) traceable() bool {
	return !slices.ContainsFunc(d.Warps, func(w access.WarpTrace) bool { return w.More }) &&
		!slices.ContainsFunc(d.threads, func(t threadFlow) bool { return t.sharedStoredBytes > t.loadedBytes })
}

// fits reports whether what is read may be a factor of one of the reader's results.
func (d *dataFlow) fits(read elementAccess) bool {
	reader, stores := &d.threads[read.thread], d.stores[read.address]
	return len(stores) == 0 || len(reader.results) == 0 || slices.ContainsFunc(stores, func(store elementAccess) bool {
		storer := &d.threads[store.thread]
		return storer.rowsOfA.IntersectionCardinality(&reader.rowsOfC)+storer.columnsOfB.IntersectionCardinality(&reader.columnsOfC) > 0
	})
}

// wrongRowOrColumn finds the first read that fits nothing. Unless some instruction's
// reads all fit, the mistake is as likely in the store to C, and it finds none.
func (d *dataFlow) wrongRowOrColumn() (first elementAccess, evidence string) {
	misfits := map[*access.Site]bool{}
	for i := range d.threads {
		for _, read := range d.threads[i].reads {
			fits := d.fits(read)
			if misfits[read.site] = misfits[read.site] || !fits; !fits && first.site == nil {
				first = read
			}
		}
	}
	if first.site == nil || !slices.Contains(slices.Collect(maps.Values(misfits)), false) {
		return elementAccess{}, ""
	}
	// What a store holds is known only where its line has the load too.
	store, holds := d.stores[first.address][0], "no element of the rows and columns that it needs"
	if loads := slices.DeleteFunc(slices.Clone(d.threads[store.thread].loads), func(load elementAccess) bool {
		return load.step > store.step || !load.site.Source.SameLine(store.site.Source)
	}); len(loads) == 1 {
		holds = loads[0].String()
	}
	return first, fmt.Sprintf("here it reads %v, which holds %s", first, holds)
}

// missingK finds a read whose index does not follow k. A thread that computes a square of C reads as much of one tile as of the other.
func (d *dataFlow) missingK() (first elementAccess, evidence string) {
	byArray := map[*access.Array][]elementAccess{}
	for _, read := range d.threads[0].reads {
		byArray[read.array] = append(byArray[read.array], read)
	}
	tiles := slices.SortedFunc(maps.Values(byArray), func(a, b []elementAccess) int { return len(a) - len(b) })
	rows := d.threads[0].rowsOfC.Count()
	if len(tiles) != 2 || rows == 0 || rows != d.threads[0].columnsOfC.Count() || len(tiles[0]) != int(rows) || len(tiles[1]) == int(rows) {
		return elementAccess{}, ""
	}
	first = tiles[0][0]
	return first, fmt.Sprintf("here it reads %v at every k, while it goes through %d elements of %s", first, len(tiles[1]), tiles[1][0].array.Name)
}

func (d *dataFlow) blame(f *finding.Finding) (read elementAccess, blamed bool) {
	read, evidence := d.wrongRowOrColumn()
	if evidence == "" {
		read, evidence = d.missingK()
	}
	if evidence == "" || len(d.stores[read.address]) == 0 {
		return read, false
	}
	name := func(thread int) string { return fmt.Sprintf("(%d,%d)", thread%d.block.X, thread/d.block.X%d.block.Y) }
	store, result := d.stores[read.address][0], d.threads[read.thread].results[0]
	row, column := result.place()
	f.Position, f.Message = read.site.Source, fmt.Sprintf("A read of %s gets the wrong element. Thread %s computes %v, from row %d of A and column %d of B, but %s. %s",
		read.array.Name, name(read.thread), result, row, column, evidence, f.Message)
	f.Related = []finding.Note{{Position: store.site.Source, Text: "thread " + name(store.thread) + " stored it here"}}
	f.Fix = "The read and the store of " + read.array.Name + " must agree on which index is k. If they do, check the indices of the load that feeds the store, and of C."
	return read, true
}
