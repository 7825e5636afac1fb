// Package exits notes in a trace how its process ended, which only that process's parent can know.
package exits

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/logging/trace"
)

// TraceOf returns the trace of process pid in the run folder dir. If it left none, the error wraps [os.ErrNotExist].
func TraceOf(dir string, pid int) (string, error) {
	paths, err := trace.List(dir)
	if err != nil {
		return "", err
	}
	// Ids are reused, and exec keeps one, so take the trace that began last.
	var newest string
	var started time.Time
	for _, path := range paths {
		if !strings.Contains(filepath.Base(path), "-"+strconv.Itoa(pid)+".") {
			continue
		}
		header, err := trace.ReadHeader(path)
		if errors.As(err, new(*fs.PathError)) {
			return "", err
		} else if err == nil && header.PID == pid && (newest == "" || header.Started.After(started)) {
			newest, started = path, header.Started
		}
	}
	if newest == "" {
		return "", fmt.Errorf("process %d left no trace in %s: %w", pid, dir, os.ErrNotExist)
	}
	return newest, nil
}

// Record writes how process pid ended into the trace that [TraceOf] finds.
func Record(dir string, pid int, exit trace.Exit) error {
	path, err := TraceOf(dir, pid)
	if err != nil {
		return err
	}
	preamble := make([]byte, wire.AtHorizon)
	binary.LittleEndian.PutUint32(preamble[wire.AtExited:], 1)
	binary.LittleEndian.PutUint32(preamble[wire.AtStatus:], uint32(exit.Status))
	copy(preamble[wire.AtSignal:], exit.Signal)
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	// The flag goes last, for whoever reads the trace meanwhile.
	_, err = file.WriteAt(preamble[wire.AtStatus:], wire.AtStatus)
	if err == nil {
		_, err = file.WriteAt(preamble[wire.AtExited:wire.AtStatus], wire.AtExited)
	}
	return errors.Join(err, file.Close())
}
