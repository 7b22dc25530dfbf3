// Package upload sends a file to the user's own server, over SFTP.
package upload

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"errand/tools"
	"errand/tools/connection"
	"errand/tools/files"
	"errand/tools/files/disk"
	"errand/tools/guard"
)

//go:embed upload.md
var doc string

// grace is how long a cancelled upload has to remove its temporary file.
const grace = 2 * time.Second

type uploader struct {
	guard *guard.Guard
	vault *connection.Vault
}

type input struct {
	Path       string `json:"path"`
	Connection string `json:"connection"`
	To         string `json:"to,omitempty" jsonschema:"a path on the server; a folder ends in /"`
}

type output struct {
	To     string `json:"to"`
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"`
}

// New returns the upload tool, and registers the check of sftp connections.
func New(g *guard.Guard, vault *connection.Vault) *tools.Tool {
	u := &uploader{g, vault}
	vault.OnTest(connection.SFTP, u.check)
	vault.OnPin(connection.SFTP, u.pin)
	return tools.Define(tools.Spec[input, output]{
		Info:   tools.Info{Name: "upload", Version: 1, Description: doc, Effect: tools.Once, Slow: true, Unavailable: u.unavailable},
		Assess: u.assess, Run: u.run,
	})
}

func (u *uploader) unavailable(ctx context.Context, env *tools.Env) string {
	if list, err := u.vault.OfKind(ctx, env.User, connection.SFTP); err == nil && len(list) == 0 {
		return "add an sftp connection"
	}
	return ""
}

// destination is the clean path on the server, before the connection's folder is put in front of it.
func (in input) destination() (string, error) {
	to := in.To
	if to == "" || to == "." || strings.HasSuffix(to, "/") {
		to = path.Join(to, path.Base(in.Path))
	}
	if slices.Contains(strings.Split(to, "/"), "..") {
		return "", fmt.Errorf("to is %q; write it without .. in it", in.To)
	}
	return path.Clean(to), nil
}

// folder is where relative paths start. As with curl, /~/ in the address is the home folder.
func folder(a *connection.Access) string {
	if rest, home := strings.CutPrefix(a.Endpoint.Path+"/", "/~/"); home || a.Endpoint.Path == "/" {
		return path.Join(".", rest)
	}
	return cmp.Or(a.Endpoint.Path, ".")
}

func (u *uploader) assess(ctx context.Context, env *tools.Env, in input) (tools.Assessment, error) {
	source, err := files.Path(env, in.Path)
	if err != nil {
		return tools.Assessment{}, err
	}
	to, err := in.destination()
	c := connection.Connection{Kind: connection.SFTP, Host: tools.Unknown}
	if err == nil && !tools.IsUnknown(in.Connection) {
		c, err = u.vault.Get(ctx, env.User, in.Connection)
	}
	if err == nil && c.Kind != connection.SFTP {
		err = fmt.Errorf("connection %q is of kind %s; upload needs an sftp one", c.Name, c.Kind)
	}
	return tools.Assessment{
		Needs:   []tools.Need{{Action: "upload", Resource: in.Connection}, {Action: files.ReadAction, Resource: source}},
		Targets: []string{source, in.Connection + ":" + to},
		Sends:   []string{c.Host}, Carries: tools.Files,
		Irreversible: "the file stays on the server, in place of any with the same name",
	}, err
}

func (u *uploader) run(ctx context.Context, call *tools.Call, in input) (output, error) {
	to, err := in.destination()
	if err != nil {
		return output{}, err
	}
	file, err := files.Open(call.Env, in.Path)
	if errors.Is(err, disk.ErrFolder) {
		return output{}, fmt.Errorf("%w, or first pack it with shell, as in tar czf NAME.tar.gz FOLDER", err)
	} else if err != nil {
		return output{}, err
	}
	defer file.Close()
	ctx, a, err := u.vault.Use(ctx, call, in.Connection)
	if err != nil {
		return output{}, err
	}
	link, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, hangUp) })()
	client, err := u.connect(link, a)
	if err != nil {
		return output{}, err
	}
	defer client.Close()
	if rest, home := strings.CutPrefix(to, "~/"); home {
		to = rest
	} else if !path.IsAbs(to) {
		to = path.Join(folder(a), to)
	}
	if info, err := client.Stat(to); err == nil && info.IsDir() {
		to = path.Join(to, path.Base(in.Path))
	}
	return send(ctx, call, client, file, to)
}
