package epoch

import "testing"

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{"0": 0, "1000000": 1e6, "500MB": 500e6, "500 mb": 500e6, "1.5GiB": 3 << 29, "2g": 2e9, "1024KiB": 1 << 20} {
		if got, err := ParseSize(text); got != want || err != nil {
			t.Errorf("%q is %d, want %d: %v", text, got, want, err)
		}
	}
	for _, text := range []string{"", "MB", "-1MB", "500", "0.5MB", "1e9", "1.2.3MB", "5 MB ", "5MBs", "99999999TB", "NaN"} {
		if got, err := ParseSize(text); err == nil {
			t.Errorf("%q is taken for %d", text, got)
		}
	}
}
