package generate

import "slices"

// calls are the patterns of the functions whose calls are recorded, and those of them that have matched one.
type calls struct{ patterns, matched []string }

// checkCalls names the patterns that have no effect.
func (j *job) checkCalls() {
	for _, pattern := range j.calls.patterns {
		if !slices.Contains(j.calls.matched, pattern) {
			j.Notes = append(j.Notes, "--calls "+pattern+" matches no function of these packages")
		}
	}
}
