package rt

import (
	"sync"

	"github.com/ddgen/ddgen/internal/runtime/ops/syncs"
	"github.com/ddgen/ddgen/internal/runtime/promotion"
	"github.com/ddgen/ddgen/logging/trace"
)

// Mutex stands in for m as the receiver of its methods.
func Mutex(s Site, m *sync.Mutex) mutex { return mutex{s, m} }

type mutex struct {
	site Site
	real *sync.Mutex
}

func (m mutex) Lock()         { syncs.Mutex(m.real).Lock(m.site) }
func (m mutex) TryLock() bool { return syncs.Mutex(m.real).TryLock(m.site) }
func (m mutex) Unlock()       { syncs.Mutex(m.real).Unlock(m.site) }

// RWMutex stands in for m as the receiver of its methods, except RLocker.
func RWMutex(s Site, m *sync.RWMutex) rwMutex { return rwMutex{s, m} }

type rwMutex struct {
	site Site
	real *sync.RWMutex
}

func (m rwMutex) Lock()          { syncs.Writing(m.real).Lock(m.site) }
func (m rwMutex) TryLock() bool  { return syncs.Writing(m.real).TryLock(m.site) }
func (m rwMutex) Unlock()        { syncs.Writing(m.real).Unlock(m.site) }
func (m rwMutex) RLock()         { syncs.Reading(m.real).Lock(m.site) }
func (m rwMutex) TryRLock() bool { return syncs.Reading(m.real).TryLock(m.site) }
func (m rwMutex) RUnlock()       { syncs.Reading(m.real).Unlock(m.site) }

// Locker stands in for l, whose type is an interface or a type parameter, as
// the receiver of Lock, Unlock and, if it has that, TryLock.
func Locker(s Site, l sync.Locker) locker {
	if l == nil {
		_ = l.Lock // panics, as the selector would
	}
	return locker{s, l}
}

type locker struct {
	site Site
	real sync.Locker
}

func (l locker) Lock()         { syncs.Behind(l.real, promotion.Lock).Lock(l.site) }
func (l locker) TryLock() bool { return syncs.Behind(l.real, promotion.TryLock).TryLock(l.site) }
func (l locker) Unlock()       { syncs.Behind(l.real, promotion.Unlock).Unlock(l.site) }

// UnlockFunc is the method value of Unlock. The program's own method gets no
// frame of rt's above it, so that it can recover when it is deferred.
func (l locker) UnlockFunc() func() {
	if syncs.Behind(l.real, promotion.Unlock).IsOwn() {
		return l.real.Unlock
	}
	return l.Unlock
}

// ReadLocker is [Locker] for RLock, RUnlock and TryRLock.
func ReadLocker(s Site, l syncs.ReadLocker) readLocker {
	if l == nil {
		_ = l.RLock // panics, as the selector would
	}
	return readLocker{s, l}
}

type readLocker struct {
	site Site
	real syncs.ReadLocker
}

func (l readLocker) RLock()   { syncs.BehindReaders(l.real, promotion.RLock).Lock(l.site) }
func (l readLocker) RUnlock() { syncs.BehindReaders(l.real, promotion.RUnlock).Unlock(l.site) }
func (l readLocker) TryRLock() bool {
	return syncs.BehindReaders(l.real, promotion.TryRLock).TryLock(l.site)
}

// RUnlockFunc is to RUnlock what UnlockFunc is to Unlock.
func (l readLocker) RUnlockFunc() func() {
	if syncs.BehindReaders(l.real, promotion.RUnlock).IsOwn() {
		return l.real.RUnlock
	}
	return l.RUnlock
}

// WaitGroup stands in for group as the receiver of its methods.
func WaitGroup(s Site, group *sync.WaitGroup) waitGroup { return waitGroup{s, s, group} }

type waitGroup struct {
	site, start Site
	real        *sync.WaitGroup
}

// Starting gives the goroutine that Go starts a site of its own, which names its function rather than the group.
func (w waitGroup) Starting(s Site) waitGroup { return waitGroup{w.site, s, w.real} }

func (w waitGroup) Add(delta int) { syncs.Add(w.site, w.real, delta) }
func (w waitGroup) Done()         { syncs.Add(w.site, w.real, -1) }
func (w waitGroup) Go(f func())   { syncs.Go(w.site, w.start, w.real, f) }
func (w waitGroup) Wait()         { syncs.Wait(w.site, w.real) }

// Cond stands in for c as the receiver of its methods.
func Cond(s Site, c *sync.Cond) cond { return cond{s, c} }

type cond struct {
	site Site
	real *sync.Cond
}

func (c cond) Wait()      { syncs.CondWait(c.site, c.real) }
func (c cond) Signal()    { syncs.Notify(c.site, c.real, trace.Signal) }
func (c cond) Broadcast() { syncs.Notify(c.site, c.real, trace.Broadcast) }

// Once stands in for o as the receiver of Do.
func Once(s Site, o *sync.Once) once { return once{s, o} }

type once struct {
	site Site
	real *sync.Once
}

func (o once) Do(f func()) { syncs.Do(o.site, o.real, f) }

// OnceFunc is [sync.OnceFunc].
func OnceFunc(s Site, f func()) func() {
	memoized := sync.OnceFunc(f)
	await := syncs.FirstCall(s, memoized)
	return func() {
		await()
		memoized()
	}
}

// OnceValue is [sync.OnceValue].
func OnceValue[T any](s Site, f func() T) func() T {
	memoized := sync.OnceValue(f)
	await := syncs.FirstCall(s, func() { memoized() })
	return func() T {
		await()
		return memoized()
	}
}

// OnceValues is [sync.OnceValues].
func OnceValues[T1, T2 any](s Site, f func() (T1, T2)) func() (T1, T2) {
	memoized := sync.OnceValues(f)
	await := syncs.FirstCall(s, func() { memoized() })
	return func() (T1, T2) {
		await()
		return memoized()
	}
}

// Pool stands in for p as the receiver of its methods.
func Pool(s Site, p *sync.Pool) pool { return pool{s, p} }

type pool struct {
	site Site
	real *sync.Pool
}

func (p pool) Get() any      { return syncs.Get(p.site, p.real) }
func (p pool) Put(value any) { syncs.Put(p.site, p.real, value) }

// Bind gives a site to a stand-in of one argument, where its original is used as a value rather than called.
func Bind[A, R any](s Site, standIn func(Site, A) R) func(A) R {
	return func(argument A) R { return standIn(s, argument) }
}
