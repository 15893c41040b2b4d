package disk

import (
	"golang.org/x/sys/windows"
)

func free(dir string) (int64, error) {
	name, err := windows.UTF16PtrFromString(dir + `\`) // the root of a share needs it
	if err != nil {
		return 0, err
	}
	var ours uint64
	err = windows.GetDiskFreeSpaceEx(name, &ours, nil, nil)
	return int64(ours), err
}
