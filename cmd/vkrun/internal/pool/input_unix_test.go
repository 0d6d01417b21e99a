//go:build unix

package pool

import (
	"io"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestRequestsAreAwaitedInThePoller(t *testing.T) {
	var ends [2]int
	require.NoError(t, syscall.Pipe(ends[:])) // blocking, as a process inherits it
	inherited, parent := os.NewFile(uintptr(ends[0]), "in"), os.NewFile(uintptr(ends[1]), "out")
	require.ErrorIs(t, inherited.SetReadDeadline(time.Time{}), os.ErrNoDeadline)

	in, ok := polled(inherited).(*os.File)
	require.True(t, ok)
	require.NoError(t, in.SetReadDeadline(time.Time{}), "only a polled file takes a deadline")
	_, err := parent.WriteString("request")
	require.NoError(t, err)
	require.NoError(t, parent.Close())
	got, err := io.ReadAll(in)
	require.NoError(t, err)
	require.Equal(t, "request", string(got))
}
