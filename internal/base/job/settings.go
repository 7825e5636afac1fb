package job

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/logging"
	"github.com/ddgen/ddgen/snapshot/algorithm"
)

// The variables that other packages name.
const (
	OutVariable           = "DDGEN_OUT"
	ListenVariable        = "DDGEN_LISTEN"
	SnapshotVariable      = "DDGEN_SNAPSHOT"
	SnapshotEveryVariable = "DDGEN_SNAPSHOT_EVERY"
	ValuesVariable        = "DDGEN_VALUES"
	keepProgramVariable   = "DDGEN_KEEP_PROGRAM"
)

// Settings are what the user's variables say.
type Settings struct {
	Out     string // the run's folder, os.DevNull for no recording, or "" for a new run in the store
	Store   string // the folder of the stored runs, or "" for the usual one
	Cache   string // the folder of all that ddgen caches, or "" for the usual one
	Sockets string // the folder in which the user's processes listen for a console

	Listen bool // the process listens for a console
	Wait   bool // and stays at its beginning until one has attached

	KeepProgram     bool // the run gets a copy of the executable
	VectorClocks    bool
	Snapshot        string // the algorithm
	SnapshotEvery   uint64 // messages between snapshots, or 0 if they are not counted
	CheckpointEvery uint64 // messages to an epoch, or 0 if they are not counted
	Log             logging.Policy
	KeepValues      bool // the trace may hold the values of messages and variables
	Limits          Limits
}

// Limits bound the size of a trace. A size of 0 sets no bound.
type Limits struct {
	Reuse int64 // at this size it drops its oldest epochs
	Stop  int64 // at this size recording stops
	// SpareDisk also stops it once it is larger than the room that is left on
	// its disk, so that many processes together cannot fill that either.
	SpareDisk bool
}

// DefaultLimits hold unless the user gives either size. A run of 100 million events fits.
var DefaultLimits = Limits{Stop: 1 << 30, SpareDisk: true}

const (
	defaultSnapshot        = "morgan"
	defaultCheckpointEvery = 100_000
)

// ParseSettings reads the variables that getenv gives. It has a warning for each that it cannot use.
func ParseSettings(getenv func(string) string) (s Settings, warnings []string) {
	s = Settings{KeepValues: true, Snapshot: defaultSnapshot, CheckpointEvery: defaultCheckpointEvery, Limits: DefaultLimits}
	s.Out, s.Store, s.Cache = getenv(OutVariable), getenv("DDGEN_STORE"), getenv("DDGEN_CACHE")
	// The usual folder is not in $TMPDIR, on which a service and a shell may disagree.
	s.Sockets = cmp.Or(getenv("DDGEN_SOCKETS"), filepath.Join("/tmp", "ddgen-"+strconv.Itoa(os.Geteuid())))
	s.KeepProgram = getenv(keepProgramVariable) != "0"
	listen := getenv(ListenVariable)
	s.Listen, s.Wait = listen != "" && listen != "0", listen == "wait"
	for _, setting := range Table() {
		text := getenv(setting.Variable)
		if text == "" {
			continue
		}
		switch err := setting.parse(&s, text); {
		case err == nil:
		case setting.warning != "":
			warnings = append(warnings, setting.Variable+strings.Replace(setting.warning, "%q", strconv.Quote(text), 1))
		default:
			warnings = append(warnings, setting.Variable+": "+err.Error()+"; "+setting.remedy)
		}
	}
	return s, warnings
}

// A Setting is a variable that users may set, with the flag that sets it.
type Setting struct {
	Variable    string
	Flag, Usage string
	Values      []string // for shell completion

	// parse stores what text says. With an error, it leaves what the program is to do instead.
	parse   func(s *Settings, text string) error
	remedy  string             // follows the error in a program's warning
	warning string             // follows the variable's name there, in place of both
	check   func(string) error // takes the place of parse for the command, which is stricter
}

// Check returns the error for which the command refuses a value.
func (s Setting) Check(text string) error {
	if s.check != nil {
		return s.check(text)
	}
	return s.parse(new(Settings), text)
}

