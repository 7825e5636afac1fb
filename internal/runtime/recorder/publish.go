package recorder

import (
	"encoding/binary"
	"runtime"
	"sync/atomic"
	"unsafe"
)

// Other processes read a trace while it is written, and take a tag, a chunk's size or checksum, or a field
// of the preamble to vouch for all that was written before it. So each of those is stored by a function
// of this file, which keeps every earlier store ahead of it.
// Each field is aligned to its own size. The memory lies outside Go's heap, so the race detector ignores
// it, and these atomic operations order nothing in its eyes.

// publishTag stores the byte that makes an entry of a chunk count. On amd64 no store overtakes another.
//
//go:norace
func publishTag(at *byte, tag byte) {
	if runtime.GOARCH == "amd64" {
		*at = tag
	} else {
		publishInWord(at, tag)
	}
}

// publishInWord stores a byte by way of the aligned word around it, since Go has no atomic byte.
// Chunks begin and end on multiples of 8 and have one writer, so nobody else writes that word.
//
//go:norace
//go:nocheckptr
func publishInWord(at *byte, tag byte) {
	within := int(uintptr(unsafe.Pointer(at)) % 4)
	word := (*uint32)(unsafe.Add(unsafe.Pointer(at), -within))
	value := *word
	(*[4]byte)(unsafe.Pointer(&value))[within] = tag
	atomic.StoreUint32(word, value)
}

// publishUint32 stores a little-endian field at the start of buffer, which is aligned.
// Later stores stay behind it too: a reader takes bytes beyond a blank chunk header for damage.
//
//go:norace
//go:nocheckptr
func publishUint32(buffer []byte, value uint32) {
	var bytes [4]byte
	binary.LittleEndian.PutUint32(bytes[:], value)
	word, native := (*uint32)(unsafe.Pointer((*[4]byte)(buffer))), binary.NativeEndian.Uint32(bytes[:])
	if runtime.GOARCH == "amd64" {
		*word = native
		return
	}
	atomic.StoreUint32(word, native)
	atomic.LoadUint32(word) // no later store passes this load, and it does not pass the store
}

// publishUint64 is publishUint32 for a field of 8 bytes, which is never seen half written. It is seldom called.
//
//go:norace
//go:nocheckptr
func publishUint64(buffer []byte, value uint64) {
	var bytes [8]byte
	binary.LittleEndian.PutUint64(bytes[:], value)
	word := (*uint64)(unsafe.Pointer((*[8]byte)(buffer)))
	atomic.StoreUint64(word, binary.NativeEndian.Uint64(bytes[:]))
	atomic.LoadUint64(word)
}
