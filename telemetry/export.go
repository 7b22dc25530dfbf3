package telemetry

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
)

// queuedSpans holds two plans of the largest size, which can end faster than one batch is sent.
const queuedSpans = 4096

// newTracer returns nil unless the variables ask for traces. Left alone, the SDK would send them to localhost.
func newTracer(ctx context.Context, version string) (*tracer, error) {
	chosen := os.Getenv("OTEL_TRACES_EXPORTER")
	switch {
	case chosen == "none", strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"), chosen == "" && otlpSetting("ENDPOINT") == "":
		return nil, nil
	case chosen != "" && chosen != "otlp":
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %q: use otlp or none", chosen)
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(reportLoss))
	about, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "errand"), attribute.String("service.version", version)),
		resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	exporter, err := newExporter(ctx)
	if err != nil {
		return nil, err
	}
	var batching []sdk.BatchSpanProcessorOption
	if os.Getenv("OTEL_BSP_MAX_QUEUE_SIZE") == "" {
		batching = append(batching, sdk.WithMaxQueueSize(queuedSpans))
	}
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter, batching...), sdk.WithResource(about), sdk.WithIDGenerator(ids{}))
	return &tracer{provider, provider.Tracer("errand")}, nil
}

func newExporter(ctx context.Context) (sdk.SpanExporter, error) {
	switch protocol := otlpSetting("PROTOCOL"); protocol {
	case "", "http/protobuf":
		return otlptracehttp.New(ctx)
	case "grpc":
		return otlptracegrpc.New(ctx)
	default:
		return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL is %q: use http/protobuf or grpc", protocol)
	}
}

func otlpSetting(name string) string {
	return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
}

func reportLoss(err error) {
	if err != nil {
		slog.Warn("spans were not exported", "error", err)
	}
}
