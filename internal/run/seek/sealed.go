package seek

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/scratch"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
	"github.com/ddgen/ddgen/replay/planner"
)

// A sealedFile lies beside a trace, whose first line seals the rest for one purpose. What it
// holds is written into a program's memory, so one that was made elsewhere is never used.
type sealedFile struct {
	of              *trace.File
	suffix, purpose string
}

func (s sealedFile) path() string { return strings.TrimSuffix(s.of.Path, wire.TraceSuffix) + s.suffix }

func (s sealedFile) heading(data []byte) (string, error) {
	key, err := launch.Keyring().Own()
	if err != nil {
		return "", err
	}
	sum, err := key.Sum(fmt.Sprintln(s.purpose, s.of.Header.Started.UnixNano(), s.of.Header.BuildID, s.of.Size, s.of.Epochs()), bytes.NewReader(data))
	return "ddgen " + s.suffix + " 2 " + sum, err
}

// read returns nil for a file that it cannot use.
func (s sealedFile) read() []byte {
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
func (s sealedFile) write(data []byte) error {
	first, err := s.heading(data)
	if err != nil {
		return err
	}
	return scratch.Replace(s.path(), func(draft *os.File) error {
		_, headingErr := fmt.Fprintln(draft, first)
		_, dataErr := draft.Write(data)
		return errors.Join(headingErr, dataErr)
	})
}

// keeps reports whether what is read of the program may stay with the run: it is the
// recorded build, and the user has not asked for its values to be kept out.
func (s *Seeker) keeps() bool {
	header := &s.process.Trace.Header
	setting, set := header.Environment[job.ValuesVariable] // which is all that tells before format version 4
	return s.options.Binary == "" && !header.NoValues && (!set || setting == wire.HashSetting("flat") || setting == wire.HashSetting(""))
}

func (s *Seeker) indexFile() sealedFile {
	return sealedFile{s.process.Trace, wire.IndexSuffix, "index " + s.options.Mode()}
}

// A keptPlan is that of the latest replay that succeeded. Its file has a line of JSON, and then the route.
type keptPlan struct {
	Epoch uint64
	planner.Plan
}

func (k keptPlan) encode() []byte {
	route := k.Route
	k.Route = nil
	line, _ := json.Marshal(k) // it has only numbers and text
	return route.Append(append(line, '\n'))
}

func decodePlan(data []byte) (k keptPlan, err error) {
	line, route, _ := bytes.Cut(data, []byte("\n"))
	err = json.Unmarshal(line, &k)
	if err == nil {
		k.Route, err = checkpoint.ParseRoute(route)
	}
	return k, err
}
