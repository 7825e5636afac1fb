package trace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/base/wire"
)

// A Header describes the process that wrote a trace.
type Header struct {
	Args        []string
	Dir         string // working directory
	PID         int
	Started     time.Time
	BuildID     string
	Program     string // the name of the binary's copy in the run, or "" if there is none
	GoVersion   string
	Platform    string // GOOS/GOARCH
	GODEBUG     string
	Race        bool              // built with the race detector
	Environment map[string]string // before format version 4: for each variable, a hash of its value. See [File.Variables]
	Seed        string            // of Go's runtime, from which its hash functions and its heap's place follow; "" if it is not known
	// Narrowed is "" if the whole program was instrumented. Otherwise it is the flags
	// that kept a part out, such as "--deps=none --net=false", or [Twins] or [EarlierRelease].
	Narrowed string

	Policy          string // which messages were logged, as package logging names it
	CheckpointEvery uint64 // messages to an epoch, or 0 if they were not counted
	MaxSize         int64  // the size that the trace was kept to, or 0
	NoValues        bool   // the user asked that messages and checkpoints keep none. Before format version 4, only Environment tells
}

// Values of [Header.Narrowed] that no flag gave. Such a program had little instrumented but the user's own code.
const (
	Twins          = "twins"           // a plain go command built it, from twins or a rewritten tree
	EarlierRelease = "earlier release" // its trace has a format version below 3
)

// An Exit is how a process ended, as its parent saw it.
type Exit struct {
	Status int
	Signal string // the signal that killed it, if one did
}

const maxHeader = 64 << 20

var errCutOff = errors.New("the trace is cut off within its header")

// readHeader fills in what the start of the file says, and returns the offset of the first chunk.
func (f *File) readHeader() (int64, error) {
	preamble := make([]byte, wire.AtHeader)
	n, err := f.file.ReadAt(preamble, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	word := func(at int) uint32 { return binary.LittleEndian.Uint32(preamble[at:]) }
	switch {
	case n == 0:
		return 0, errors.New("the trace is empty")
	case !strings.HasPrefix(wire.Magic, string(preamble[:min(n, len(wire.Magic))])):
		return 0, errors.New("not a ddgen trace")
	case n < len(preamble):
		return 0, errCutOff
	case word(wire.AtVersion) > wire.Version:
		return 0, fmt.Errorf("the trace has format version %d, and this ddgen reads up to %d; upgrade ddgen", word(wire.AtVersion), wire.Version)
	}
	damaged := errors.New("the trace's header is damaged")
	size := word(wire.AtHeaderSize)
	if size > maxHeader || word(wire.AtVersion) == 0 {
		return 0, damaged
	}
	body := make([]byte, wire.Align(int(size)))
	if _, err := f.file.ReadAt(body, wire.AtHeader); err != nil {
		return 0, errCutOff
	}
	if wire.Checksum(body) != word(wire.AtHeaderSum) {
		return 0, damaged
	}
	f.Header, f.Version = parseHeader(string(body[:size])), int(word(wire.AtVersion))
	f.extent = int64(binary.LittleEndian.Uint64(preamble[wire.AtExtent:]))
	f.Horizon = binary.LittleEndian.Uint64(preamble[wire.AtHorizon:])
	f.Stopped = word(wire.AtStopped) != 0
	if word(wire.AtStopped) == wire.StoppedAtLimit {
		f.Damage = fmt.Sprintf("recording stopped at its size limit after %d bytes while the program ran on, "+
			"so its last events are missing (--stop-at-size raises the limit)", f.extent)
	} else if f.Stopped {
		f.Damage = fmt.Sprintf("recording failed after %d bytes while the program ran on, so its last events are missing", f.extent)
	}
	if word(wire.AtExited) != 0 {
		signal := bytes.TrimRight(preamble[wire.AtSignal:wire.AtHorizon], "\x00")
		f.Exit = &Exit{Status: int(int32(word(wire.AtStatus))), Signal: string(signal)}
	}
	return int64(wire.AtHeader + len(body)), nil
}

func parseHeader(body string) Header {
	h := Header{Environment: map[string]string{}, Narrowed: EarlierRelease}
	for field := range strings.SplitSeq(body, "\x00") {
		key, value, _ := strings.Cut(field, "=")
		switch key {
		case "arg":
			h.Args = append(h.Args, value)
		case "dir":
			h.Dir = value
		case "pid":
			h.PID, _ = strconv.Atoi(value)
		case "started":
			nanoseconds, _ := strconv.ParseInt(value, 10, 64)
			h.Started = time.Unix(0, nanoseconds)
		case "build":
			h.BuildID = value
		case "program":
			if filepath.IsLocal(value) {
				h.Program = value
			}
		case "go":
			h.GoVersion = value
		case "platform":
			h.Platform = value
		case "godebug":
			h.GODEBUG = value
		case "race":
			h.Race = value == "true"
		case "narrowed":
			h.Narrowed = Twins
			if bytes, linked := strings.CutPrefix(value, "+"); linked {
				h.Narrowed, _ = strconv.Unquote(`"` + strings.ReplaceAll(bytes, "x", `\x`) + `"`)
			}
		case "log":
			h.Policy = value
		case "checkpoint-every":
			h.CheckpointEvery, _ = strconv.ParseUint(value, 10, 64)
		case "max-size":
			h.MaxSize, _ = strconv.ParseInt(value, 10, 64)
		case "values":
			h.NoValues = value == "none"
		case "seed":
			h.Seed = value
		case "env":
			hash, name, _ := strings.Cut(value, " ")
			h.Environment[name] = hash
		}
	}
	return h
}

// List returns the paths of the traces in the run folder dir, sorted by name.
func List(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), wire.TraceSuffix) && !entry.IsDir() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

// ReadHeader returns a trace's header without reading the rest, as [Open] does.
func ReadHeader(path string) (Header, error) {
	f, err := peek(path)
	if err != nil {
		return Header{}, err
	}
	return f.Header, nil
}

// IsStopped reports whether the file is a trace whose recording has [File.Stopped], without reading its records.
func IsStopped(path string) bool {
	f, err := peek(path)
	return err == nil && f.Stopped
}

// peek returns a closed File with only what its preamble and header say.
func peek(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	f := &File{Path: path, file: file}
	if _, err := f.readHeader(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}
