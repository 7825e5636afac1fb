package history

import "github.com/ddgen/ddgen/logging/trace"

// IsIncidental reports whether a kind of note only holds what a goroutine got from the system or from a search.
// Such a note is of no operation, and may come in the middle of a wait.
func IsIncidental(kind trace.Kind) bool {
	return kind == trace.Exchange || kind == trace.Stored || kind == trace.Getenv || kind == trace.Turn
}

// A siteUse says which sorts of record have a site.
type siteUse uint8

const (
	byIncidental siteUse = 1 << iota
	byOthers
)

func (s *scanner) useSite(r *trace.Record) {
	use := byOthers
	if IsIncidental(r.Kind) {
		use = byIncidental
	}
	if int64(r.Site) < int64(len(s.siteUses)) {
		s.siteUses[r.Site] |= use
	}
}

// listSites leaves out the sites that only incidental notes have, so that a line which prints does not pass for an operation.
func (s *scanner) listSites() {
	for number, site := range s.sites {
		if number > 0 && s.siteUses[number] != byIncidental {
			s.listedSites = append(s.listedSites, site)
			s.hasLibraries = s.hasLibraries || site.Library
		}
	}
}
