package cuts

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/scratch"
)

const (
	suffix      = ".cut"
	fileVersion = 1
	maxFile     = 256 << 20 // bytes; a goroutine takes about 20
)

// Names are small letters because some file systems take capitals for the same.
var validName = regexp.MustCompile(`^[a-z][a-z0-9_.-]{0,99}$`)

// A Saved cut is one that has a name in its run's folder.
type Saved struct {
	Name  string
	About string // what it is, for people; it comes from a file, so clean it before printing
	Cut   history.Cut
}

// cutFile is the contents of NAME.cut.
type cutFile struct {
	Version   int          `json:"version"`
	About     string       `json:"about"`
	Processes []cutProcess `json:"processes"`
}

// A cutProcess is known by its pid and its start, so that a cut is not taken for one of another recording.
type cutProcess struct {
	PID     int               `json:"pid"`
	Started int64             `json:"started"`
	Cut     map[string]uint64 `json:"cut"` // by the goroutine's id within the process
}

func folder(run *history.Run) string { return filepath.Dir(run.Processes[0].Trace.Path) }

// CheckName says why a cut cannot be saved under name, if it cannot.
func CheckName(name string) error {
	if name == "start" || name == "end" {
		return fmt.Errorf("%q already names a cut of every run", name)
	}
	if !validName.MatchString(name) {
		return fmt.Errorf("%q cannot name a cut: use a small letter, and then up to 99 small letters, digits, dots, dashes and underscores", name)
	}
	return nil
}

// Save keeps a cut in the run's folder, in place of any other of that name.
// It does not check that the cut is consistent, but [Load] does.
func Save(run *history.Run, saved Saved) error {
	if err := CheckName(saved.Name); err != nil {
		return err
	}
	contents := cutFile{Version: fileVersion, About: saved.About}
	for _, p := range run.Processes {
		counts := map[string]uint64{}
		for _, g := range p.Goroutines {
			if count := saved.Cut.Count(g); count > 0 {
				counts[p.Local(g.ID())] = count
			}
		}
		if len(counts) > 0 {
			contents.Processes = append(contents.Processes, cutProcess{p.Trace.Header.PID, p.Trace.Header.Started.UnixNano(), counts})
		}
	}
	err := scratch.Replace(filepath.Join(folder(run), saved.Name+suffix), func(draft *os.File) error {
		return json.NewEncoder(draft).Encode(contents)
	})
	if err != nil {
		return fmt.Errorf("cannot save the cut %s: %w", saved.Name, err)
	}
	return nil
}

// Names returns the names of the run's saved cuts, sorted.
func Names(run *history.Run) ([]string, error) {
	entries, err := os.ReadDir(folder(run))
	var names []string
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), suffix); ok && entry.Type().IsRegular() && CheckName(name) == nil {
			names = append(names, name)
		}
	}
	return names, err
}

// Load reads a saved cut, and checks that it is a consistent cut of run.
func Load(run *history.Run, name string) (Saved, error) {
	saved, err := Read(run, name)
	if err != nil {
		return Saved{}, err
	}
	if err := Check(run, saved.Cut); err != nil {
		return Saved{}, fmt.Errorf("cut %s: %w", name, err)
	}
	return saved, nil
}

// Read is [Load] without the walk that checks consistency.
func Read(run *history.Run, name string) (Saved, error) {
	path := filepath.Join(folder(run), name+suffix)
	if info, err := os.Lstat(path); CheckName(name) != nil || errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		names, _ := Names(run) // they are only a hint
		return Saved{}, fmt.Errorf("unknown cut %q; %s", name, filter.Suggest(name, append(names, "start", "end")))
	}
	file, err := os.Open(path)
	if err != nil {
		return Saved{}, err
	}
	defer file.Close()
	saved, err := decode(run, io.LimitReader(file, maxFile))
	if err != nil {
		return Saved{}, fmt.Errorf("%s: %w", path, err)
	}
	saved.Name = name
	return saved, nil
}

func decode(run *history.Run, file io.Reader) (Saved, error) {
	var contents cutFile
	if err := json.NewDecoder(file).Decode(&contents); err != nil {
		return Saved{}, fmt.Errorf("not a cut: %w", err)
	}
	if contents.Version != fileVersion {
		return Saved{}, fmt.Errorf("the cut has format version %d, and this ddgen reads version %d", contents.Version, fileVersion)
	}
	saved := Saved{About: contents.About, Cut: run.Start()}
	for _, part := range contents.Processes {
		found := 0
		for _, p := range run.Processes {
			if p.Trace.Header.PID != part.PID || p.Trace.Header.Started.UnixNano() != part.Started {
				continue
			}
			for _, g := range p.Goroutines {
				if count, ok := part.Cut[p.Local(g.ID())]; ok {
					saved.Cut[g.Index] = count
					found++
				}
			}
		}
		if found < len(part.Cut) {
			return Saved{}, errors.New("the cut names goroutines that this run lacks; it was saved for another recording, or for more of this one's traces")
		}
	}
	return saved, nil
}
