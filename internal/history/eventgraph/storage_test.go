package eventgraph

import "testing"

func TestColumnTakesOnlyTheHalvesThatItNeeds(t *testing.T) {
	var c column
	for n, test := range []struct {
		number    uint64
		low, high bool
	}{{0, false, false}, {0, false, false}, {7, true, false}, {1<<32 - 1, true, false}, {1 << 32, true, true}, {1<<64 - 1, true, true}} {
		c.set(Node(n), test.number, 4)
		if c.at(Node(n)) != test.number || (c.low != nil) != test.low || (c.high != nil) != test.high {
			t.Errorf("after %d was set, the column is %v", test.number, c)
		}
	}
	if c.at(2) != 7 || c.at(100) != 0 {
		t.Errorf("growing has changed the column to %v", c)
	}
}

func TestHoleKeepsSeqsAndCutsRight(t *testing.T) {
	for _, seqs := range [][]uint64{{0, 1, 2}, {5, 6, 7}, {0, 1, 8, 9}, {}} {
		g := newDAG(1)
		for _, seq := range seqs {
			g.skipTo(0, seq)
			if n := g.push(0, 0); g.Seq(n) != seq {
				t.Errorf("%v: node %d has the Seq %d", seqs, n, g.Seq(n))
			}
		}
		held := 0
		for seq := range uint64(12) {
			want := None
			if held < len(seqs) && seqs[held] == seq {
				want = Node(held + 1)
			}
			if g.At(0, seq) != want || g.Held(0, seq) != held || g.Last([]uint64{seq}, 0) != Node(held) {
				t.Errorf("%v: at %d is node %d, after %d events; want %d, after %d", seqs, seq, g.At(0, seq), g.Held(0, seq), want, held)
			}
			if want != None {
				held++
			}
		}
	}
}
