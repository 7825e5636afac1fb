package groups_test

import (
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/cuts"
	"github.com/ddgen/ddgen/internal/analysis/groups"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

// A producer stays one message ahead of its consumer, and both log. The logger's lock then ties each message to the next.
func TestLibraryLocksJoinNoGroups(t *testing.T) {
	const messages = 30
	p := historytest.Start(t, t.TempDir(), "app")
	logs, sends, receives := p.Library(p.Call(1, "main", "log.Print"), "log", "mu"), p.Site(2, "c", "c <- 1"), p.Site(3, "c", "<-c")
	producer := p.Main.At(sends)
	c, consumer := producer.Make(messages), producer.Go()
	mu := producer.At(logs).Touch(trace.ClassMutex)
	sent := producer.At(sends).Do(trace.Send, c)
	for range messages - 1 {
		next := producer.At(sends).Do(trace.Send, c)
		producer.At(logs).Lock(mu)
		consumer.At(logs).Lock(mu)
		consumer.At(receives).Do(trace.Recv, c, sent)
		sent = next
	}
	consumer.Do(trace.Recv, c, sent)

	graph := load(t, p)
	if exact := groups.Atoms(graph); exact.Len() >= messages {
		t.Fatalf("the lock ties too little for this test: there are %d exact groups", exact.Len())
	}
	for _, partition := range []*groups.Partition{groups.ShownAtoms(graph), groups.ShownMolecules(graph)} {
		catalog := partition.Shapes()
		if shape := catalog.Shapes[0]; shape.Count != messages || shape.Largest != 2 || len(catalog.Oddities) != 0 {
			t.Errorf("the commonest shape is %+v, with %d oddities; want each message in a group of its own", shape, len(catalog.Oddities))
		}
		for g, vector := range partition.Ends() {
			start, end := partition.Bounds(g)
			for i, cut := range [][]uint64{start, end} {
				if err := cuts.Check(graph.Run, cut); err != nil {
					t.Errorf("bound %d of %s: %v", i, partition.ID(g), err)
				}
			}
			for _, n := range partition.Events(g) {
				if graph.Holds(start, n) || !graph.Holds(end, n) {
					t.Errorf("%s lies outside the bounds of its group", graph.Ref(n).ID())
				}
			}
			for i, count := range end {
				if vector.Count(uint64(i)) != count {
					t.Errorf("group %s: Ends has %d events of goroutine %d, and Bounds %d", partition.ID(g), vector.Count(uint64(i)), i, count)
				}
			}
		}
	}
}
