package testbed

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

// Ports come from below the range that the kernel gives to outgoing connections,
// so that a stopped server finds its port free when it starts again.
const firstPort, lastPort = 20000, 32000

// Port returns a loopback port that no other test, in any process, gets until this one ends.
func Port(t testing.TB) int {
	t.Helper()
	leases := filepath.Join(os.TempDir(), fmt.Sprintf("capmon-ports-%d", os.Getuid()))
	if err := os.MkdirAll(leases, 0o700); err != nil {
		t.Fatal(err)
	}
	for range 1000 {
		port := firstPort + rand.IntN(lastPort-firstPort)
		lease, err := lock(filepath.Join(leases, strconv.Itoa(port)), syscall.LOCK_NB)
		if err != nil {
			continue
		}
		if !free(port) {
			_ = lease.Close()
			continue
		}
		t.Cleanup(func() { _ = lease.Close() })
		return port
	}
	t.Fatal("no free port")
	return 0
}

// free reports whether a server could listen on a port. No program may start
// meanwhile: its copy of the trial socket would hold the port for a moment longer.
func free(port int) bool {
	// Go's first use of a process tries out the kernel with a fork that ignores the lock. This waits for that.
	if self, err := os.FindProcess(os.Getpid()); err == nil {
		_ = self.Release()
	}
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	listener, err := net.Listen("tcp", Loopback(port))
	return err == nil && listener.Close() == nil
}

// Loopback returns the address of a port on this machine.
func Loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// lock takes a lock that other processes see, until the file is closed.
func lock(path string, flags int) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|flags); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}
