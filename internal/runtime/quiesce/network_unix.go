//go:build unix

package quiesce

import (
	"errors"
	"os"
	"syscall"

	"github.com/ddgen/ddgen/internal/base/race"
)

// A NetworkPoll has Go look at its descriptors. A write over loopback has arrived when it returns, but Go wakes the reader only once
// a processor is idle, so until then the program seems to be at rest. It is for one goroutine at a time. The zero value is ready.
type NetworkPoll struct {
	reader syscall.RawConn
	writer int
}

// Wake returns once the goroutines whose descriptors are ready can run. For that it waits
// for a pipe of its own, which becomes ready after those. If it can have none, it does nothing.
//
//go:norace
func (p *NetworkPoll) Wake() {
	race.Disable()
	defer race.Enable()
	if p.reader == nil && p.open() != nil {
		return
	}
	var token [1]byte
	written := false
	_ = p.reader.Read(func(descriptor uintptr) (done bool) {
		if written {
			_, _ = syscall.Read(int(descriptor), token[:])
			return true
		}
		_, err := syscall.Write(p.writer, token[:])
		written = true
		return err != nil
	})
}

func (p *NetworkPoll) open() (err error) {
	var ends [2]int
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := syscall.Pipe(ends[:]); err != nil {
		return err
	}
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	if err := syscall.SetNonblock(ends[0], true); err != nil {
		return errors.Join(err, syscall.Close(ends[0]), syscall.Close(ends[1]))
	}
	p.writer = ends[1]
	p.reader, err = os.NewFile(uintptr(ends[0]), "poll").SyscallConn()
	return err
}
