package settings

import (
	"os"
	"strings"
	"testing"
)

func TestTheManualListsEverySetting(t *testing.T) {
	page, err := os.ReadFile("../../docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(strings.ReplaceAll(string(page), "\r", ""), "\n\n"+Reference()+"\n") {
		t.Errorf("docs/settings.md should hold this table:\n%s", Reference())
	}
}