// Table returns the settings that have a flag. It is a function so that programs keep none of it in memory.
func Table() []Setting {
	return []Setting{
		{
			Variable: SnapshotVariable, Flag: "snapshot", Values: algorithm.Names(),
			Usage: "take snapshots with this `ALGORITHM`: " + strings.Join(algorithm.Names(), ", ") + " (default " + defaultSnapshot + ")",
			parse: parseSnapshot, remedy: "using " + defaultSnapshot,
		},
		{
			Variable: SnapshotEveryVariable, Flag: "snapshot-every",
			Usage: "take a snapshot each time that so many `MESSAGES` have been sent",
			parse: func(s *Settings, text string) error { return parseMessages(&s.SnapshotEvery, text) }, check: checkSnapshotEvery,
			warning: ": %q is no number of messages, so none are counted; give a whole number, such as 1000",
		},
		{
			Variable: "DDGEN_CLOCK", Flag: "clock", Values: []string{"lamport", "vector"},
			Usage: "stamp messages with this `CLOCK`: lamport or vector (default lamport)",
			parse: parseClock, warning: " is %q, and must be lamport or vector; using lamport",
		},
		{
			Variable: "DDGEN_CHECKPOINT_EVERY", Flag: "checkpoint-every",
			Usage: "begin an epoch, in which loops take checkpoints, after so many `MESSAGES`; 0 for never (default " + strconv.Itoa(defaultCheckpointEvery) + ")",
			parse: func(s *Settings, text string) error { return parseMessages(&s.CheckpointEvery, text) }, remedy: "using " + strconv.Itoa(defaultCheckpointEvery),
		},
		{
			Variable: "DDGEN_LOG", Flag: "log", Values: logging.Policies(),
			Usage: "log the messages that this `POLICY` picks: epoch, domino, bounded[:INTERVALS], all, none (default epoch)",
			parse: parseLog, remedy: "using epoch",
		},
		{
			Variable: ValuesVariable, Flag: "values", Values: []string{"flat", "none"},
			Usage: "keep these `VALUES` of logged messages and checkpoints in the trace: flat or none (default flat)",
			parse: parseValues, remedy: "using none",
		},
		{
			Variable: "DDGEN_MAX_SIZE", Flag: "max-size",
			Usage: "keep each trace within this `SIZE`, such as 500MB, by dropping its oldest epochs",
			parse: func(s *Settings, text string) error { return s.Limits.parse(&s.Limits.Reuse, text) }, remedy: "ignoring it",
		},
		{
			Variable: "DDGEN_STOP_AT_SIZE", Flag: "stop-at-size",
			Usage: "stop recording a process when its trace has this `SIZE`; 0 for never (default 1GiB, unless --max-size is given)",
			parse: func(s *Settings, text string) error { return s.Limits.parse(&s.Limits.Stop, text) }, remedy: "ignoring it",
		},
	}
}

func parseSnapshot(s *Settings, name string) error {
	err := algorithm.Check(name)
	if err == nil {
		s.Snapshot = name
	}
	return err
}

func parseMessages(count *uint64, text string) error {
	n, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		return errors.New(strconv.Quote(text) + " is no number of messages; give a whole number, such as 100000, or 0 for no checkpoints")
	}
	*count = n
	return nil
}

func checkSnapshotEvery(text string) error {
	var count uint64
	if parseMessages(&count, text) != nil || count == 0 {
		return errors.New(strconv.Quote(text) + " is no number of messages; give a whole number from 1 up, such as 1000")
	}
	return nil
}

func parseClock(s *Settings, name string) error {
	s.VectorClocks = name == "vector"
	if name != "lamport" && name != "vector" {
		return errors.New(strconv.Quote(name) + " is no clock; there are lamport, vector")
	}
	return nil
}

func parseLog(s *Settings, text string) error {
	policy, err := logging.ParsePolicy(text)
	if err == nil {
		s.Log = policy
	}
	return err
}

// parseValues takes a misspelt choice for none, since it may be a wish for privacy.
func parseValues(s *Settings, text string) error {
	s.KeepValues = text == "flat"
	if text != "flat" && text != "none" {
		return errors.New(strconv.Quote(text) + " is no choice of values; there are flat, none")
	}
	return nil
}

// parse sets one of l's sizes. The first that the user gives takes the place of all the defaults.
func (l *Limits) parse(limit *int64, text string) error {
	size, err := parseSize(text)
	if err != nil {
		return err
	}
	if *l == DefaultLimits {
		*l = Limits{}
	}
	*limit = size
	return nil
}

// parseSize reads a trace's largest size in bytes, such as 500MB or 1.5GiB. 0 sets no limit.
func parseSize(text string) (int64, error) {
	const smallest = 1_000_000
	units := map[string]float64{
		"": 1, "b": 1,
		"k": 1e3, "kb": 1e3, "kib": 1 << 10, "m": 1e6, "mb": 1e6, "mib": 1 << 20,
		"g": 1e9, "gb": 1e9, "gib": 1 << 30, "t": 1e12, "tb": 1e12, "tib": 1 << 40,
	}
	unit := strings.TrimLeft(text, "0123456789.")
	count, err := strconv.ParseFloat(text[:len(text)-len(unit)], 64)
	scale, known := units[strings.ToLower(strings.TrimPrefix(unit, " "))]
	switch size := count * scale; {
	case err != nil || !known || size >= 1<<62:
		return 0, errors.New(strconv.Quote(text) + " is no size; give one such as 500MB or 2GiB")
	case size != 0 && size < smallest:
		return 0, errors.New(strconv.Quote(text) + " is too small for a trace; give at least 1MB")
	default:
		return int64(size), nil
	}
}
