package probe

import (
	"errors"
	"unsafe"

	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/lower"
	"warpstep/sim/ptx"
)

// control tells runtime.ptx what to record. Each warp of each chosen block has a
// queue, and of its requests, steps are recorded after the first skip.
type control struct {
	records     device.Ptr // room for steps records from each queue
	queues      device.Ptr
	firstQueues device.Ptr // by block, counting from 1; 0 for a block that is not chosen
	_           [2]uint32  // the first counts the queues that are full
	skip, steps uint32
	fullAt      uint32 // a queue is full once it has counted more requests than this
	stopAtFull  uint32 // warps leave the kernel once this many are
}

// queue counts one warp's requests, recorded or not.
type queue struct {
	requests, skippedBarriers uint32
	audit, _                  uint32 // the requests again, counted another way
}

// record is a request as runtime.ptx writes it. Only the addresses of the lanes in
// the mask mean anything.
type record struct {
	tag       tag
	mask      access.Mask
	stride, _ int32
	addr      [access.WarpSize]uint64
}

const recordBytes = int(unsafe.Sizeof(record{}))

// tag holds a site's index above two bits for the space. A barrier's is Generic.
type tag uint32

func tagOf(site *access.Site, space ptx.Space) tag { return tag(site.Index<<2 | int(space)) }

// bytesOf views numbers as the device holds them. Every host that CUDA runs on is
// little-endian, like the GPU.
func bytesOf[T control | queue | record | uint32](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(values[0])))
}

var errOverwritten = errors.New("the kernel wrote over the probe's records")

// decoder holds a kernel's requests, by the index of their site.
type decoder []lower.Request

func decoderOf(kernel *lower.Kernel) decoder {
	d := make(decoder, len(kernel.Sites))
	for _, function := range kernel.Functions {
		for _, requests := range function.Requests {
			for _, request := range requests {
				d[request.Site.Index] = request
			}
		}
	}
	return d
}

func (d decoder) decode(from *record, into *access.Access) error {
	index := int(from.tag >> 2)
	if index >= len(d) || from.mask == 0 {
		return errOverwritten
	}
	request := &d[index]
	into.Site, into.Space, into.Mask, into.Addr = request.Site, ptx.Space(from.tag&3), from.mask, from.addr
	if into.Space == ptx.Shared {
		for lane := range into.Addr {
			into.Addr[lane] = uint64(uint32(into.Addr[lane])) // shared addresses wrap at 32 bits
		}
	}
	if request.Layout != nil {
		request.Layout.Spread(&into.Addr, int(from.stride))
	}
	for lane := range (^from.mask).Lanes() {
		into.Addr[lane] = 0
	}
	return nil
}
