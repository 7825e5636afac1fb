package display

import (
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/logging/trace"
)

// Brief is [Names.Position] for a line that has several. Of a file far from the working directory
// it has only so much of the path's end as tells it from the run's other files.
func (n *Names) Brief(site *trace.Site) string {
	position := n.Position(site)
	if !filepath.IsAbs(position) {
		return position
	}
	if n.endings == nil {
		n.endings = map[string]int{}
		seen := map[string]bool{}
		for _, p := range n.run.Processes {
			for _, s := range p.Sites() {
				if !seen[s.File] {
					for _, ending := range endings(s.File) {
						n.endings[ending]++
					}
				}
				seen[s.File] = true
			}
		}
	}
	for _, ending := range endings(site.File) {
		if n.endings[ending] == 1 {
			return Clean(ending) + ":" + strconv.Itoa(site.Line)
		}
	}
	return position
}

// endings returns the first few of c.go, b/c.go and a/b/c.go for /a/b/c.go.
func endings(file string) (all []string) {
	const few = 4
	parts := strings.Split(filepath.ToSlash(file), "/")
	for i := len(parts) - 1; i > 0 && len(all) < few; i-- {
		all = append(all, path.Join(parts[i:]...))
	}
	return all
}
