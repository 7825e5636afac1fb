package build

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ddgen/ddgen/internal/history/display"
)

const (
	// quietVariable, set to "off", stops the lines that a first build prints.
	quietVariable = "DDGEN_PROGRESS"

	firstNotice    = 5 * time.Second
	noticeInterval = time.Minute
	// manyPackages is more than an edit usually has compiled again.
	manyPackages = 25

	compiledFile = "compiled" // in the scratch folder; the hook adds a byte for each package
)

// A buildProgress passes on what is written to it, and says what a long build is doing. A terminal has a line
// that changes. A build that fills the caches also prints a line now and then, which a log shows too.
type buildProgress struct {
	*display.StatusLine
	began        time.Time
	scratch      string
	newLibraries atomic.Bool // some had to be rewritten

	stop    context.CancelFunc
	noticer sync.WaitGroup
}

func newProgress(to io.Writer) *buildProgress {
	return &buildProgress{StatusLine: display.NewStatusLine(to), began: time.Now(), stop: func() {}}
}

// start prints notices until finish is called or a test begins to run.
func (b *buildProgress) start(ctx context.Context, scratch string) {
	b.scratch = scratch
	if os.Getenv(quietVariable) == "off" {
		return
	}
	ctx, b.stop = context.WithCancel(ctx)
	b.noticer.Go(func() {
		ticker := time.NewTicker(time.Second)
		defer ticker.Stop()
		var last time.Duration
		for !marked(scratch, testRanMark) {
			elapsed := time.Since(b.began)
			if text := notice(elapsed, last, b.newLibraries.Load(), b.compiled()); text != "" {
				fmt.Fprintln(b, "ddgen:", text)
				last = elapsed
			}
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
		}
	})
}

// notice returns the line that is due, or "". last is when the one before was printed, or 0.
func notice(elapsed, last time.Duration, newLibraries bool, compiled int) string {
	switch {
	case last == 0 && elapsed >= firstNotice && (newLibraries || compiled >= manyPackages):
		return "instrumenting and compiling libraries; later builds take them from the cache"
	case last > 0 && elapsed-last >= noticeInterval:
		return "still building " + sofar(elapsed, compiled)
	}
	return ""
}

func sofar(elapsed time.Duration, compiled int) string {
	if compiled == 0 {
		return fmt.Sprintf("(%d s)", int(elapsed.Seconds()))
	}
	return fmt.Sprintf("(%d s, %s compiled)", int(elapsed.Seconds()), display.Count(compiled, "package"))
}

// showStep names on a terminal what the build is doing, once that has taken a second.
func (b *buildProgress) showStep(step string) {
	b.Show(time.Second, func() string { return "ddgen: " + step + " " + sofar(time.Since(b.began), b.compiled()) })
}

// finish ends all reports of progress. It may be called again.
func (b *buildProgress) finish() {
	b.stop()
	b.noticer.Wait()
	b.Hide()
}

func (b *buildProgress) compiled() int {
	info, err := os.Stat(filepath.Join(b.scratch, compiledFile))
	if err != nil {
		return 0
	}
	return int(info.Size())
}

// countCompiled is the hook's side of [buildProgress.compiled].
func countCompiled(scratch string) {
	_ = appendFile(filepath.Join(scratch, compiledFile), ".") // the count is only for show
}
