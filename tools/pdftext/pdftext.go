// Package pdftext gives the text of a PDF. PDFium reads it, as WebAssembly with no files and no network.
package pdftext

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	// linger is how long the compiled engine, which is large, waits for another PDF.
	linger = 30 * time.Second
	// maxPages is the engine's memory, in WebAssembly pages of 64 KB: 1 GB.
	maxPages = 16384
)

// The engine reads one PDF at a time, which bounds its memory. Holding turn guards the rest.
var (
	turn      = make(chan struct{}, 1)
	engine    pdfium.Pool
	interrupt func()
	idle      *time.Timer
)

// Is reports whether data starts as a PDF does.
func Is(data []byte) bool { return bytes.HasPrefix(data, []byte("%PDF-")) }

// Text returns the text of all pages, with a blank line between them. It fails if there is none, or more than limit bytes.
func Text(ctx context.Context, data []byte, limit int64) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	select {
	case turn <- struct{}{}:
	case <-ctx.Done():
		return "", ctx.Err()
	}
	type result struct {
		text string
		err  error
	}
	done := make(chan result, 1)
	// Compiling the engine cannot be interrupted, and a cancel should not wait for it.
	go func() {
		defer func() { <-turn }()
		text, err := run(ctx, data, limit)
		done <- result{text, err}
	}()
	select {
	case r := <-done:
		return r.text, r.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func run(ctx context.Context, data []byte, limit int64) (text string, err error) {
	if engine == nil {
		var life context.Context
		life, interrupt = context.WithCancel(context.Background())
		engine, err = webassembly.Init(webassembly.Config{
			Context: life, MaxTotal: 1, FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
			RuntimeConfig: wazero.NewRuntimeConfig().WithCloseOnContextDone(true).WithMemoryLimitPages(maxPages).
				WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling),
		})
		if err != nil {
			return "", fmt.Errorf("cannot start the PDF reader: %w", err)
		}
		idle = time.AfterFunc(linger, func() { turn <- struct{}{}; release(); <-turn })
	}
	idle.Stop()
	stop := context.AfterFunc(ctx, interrupt)
	defer func() {
		if stop() {
			idle.Reset(linger)
		} else {
			release() // an interrupted engine is of no more use
		}
	}()
	reader, err := engine.GetInstanceWithContext(ctx)
	if err != nil {
		return "", fmt.Errorf("cannot start the PDF reader: %w", err)
	}
	defer reader.Close()
	return pages(reader, data, limit)
}

func release() {
	if engine != nil {
		engine.Close()
		interrupt()
		engine = nil
		debug.FreeOSMemory()
	}
}

func pages(reader pdfium.Pdfium, data []byte, limit int64) (string, error) {
	doc, err := reader.OpenDocument(&requests.OpenDocument{File: &data})
	if errors.Is(err, pdferrors.ErrPassword) {
		return "", errors.New("the PDF needs a password; save a copy without one")
	} else if err != nil {
		return "", fmt.Errorf("the PDF is damaged: %w", err)
	}
	count, err := reader.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: doc.Document})
	if err != nil {
		return "", fmt.Errorf("the PDF is damaged: %w", err)
	}
	var b strings.Builder
	found := false
	for i := range count.PageCount {
		page, err := reader.GetPageText(&requests.GetPageText{Page: requests.Page{ByIndex: &requests.PageByIndex{Document: doc.Document, Index: i}}})
		if err != nil {
			return "", fmt.Errorf("page %d of the PDF is damaged: %w", i+1, err)
		}
		text := strings.TrimSpace(strings.ReplaceAll(page.Text, "\r\n", "\n"))
		if found = found || text != ""; text == "" {
			text = fmt.Sprintf("[page %d has no text]", i+1)
		}
		if b.WriteString(text + "\n\n"); int64(b.Len()) > limit {
			return "", fmt.Errorf("the PDF has more than %d bytes of text by page %d; split it", limit, i+1)
		}
	}
	if !found {
		return "", errors.New("the PDF has no text; if it is a scan, run it through OCR first")
	}
	return strings.TrimSuffix(b.String(), "\n"), nil
}
