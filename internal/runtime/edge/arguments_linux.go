//go:build amd64 || arm64

package edge

import (
	"encoding/hex"
	"strconv"
	"syscall"
	"unsafe"
)

// This file finds the memory that a system call reads and writes. All of it is the program's, which has vouched for it to the kernel.

// pointer returns an argument as one. What it points to stays alive until the call returns, as package syscall demands.
//
//go:norace
//go:nocheckptr
func pointer(c *Call, i int) unsafe.Pointer {
	if c.OnStack[i] != nil {
		return unsafe.Pointer(c.OnStack[i])
	}
	return *(*unsafe.Pointer)(unsafe.Pointer(&c.Args[i]))
}

//go:norace
//go:nocheckptr
func memoryAt(start unsafe.Pointer, size uintptr) []byte {
	if start == nil {
		return nil
	}
	return unsafe.Slice((*byte)(start), size)
}

//go:norace
//go:nocheckptr
func pathAt(start unsafe.Pointer) string {
	size := 0
	for start != nil && *(*byte)(unsafe.Add(start, size)) != 0 {
		size++
	}
	return unsafe.String((*byte)(start), size)
}

// appendRequest adds the text of a call, such as unlinkat(-100, "db", 0).
//
//go:norace
func (row *systemCall) appendRequest(text []byte, c *Call) []byte {
	text = append(append(text, row.name...), '(')
	for i, a := range row.arguments {
		switch a.kind {
		case numberKind, targetKind:
			text = strconv.AppendInt(text, int64(c.Args[i]), 10)
		case pathKind:
			text = strconv.AppendQuote(text, pathAt(pointer(c, i)))
		case givenKind:
			size := a.size
			if size == 0 {
				size = c.Args[i+1]
			}
			text = hex.AppendEncode(append(text, '#'), memoryAt(pointer(c, i), size))
		default:
			continue
		}
		text = append(text, ", "...)
	}
	if text[len(text)-1] == ' ' {
		text = text[:len(text)-len(", ")]
	}
	return append(text, ')')
}

// A visit is given each piece of a call's memory. It must not keep that, which may lie on the stack.
type visit = func(memory []byte)

// visitVectors visits the first limit bytes of a list of iovec.
//
//go:norace
//go:nocheckptr
func visitVectors(list unsafe.Pointer, count, limit uintptr, each visit) {
	if list == nil {
		return
	}
	for i := range count {
		vector := (*syscall.Iovec)(unsafe.Add(list, i*unsafe.Sizeof(syscall.Iovec{})))
		size := min(uintptr(vector.Len), limit)
		each(memoryAt(unsafe.Pointer(vector.Base), size))
		limit -= size
	}
}

// visitData visits the first limit bytes of what a call puts out. It reports whether the call is one that puts out data.
//
//go:norace
//go:nocheckptr
func (row *systemCall) visitData(c *Call, limit uintptr, each visit) bool {
	for i, a := range row.arguments {
		switch a.kind {
		case dataKind:
			each(memoryAt(pointer(c, i), min(c.Args[i+1], limit)))
		case dataListKind:
			visitVectors(pointer(c, i), c.Args[i+1], limit, each)
		case sentKind:
			message := (*syscall.Msghdr)(pointer(c, i))
			visitVectors(unsafe.Pointer(message.Iov), uintptr(message.Iovlen), limit, each)
		default:
			continue
		}
		return true
	}
	return false
}

// visitResults visits what a call that has succeeded has written, given its result. A size comes before the memory that it measures,
// so that a replay, which fills each piece as it is visited, finds the same pieces. room is what [systemCall.roomOf] returned before the call.
//
//go:norace
//go:nocheckptr
func (row *systemCall) visitResults(c *Call, room [2]uintptr, each visit) {
	for i, a := range row.arguments {
		switch a.kind {
		case bufferKind:
			each(memoryAt(pointer(c, i), min(c.Result, c.Args[i+1])))
		case buffersKind:
			visitVectors(pointer(c, i), c.Args[i+1], c.Result, each)
		case sizedKind:
			each(memoryAt(pointer(c, i), min(c.Result, c.Args[i-1])*a.size))
		case filledKind:
			each(memoryAt(pointer(c, i), a.size))
		case listKind:
			each(memoryAt(pointer(c, i), c.Args[i+1]*a.size))
		case addressKind:
			if size := (*uint32)(pointer(c, i+1)); size != nil {
				each(memoryAt(unsafe.Pointer(size), intSize))
				each(memoryAt(pointer(c, i), min(uintptr(*size), room[0])))
			}
		case receivedKind:
			message := (*syscall.Msghdr)(pointer(c, i))
			each(memoryAt(unsafe.Pointer(&message.Namelen), intSize))
			each(memoryAt(unsafe.Pointer(&message.Controllen), wordSize))
			each(memoryAt(unsafe.Pointer(&message.Flags), intSize))
			each(memoryAt(unsafe.Pointer(message.Name), min(uintptr(message.Namelen), room[0])))
			each(memoryAt(unsafe.Pointer(message.Control), min(uintptr(message.Controllen), room[1])))
			visitVectors(unsafe.Pointer(message.Iov), uintptr(message.Iovlen), c.Result, each)
		}
	}
}

// roomOf returns the sizes of an address and of out-of-band data that a call has room for. The kernel overwrites both.
//
//go:norace
//go:nocheckptr
func (row *systemCall) roomOf(c *Call) (room [2]uintptr) {
	for i, a := range row.arguments {
		if a.kind == addressKind && pointer(c, i+1) != nil {
			room[0] = uintptr(*(*uint32)(pointer(c, i+1)))
		} else if a.kind == receivedKind {
			message := (*syscall.Msghdr)(pointer(c, i))
			room = [2]uintptr{uintptr(message.Namelen), uintptr(message.Controllen)}
		}
	}
	return room
}

// argumentOf returns the place of the first argument of a kind, or -1.
func (row *systemCall) argumentOf(kind argumentKind) int {
	for i, a := range row.arguments {
		if a.kind == kind {
			return i
		}
	}
	return -1
}
