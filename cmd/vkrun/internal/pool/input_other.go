//go:build !unix

package pool

import "io"

func polled(in io.Reader) io.Reader { return in }
