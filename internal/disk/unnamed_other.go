//go:build !linux

package disk

import (
	"errors"
	"os"
)

func unnamed(string) (*os.File, func(path string) error, error) {
	return nil, nil, errors.ErrUnsupported
}
