package document_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

// pdf returns a file whose pages have these operators. It has no table of offsets, which pdftotext does without.
func pdf(trailer string, pages ...string) string {
	var kids, objects strings.Builder
	for i, page := range pages {
		fmt.Fprintf(&kids, "%d 0 R ", 10+2*i)
		fmt.Fprintf(&objects, "%d 0 obj\n<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents %d 0 R/Resources<</Font<</F 3 0 R>>>>>>\nendobj\n", 10+2*i, 11+2*i)
		fmt.Fprintf(&objects, "%d 0 obj\n<</Length %d>>\nstream\n%s\nendstream\nendobj\n", 11+2*i, len(page), page)
	}
	return fmt.Sprintf("%%PDF-1.4\n1 0 obj\n<</Type/Catalog/Pages 2 0 R>>\nendobj\n2 0 obj\n<</Type/Pages/Count %d/Kids[%s]>>\nendobj\n"+
		"3 0 obj\n<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>\nendobj\n%strailer\n<</Root 1 0 R%s>>\n%%%%EOF\n", len(pages), &kids, &objects, trailer)
}

// set prints lines in a size, from a height down.
func set(size, y int, lines ...string) string {
	return fmt.Sprintf("BT /F %d Tf %d TL 60 %d Td (%s) Tj ET\n", size, size+2, y, strings.Join(lines, ") Tj T* ("))
}

func TestPDF(t *testing.T) {
	if _, err := exec.LookPath("pdftotext"); err != nil {
		t.Skip("pdftotext is not installed")
	}
	margins := func(page string) string { return set(9, 770, "Acme Ltd") + set(9, 30, page) }
	manual := pdf("",
		margins("1")+set(24, 680, "Kiln manual")+set(16, 620, "Firing")+set(11, 590,
			"Raise the heat slowly, and watch the ther-", "mometer closely. The door is self-", "locking, and stays shut for as long as the"),
		margins("2")+set(11, 680, "inside is above 200 degrees.")+set(16, 620, "Cooling")+set(11, 590, "Wait for a day."),
		margins("3")+set(11, 680, "Then open it."))
	zeros := strings.Repeat("00", 32)
	for file, want := range map[string]string{
		manual: "Kiln manual\n[Firing] Raise the heat slowly, and watch the thermometer closely. The door is self-locking, and stays shut for as long as the inside is above 200 degrees." +
			"\n[Cooling] Wait for a day.\nThen open it.",
		pdf("/Info<</Title(Tax return)>>", set(11, 680, "Nothing is owed.")):             "Tax return\n[] Nothing is owed.",
		pdf("/Info<</Title(Microsoft Word - x.doc)>>", set(11, 680, "Nothing is owed.")): "a\n[] Nothing is owed.",
		pdf("", "0 0 9 9 re f"): "error: the PDF has no text, so it is probably a scan",
		pdf("/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<"+zeros+">/U<"+zeros+">>>", set(11, 680, "Secret")): "error: the PDF is encrypted",
		manual[:40]: "error: the PDF is damaged",
	} {
		if got := outline(t.Context(), "a.pdf", file); !strings.HasPrefix(got, want) {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestPDFWithoutAWorkingPdftotext(t *testing.T) {
	sleep, err := exec.LookPath("sleep")
	if err != nil || runtime.GOOS == "windows" {
		t.Skip("it needs a shell")
	}
	folder := t.TempDir()
	t.Setenv("PATH", folder)
	if got := outline(t.Context(), "a.pdf", pdf("")); !strings.Contains(got, "install Poppler") {
		t.Error(got)
	}
	if err := os.WriteFile(filepath.Join(folder, "pdftotext"), []byte("#!/bin/sh\nexec "+sleep+" 600\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if got := outline(ctx, "a.pdf", pdf("")); !strings.Contains(got, "deadline") {
		t.Error(got)
	}
}
