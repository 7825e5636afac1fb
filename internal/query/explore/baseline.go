package explore

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/ddgen/ddgen/internal/history/display"
)

// A Baseline is a text file of accepted findings. Each line begins with a
// fingerprint, and the rest of it is for people, as are lines that begin with #.
type Baseline struct {
	Accepted map[string]bool
	path     string
	text     string
}

var fingerprintPattern = regexp.MustCompile(`^[0-9a-f]{16}$`)

// ReadBaseline reads the file at path. If mayBeNew is set, a missing one is empty.
func ReadBaseline(path string, mayBeNew bool) (*Baseline, error) {
	contents, err := os.ReadFile(path)
	if os.IsNotExist(err) && !mayBeNew {
		return nil, fmt.Errorf("--baseline: %s does not exist; add --accept to create it", path)
	} else if err != nil && !os.IsNotExist(err) {
		return nil, fmt.Errorf("--baseline: %w", err)
	}
	b := &Baseline{Accepted: map[string]bool{}, path: path, text: string(contents)}
	for i, line := range strings.Split(display.PlainLines(b.text), "\n") {
		words := strings.Fields(line)
		if len(words) == 0 || strings.HasPrefix(words[0], "#") {
			continue
		}
		fingerprint := strings.ToLower(words[0])
		if !fingerprintPattern.MatchString(fingerprint) {
			return nil, fmt.Errorf("%s:%d: %q is no fingerprint, which is 16 hexadecimal digits; begin a comment with #", path, i+1, display.Clip(words[0], 40))
		}
		b.Accepted[fingerprint] = true
	}
	return b, nil
}

// Accept adds findings to the end of the file, which otherwise stays as it is.
func (b *Baseline) Accept(found []*Finding) error {
	newline, added := "\n", ""
	if strings.Contains(b.text, "\r\n") {
		newline = "\r\n"
	}
	if b.text == "" {
		added = "# Findings that 'ddgen explore --baseline' accepts. Delete a line to have its finding reported again." + newline
	} else if !strings.HasSuffix(b.text, "\n") && len(found) > 0 {
		added = newline
	}
	for _, f := range found {
		added += fmt.Sprintf("%s %s: %s", f.Fingerprint, f.Kind, display.Clean(f.Title))
		if len(f.Parties) > 0 && f.Parties[0].Func != "" {
			added += " (" + display.Clean(f.Parties[0].Func) + ")"
		}
		added += newline
	}
	file, err := os.OpenFile(b.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err == nil {
		_, err = file.WriteString(added)
		err = cmp.Or(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("--baseline: %w", err)
	}
	return nil
}
