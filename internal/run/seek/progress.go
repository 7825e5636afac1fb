package seek

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// readProgress returns what an index replay has noted beside its index.
func readProgress(index string) (events uint64, risked string) {
	data, _ := os.ReadFile(index + checkpoint.ProgressSuffix) // it may not have begun
	if len(data) < 8 {
		return 0, ""
	}
	risked, _, _ = strings.Cut(string(data[8:]), "\n")
	return binary.LittleEndian.Uint64(data), risked
}

// showProgress keeps a bar on a terminal until the result is called.
func showProgress(to io.Writer, index string, total uint64) (stop func()) {
	if file, ok := to.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return func() {}
	}
	const eraseLine = "\r\x1b[K"
	var drawer sync.WaitGroup
	ticks, done := time.Tick(200*time.Millisecond), make(chan struct{})
	drawer.Go(func() {
		for {
			select {
			case <-ticks:
				events, _ := readProgress(index)
				fmt.Fprint(to, eraseLine, bar(events, total))
			case <-done:
				fmt.Fprint(to, eraseLine)
				return
			}
		}
	})
	return func() {
		close(done)
		drawer.Wait()
	}
}

func bar(done, total uint64) string {
	const width = 30
	percent := int(100 * min(done, total) / max(total, 1))
	return fmt.Sprintf("ddgen: [%-*s] %3d%% of %s", width, strings.Repeat("#", width*percent/100), percent, display.Count(total, "event"))
}
