package telemetry

import (
	"context"
	"crypto/rand"
	"crypto/sha256"

	"go.opentelemetry.io/otel/trace"
)

type seedKey struct{}

// seeded makes the next span's ids follow from a name, so that any process can work them out. With "" they are random.
func seeded(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, seedKey{}, name)
}

// ids implements the SDK's IDGenerator.
type ids struct{}

func (ids) NewIDs(ctx context.Context) (trace.TraceID, trace.SpanID) {
	var bits [sha256.Size]byte
	if name, _ := ctx.Value(seedKey{}).(string); name != "" {
		bits = sha256.Sum256([]byte(name))
	} else {
		rand.Read(bits[:])
	}
	return trace.TraceID(bits[:16]), trace.SpanID(bits[16:24])
}

func (g ids) NewSpanID(ctx context.Context, _ trace.TraceID) trace.SpanID {
	_, id := g.NewIDs(ctx)
	return id
}
