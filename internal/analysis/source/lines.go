package source

import (
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// Lines gives the source lines of the sites of several processes.
type Lines struct{ files map[*history.Process]*Files }

// Of is [Files.Line] for a site of p.
func (l *Lines) Of(p *history.Process, site *trace.Site) string {
	if l.files == nil {
		l.files = map[*history.Process]*Files{}
	}
	if l.files[p] == nil {
		l.files[p] = FilesOf(p)
	}
	return l.files[p].Line(site)
}
