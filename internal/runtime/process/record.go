package process

import (
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"time"
	_ "unsafe" // for go:linkname

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/seal"
	"github.com/ddgen/ddgen/internal/base/store"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/edge"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/recorder"
	"github.com/ddgen/ddgen/logging/trace"
)

// The process's trace, and the file beside it that says how the process died. Both are "" if it does not record.
var tracePath, crashPath string

// record creates the trace of the process, and directs all events to it.
func record(to destination, settings job.Settings, asked job.Job) (err error) {
	dir := to.dir
	switch {
	case dir == "":
		dir, err = to.store.NewOwnRun()
		ownRun = dir
	case !to.inherited: // an ancestor's folder that is gone, such as a replay's, stays gone
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return err
	}
	program := findProgram()
	file, err := createTrace(dir, program.name)
	if err != nil {
		return err
	}
	store.HoldTrace(file)
	defer program.file.Close()
	var kept, sum string
	var keepErr error
	key := to.key(dir)
	if asked.Search.Programs != "" {
		kept, sum, keepErr = program.share(asked.Search.Programs, key)
	} else {
		kept, keepErr = program.keep(dir, settings.KeepProgram)
		sum = program.sum(kept, key)
	}
	output, err := recorder.Create(file, seal.Header(header(workingFolder(asked.Replay), program.buildID, kept, settings), sum, key), func(err error) {
		if !recorder.LacksRoom(keepErr) || !recorder.LacksRoom(err) { // one warning does for one fault
			warn("recording stops here, and the program runs on: " + err.Error())
		}
	})
	if err != nil {
		return errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	if recorder.LacksRoom(keepErr) {
		warn("cannot keep the program with its trace, and recording will stop when it too has no room: " + keepErr.Error())
	} else if keepErr != nil {
		warn("cannot keep the program with its trace: " + keepErr.Error())
	}
	goroutine.RecordTo(output)
	goroutine.LimitSize(settings.Limits)
	tracePath, _ = filepath.Abs(file.Name())
	crashPath = strings.TrimSuffix(file.Name(), wire.TraceSuffix) + wire.CrashSuffix
	keepCrash(crashPath)
	return nil
}

// createTrace makes NAME-PID.trace, or NAME-PID.2.trace and so on if that is taken.
func createTrace(dir, name string) (*os.File, error) {
	stem := filepath.Join(dir, name+"-"+strconv.Itoa(os.Getpid()))
	for count, suffix := 2, ""; ; count, suffix = count+1, "."+strconv.Itoa(count) {
		file, err := os.OpenFile(stem+suffix+wire.TraceSuffix, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
		if !errors.Is(err, fs.ErrExist) {
			return file, err
		}
	}
}

// keepCrash has Go write its report of a panic or a fatal error to path too.
// The report only adds to the trace, so a failure is not worth a warning.
func keepCrash(path string) {
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err == nil {
		_ = debug.SetCrashOutput(file, debug.CrashOptions{})
		file.Close()
	}
}

// narrowed is the header's field of that name. The tool has the linker set it, so it is empty after a plain go build.
//
//go:linkname narrowed ddgen.narrowed
var narrowed string

// workingFolder returns the one in which the program finds itself. For a hermetic replay that is its recording's.
func workingFolder(asked job.Replay) string {
	if asked.Hermetic {
		recorded, _ := trace.ReadHeader(asked.Trace) // the replayer reports what is wrong
		return recorded.Dir
	}
	dir, _ := os.Getwd()
	return dir
}

func header(dir, buildID, kept string, settings job.Settings) []string {
	fields := []string{
		"pid=" + strconv.Itoa(os.Getpid()),
		"started=" + strconv.FormatInt(time.Now().UnixNano()-goroutine.Now(), 10),
		"dir=" + dir,
		"build=" + buildID,
		"program=" + kept,
		"go=" + runtime.Version(),
		"platform=" + runtime.GOOS + "/" + runtime.GOARCH,
		"godebug=" + os.Getenv("GODEBUG"),
		"race=" + strconv.FormatBool(race.Enabled),
		"narrowed=" + narrowed,
		"seed=" + hex.EncodeToString(edge.Seed()),
		"log=" + settings.Log.String(),
		"checkpoint-every=" + strconv.FormatUint(settings.CheckpointEvery, 10),
		"max-size=" + strconv.FormatInt(settings.Limits.Reuse, 10),
	}
	for _, arg := range os.Args {
		fields = append(fields, "arg="+arg)
	}
	if !settings.KeepValues {
		fields = append(fields, "values=none")
	}
	return fields
}
