package service

import (
	"os"
	"strings"
)

const (
	logLimit = 5 << 20 // bytes in each of the two files
	older    = ".1"
)

// log appends to a file, which it moves aside when it is full. It has one writer at a time.
type log struct {
	path string
	tail []byte
}

// Write never fails, since the server must go on with a full disk. It keeps no file open, so the owner may delete the log.
func (l *log) Write(p []byte) (int, error) {
	l.tail = append(l.tail, p...)
	l.tail = l.tail[max(0, len(l.tail)-4096):]
	if info, err := os.Stat(l.path); err == nil && info.Size()+int64(len(p)) > logLimit && os.Rename(l.path, l.path+older) != nil {
		_ = os.Truncate(l.path, 0) // Windows does not rename a file that is being read
	}
	if f, err := os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		_, _ = f.Write(p)
		f.Close()
	}
	return len(p), nil
}

// last returns the error with which a command ended: from its "hamr: " on, or else the last line.
func (l *log) last() string {
	text := "\n" + strings.TrimSpace(string(l.tail))
	if i := strings.LastIndex(text, "\nhamr: "); i >= 0 {
		return text[i+len("\nhamr: "):]
	}
	return text[strings.LastIndex(text, "\n")+1:]
}
