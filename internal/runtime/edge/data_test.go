package edge

import (
	"bytes"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/logging/trace"
)

func TestOnlyAddressesMayDiffer(t *testing.T) {
	long := strings.Repeat("x", 100)
	for _, test := range []struct {
		then, now string
		same      bool
	}{
		{"at 0xc000012345\n", "at 0x1f3a9c04e010\n", true},
		{long + "{0xc000012345 0xc000099999}", long + "{0xc000054321 0xc000011111}", true},
		{"total 41", "total 42", false},
		{long + "1", long + "2", false},
		{"0xc000012345" + long + "1", "0xc000012345" + long + "2", false},
		{"crc 0xdeadbeef", "crc 0xdeadbee0", false},
		{"hash 0x0123456789abcdef", "hash 0x0123456789abcde0", false},
		{long + "0xc000012345 a", long + " a0xc000012345", false},
	} {
		if same := bytes.Equal(appendData(nil, new(0), []byte(test.then)), appendData(nil, new(0), []byte(test.now))); same != test.same {
			t.Errorf("%q and %q count as the same: %t", test.then, test.now, same)
		}
	}
}

func TestDataIsDescribedByItsStart(t *testing.T) {
	if got, want := trace.DescribeRequest(appendData([]byte("write(1)"), new(0), []byte("a\x00"), []byte("0xc000012345"))), `write(1) of "a\x000x…"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	got := trace.DescribeRequest(appendData([]byte("write(1)"), new(0), bytes.Repeat([]byte("x"), 1000)))
	if want := `write(1) of "` + strings.Repeat("x", shownData) + `"… (1000 bytes, hash `; !strings.HasPrefix(got, want) {
		t.Errorf("got %s, want it to begin with %s", got, want)
	}
}

func TestAnAddressMaySpanTwoWrites(t *testing.T) {
	written := func(address, rest string, at int) []byte {
		text, digits := strings.Repeat(" ", 4096-at)+address+rest, 0
		return appendData(appendData(nil, &digits, []byte(text[:4096])), &digits, []byte(text[4096:]))
	}
	for at := range len("0xc000012345") + 2 {
		then := written("0xc000012345", " is 41", at)
		if !bytes.Equal(then, written("0xc1119abcde", " is 41", at)) || bytes.Equal(then, written("0xc000012345", " is 42", at)) {
			t.Errorf("a flush after %d characters of an address matters", at)
		}
	}
}
