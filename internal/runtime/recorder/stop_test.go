package recorder

import (
	"testing"

	"github.com/ddgen/ddgen/internal/base/job"
)

func TestSpareDisk(t *testing.T) {
	const mib, disk = 1 << 20, 100 << 30
	for _, c := range []struct {
		name         string
		spare, stops bool
		extent, free int64
	}{
		{"there is room", true, false, 900 * mib, 1000 * mib},
		{"it has more than is left", true, true, 900 * mib, 800 * mib},
		{"the user has set its size", false, false, 900 * mib, 800 * mib},
		{"the rest is the program's", false, true, mib, 64 * mib},
	} {
		f := File{limits: job.Limits{SpareDisk: c.spare}, extent: c.extent}
		if err := f.spareDisk(mib, uint64(c.free), disk); (err != nil) != c.stops {
			t.Errorf("%s: %v", c.name, err)
		}
	}
}
