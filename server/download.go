package server

import (
	"io/fs"
	"mime"
	"net/http"
	"os"
	"slices"

	"github.com/labstack/echo/v4"
)

// shownInline are the types that hold no script. SVG, HTML and PDF can.
var shownInline = []string{"image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp"}

// download sends a workspace's file. Its content decides its type, as anyone may have chosen its name.
func download(c echo.Context, f *os.File, info fs.FileInfo) {
	head := make([]byte, 512)
	n, _ := f.ReadAt(head, 0) // a short file ends early, and any other failure shows again below
	kind, disposition := http.DetectContentType(head[:n]), "inline"
	if !slices.Contains(shownInline, kind) {
		kind, disposition = "application/octet-stream", "attachment"
	}
	h := c.Response().Header()
	h.Set("Content-Type", kind)
	h.Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": info.Name()}))
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	http.ServeContent(c.Response(), c.Request(), "", info.ModTime(), f)
}
