//go:build unix

package pool

import (
	"io"
	"os"
	"syscall"
)

// polled returns a reader of the same data that waits in Go's poller if in is a pipe.
//
// A worker goes back to reading just as its job starts to allocate. In Go 1.26, a
// garbage collection that starts as a goroutine enters a blocking read can wait
// for that read, and so the whole process stands still until the job times out.
func polled(in io.Reader) io.Reader {
	file, ok := in.(*os.File)
	if !ok {
		return in
	}
	if info, err := file.Stat(); err != nil || info.Mode()&os.ModeNamedPipe == 0 {
		return in
	}
	fd, err := syscall.Dup(int(file.Fd()))
	if err != nil {
		return in
	}
	syscall.CloseOnExec(fd)
	_ = syscall.SetNonblock(fd, true) // if that fails, reads block as before
	return os.NewFile(uintptr(fd), file.Name())
}
