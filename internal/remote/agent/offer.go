package agent

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/logging/trace"
)

// A listedFile is a file that an agent has put in the object store, or has failed to.
// On a collect link, each is a line of JSON, and one that is Last ends them.
type listedFile struct {
	Name    string `json:"name,omitempty"` // of the file, without its folder
	Object  string `json:"object,omitempty"`
	Running bool   `json:"running,omitempty"` // it is the trace of a process that still listens
	PID     int    `json:"pid,omitempty"`     // of a trace's process
	Error   string `json:"error,omitempty"`
	Last    bool   `json:"last,omitempty"`
}

// An offer is one agent's part of one collection.
type offer struct {
	ctx      context.Context
	cluster  *Cluster
	objects  jetstream.ObjectStore
	list     *json.Encoder
	programs map[string]bool // those already offered, or nil if none are wanted
}

func (s *server) collect(request linkRequest) (linkHandler, error) {
	traces, err := s.Machine.Traces()
	if err != nil {
		return nil, err
	}
	processes, err := s.Machine.Processes()
	if err != nil {
		return nil, err
	}
	if len(request.PIDs) > 0 {
		traces = latestOf(traces, request.PIDs)
	}
	listening := map[int]bool{}
	for _, process := range processes {
		listening[process.PID] = true
	}
	return func(l *link) {
		s.Log(fmt.Sprintf("a console collects %d of this machine's traces", len(traces)))
		o := offer{ctx: l.life, cluster: s.cluster, list: json.NewEncoder(l)}
		if request.Programs {
			o.programs = map[string]bool{}
		}
		last := listedFile{Last: true}
		o.objects, err = s.cluster.streams.ObjectStore(l.life, s.cluster.bucket("traces"))
		if err != nil {
			last.Error = "it cannot open the object store: " + err.Error()
			traces = nil
		}
		for _, path := range traces {
			if o.process(path, listening) != nil {
				return
			}
		}
		_ = o.list.Encode(last) // the console sees that the list has no end
	}, nil
}

// latestOf returns a trace for each process id that has any. An id is used again, in a container always.
func latestOf(traces []string, pids []int) []string {
	paths, started := map[int]string{}, map[int]time.Time{}
	for _, path := range traces {
		if h, err := readHeader(path); err == nil && slices.Contains(pids, h.PID) && h.Started.After(started[h.PID]) {
			paths[h.PID], started[h.PID] = path, h.Started
		}
	}
	return slices.Sorted(maps.Values(paths))
}

// process offers a trace and the files that go with it. It fails only if the console is gone.
func (o *offer) process(path string, listening map[int]bool) error {
	header, err := readHeader(path)
	if err != nil {
		return o.list.Encode(listedFile{Name: filepath.Base(path), Error: err.Error()})
	}
	if err := o.put(path, listedFile{Running: listening[header.PID], PID: header.PID}, traceSoFar); err != nil {
		return err
	}
	whole := func(file *os.File) (io.Reader, error) { return file, nil }
	crash := strings.TrimSuffix(path, wire.TraceSuffix) + wire.CrashSuffix
	if info, err := os.Lstat(crash); err == nil && info.Size() > 0 {
		if err := o.put(crash, listedFile{}, whole); err != nil {
			return err
		}
	}
	if name := header.Program; o.programs != nil && !o.programs[name] && isFileName(name, wire.ProgramSuffix) {
		o.programs[name] = true
		return o.put(filepath.Join(filepath.Dir(path), name), listedFile{}, whole)
	}
	return nil
}

func readHeader(path string) (trace.Header, error) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return trace.Header{}, errNotRegular
	}
	file, err := trace.Open(path)
	if err != nil {
		return trace.Header{}, err
	}
	return file.Header, file.Close()
}

func (o *offer) put(path string, p listedFile, contents func(*os.File) (io.Reader, error)) error {
	p.Name, p.Object = filepath.Base(path), rand.Text()
	if err := o.upload(path, p.Object, contents); err != nil {
		p = listedFile{Name: p.Name, Error: err.Error()}
	}
	return o.list.Encode(p)
}

func (o *offer) upload(path, object string, contents func(*os.File) (io.Reader, error)) error {
	file, err := openRegular(path)
	if err != nil {
		return err
	}
	defer file.Close()
	reader, err := contents(file)
	if err != nil {
		return err
	}
	return o.cluster.upload(o.ctx, o.objects, object, reader)
}

var errNotRegular = errors.New("it is not a regular file")

// openRegular opens a file unless it is a link, which could lead out of the run.
func openRegular(path string) (*os.File, error) {
	named, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("it has been removed")
	} else if err != nil || !named.Mode().IsRegular() {
		return nil, errNotRegular
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if opened, err := file.Stat(); err != nil || !os.SameFile(named, opened) {
		file.Close()
		return nil, errNotRegular
	}
	return file, nil
}

// traceSoFar returns a whole trace with the chunks that file has now, even if it is still written.
// The chunks are listed before any is read, so each that has a successor in the copy is complete.
func traceSoFar(file *os.File) (io.Reader, error) {
	preamble := make([]byte, wire.AtHeader)
	if _, err := file.ReadAt(preamble, 0); err != nil {
		return nil, err
	}
	if binary.LittleEndian.Uint32(preamble[wire.AtExited:]) != 0 {
		return file, nil
	}
	end := int64(wire.Align(wire.AtHeader + int(binary.LittleEndian.Uint32(preamble[wire.AtHeaderSize:]))))
	for size := make([]byte, 4); ; {
		if _, err := file.ReadAt(size, end); err != nil || binary.LittleEndian.Uint32(size) == 0 {
			break
		}
		end += int64(binary.LittleEndian.Uint32(size))
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	extent := int64(binary.LittleEndian.Uint64(preamble[wire.AtExtent:]))
	if end > info.Size() || extent > info.Size() || extent-end > wire.MaxSlack {
		return file, nil // it is damaged, and the copy must show that too
	}
	binary.LittleEndian.PutUint64(preamble[wire.AtExtent:], uint64(end))
	return io.MultiReader(bytes.NewReader(preamble), io.NewSectionReader(file, wire.AtHeader, end-wire.AtHeader)), nil
}
