//go:build linux

package main

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

func files() {
	folder := must(os.MkdirTemp(".", "files"))
	name := filepath.Join(folder, "draft")
	check(os.WriteFile(name, []byte(rand.Text()), 0o600))
	check(os.Chtimes(name, time.Now(), time.Now().Add(-time.Hour)))
	check(os.Rename(name, name+".txt"))
	check(os.Symlink("draft.txt", name))
	info := must(os.Stat(name))
	fmt.Println(name, string(must(os.ReadFile(name))), info.ModTime(), info.Sys().(*syscall.Stat_t).Ino, must(os.Readlink(name)))
	_, err := os.Open(name + ".absent")
	fmt.Println(err, errors.Is(err, fs.ErrNotExist), os.Remove(folder))
	var disk syscall.Statfs_t
	fmt.Println(syscall.Statfs(folder, &disk), disk.Bavail)
}

func folders() {
	root := must(os.OpenRoot(must(os.MkdirTemp(".", "folders"))))
	defer root.Close()
	for range 300 {
		check(root.Mkdir(rand.Text(), 0o700))
	}
	listed := crc32.NewIEEE()
	check(fs.WalkDir(root.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		fmt.Fprint(listed, path)
		return err
	}))
	fmt.Println(listed.Sum32(), must(must(root.Open(".")).Readdirnames(2)), os.RemoveAll(root.Name()))
}

// appenders share a file with nothing to order them.
func appenders() {
	file := must(os.CreateTemp(".", "appended"))
	together(4, func(id int) any {
		for range 20 {
			fmt.Fprint(file, id)
		}
		return must(file.Seek(0, io.SeekCurrent))
	})
	fmt.Println(file.Close(), file.Close(), int(file.Fd()), string(must(os.ReadFile(file.Name()))))
}

func closedMeanwhile() {
	for range 5 {
		file := must(os.Open("/dev/zero"))
		together(3, func(id int) any {
			for reads := 0; ; reads++ {
				if id == 0 && reads == 100 {
					return file.Close()
				} else if _, err := file.Read(make([]byte, 1)); err != nil {
					return fmt.Sprint(reads, err)
				}
			}
		})
	}
}

func copies() {
	from, to := must(os.CreateTemp(".", "from")), must(os.CreateTemp(".", "to"))
	fmt.Fprintln(from, rand.Text())
	fmt.Println(io.Copy(to, must(os.Open(from.Name()))))
	must(io.Copy(os.Stdout, must(os.Open(to.Name()))))
}

func watch() {
	folder, descriptor := must(os.MkdirTemp(".", "watched")), must(syscall.InotifyInit1(syscall.IN_NONBLOCK))
	must(syscall.InotifyAddWatch(descriptor, folder, syscall.IN_CREATE))
	events, event := os.NewFile(uintptr(descriptor), "events"), make([]byte, 256)
	time.AfterFunc(5*time.Millisecond, func() { must(os.CreateTemp(folder, "")) })
	fmt.Printf("%q\n", event[:must(events.Read(event))])
	check(events.SetReadDeadline(time.Now().Add(time.Millisecond)))
	fmt.Println(events.Read(event))
}

// mapped reads through a mapping what it writes by calls, as a database does.
func mapped() {
	file := must(os.CreateTemp(".", "mapped"))
	must(file.WriteString(rand.Text()))
	for _, size := range []int{4096, 3 << 20} {
		view := must(syscall.Mmap(int(file.Fd()), 0, size, syscall.PROT_READ, syscall.MAP_SHARED))
		check(syscall.Madvise(view, syscall.MADV_RANDOM))
		check(file.Truncate(int64(size)))
		must(file.WriteAt([]byte(rand.Text()), int64(size-26)))
		must(file.WriteString(rand.Text()))
		fmt.Printf("%q %q\n", bytes.TrimRight(view[:100], "\x00"), view[size-26:])
		check(syscall.Munmap(view))
	}
}

func writable() {
	file := must(os.Create("writable"))
	check(file.Truncate(1))
	must(syscall.Mmap(int(file.Fd()), 0, 1, syscall.PROT_WRITE, syscall.MAP_SHARED))[0] = 'x'
}

// tampered has a child change a file that it has mapped.
func tampered() {
	check(os.WriteFile("tampered", []byte("old"), 0o600))
	view := must(syscall.Mmap(int(must(os.Open("tampered")).Fd()), 0, 3, syscall.PROT_READ, syscall.MAP_SHARED))
	shell("echo newer 1<>tampered")
	fmt.Println(string(view))
}

// large reads one file of 4 MiB ten times.
func large() {
	for range 10 {
		fmt.Println(crc32.ChecksumIEEE(must(os.ReadFile("large"))))
	}
}
