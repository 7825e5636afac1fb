package rt

import (
	"iter"
	"reflect"

	"github.com/ddgen/ddgen/internal/runtime/promotion"
)

type hasSend interface{ Send(x reflect.Value) }

// ViaSend stands in for x as the receiver of Send, which may be a reflect.Value's.
func ViaSend(s Site, x hasSend) hasSend { return via[indirect](s, x, promotion.Send) }

func (i indirect) Send(x reflect.Value) { resolve[hasSend](i, promotion.Send).Send(x) }

type hasTrySend interface{ TrySend(x reflect.Value) bool }

// ViaTrySend stands in for x as the receiver of TrySend, which may be a reflect.Value's.
func ViaTrySend(s Site, x hasTrySend) hasTrySend { return via[indirect](s, x, promotion.TrySend) }

func (i indirect) TrySend(x reflect.Value) bool {
	return resolve[hasTrySend](i, promotion.TrySend).TrySend(x)
}

type hasRecv interface{ Recv() (reflect.Value, bool) }

// ViaRecv stands in for x as the receiver of Recv, which may be a reflect.Value's.
func ViaRecv(s Site, x hasRecv) hasRecv { return via[indirect](s, x, promotion.Recv) }

func (i indirect) Recv() (reflect.Value, bool) { return resolve[hasRecv](i, promotion.Recv).Recv() }

type hasTryRecv interface{ TryRecv() (reflect.Value, bool) }

// ViaTryRecv stands in for x as the receiver of TryRecv, which may be a reflect.Value's.
func ViaTryRecv(s Site, x hasTryRecv) hasTryRecv { return via[indirect](s, x, promotion.TryRecv) }

func (i indirect) TryRecv() (reflect.Value, bool) {
	return resolve[hasTryRecv](i, promotion.TryRecv).TryRecv()
}

type hasClose interface{ Close() }

// ViaClose stands in for x as the receiver of Close, which may be a reflect.Value's.
func ViaClose(s Site, x hasClose) hasClose { return via[indirect](s, x, promotion.Close) }

func (i indirect) Close() { resolve[hasClose](i, promotion.Close).Close() }

type hasSeq interface {
	Seq() iter.Seq[reflect.Value]
}

// ViaSeq stands in for x as the receiver of Seq, which may be a reflect.Value's.
func ViaSeq(s Site, x hasSeq) hasSeq { return via[indirect](s, x, promotion.Seq) }

func (i indirect) Seq() iter.Seq[reflect.Value] { return resolve[hasSeq](i, promotion.Seq).Seq() }

type hasSeq2 interface {
	Seq2() iter.Seq2[reflect.Value, reflect.Value]
}

// ViaSeq2 stands in for x as the receiver of Seq2, which may be a reflect.Value's.
func ViaSeq2(s Site, x hasSeq2) hasSeq2 { return via[indirect](s, x, promotion.Seq2) }

func (i indirect) Seq2() iter.Seq2[reflect.Value, reflect.Value] {
	return resolve[hasSeq2](i, promotion.Seq2).Seq2()
}

type hasMapKeys interface{ MapKeys() []reflect.Value }

// ViaMapKeys stands in for x as the receiver of MapKeys, which may be a reflect.Value's.
func ViaMapKeys(s Site, x hasMapKeys) hasMapKeys { return via[indirect](s, x, promotion.MapKeys) }

func (i indirect) MapKeys() []reflect.Value {
	return resolve[hasMapKeys](i, promotion.MapKeys).MapKeys()
}

type hasSetMapIndex interface {
	SetMapIndex(key, element reflect.Value)
}

// ViaSetMapIndex stands in for x as the receiver of SetMapIndex, which may be a reflect.Value's.
func ViaSetMapIndex(s Site, x hasSetMapIndex) hasSetMapIndex {
	return via[indirect](s, x, promotion.SetMapIndex)
}

func (i indirect) SetMapIndex(key, element reflect.Value) {
	resolve[hasSetMapIndex](i, promotion.SetMapIndex).SetMapIndex(key, element)
}

type hasNext interface{ Next() bool }

// ViaNext stands in for x as the receiver of Next, which may be a reflect.MapIter's.
func ViaNext(s Site, x hasNext) hasNext { return via[indirect](s, x, promotion.Next) }

func (i indirect) Next() bool { return resolve[hasNext](i, promotion.Next).Next() }
