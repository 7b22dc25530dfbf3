//go:build unix

package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"errand/tools/connection"
)

// checkOwner keeps root out of a data folder that another user's server works in. The lock files that root
// would leave there could not be opened by that server.
func checkOwner(data string) error {
	info, err := os.Stat(filepath.Join(data, connection.KeyFile))
	if err != nil {
		return nil // it is new, or whatever opens it will say what is wrong
	}
	if uid := int(info.Sys().(*syscall.Stat_t).Uid); os.Geteuid() == 0 && uid != 0 {
		return misuse(fmt.Errorf("the data folder %s is another user's; run this as them, with sudo -u '#%d'", data, uid))
	}
	return nil
}
