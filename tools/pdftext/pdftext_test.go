package pdftext

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

// pdf makes a document with a page for each text. It has no table of offsets, which readers rebuild.
func pdf(texts ...string) []byte {
	var kids, objects string
	for i, text := range texts {
		stream := fmt.Sprintf("BT /F 12 Tf 72 700 Td (%s) Tj ET", text)
		kids += fmt.Sprintf("%d 0 R ", 10+2*i)
		objects += fmt.Sprintf("%d 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>> endobj\n"+
			"%[2]d 0 obj <</Length %d>> stream\n%s\nendstream endobj\n", 10+2*i, 11+2*i, len(stream), stream)
	}
	return fmt.Appendf(nil, "%%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n2 0 obj <</Type/Pages/Kids[%s]/Count %d>> endobj\n"+
		"3 0 obj <</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>> endobj\n%strailer <</Root 1 0 R>>\n", kids, len(texts), objects)
}

func TestText(t *testing.T) {
	doc := pdf(`Caf\351 \200 12`, "", "End")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Text(ctx, doc, 100); !errors.Is(err, context.Canceled) {
		t.Errorf("when cancelled: %v", err)
	}
	if got, err := Text(t.Context(), doc, 100); got != "Café € 12\n\n[page 2 has no text]\n\nEnd\n" {
		t.Errorf("got %q and %v", got, err)
	}
	for want, data := range map[string][]byte{"OCR": pdf(""), "damaged": doc[:40], "more than 20 bytes": doc} {
		limit := map[bool]int64{true: 20, false: 100}[len(data) == len(doc)]
		if _, err := Text(t.Context(), data, limit); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
