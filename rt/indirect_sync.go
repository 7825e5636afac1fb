package rt

import "github.com/ddgen/ddgen/internal/runtime/promotion"

type indirectPool[V any] indirect

type hasLock interface{ Lock() }

// ViaLock stands in for x as the receiver of Lock, which may be a mutex's.
func ViaLock(s Site, x hasLock) hasLock { return via[indirect](s, x, promotion.Lock) }

func (i indirect) Lock() { resolve[hasLock](i, promotion.Lock).Lock() }

type hasUnlock interface{ Unlock() }

// ViaUnlock stands in for x as the receiver of Unlock, which may be a mutex's.
func ViaUnlock(s Site, x hasUnlock) hasUnlock { return via[indirect](s, x, promotion.Unlock) }

func (i indirect) Unlock() { resolve[hasUnlock](i, promotion.Unlock).Unlock() }

type hasTryLock interface{ TryLock() bool }

// ViaTryLock stands in for x as the receiver of TryLock, which may be a mutex's.
func ViaTryLock(s Site, x hasTryLock) hasTryLock { return via[indirect](s, x, promotion.TryLock) }

func (i indirect) TryLock() bool { return resolve[hasTryLock](i, promotion.TryLock).TryLock() }

type hasRLock interface{ RLock() }

// ViaRLock stands in for x as the receiver of RLock, which may be a mutex's.
func ViaRLock(s Site, x hasRLock) hasRLock { return via[indirect](s, x, promotion.RLock) }

func (i indirect) RLock() { resolve[hasRLock](i, promotion.RLock).RLock() }

type hasRUnlock interface{ RUnlock() }

// ViaRUnlock stands in for x as the receiver of RUnlock, which may be a mutex's.
func ViaRUnlock(s Site, x hasRUnlock) hasRUnlock { return via[indirect](s, x, promotion.RUnlock) }

func (i indirect) RUnlock() { resolve[hasRUnlock](i, promotion.RUnlock).RUnlock() }

type hasTryRLock interface{ TryRLock() bool }

// ViaTryRLock stands in for x as the receiver of TryRLock, which may be a mutex's.
func ViaTryRLock(s Site, x hasTryRLock) hasTryRLock { return via[indirect](s, x, promotion.TryRLock) }

func (i indirect) TryRLock() bool { return resolve[hasTryRLock](i, promotion.TryRLock).TryRLock() }

type hasGroupAdd interface{ Add(delta int) }

// ViaGroupAdd stands in for x as the receiver of Add, which may be a wait group's.
func ViaGroupAdd(s Site, x hasGroupAdd) hasGroupAdd { return via[indirect](s, x, promotion.Add) }

func (i indirect) Add(delta int) { resolve[hasGroupAdd](i, promotion.Add).Add(delta) }

type hasGroupDone interface{ Done() }

// ViaGroupDone stands in for x as the receiver of Done, which may be a wait group's.
func ViaGroupDone(s Site, x hasGroupDone) hasGroupDone { return via[indirect](s, x, promotion.Done) }

func (i indirect) Done() { resolve[hasGroupDone](i, promotion.Done).Done() }

type hasGo interface{ Go(f func()) }

// ViaGo stands in for x as the receiver of Go, which may be a wait group's.
func ViaGo(s Site, x hasGo) hasGo { return via[indirect](s, x, promotion.Go) }

func (i indirect) Go(f func()) { resolve[hasGo](i, promotion.Go).Go(f) }

type hasWait interface{ Wait() }

// ViaWait stands in for x as the receiver of Wait, which may be a wait group's or a condition's.
func ViaWait(s Site, x hasWait) hasWait { return via[indirect](s, x, promotion.Wait) }

func (i indirect) Wait() { resolve[hasWait](i, promotion.Wait).Wait() }

type hasSignal interface{ Signal() }

// ViaSignal stands in for x as the receiver of Signal, which may be a condition's.
func ViaSignal(s Site, x hasSignal) hasSignal { return via[indirect](s, x, promotion.Signal) }

func (i indirect) Signal() { resolve[hasSignal](i, promotion.Signal).Signal() }

type hasBroadcast interface{ Broadcast() }

// ViaBroadcast stands in for x as the receiver of Broadcast, which may be a condition's.
func ViaBroadcast(s Site, x hasBroadcast) hasBroadcast {
	return via[indirect](s, x, promotion.Broadcast)
}

func (i indirect) Broadcast() { resolve[hasBroadcast](i, promotion.Broadcast).Broadcast() }

type hasDo interface{ Do(f func()) }

// ViaDo stands in for x as the receiver of Do, which may be a sync.Once's.
func ViaDo(s Site, x hasDo) hasDo { return via[indirect](s, x, promotion.Do) }

func (i indirect) Do(f func()) { resolve[hasDo](i, promotion.Do).Do(f) }

type hasGet[V any] interface{ Get() V }

// ViaGet stands in for x as the receiver of Get, which may be a sync.Pool's.
func ViaGet[V any](s Site, x hasGet[V]) hasGet[V] { return via[indirectPool[V]](s, x, promotion.Get) }

func (i indirectPool[V]) Get() V { return resolve[hasGet[V]](indirect(i), promotion.Get).Get() }

type hasPut[V any] interface{ Put(value V) }

// ViaPut stands in for x as the receiver of Put, which may be a sync.Pool's.
func ViaPut[V any](s Site, x hasPut[V]) hasPut[V] { return via[indirectPool[V]](s, x, promotion.Put) }

func (i indirectPool[V]) Put(value V) { resolve[hasPut[V]](indirect(i), promotion.Put).Put(value) }
