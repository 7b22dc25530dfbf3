// Package wait has the small selects with which goroutines wake each other and pause.
package wait

import (
	"context"
	"time"
)

// Wake never blocks. With room for one in c, wake-ups that come together count as one, and none is lost.
func Wake(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// For waits for c, and reports false if ctx ended first.
func For[T any](ctx context.Context, c <-chan T) bool {
	select {
	case <-c:
		return true
	case <-ctx.Done():
		return false
	}
}

// Sleep pauses, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool { return For(ctx, time.After(d)) }
