package console

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/ddgen/ddgen/internal/base/runtimepath"
	"github.com/ddgen/ddgen/internal/base/stacks"
)

// programFrames returns a stack as it would be without ddgen.
func programFrames(frames []stacks.Frame) []stacks.Frame {
	isGo := func(f stacks.Frame) bool { return f.In("runtime.", "sync.", "internal/", "reflect.", "time.") }
	// What the innermost frame of ddgen's waits in is ddgen's too.
	if first := slices.IndexFunc(frames, func(f stacks.Frame) bool { return !isGo(f) }); first >= 0 && isOwn(frames[first]) {
		frames = frames[first:]
	}
	var kept []stacks.Frame
	for i, f := range frames {
		// The literal that holds a select's native cases is called by the runtime, and calls nothing of the program's.
		parks := len(kept) == 0 && i+1 < len(frames) && runtimepath.Machinery(frames[i+1].Function) == "channel"
		if !isOwn(f) && !parks {
			kept = append(kept, f)
		}
	}
	return kept
}

func isOwn(f stacks.Frame) bool {
	return runtimepath.Machinery(f.Function) != "" || f.In(runtimepath.Module+"/snapshot")
}

// shortPath returns a position, relative to the working directory if it lies within that.
func shortPath(file string, line int) string {
	if dir, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(dir, file); err == nil && filepath.IsLocal(relative) {
			file = relative
		}
	}
	return file + ":" + strconv.Itoa(line)
}
