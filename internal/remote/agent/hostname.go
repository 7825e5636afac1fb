package agent

import (
	"os"
	"regexp"
	"strings"
)

var notInHostName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// HostName returns the host's name as an agent's, or "" if it is unknown.
func HostName() string {
	host, _ := os.Hostname() // Serve refuses an empty name, and says what a name may be
	host, _, _ = strings.Cut(host, ".")
	return notInHostName.ReplaceAllString(host, "-")
}
