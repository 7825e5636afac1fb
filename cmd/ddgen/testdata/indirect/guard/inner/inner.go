package inner

import "sync"

func With(l sync.Locker, f func()) {
	l.Lock()
	defer l.Unlock()
	f()
}
