package history

import (
	"iter"
	"sync"

	"github.com/ddgen/ddgen/logging/trace"
)

const (
	readAheadFrom = 1 << 20 // bytes of a trace
	batchSize     = 512
	batches       = 4
)

// causal is [trace.File.Causal], on a second processor if the trace is large enough to gain by that.
func causal(file *trace.File) iter.Seq2[*trace.Record, error] {
	if file.Size < readAheadFrom {
		return file.Causal()
	}
	return readAhead(file.Causal())
}

// A batch holds copies of some records, with the memory that they refer to.
type batch struct {
	records  []trace.Record
	payloads []byte
	waits    []trace.Want
	err      error // comes after the records
}

func (b *batch) add(r *trace.Record) {
	b.records = append(b.records, *r)
	copied := &b.records[len(b.records)-1]
	copied.Payload, copied.Waits = copyInto(&b.payloads, r.Payload), copyInto(&b.waits, r.Waits)
}

func copyInto[T any](arena *[]T, list []T) []T {
	if len(list) == 0 {
		return nil
	}
	*arena = append(*arena, list...)
	end := len(*arena)
	return (*arena)[end-len(list) : end : end]
}

// readAhead yields what source does, which it runs on another goroutine. That has ended when it returns.
func readAhead(source iter.Seq2[*trace.Record, error]) iter.Seq2[*trace.Record, error] {
	return func(yield func(*trace.Record, error) bool) {
		empty, full := make(chan *batch, batches), make(chan *batch, batches)
		for range batches {
			empty <- new(batch)
		}
		var reader sync.WaitGroup
		defer reader.Wait()
		defer close(empty)
		reader.Go(func() { fill(source, empty, full) })
		for b := range full {
			for i := range b.records {
				if !yield(&b.records[i], nil) {
					return
				}
			}
			if b.err != nil {
				yield(nil, b.err)
				return
			}
			b.records, b.payloads, b.waits = b.records[:0], b.payloads[:0], b.waits[:0]
			empty <- b
		}
	}
}

// fill stops early if empty is closed. full has room for every batch.
func fill(source iter.Seq2[*trace.Record, error], empty <-chan *batch, full chan<- *batch) {
	defer close(full)
	b := <-empty
	for r, err := range source {
		b.err = err
		if err != nil {
			break
		}
		b.add(r)
		if len(b.records) == batchSize || len(b.payloads) >= readAheadFrom {
			full <- b
			b = <-empty
			if b == nil {
				return
			}
		}
	}
	full <- b
}
