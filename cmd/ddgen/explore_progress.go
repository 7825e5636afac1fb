package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/query/explore"
)

// A searchProgress is one changing line on a terminal, and a line now and then in a log.
type searchProgress struct {
	out          io.Writer
	terminal     bool
	began, shown time.Time
}

func newSearchProgress(out *os.File) *searchProgress {
	return &searchProgress{out, term.IsTerminal(int(out.Fd())), time.Now(), time.Now()}
}

func (p *searchProgress) show(progress explore.Progress) {
	interval, format := 15*time.Second, "ddgen: %s\n"
	if p.terminal {
		interval, format = 200*time.Millisecond, "\r\x1b[Kddgen: %s"
	}
	if time.Since(p.shown) < interval && (!progress.Shrinking || !p.terminal) {
		return
	}
	p.shown = time.Now()
	line := fmt.Sprintf("%s in %v, %s", display.Count(progress.Runs, "schedule"), time.Since(p.began).Round(time.Second), display.Count(progress.Findings, "finding"))
	if progress.Shrinking {
		line += "; shrinking"
	}
	fmt.Fprintf(p.out, format, line)
}

func (p *searchProgress) clear() {
	if p.terminal {
		fmt.Fprint(p.out, "\r\x1b[K")
	}
}
