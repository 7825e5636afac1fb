package deep

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/scratch"
	"github.com/ddgen/ddgen/logging/trace"
)

// A shelf is the file beside a trace that keeps its results: a heading, and then a result a line.
// It is only ever replaced as a whole, so commands may share it.
type shelf struct {
	path      string
	heading   string // ties it to one recording
	file      *os.File
	temporary bool
	places    map[uint64]place // by snapshot
}

type place struct{ offset, size int64 }

// openShelf takes a file that it cannot use for an empty one.
func openShelf(of *trace.File) *shelf {
	s := &shelf{
		path:    strings.TrimSuffix(of.Path, wire.TraceSuffix) + wire.ValuesSuffix,
		heading: fmt.Sprintf("ddgen values 1 %d %q\n", of.Header.Started.UnixNano(), of.Header.BuildID),
	}
	s.file, _ = os.Open(s.path)
	if s.file != nil {
		s.index()
	}
	return s
}

func (s *shelf) index() {
	s.places = map[uint64]place{}
	var offset int64
	for line, err := range lines(s.file) {
		if err != nil || offset == 0 && string(line) != s.heading {
			return
		}
		var number uint64
		if _, err := fmt.Sscanf(string(line[:min(len(line), 40)]), `{"number":%d,`, &number); err == nil {
			s.places[number] = place{offset, int64(len(line))}
		}
		offset += int64(len(line))
	}
}

func (s *shelf) has(number uint64) bool { return s.places[number].size > 0 }

func (s *shelf) get(number uint64) (*result, error) {
	line, r := make([]byte, s.places[number].size), new(result)
	if _, err := s.file.ReadAt(line, s.places[number].offset); err != nil {
		return nil, err
	}
	return r, json.Unmarshal(line, r)
}

// extend adds the results that produce gives. If unkept is not nil, they last only until the shelf is closed.
func (s *shelf) extend(produce func(add func(*result) error) error) (unkept, err error) {
	file, unkept := scratch.CreateTemp(filepath.Dir(s.path), ".values-")
	if unkept != nil {
		file, err = scratch.CreateTemp("", "ddgen-values-")
		if err != nil {
			return nil, err
		}
	}
	out := bufio.NewWriter(file)
	_, _ = out.WriteString(s.heading) // Flush has the error
	for _, p := range s.places {
		_, failure := io.Copy(out, io.NewSectionReader(s.file, p.offset, p.size))
		err = cmp.Or(err, failure)
	}
	encoder := json.NewEncoder(out)
	err = cmp.Or(err, produce(func(r *result) error { return encoder.Encode(r) }), out.Flush())
	s.close()
	s.file, s.temporary = file, true
	if err != nil {
		return nil, err
	}
	s.index()
	if unkept == nil {
		unkept = s.publish()
	}
	return unkept, nil
}

// publish gives the temporary file the shelf's name. Windows renames no open file.
func (s *shelf) publish() (err error) {
	name := s.file.Name()
	s.file.Close()
	renaming := os.Rename(name, s.path)
	s.temporary = renaming != nil
	if !s.temporary {
		name = s.path
	}
	s.file, err = os.Open(name)
	s.index() // another command may have replaced it since
	return cmp.Or(renaming, err)
}

func (s *shelf) close() {
	if s.file == nil {
		return
	}
	s.file.Close()
	if s.temporary {
		os.Remove(s.file.Name())
	}
}
