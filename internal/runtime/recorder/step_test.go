package recorder

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

func TestShortCutsWriteTheSameBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	number := func() uint64 {
		return []uint64{0, 1, 2, random.Uint64() >> random.IntN(64), math.MaxUint64, 1 << 63}[random.IntN(6)]
	}
	var quick, general Stream
	for range 20_000 {
		quick.chunk, quick.used, general.chunk, general.used = make([]byte, 256), 0, make([]byte, 256), 0
		o := object.Object{Number: max(number(), 1), Order: max(number(), 1), Clock: clock.Lamport(number())}
		r := trace.Record{Kind: trace.Block, Site: uint32(number()), Lamport: o.Clock, Time: int64(max(number(), 1))}
		if random.IntN(2) == 0 {
			want := trace.Want{Kind: trace.Recv, Site: r.Site, Object: o.Number}
			r.Payload = make([]byte, MaxWant)
			r.Payload = r.Payload[:PutWant(r.Payload, 0, want)]
			quick.WriteWait(want, r.Lamport, r.Time)
		} else {
			r.Kind, r.Object, r.Order, r.Flags, r.Value, r.Time = trace.Send, o.Number, o.Order, trace.Flags(number()), int64(number()), int64(number())
			if cause := number() % o.Order; cause != 0 {
				r.Cause = trace.Ref{Object: o.Number, Order: cause}
			}
			quick.WriteStep(&o, r.Kind, r.Flags, r.Site, r.Value, r.Cause.Order, r.Time)
		}
		general.Write(nil, &r)
		if !bytes.Equal(quick.chunk, general.chunk) || quick.used != general.used || quick.used > maxStep {
			t.Fatalf("%+v is\n% x, and should be\n% x", r, quick.chunk[:quick.used], general.chunk[:general.used])
		}
	}
}
