package importer

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strings"
)

var errPickleCode = errors.New("this pickle names a Python class or function, and hamr reads only plain data")

// dict is a Python dict, with the items whose keys are texts or numbers.
type dict map[any]any

// unpickler reads the dicts, texts and numbers of a pickle of protocol 2 to 5; other
// plain data becomes nil. The libraries for Go accept classes and calls.
type unpickler struct {
	data  string
	stack []any
	marks []int
	memo  map[uint64]any
	err   error
}

func unpickle(data string) (any, error) {
	u := &unpickler{data: data, memo: map[uint64]any{}}
	const mostOps = 1 << 24 // a message takes about 14
	for ops := 0; u.err == nil; ops++ {
		if ops == mostOps {
			return nil, fmt.Errorf("%w: the pickle has more than a million entries", ErrTooLarge)
		}
		op := byte(u.number(1))
		if op == '.' {
			return u.top(), u.err
		}
		u.do(op)
	}
	return nil, u.err
}

// pickleWidths are the bytes that the number after an opcode takes.
var pickleWidths = [256]uint64{
	0x80: 1, 0x95: 8, 'K': 1, 'M': 2, 'J': 4, 0x8a: 1, 0x8b: 4, 'q': 1, 'r': 4, 'h': 1, 'j': 4,
	0x8c: 1, 'X': 4, 0x8d: 8, 'U': 1, 'T': 4, 'C': 1, 'B': 4, 0x8e: 8, 0x96: 8,
}

// do runs an opcode. The comments give their names in Python's pickletools.
func (u *unpickler) do(op byte) {
	push := func(v any) { u.stack = append(u.stack, v) }
	switch n := u.number(pickleWidths[op]); op {
	case 0x80, 0x95: // PROTO, FRAME
	case 'K', 'M', 'J': // BININT1, BININT2, BININT
		push(int64(int32(n)))
	case 0x8a, 0x8b: // LONG1, LONG4
		if shift := 64 - 8*min(n, 8); n <= 8 {
			push(int64(u.number(n)<<shift) >> shift)
		} else {
			u.bytes(n)
			push(nil)
		}
	case 'G': // BINFLOAT
		push(math.Float64frombits(bits.ReverseBytes64(u.number(8))))
	case 0x8c, 'X', 0x8d, 'U', 'T', 'C', 'B', 0x8e, 0x96: // the sizes of BINUNICODE, BINSTRING, BINBYTES and BYTEARRAY
		push(strings.ToValidUTF8(u.bytes(n), "\ufffd"))
	case 'N', 0x88, 0x89, ']', ')', 0x8f: // NONE, NEWTRUE, NEWFALSE, EMPTY_LIST, EMPTY_TUPLE, EMPTY_SET
		push(nil)
	case '}': // EMPTY_DICT
		push(dict{})
	case '(': // MARK
		u.marks = append(u.marks, len(u.stack))
	case 'a', '0': // APPEND, POP
		u.pop(1)
	case 'e', 0x90, '1': // APPENDS, ADDITEMS, POP_MARK
		u.popMarked()
	case 't', 0x91: // TUPLE, FROZENSET
		u.popMarked()
		push(nil)
	case 0x85, 0x86, 0x87: // TUPLE1 to TUPLE3
		u.pop(int(op - 0x84))
		push(nil)
	case 's': // SETITEM
		u.set(u.pop(2))
	case 'u': // SETITEMS
		u.set(u.popMarked())
	case 'q', 'r': // BINPUT, LONG_BINPUT
		u.memo[n] = u.top()
	case 0x94: // MEMOIZE
		u.memo[uint64(len(u.memo))] = u.top()
	case 'h', 'j': // BINGET, LONG_BINGET
		push(u.memo[n])
	case 'c', 0x93, 'R', 'b', 'i', 'o', 0x81, 0x92, 0x82, 0x83, 0x84, 'P', 'Q': // GLOBAL, REDUCE, BUILD and their kin
		u.err = errPickleCode
	default:
		u.fail()
	}
}

func (u *unpickler) fail() {
	if u.err == nil {
		u.err = fmt.Errorf("the pickle is damaged or cut off, %d bytes before its end", len(u.data))
	}
}

func (u *unpickler) bytes(n uint64) (taken string) {
	if n > uint64(len(u.data)) {
		u.fail()
		return ""
	}
	taken, u.data = u.data[:n], u.data[n:]
	return taken
}

func (u *unpickler) number(width uint64) uint64 {
	var b [8]byte
	copy(b[:], u.bytes(width))
	return binary.LittleEndian.Uint64(b[:])
}

func (u *unpickler) top() any {
	if len(u.stack) == 0 {
		u.fail()
		return nil
	}
	return u.stack[len(u.stack)-1]
}

func (u *unpickler) pop(n int) (items []any) {
	if n < 0 || n > len(u.stack) {
		u.fail()
		return nil
	}
	u.stack, items = u.stack[:len(u.stack)-n], u.stack[len(u.stack)-n:]
	return items
}

func (u *unpickler) popMarked() []any {
	if len(u.marks) == 0 {
		return u.pop(-1)
	}
	mark := u.marks[len(u.marks)-1]
	u.marks = u.marks[:len(u.marks)-1]
	return u.pop(len(u.stack) - mark)
}

func (u *unpickler) set(items []any) {
	d, is := u.top().(dict)
	if !is || len(items)%2 != 0 {
		u.fail()
		return
	}
	for i := 0; i < len(items); i += 2 {
		if _, unhashable := items[i].(dict); !unhashable {
			d[items[i]] = items[i+1]
		}
	}
}
