package upload

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/pkg/sftp"

	"errand/tools"
	"errand/tools/files/disk"
)

// send writes under a temporary name and then renames, so the server never shows part of the file.
func send(ctx context.Context, call *tools.Call, client *sftp.Client, file *os.File, to string) (output, error) {
	// Attempts share the name, so a retry takes over what a lost connection left.
	temp := path.Join(path.Dir(to), disk.TempName(call.Key))
	out, err := stage(ctx, call, client, file, temp, to)
	mark := tools.NeverBegan
	if err == nil {
		rename := client.Rename
		if _, ok := client.HasExtension("posix-rename@openssh.com"); ok {
			rename = client.PosixRename
		}
		if err = rename(temp, to); err == nil {
			return out, nil
		}
		mark = tools.Transient // only the reply may have been lost
	}
	_ = client.Remove(temp)
	if err = fmt.Errorf("cannot upload to %s: %w", to, err); broken(err) || ctx.Err() != nil {
		err = mark(err)
	}
	return output{}, err
}

func stage(ctx context.Context, call *tools.Call, client *sftp.Client, file *os.File, temp, to string) (output, error) {
	before, err := file.Stat()
	if err != nil {
		return output{}, err
	}
	if err := client.MkdirAll(path.Dir(to)); err != nil {
		return output{}, err
	}
	remote, err := client.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return output{}, err
	}
	// A private file must not become readable by being sent, or replaced. Some servers have no modes.
	if old, err := client.Stat(to); err == nil {
		_ = remote.Chmod(old.Mode().Perm())
	} else {
		_ = remote.Chmod(before.Mode().Perm() &^ 0o022)
	}
	sum, sent := sha256.New(), &progress{call: call, total: before.Size()}
	_, err = remote.ReadFromWithConcurrency(io.TeeReader(disk.Until(ctx, file), io.MultiWriter(sum, sent)), 0)
	if _, ok := client.HasExtension("fsync@openssh.com"); ok && err == nil {
		err = remote.Sync()
	}
	if err = errors.Join(err, remote.Close(), ctx.Err()); err != nil {
		return output{}, err
	}
	if after, err := file.Stat(); err != nil || after.Size() != sent.done || !after.ModTime().Equal(before.ModTime()) {
		return output{}, errors.New("the file changed while it was being sent; send it again")
	}
	arrived, err := client.Stat(temp)
	if err == nil && arrived.Size() != sent.done {
		err = fmt.Errorf("the server kept %d of %d bytes", arrived.Size(), sent.done)
	}
	return output{To: to, Bytes: sent.done, SHA256: hex.EncodeToString(sum.Sum(nil))}, err
}

// progress prints a line each second, and one at the end.
type progress struct {
	call        *tools.Call
	done, total int64
	printed     time.Time
}

func (p *progress) Write(b []byte) (int, error) {
	if p.done += int64(len(b)); p.done == p.total || time.Since(p.printed) >= time.Second {
		p.printed = time.Now()
		p.call.Print(fmt.Sprintf("%s of %s\n", humanize.IBytes(uint64(p.done)), humanize.IBytes(uint64(p.total))))
	}
	return len(b), nil
}
