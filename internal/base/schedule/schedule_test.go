package schedule

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/ddgen/ddgen/replay/search"
)

func TestConfigSurvivesItsText(t *testing.T) {
	want := Config{
		Plan: search.Plan{
			Strategy: search.PCT, Seed: 1 << 63, Noise: 1.0 / 3, Depth: 2, Length: 3, Hold: 4, Until: 5, Skip: 6, After: 7, Window: 8, Wait: 18, Alone: true,
			Forced: []search.Choice{{Point: 1<<64 - 1, Value: 9}, {Point: 10, Value: 11}},
			Focus:  []uint64{21, 22}, Revisions: []uint64{23}, Faults: 24, FaultRate: 1.0 / 7, LongestFault: 25,
		},
		Target: "a b/\"c\"\n.TestÄ", Values: 12, Start: -13, MaxDelay: time.Second, MaxSteps: 14, MaxSpin: 15,
		Unfair: 26, RealSockets: true, Race: true, Fine: true, Patient: true, Punctual: true, Suspects: []uint64{16, 17},
		RealTime: time.Minute, Secrets: []Secret{{19, []byte{0, 255}}, {20, []byte("\n")}},
	}
	for _, text := range []string{want.String(), strings.ReplaceAll(want.String(), "\n", "\r\n")} {
		if got, err := ParseConfig(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v and %v from %q", got, err, text)
		}
	}
	for _, text := range []string{"", strings.Replace(want.String(), "schedule 1", "schedule 2", 1), want.String() + "force 1\n", want.String() + "x"} {
		if _, err := ParseConfig(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestJournalSurvivesBeingCutAnywhere(t *testing.T) {
	var text strings.Builder
	w := Writer{Write: func(line []byte) { text.Write(line) }}
	held, timer := Party{2, 3, "a\nsite"}, Party{Site: "timer"}
	w.Once(Began)
	w.Once(Began)
	w.Note(Switched, []uint64{4, 5}, held, timer)
	w.Note(Delayed, []uint64{6})
	w.Note(Delayed, []uint64{7})
	w.Note(Skipped, []uint64{8})
	w.Note(Endless, nil, timer, held)
	w.Note(Reached, []uint64{10})
	w.Note(Reached, []uint64{21})
	w.Write(Line(ReadSecret, []uint64{11}, "\x00\xff"))
	w.Note(Drew, []uint64{9, 1000}, held)
	want := Journal{
		Marks: map[Mark]bool{Began: true, NamedSite: true, Switched: true, Delayed: true, Skipped: true, Endless: true, Drew: true, Reached: true, ReadSecret: true},
		Decisions: []Decision{
			{Choice: search.Choice{Point: 4, Value: 5}, Passed: held, Ran: timer},
			{Choice: search.Choice{Point: 9, Value: 1000}, Ran: held, Draw: true},
		},
		Reached: 21, Secrets: []Secret{{11, []byte{0, 255}}},
		Delay: 13, Skipped: 8, Endless: []Party{timer, held},
	}
	if got := ParseJournal(text.String()); !reflect.DeepEqual(got, want) || strings.Count(text.String(), "B\n") != 1 {
		t.Fatalf("got %+v from %q", got, text.String())
	}
	for length := range text.Len() {
		for i, got := range ParseJournal(text.String()[:length]).Decisions {
			if i > 0 || got != want.Decisions[0] {
				t.Errorf("the first %d bytes give %+v", length, got)
			}
		}
	}
}
