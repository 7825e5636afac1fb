package rt_test

import (
	"testing"

	"github.com/ddgen/ddgen/rt"
)

const here = "rt_test|benchmark|0|benchmark_test.go|1|1|c|"

func BenchmarkPingPong(b *testing.B) {
	b.Run("native", func(b *testing.B) {
		ping, pong := make(chan int), make(chan int)
		go func() {
			for v := range ping {
				pong <- v
			}
		}()
		for b.Loop() {
			ping <- 1
			<-pong
		}
		close(ping)
	})
	b.Run("recorded", func(b *testing.B) {
		ping, pong := rt.Made(here, make(chan int)), rt.Made(here, make(chan int))
		go rt.Go(here, func() {
			for v, ok := rt.RecvOK(here, ping); ok; v, ok = rt.RecvOK(here, ping) {
				rt.Send(here, pong, v)
			}
		})()
		for b.Loop() {
			rt.Send(here, ping, 1)
			rt.Recv(here, pong)
		}
		rt.Close(here, ping)
	})
}

func BenchmarkBuffered(b *testing.B) {
	b.Run("native", func(b *testing.B) {
		c := make(chan int, 128)
		go func() {
			for range b.N {
				c <- 1
			}
		}()
		for range b.N {
			<-c
		}
	})
	b.Run("recorded", func(b *testing.B) {
		c := rt.Made(here, make(chan int, 128))
		go rt.Go(here, func() {
			for range b.N {
				rt.Send(here, c, 1)
			}
		})()
		for range b.N {
			rt.Recv(here, c)
		}
	})
}

func BenchmarkSpawn(b *testing.B) {
	b.Run("native", func(b *testing.B) {
		c := make(chan int)
		go func() {
			for i := range b.N {
				go func() { c <- i }()
			}
		}()
		for range b.N {
			<-c
		}
	})
	b.Run("recorded", func(b *testing.B) {
		c := rt.Made(here, make(chan int))
		go rt.Go(here, func() {
			for i := range b.N {
				go rt.Go(here, func() { rt.Send(here, c, i) })()
			}
		})()
		for range b.N {
			rt.Recv(here, c)
		}
	})
}
