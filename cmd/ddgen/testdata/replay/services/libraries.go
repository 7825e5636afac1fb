package main

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unique"
	"weak"
)

// A fakeDriver answers each query with the number of its connection.
type fakeDriver struct{ opened atomic.Int64 }

func (d *fakeDriver) Driver() driver.Driver { return nil }
func (d *fakeDriver) Connect(context.Context) (driver.Conn, error) {
	return &fakeConn{number: d.opened.Add(1)}, nil
}

type fakeConn struct {
	driver.Conn
	number int64
}

func (c *fakeConn) Close() error              { return nil }
func (c *fakeConn) Begin() (driver.Tx, error) { return c, nil }
func (c *fakeConn) Commit() error             { return nil }
func (c *fakeConn) Rollback() error           { return nil }
func (c *fakeConn) QueryContext(context.Context, string, []driver.NamedValue) (driver.Rows, error) {
	time.Sleep(time.Millisecond)
	return c, nil
}
func (c *fakeConn) Columns() []string { return []string{"number"} }
func (c *fakeConn) Next(row []driver.Value) error {
	row[0] = c.number
	return nil
}

func database() {
	db := sql.OpenDB(new(fakeDriver))
	defer db.Close()
	db.SetMaxOpenConns(2)
	db.SetConnMaxLifetime(2 * time.Millisecond)
	together(8, func(id int) any {
		ctx, cancel := context.WithTimeout(context.Background(), time.Duration(1+id)*time.Millisecond)
		defer cancel()
		tx, err := db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		var number int
		err = tx.QueryRowContext(ctx, "select").Scan(&number)
		return fmt.Sprint(number, err, tx.Commit())
	})
}

type lockedBuilder struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (b *lockedBuilder) Write(p []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.Write(p)
}

func logs() {
	var out lockedBuilder
	plain, structured := log.New(&out, "", log.Lmicroseconds), slog.New(slog.NewJSONHandler(&out, nil))
	together(4, func(id int) any {
		plain.Println(id)
		structured.With("id", id).Info("hello")
		return nil
	})
	fmt.Print(out.text.String())
}

func child() {
	together(3, func(id int) any {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		command := exec.CommandContext(ctx, "cat")
		command.Stdin = strings.NewReader(strings.Repeat("x", 100000*id))
		output, err := command.CombinedOutput()
		return fmt.Sprint(len(output), err)
	})
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Millisecond)
	defer cancel()
	fmt.Println(exec.CommandContext(ctx, "sleep", "60").Run())
}

func keys() {
	together(2, func(int) any {
		reader := struct{ io.Reader }{rand.Reader}
		key, digest := must(ecdsa.GenerateKey(elliptic.P256(), reader)), sha256.Sum256(nil)
		return fmt.Sprintf("%x %s", must(ecdsa.SignASN1(rand.Reader, key, digest[:])), rand.Text())
	})
}

//ddgen:ignore
func ignored() { fmt.Println(rand.Text()) }

// finalizers leaves it to the collector which of them run, and when.
func finalizers() {
	var mutex sync.Mutex
	var ran []int
	note := func(id int) {
		mutex.Lock()
		defer mutex.Unlock()
		ran = append(ran, id)
	}
	var pool sync.Pool
	for id := range 40 {
		object := new([256 << 10]byte)
		if id%2 == 0 {
			runtime.SetFinalizer(object, func(*[256 << 10]byte) { note(id) })
		} else {
			runtime.AddCleanup(object, note, id)
		}
		if id%5 == 0 {
			pool.Put(object)
		}
		note(-1)
	}
	time.Sleep(time.Millisecond)
	mutex.Lock()
	defer mutex.Unlock()
	fmt.Println(ran, pool.Get() != nil)
}

func weakPointers() {
	pointers := map[unique.Handle[int]]weak.Pointer[[256 << 10]byte]{}
	for id := range 40 {
		pointers[unique.Make(id)] = weak.Make(new([256 << 10]byte))
	}
	for id, pointer := range pointers {
		fmt.Print(id.Value(), pointer.Value() != nil, " ")
	}
	fmt.Println()
}

// leakCheck waits for goroutines to end as leak checkers do, with nothing but their stacks to go by.
func leakCheck() {
	for range 4 {
		go func() { time.Sleep(time.Millisecond) }()
	}
	looks := 0
	for dump := make([]byte, 1<<20); strings.Contains(string(dump[:runtime.Stack(dump, true)]), "created by main.leakCheck"); looks++ {
		time.Sleep(100 * time.Microsecond)
	}
	fmt.Println(looks)
}
