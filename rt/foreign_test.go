package rt_test

import (
	"fmt"
	"testing"

	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/rt"
)

// Plain channel operations play the uninstrumented code here.

func TestEveryMixOfSenderAndReceiver(t *testing.T) {
	eachCapacity(t, func(t *testing.T, made chan int) {
		for mix := range 16 {
			foreignMaker, foreignSender, foreignReceiver, senderFirst := mix&1 != 0, mix&2 != 0, mix&4 != 0, mix&8 != 0
			c := make(chan int, cap(made))
			if !foreignMaker {
				rt.Made(here, c)
			}
			result := make(chan int, 1)
			parties := [2]func(){func() { rt.Send(here, c, mix) }, func() { result <- rt.Recv(here, c) }}
			if foreignSender {
				parties[0] = func() { c <- mix }
			}
			if foreignReceiver {
				parties[1] = func() { result <- <-c }
			}
			if senderFirst {
				park(parties[0])
			}
			park(parties[1])
			if !senderFirst {
				park(parties[0])
			}
			wantValues(t, "received", []int{<-result}, mix)

			r := readOwn(t)
			children := r.of(self(), trace.Go)[2*mix:]
			for _, child := range children {
				for _, e := range r.of(uint64(child.Value), trace.Recv) {
					if (e.Flags&trace.Foreign != 0) != foreignSender || (r.byRef[e.Cause].Kind == trace.Send) == foreignSender {
						t.Errorf("mix %04b: %+v", mix, e)
					}
				}
				for _, e := range r.of(uint64(child.Value), trace.Send) {
					if buffered := cap(c) > 0 && senderFirst; (e.Flags&trace.Foreign != 0) != (foreignReceiver && !buffered) {
						t.Errorf("mix %04b: %+v", mix, e)
					}
				}
			}
		}
	})
}

// swap has a value replaced behind the runtime's back, which leaves the length as it was.
func swap[T any](first, second T) {
	c := rt.Made(here, make(chan T, 1))
	rt.Send(here, c, first)
	<-c
	c <- second
	rt.Recv(here, c)
}

func TestForeignSwapIsNoticed(t *testing.T) {
	if !inChild(t) {
		return
	}
	type padded struct {
		flag  bool
		words [20]int
		last  int16
	}
	swap(1, 2)
	swap("a", "b")
	swap[any](1, 1.0)
	swap(new(int), new(int))
	swap([999]byte{}, [999]byte{998: 1})
	swap([2]padded{}, [2]padded{1: {last: 1}})
	swap(padded{}, padded{flag: true, words: [20]int{19: 1}})
	receives := readOwn(t).of(self(), trace.Recv)
	for i, e := range receives {
		if e.Flags&trace.Unsure == 0 {
			t.Errorf("swap %d of %d is trusted: %+v", i+1, len(receives), e)
		}
	}
}

func drain(c chan int) (values []int) {
	for {
		select {
		case v := <-c:
			values = append(values, v)
		default:
			return values
		}
	}
}

func TestForeignDrainFindsEveryWaitingSender(t *testing.T) {
	eachCapacity(t, func(t *testing.T, c chan int) {
		for round := range 3 {
			sendInTurn(c, 0, 6, settle)
			wantValues(t, fmt.Sprint("drain ", round), drain(c), 0, 1, 2, 3, 4, 5)
			settle()
			sendInTurn(c, 0, 6, settle)
			wantValues(t, "received", receiveMany(c, 6), 0, 1, 2, 3, 4, 5)
			settle()
		}
	})
}

func TestForeignReceiverGetsDisarmedSendersInOrder(t *testing.T) {
	if !inChild(t) {
		return
	}
	c := newChannel(1)
	sendInTurn(c, 0, 6, settle)
	got := []int{rt.Recv(here, c)}
	for settle(); len(c) > 0; settle() {
		got = append(got, <-c)
	}
	wantValues(t, "received", got, 0, 1, 2, 3, 4, 5)
}

// Senders of one kind are always waiting, and a lone one of the other kind must still get through.
func TestNoSenderStarves(t *testing.T) {
	native, recorded := func(c chan int, v int) { c <- v }, func(c chan int, v int) { rt.Send(here, c, v) }
	for name, send := range map[string][2]func(chan int, int){"foreign": {native, recorded}, "recorded": {recorded, native}} {
		t.Run(name, func(t *testing.T) {
			eachCapacity(t, func(t *testing.T, c chan int) {
				for range 2 {
					park(func() {
						for {
							send[1](c, 0)
						}
					})
				}
				park(func() { send[0](c, 1) })
				for range 500 {
					settle()
					if rt.Recv(here, c) == 1 {
						return
					}
				}
				t.Error("the lone sender was passed over 500 times")
			})
		})
	}
}

func TestForeignReceiverDoesNotStarveOnAnUnbufferedChannel(t *testing.T) {
	if !inChild(t) {
		return
	}
	c, served := newChannel(0), make(chan int, 1)
	for range 2 {
		park(func() {
			for {
				rt.Recv(here, c)
			}
		})
	}
	park(func() { served <- <-c })
	for sent := 0; len(served) == 0; sent++ {
		if sent == 500 {
			t.Fatal("the foreign receiver was passed over 500 times")
		}
		rt.Send(here, c, 1)
		settle()
	}
}
