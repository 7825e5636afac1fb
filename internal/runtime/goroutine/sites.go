package goroutine

import (
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/callers"
	"github.com/ddgen/ddgen/internal/runtime/recorder"
	"github.com/ddgen/ddgen/logging/trace"
)

var sites recorder.Sites

func init() { sites.Caller = caller }

// Site returns the number by which records name a site. That of a library's site also
// stands for the user's call that led there, so the goroutine that has come to it must be the one to ask.
//
//go:norace
func Site(text site.Text) uint32 { return sites.Number(output, text) }

// SiteIn numbers a place that was read from a stack, with its file. It looks for no call.
//
//go:norace
func SiteIn(text site.Text, file string) uint32 { return sites.NumberIn(output, text, file) }

// NoteFact writes something that belongs to no goroutine.
func NoteFact(fact trace.Fact) { sites.Fact(output, fact) }

// SiteText is the inverse of [Site].
func SiteText(number uint32) site.Text { return sites.Text(number) }

// Origin says whose code the site with a number is in.
//
//go:norace
func Origin(number uint32) recorder.Origin { return sites.Origin(number) }

// Call returns the number of the user's site that stands for one that the caller has come to:
// itself, or the call that led into the library. It is 0 if there is none.
//
//go:norace
func Call(text site.Text) uint32 { return sites.Call(output, text) }

//go:norace
func caller() (call uint32, background bool) {
	if nearest := callers.Nearest(); nearest != nil {
		return SiteIn(nearest.Site, nearest.File), false
	}
	if g, id := Current(); g.ID == id {
		return g.Cause, true
	}
	return 0, true
}
