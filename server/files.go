package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"strings"
	"syscall"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"

	"errand/tools/files"
	"errand/tools/files/disk"
	"errand/tools/undo"
)

// DefaultMaxUpload is the default size limit of an uploaded file.
const DefaultMaxUpload = 1 << 30

// FilePath is the input that names a file in a workspace.
type FilePath struct {
	ByName
	Path string `path:"path" doc:"The path in the workspace. It may hold slashes"`
}

// Resolve takes the path from the URL: Echo decodes a parameter in some requests and not in others.
func (in *FilePath) Resolve(ctx huma.Context) []error {
	_, in.Path, _ = strings.Cut(strings.TrimPrefix(ctx.URL().Path, "/api/workspaces/"), "/files/")
	return nil
}

// browse opens a workspace with the caller's rights.
func (c *Caller) browse(ctx context.Context, changes *undo.Log, name string) (*files.Direct, error) {
	w, err := c.Workspace(name)
	if err != nil {
		return nil, err
	}
	may := func(action, path string) error { return c.may(w.Name, action, path) }
	return files.OpenDirect(w.Dir, may, func(path string) error { return changes.ByHand(context.WithoutCancel(ctx), c.Name, w.Dir, path) })
}

// browsing runs a handler in a workspace.
func browsing[O any](ctx context.Context, changes *undo.Log, name string, handler func(*files.Direct) (*O, error)) (*O, error) {
	folder, err := caller(ctx).browse(ctx, changes, name)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	out, err := handler(folder)
	return out, fileProblem(err)
}

func fileProblem(err error) error {
	for _, known := range []struct {
		cause  error
		status int
	}{
		{fs.ErrNotExist, http.StatusNotFound}, {fs.ErrPermission, http.StatusForbidden},
		{fs.ErrExist, http.StatusConflict}, {syscall.ENOTDIR, http.StatusConflict},
		{disk.ErrPath, http.StatusUnprocessableEntity}, {syscall.ENAMETOOLONG, http.StatusUnprocessableEntity},
		{files.ErrTaken, http.StatusPreconditionFailed}, {io.ErrUnexpectedEOF, http.StatusBadRequest},
		{syscall.ENOSPC, http.StatusInsufficientStorage},
	} {
		if errors.Is(err, known.cause) {
			return huma.NewError(known.status, err.Error())
		}
	}
	return err
}

type uploaded struct {
	Status int
	Body   files.Entry
}

// fileRoutes serves the files of workspaces. A maxUpload of zero means DefaultMaxUpload.
func fileRoutes(api huma.API, changes *undo.Log, maxUpload int64) {
	const folder, file = "/api/workspaces/{name}/files", "/api/workspaces/{name}/files/{path}"
	maxUpload = cmp.Or(maxUpload, DefaultMaxUpload)
	bytes := map[string]*huma.MediaType{"application/octet-stream": {Schema: &huma.Schema{Type: "string", Format: "binary"}}}
	listing := func(ctx context.Context, d *files.Direct, path string, page Paging) (*reply[List[files.Entry]], error) {
		entries, err := d.List(ctx, path, page.Cursor.key, page.Limit+1) // one more shows whether a page follows
		return paged(entries, page, func(e files.Entry) string { return e.Name }), err
	}
	top := func(ctx context.Context, in *struct {
		ByName
		Paging
	}) (*reply[List[files.Entry]], error) {
		return browsing(ctx, changes, in.Name, func(d *files.Direct) (*reply[List[files.Entry]], error) { return listing(ctx, d, ".", in.Paging) })
	}
	handle(api, "GET "+folder, "List a workspace's files", top)
	handle(api, "GET "+folder+"/", "List a workspace's top folder", top, func(op *huma.Operation) { op.Hidden = true })

	handle(api, "GET "+file, "Download a file", func(ctx context.Context, in *struct {
		FilePath
		Paging
	}) (*huma.StreamResponse, error) {
		return browsing(ctx, changes, in.Name, func(d *files.Direct) (*huma.StreamResponse, error) {
			if d.IsFolder(in.Path) {
				page, err := listing(ctx, d, in.Path, in.Paging)
				return &huma.StreamResponse{Body: func(c huma.Context) { _ = humaecho.UnwrapV4(c).JSON(http.StatusOK, page.Body) }}, err
			}
			f, info, err := d.Open(in.Path)
			return &huma.StreamResponse{Body: func(c huma.Context) {
				defer f.Close()
				download(humaecho.UnwrapV4(c), f, info)
			}}, err
		})
	}, func(op *huma.Operation) {
		op.Description = "Honours Range. A folder is listed, as the workspace is."
		content := maps.Clone(bytes)
		for _, kind := range shownInline {
			content[kind] = bytes["application/octet-stream"]
		}
		content["application/json"] = jsonOf[List[files.Entry]](api)
		op.Responses = map[string]*huma.Response{
			"200": {Description: "The file, or a folder's entries", Content: content},
			"206": {Description: "A Range of the file"}, "304": {Description: "The file has not changed"},
		}
	})

	handle(api, "PUT "+file, "Upload a file", func(ctx context.Context, in *struct {
		FilePath
		IfNoneMatch string `header:"If-None-Match" doc:"* refuses to replace a file"`
		Length      int64  `header:"Content-Length" hidden:"true"`
	}) (*uploaded, error) {
		return browsing(ctx, changes, in.Name, func(d *files.Direct) (*uploaded, error) {
			if in.Length > maxUpload {
				return nil, huma.NewError(http.StatusRequestEntityTooLarge, fmt.Sprintf("the file is larger than the upload limit of %d bytes", maxUpload))
			}
			entry, replaced, err := d.Put(ctx, in.Path, caller(ctx).largeBody(maxUpload), in.IfNoneMatch != "*")
			if replaced {
				return &uploaded{http.StatusOK, entry}, err
			}
			return &uploaded{http.StatusCreated, entry}, err
		})
	}, created, func(op *huma.Operation) {
		op.RequestBody = &huma.RequestBody{Content: bytes}
		op.Responses = map[string]*huma.Response{
			"200": {Description: "The file was replaced", Content: map[string]*huma.MediaType{"application/json": jsonOf[files.Entry](api)}},
		}
	})

	handle(api, "DELETE "+file, "Delete a file or empty folder", func(ctx context.Context, in *FilePath) (*none, error) {
		return browsing(ctx, changes, in.Name, func(d *files.Direct) (*none, error) { return nil, d.Delete(in.Path) })
	})
}
