package main

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ddgen/ddgen/internal/query/explore"
)

func TestSearchProgress(t *testing.T) {
	for terminal, want := range map[bool]string{
		false: "ddgen: 2,000 schedules in 20s, 1 finding\n",
		true:  "\r\x1b[Kddgen: 1,000 schedules in 10s, 1 finding\r\x1b[Kddgen: 2,000 schedules in 20s, 1 finding\r\x1b[K",
	} {
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			progress := &searchProgress{&out, terminal, time.Now(), time.Now()}
			for _, runs := range []int{1000, 2000} {
				time.Sleep(10 * time.Second)
				progress.show(explore.Progress{Runs: runs, Findings: 1})
				progress.show(explore.Progress{Runs: runs + 1, Findings: 1})
			}
			progress.clear()
			if out.String() != want {
				t.Errorf("got %q, want %q", out.String(), want)
			}
		})
	}
}
