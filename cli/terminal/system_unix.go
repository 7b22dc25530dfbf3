//go:build unix

package terminal

import "os"

const defaultEditor = "vi"

func obeysEscapes(*os.File) bool { return true }
