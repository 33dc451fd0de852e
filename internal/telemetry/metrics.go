package telemetry

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/metric"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
)

// startMetrics pushes metrics to a collector, and serves them with the process's health on HOULE_METRICS_ADDR.
func (t *Telemetry) startMetrics(ctx context.Context, about *resource.Resource) error {
	var readers []sdkmetric.Option
	if hasCollector("METRICS") {
		exporter, err := otlpmetrichttp.New(ctx)
		if err != nil {
			return err
		}
		readers = append(readers, sdkmetric.WithReader(sdkmetric.NewPeriodicReader(exporter)))
	}
	if address := os.Getenv("HOULE_METRICS_ADDR"); address != "" {
		registry := prometheus.DefaultRegisterer.(*prometheus.Registry) // which has the Go runtime's and the process's
		exporter, exportErr := otelprometheus.New(otelprometheus.WithRegisterer(registry))
		listener, listenErr := net.Listen("tcp", address)
		if err := errors.Join(exportErr, listenErr); err != nil {
			return fmt.Errorf("serve metrics on HOULE_METRICS_ADDR: %w", err)
		}
		routes := http.NewServeMux()
		routes.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
		routes.HandleFunc("GET /healthz", t.serveHealth)
		server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
		go func() { _ = server.Serve(listener) }()
		readers, t.stops = append(readers, sdkmetric.WithReader(exporter)), append(t.stops, server.Shutdown)
	}
	if len(readers) > 0 {
		provider := sdkmetric.NewMeterProvider(append(readers, sdkmetric.WithResource(about))...)
		otel.SetMeterProvider(provider)
		t.stops = append(t.stops, provider.Shutdown)
	}
	return nil
}

// Ready makes /healthz answer 200 from now on.
func (t *Telemetry) Ready() { t.ready.Store(true) }

func (t *Telemetry) serveHealth(w http.ResponseWriter, _ *http.Request) {
	if !t.ready.Load() {
		http.Error(w, "starting", http.StatusServiceUnavailable)
		return
	}
	_, _ = fmt.Fprintln(w, "ok")
}

// Count adds one to a counter.
func Count(ctx context.Context, name string, labels ...attribute.KeyValue) {
	if counter, err := otel.Meter("houle").Int64Counter(name); err == nil {
		counter.Add(ctx, 1, metric.WithAttributes(labels...))
	}
}

// Gauge has measure called whenever metrics are collected, until stop is called.
func Gauge(name string, measure func(ctx context.Context, observe func(value int64, labels ...attribute.KeyValue)) error) (stop func()) {
	meter := otel.Meter("houle")
	gauge, _ := meter.Int64ObservableGauge(name) // both fail only on a malformed name
	registration, _ := meter.RegisterCallback(func(ctx context.Context, observer metric.Observer) error {
		return measure(ctx, func(value int64, labels ...attribute.KeyValue) {
			observer.ObserveInt64(gauge, value, metric.WithAttributes(labels...))
		})
	}, gauge)
	return func() { _ = registration.Unregister() }
}
