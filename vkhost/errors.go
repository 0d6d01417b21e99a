package vkhost

import (
	"context"
	"errors"
	"fmt"
	"time"

	vk "github.com/vulkan-go/vulkan"
)

// The errors of this package wrap these; test for them with [errors.Is].
var (
	// ErrNoDevice means that there is no loader, no driver, or no such device.
	ErrNoDevice = errors.New("no Vulkan device")
	// ErrUnsupported means that a request needs a feature that the device
	// lacks, or passes one of its limits.
	ErrUnsupported = errors.New("not supported by the device")
	// ErrOutOfMemory means that device or host memory ran out.
	ErrOutOfMemory = errors.New("out of memory")
	// ErrDeviceLost means that the device has failed for good: close it.
	ErrDeviceLost = errors.New("the device was lost")
	// ErrTimeout means that a wait reached its deadline. Such an error also
	// wraps [context.DeadlineExceeded].
	ErrTimeout = errors.New("timed out")
	// ErrValidation carries the messages of the validation layer.
	ErrValidation = errors.New("the Vulkan validation layer reports")
)

var errClosed = errors.New("the device is closed")

// check turns the result of the Vulkan call that tried to do action into an error.
func check(result vk.Result, action string) error {
	switch {
	case result >= vk.Success:
		return nil
	case result == vk.ErrorOutOfDeviceMemory:
		return fmt.Errorf("cannot %s: the device is %w", action, ErrOutOfMemory)
	case result == vk.ErrorOutOfHostMemory, result == vk.ErrorTooManyObjects:
		return fmt.Errorf("cannot %s: the driver is %w", action, ErrOutOfMemory)
	case result == vk.ErrorDeviceLost:
		return fmt.Errorf("cannot %s: %w; a kernel may have accessed memory out of bounds, or outrun the driver's watchdog",
			action, ErrDeviceLost)
	case result == vk.ErrorFeatureNotPresent, result == vk.ErrorExtensionNotPresent:
		return fmt.Errorf("cannot %s: a feature is %w", action, ErrUnsupported)
	}
	return fmt.Errorf("cannot %s: the driver returned VkResult %d", action, result)
}

// unsupported returns an ErrUnsupported with a description of the request.
func unsupported(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrUnsupported, fmt.Sprintf(format, args...))
}

// longestWait bounds a wait whose context has no deadline.
const longestWait = 10 * time.Minute

func bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	if _, ok := ctx.Deadline(); ok {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, longestWait)
}

// interrupted describes a wait that ended because ctx did.
func interrupted(ctx context.Context, awaited string) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("%w waiting for %s (%w)", ErrTimeout, awaited, ctx.Err())
	}
	return fmt.Errorf("stopped waiting for %s: %w", awaited, ctx.Err())
}

// await returns the result of a driver call that cannot be interrupted, unless
// ctx ends first. The call then finishes in the background, and discard gets
// what it made.
func await[T any](ctx context.Context, awaited string, call func() (T, error), discard func(T)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	var zero T
	if ctx.Err() != nil {
		return zero, interrupted(ctx, awaited)
	}
	ctx, cancel := bounded(ctx)
	defer cancel()
	done := make(chan outcome)
	go func() {
		value, err := call()
		select {
		case done <- outcome{value, err}:
		case <-ctx.Done():
			if err == nil {
				discard(value)
			}
		}
	}()
	select {
	case o := <-done:
		return o.value, o.err
	case <-ctx.Done():
		return zero, interrupted(ctx, awaited)
	}
}
