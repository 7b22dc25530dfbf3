package temporal

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"os"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
)

// Config says how to reach Temporal.
type Config struct {
	Addr, Namespace string
	// TLS is implied by any of the fields below it.
	TLS bool
	// CA, Cert and Key are PEM files.
	CA, Cert, Key string
	APIKey        string
}

func (c Config) dial(ctx context.Context, identity string) (client.Client, error) {
	options := client.Options{HostPort: c.Addr, Namespace: c.Namespace, Identity: identity, Logger: quiet{log.NewStructuredLogger(slog.Default())}}
	var err error
	if options.ConnectionOptions.TLS, err = c.tls(); err != nil {
		return nil, err
	}
	if c.APIKey != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(c.APIKey)
	}
	conn, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Temporal at %s (see --temporal and --temporal-tls): %w", c.Addr, err)
	}
	if _, err := conn.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: c.Namespace}); err != nil {
		conn.Close()
		return nil, fmt.Errorf("cannot use the Temporal namespace %q (see --temporal-namespace): %w", c.Namespace, err)
	}
	return conn, nil
}

func (c Config) tls() (*tls.Config, error) {
	if !c.TLS && c.CA+c.Cert+c.Key+c.APIKey == "" {
		return nil, nil
	}
	config := &tls.Config{}
	if c.CA != "" {
		pem, err := os.ReadFile(c.CA)
		if err != nil {
			return nil, fmt.Errorf("--temporal-ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--temporal-ca: %s holds no certificate in PEM form", c.CA)
		}
	}
	if c.Cert+c.Key != "" {
		pair, err := tls.LoadX509KeyPair(c.Cert, c.Key)
		if err != nil {
			return nil, fmt.Errorf("--temporal-cert and --temporal-key must name a certificate and its key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// quiet keeps the SDK's account of its routine work out of the default log.
type quiet struct{ log.Logger }

func (q quiet) Info(message string, pairs ...any) { q.Debug(message, pairs...) }
