package recall

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestTheManualHasTheWeightsInUse(t *testing.T) {
	manual, err := os.ReadFile("../../docs/recall.md")
	if err != nil {
		t.Fatal(err)
	}
	for i, name := range SignalNames {
		if row := fmt.Sprintf("| %s | %v |", name, Fitted.Rank[i]); !strings.Contains(string(manual), row) {
			t.Errorf("docs/recall.md lacks %s", row)
		}
	}
}
