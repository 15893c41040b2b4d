package service

import (
	"bytes"
	"encoding/binary"
	"errors"
)

// withoutConsole marks a Windows program as graphical. Windows gives every other kind a console
// window before its first instruction, so no flag or call of the program's own can prevent one.
func withoutConsole(program []byte) error {
	const (
		headerPointer = 0x3c
		subsystem     = 4 + 20 + 68 // past the signature, the file header, and the optional header's first fields
		graphical     = 2
	)
	if len(program) >= headerPointer+4 {
		header := program[min(int64(binary.LittleEndian.Uint32(program[headerPointer:])), int64(len(program))):]
		if len(header) >= subsystem+2 && bytes.HasPrefix(header, []byte("PE\x00\x00")) {
			binary.LittleEndian.PutUint16(header[subsystem:], graphical)
			return nil
		}
	}
	return errors.New("not a Windows program")
}
