package seek

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// readProgress returns what an index replay has noted beside its index: how far it is, and what it is reading that may crash it.
func readProgress(index string) (events uint64, risked string) {
	data, _ := os.ReadFile(index + checkpoint.ProgressSuffix) // it may not have begun
	if len(data) < 8 {
		return 0, ""
	}
	risked, _, _ = strings.Cut(string(data[8:]), "\n")
	return binary.LittleEndian.Uint64(data), risked
}

// showProgress keeps a bar on a terminal until the result is called.
func showProgress(to io.Writer, index string, total uint64) (hide func()) {
	line := display.NewStatusLine(to)
	line.Show(200*time.Millisecond, func() string {
		events, _ := readProgress(index)
		return bar(events, total)
	})
	return line.Hide
}

func bar(done, total uint64) string {
	const width = 30
	percent := int(100 * min(done, total) / max(total, 1))
	return fmt.Sprintf("ddgen: [%-*s] %3d%% of %s", width, strings.Repeat("#", width*percent/100), percent, display.Count(total, "event"))
}
