package program

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"slices"
)

// These layouts and numbers are those of runtime/channel.cpp.
const windowBytes = 1 << 20

// call is a message from the child.
type call struct {
	Name  [16]byte
	Args  [20]uint64
	Stack stack
}

// stack holds the addresses of the calls under way, innermost first.
type stack [16]int64

func (c *call) name() string { return string(bytes.TrimRight(c.Name[:], "\x00")) }

type op uint64

const (
	opReturn op = iota
	opConfirm
	opLoad
	opLoadIndirect
	opStore
	opStoreValue
	opFill
	opPrint
	opMap
	opProtect
	opUnmap
	opWatch
	opWatchClocks
	opQuit
)

// channel works the child's memory while one of its calls waits. Once the child
// has gone, all methods do nothing, so their callers need not check.
type channel struct {
	calls    io.ReadCloser
	commands *bufio.Writer
	window   []byte
	message  []byte

	gone  bool
	crash *call // its last words, which badAccess reads
}

func newChannel(calls io.ReadCloser, commands io.Writer, window []byte) *channel {
	return &channel{calls: calls, commands: bufio.NewWriter(commands), window: window, message: make([]byte, binary.Size(call{}))}
}

// next sends what is queued, and waits for a message. It is zero if the child has gone.
func (ch *channel) next() (c call) {
	if ch.gone {
		return c
	}
	_ = ch.commands.Flush() // if the child has died, its last words may still be there to read
	if _, err := io.ReadFull(ch.calls, ch.message); err != nil {
		ch.gone = true
		return c
	}
	_, _ = binary.Decode(ch.message, binary.NativeEndian, &c) // it has the very size
	if c.name() == "crash" {
		ch.crash = new(c)
		return ch.next() // the program may have a handler, and go on
	}
	return c
}

func (ch *channel) send(o op, address, bytes, value uint64) {
	command := ch.commands.AvailableBuffer()
	for _, word := range [...]uint64{uint64(o), address, bytes, value} {
		command = binary.NativeEndian.AppendUint64(command, word)
	}
	_, _ = ch.commands.Write(command)
}

// confirm waits until the child has obeyed, and gives the address of its last mapping.
func (ch *channel) confirm() uint64 {
	ch.send(opConfirm, 0, 0, 0)
	return ch.next().Args[0]
}

// view fetches up to windowBytes. They are good until the channel's next use.
func (ch *channel) view(from uint64, bytes int) []byte {
	ch.send(opLoad, from, uint64(bytes), 0)
	ch.confirm()
	return ch.window[:bytes]
}

func (ch *channel) read(from uint64, bytes int) (data []byte) {
	for len(data) < bytes && !ch.gone {
		data = append(data, ch.view(from+uint64(len(data)), min(bytes-len(data), windowBytes))...)
	}
	return data
}

func (ch *channel) fill(addresses ranges, value byte) {
	for _, r := range addresses {
		ch.send(opFill, uint64(r.Low), uint64(r.High-r.Low), uint64(value))
	}
}

// store writes the start of the window to the child's memory.
func (ch *channel) store(to uint64, bytes int) {
	ch.send(opStore, to, uint64(bytes), 0)
	ch.confirm()
}

func (ch *channel) write(to uint64, data []byte) {
	for part := range slices.Chunk(data, windowBytes) {
		ch.store(to, copy(ch.window, part))
		to += windowBytes
	}
}

// gather fetches what each pointer of an array points to.
func (ch *channel) gather(pointers uint64, sizes []int) [][]byte {
	total := 0
	for i, size := range sizes {
		ch.send(opLoadIndirect, pointers+8*uint64(i), uint64(size), uint64(total))
		total += size
	}
	ch.confirm()
	all, values := slices.Clone(ch.window[:total]), make([][]byte, len(sizes))
	for i, size := range sizes {
		values[i], all = all[:size:size], all[size:]
	}
	return values
}

func (ch *channel) text(from, length uint64) string {
	return string(ch.view(from, int(min(length, windowBytes))))
}

// setInt and setWord answer through a pointer, unless it is null.
func (ch *channel) setInt(to uint64, value int) { ch.set(to, 4, uint64(value)) }

func (ch *channel) setWord(to, value uint64) { ch.set(to, 8, value) }

func (ch *channel) set(to, bytes, value uint64) {
	if to != 0 {
		ch.send(opStoreValue, to, bytes, value)
	}
}

// print goes through the child's own stdout, to keep its order with the host's printf.
func (ch *channel) print(text []byte) {
	for part := range slices.Chunk(text, windowBytes) {
		ch.send(opPrint, 0, uint64(copy(ch.window, part)), 0)
		ch.confirm()
	}
}
