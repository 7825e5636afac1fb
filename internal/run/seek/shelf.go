package seek

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/scratch"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
	"github.com/ddgen/ddgen/replay/planner"
)

// A shelf is a file beside a trace, whose first line seals the rest for one purpose. What it
// holds is written into a program's memory, so one that was made elsewhere is never used.
type shelf struct {
	of              *trace.File
	suffix, purpose string
}

func (s shelf) path() string { return strings.TrimSuffix(s.of.Path, wire.TraceSuffix) + s.suffix }

func (s shelf) heading(data []byte) (string, error) {
	key, err := launch.Keyring().Own()
	if err != nil {
		return "", err
	}
	sum, err := key.Sum(fmt.Sprintln(s.purpose, s.of.Header.Started.UnixNano(), s.of.Header.BuildID, s.of.Size, s.of.Epochs()), bytes.NewReader(data))
	return "ddgen " + s.suffix + " 2 " + sum, err
}

// read returns nil for a file that it cannot use.
func (s shelf) read() []byte {
	contents, err := os.ReadFile(s.path())
	if err != nil {
		return nil
	}
	first, data, _ := bytes.Cut(contents, []byte("\n"))
	if want, err := s.heading(data); err != nil || want != string(first) {
		return nil
	}
	return data
}

// write replaces the file as a whole, so commands may share it.
func (s shelf) write(data []byte) error {
	first, err := s.heading(data)
	if err != nil {
		return err
	}
	file, err := scratch.CreateTemp(filepath.Dir(s.of.Path), s.suffix+"-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, headingErr := fmt.Fprintln(file, first)
	_, dataErr := file.Write(data)
	if err := errors.Join(headingErr, dataErr, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), s.path())
}

// keeps reports whether what is read of the program may stay with the run: it is the
// recorded build, and the user has not asked for its values to be kept out.
func (s *Seeker) keeps() bool {
	setting, set := s.process.Trace.Header.Environment[job.ValuesVariable]
	return s.options.Binary == "" && (!set || setting == wire.HashSetting("flat") || setting == wire.HashSetting(""))
}

func (s *Seeker) indexShelf() shelf { return shelf{s.process.Trace, wire.IndexSuffix, "index"} }

// routeShelf has the itinerary of the latest replay that succeeded, if that was for the same request.
func (s *Seeker) routeShelf(r Request) shelf {
	return shelf{s.process.Trace, wire.RouteSuffix, fmt.Sprintf("route %+v %t", r, s.options.NoIndex)}
}

// A keptItinerary is a line of JSON, which the route follows.
type keptItinerary struct {
	Epoch uint64
	planner.Itinerary
}

func (k keptItinerary) encode() []byte {
	route := k.Route
	k.Route = nil
	line, _ := json.Marshal(k) // it has only numbers and text
	return route.Append(append(line, '\n'))
}

func decodeItinerary(data []byte) (k keptItinerary, err error) {
	line, route, _ := bytes.Cut(data, []byte("\n"))
	err = json.Unmarshal(line, &k)
	if err == nil {
		k.Route, err = checkpoint.ParseRoute(route)
	}
	return k, err
}
