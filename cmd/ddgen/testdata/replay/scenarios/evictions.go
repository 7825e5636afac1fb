package main

import (
	"fmt"
	"maps"
	"reflect"
	"sync"
)

// cacheSize is large enough for a replay to pass the keys on from one loop to the next.
const cacheSize = 200

// evictions leaves loops early in every way that there is to iterate, while the maps change.
func evictions() {
	onStack := map[string]int{}
	for i := range cacheSize {
		onStack[fmt.Sprint(i)] = i
	}
	for i := range cacheSize {
		for key, value := range onStack {
			fmt.Print(key, "=", value+grow(i), " ")
			delete(onStack, key)
			if value%3 != 0 {
				break
			}
		}
		onStack[fmt.Sprint("new", i)] = i
	}
	evictUnderLock()
	evictByReflection()
	evictFromSyncMap()
}

// grow moves the stack now and then.
func grow(depth int) int {
	var frame [64]int
	if depth > 0 {
		frame[depth%64] = grow(depth - 1)
	}
	return frame[0]
}

func evictUnderLock() {
	var lock sync.RWMutex
	shared := map[*node]int{}
	for i := range cacheSize {
		shared[&node{id: i}] = i
	}
	together(4, func(id int, log func(...any)) {
		for i := range 50 {
			lock.RLock()
			for value := range maps.Values(shared) {
				log(value)
				break
			}
			lock.RUnlock()
			lock.Lock()
			for key := range maps.Keys(shared) {
				log(key.id)
				delete(shared, key)
				break
			}
			shared[&node{id: 1000*id + i}] = -i
			lock.Unlock()
		}
	})
}

func evictByReflection() {
	holder := struct{ hidden map[any]int }{map[any]int{nil: -1}}
	for i := range cacheSize {
		holder.hidden[i] = i
	}
	m, unexported := reflect.ValueOf(holder.hidden), reflect.ValueOf(holder).Field(0)
	var it reflect.MapIter
	for i := range 50 {
		it.Reset(m)
		it.Next()
		m.SetMapIndex(it.Key(), reflect.ValueOf(-i))
		fmt.Print(it.Key(), "=", it.Value(), " ")
		m.SetMapIndex(it.Key(), reflect.Value{})
		holder.hidden[fmt.Sprint("new", i)] = i
	}
	for _, value := range unexported.Seq2() {
		fmt.Print(value.Int(), value.CanInterface(), " ")
	}
	for it.Next() {
	}
	defer func() { fmt.Println(recover()) }()
	it.Next()
}

func evictFromSyncMap() {
	var shared sync.Map
	for i := range cacheSize {
		shared.Store(i, i)
	}
	together(4, func(id int, log func(...any)) {
		for i := range 100 {
			shared.Range(func(key, value any) bool {
				_, evicted := shared.LoadAndDelete(key)
				log(key, value, evicted)
				return !evicted
			})
			shared.Store(fmt.Sprint(id, "/", i), i)
		}
	})
	var keys []any
	for key := range shared.Range {
		keys = append(keys, key)
	}
	visits := 0
	for range shared.Range {
		visits++
		for _, key := range keys {
			shared.Delete(key)
		}
	}
	if visits != 1 {
		panic("Range visited entries that had been deleted")
	}
}
