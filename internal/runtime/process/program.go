package process

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/base/seal"
	"github.com/ddgen/ddgen/internal/base/wire"
)

// A program is the running executable.
type program struct {
	name    string
	file    *os.File // nil if err is not
	err     error
	buildID string
}

func findProgram() program {
	path, err := os.Executable()
	p := program{name: "program", err: err}
	if err != nil {
		return p
	}
	p.name = strings.TrimSuffix(filepath.Base(path), ".exe")
	p.name = p.name[:min(len(p.name), 100)]
	// On Linux, this is the running file even if another has taken its name.
	p.file, p.err = os.Open("/proc/self/exe")
	if p.err != nil {
		p.file, p.err = os.Open(path)
	}
	if p.err == nil {
		p.buildID = readBuildID(p.file)
	}
	return p
}

// readBuildID finds the id that the linker puts near the start of every executable, or returns "".
func readBuildID(file *os.File) string {
	start := make([]byte, 64<<10)
	n, _ := file.ReadAt(start, 0)
	start = start[:n]
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		note := []byte("....Go\x00\x00") // an ELF note's type and name, which follow its size
		order.PutUint32(note, 4)
		if before, id, found := bytes.Cut(start, note); found && len(before) >= 4 {
			return string(id[:min(uint32(len(id)), order.Uint32(before[len(before)-4:]), 256)])
		}
	}
	_, id, _ := bytes.Cut(start, []byte("\xff Go build ID: \""))
	id, _, _ = bytes.Cut(id, []byte(`"`))
	return string(id[:min(len(id), 256)])
}

// sum returns the program's seal if a copy was kept, and else "".
func (p program) sum(kept string, key *seal.Key) string {
	if kept == "" {
		return ""
	}
	return key.SumProgram(io.NewSectionReader(p.file, 0, math.MaxInt64))
}

// share is keep and sum for the schedules of a search. The first of them leaves both in dir for the others.
func (p program) share(dir string, key *seal.Key) (kept, sum string, err error) {
	kept, err = p.keep(dir, true)
	if err != nil {
		return "", "", err
	}
	path := filepath.Join(dir, kept+".sum")
	if known, err := os.ReadFile(path); err == nil {
		return kept, string(known), nil
	}
	sum, draft := p.sum(kept, key), path+"."+strconv.Itoa(os.Getpid())
	if os.WriteFile(draft, []byte(sum), 0o600) == nil {
		_ = os.Rename(draft, path) // or else the next one works it out again
	}
	return kept, sum, nil
}

// keep copies the program into the run, unless it is there already, and returns the copy's name.
func (p program) keep(dir string, wanted bool) (string, error) {
	if p.err != nil {
		return "", p.err
	}
	if !wanted {
		return "", nil
	}
	info, err := p.file.Stat()
	if err != nil {
		return "", err
	}
	version := wire.MixString(uint64(info.Size()), p.buildID)
	if len(p.buildID) < 40 { // the user chose it, so it may not follow the contents
		version = wire.Mix(version, uint64(info.ModTime().UnixNano()))
	}
	name := p.name + "-" + strconv.FormatUint(version>>16, 16) + wire.ProgramSuffix
	path := filepath.Join(dir, name)
	if _, err := os.Stat(path); err == nil {
		return name, nil
	}
	partial := path + "." + strconv.Itoa(os.Getpid())
	duplicate, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o700)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(duplicate, p.file)
	err = errors.Join(err, duplicate.Close())
	if err == nil {
		err = os.Rename(partial, path)
	}
	if err != nil {
		_ = os.Remove(partial)
		return "", err
	}
	return name, nil
}
