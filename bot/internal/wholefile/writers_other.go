//go:build !linux

package wholefile

import "os"

// writers knows of none, since only Linux tells.
type writers struct{}

func watchWriters(string) *writers  { return &writers{} }
func (*writers) close()             {}
func (*writers) have(*os.File) bool { return false }
