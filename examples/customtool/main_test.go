package main

import (
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func TestMain(m *testing.M) { maintest.Main(m, main) }

func TestToolAndTypedAnswer(t *testing.T) {
	model := providertest.New(
		maintest.Step(`stock("Z9")`),
		maintest.Step(`days = {s: stock(s)["units"] / stock(sku=s)["sold_per_day"] for s in ("A1", "B2", "C3")}`+"\nfinal_answer('B2')"),
		maintest.Step(`first = min(days, key=days.get)`+"\n"+`final_answer({"sku": first, "days_left": days[first]})`))
	stdout, stderr, status := maintest.Run(t, maintest.Command(t, maintest.Model(t, model)...))
	if status != 0 || stdout != "\"B2\" runs out in 5 days.\n" {
		t.Fatalf("status %d, output %q\n%s", status, stdout, stderr)
	}
	for i, want := range []string{`there is no product "Z9"`, "wrong shape"} {
		if messages := model.Requests()[i+1].Messages; !strings.Contains(messages[len(messages)-1].Text, want) {
			t.Errorf("the model was told %q, want %q", messages[len(messages)-1].Text, want)
		}
	}
}

func TestNoModel(t *testing.T) {
	if _, stderr, status := maintest.Run(t, maintest.Command(t)); status != 2 || !strings.Contains(stderr, "--model") {
		t.Errorf("status %d: %s", status, stderr)
	}
}
