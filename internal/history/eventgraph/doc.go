// Package eventgraph holds the events of a run in memory, for the questions that a streaming
// walk cannot answer: what led to an event, how two events stand to each other, and which is
// the least cut that holds some events.
//
// There is one representation, and two ways to fill it:
//
//   - [Load] walks a whole run, and gives a [Graph] with every edge of package history.
//     Its nodes are numbered in causal order.
//   - [ReadTrace] and [ReadProcess] decode one trace goroutine by goroutine, which is several times
//     faster. They give a [Trace], which has what a replay follows: the causes that the records
//     name, and the order of each object's events.
//
// An event takes about 25 bytes. Anything more is in columns, of 4 bytes each for most runs; see [Columns].
//
// Every closure over causes is [Graph.Extend], which takes the edges to follow as a parameter.
// A [Timeline] adds an estimate of each event's time.
package eventgraph
